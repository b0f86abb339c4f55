import type { FastifyError, FastifyReply, FastifyRequest, FastifySchemaCompiler } from "fastify";
import type { ZodType } from "zod";
import type { Log } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { formatAmount, MEMORY } from "../engine/index.js";
import type { ErrorBody } from "./api.js";
import { sendEarly } from "./streaming.js";

type Failure = ErrorBody["error"];

const STATUS_BY_KIND: Readonly<Record<Failure["kind"], number>> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  internal: 500,
  unsupported: 501,
  unavailable: 503,
};

const MAX_LISTED_ISSUES = 5;
const MAX_ISSUE_LENGTH = 300;
/** The validator keeps a record of every faulty value, which takes hundreds of times the value's own size. */
const MAX_VALUES = 250_000;

function describeBadRequest(error: FastifyError, request: FastifyRequest): string {
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    return `The request is larger than the limit of ${formatAmount(MEMORY, request.routeOptions.bodyLimit)}B.`;
  }
  if (error.code === "FST_ERR_CTP_INVALID_MEDIA_TYPE") return "The body must be sent as application/json.";
  return error.message;
}

function holdsTooManyValues(input: unknown): boolean {
  const values = [input];
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    for (const child of Object.values(value)) if (values.push(child) > MAX_VALUES) return true;
  }
  return false;
}

/** Checks a part of a request against its schema. A refusal names each field at fault. */
export const requestValidator: FastifySchemaCompiler<ZodType> =
  ({ schema, httpPart }) =>
  (input) => {
    if (holdsTooManyValues(input)) {
      return {
        error: new HeadwayError("invalid", `The request has more than the limit of ${MAX_VALUES} values.`),
      };
    }
    const { success, data, error } = schema.safeParse(input);
    if (success) return { value: data };
    const issues = error.issues
      .slice(0, MAX_LISTED_ISSUES)
      .map(({ path, message }) => `${path.join(".") || httpPart}: ${message}`.slice(0, MAX_ISSUE_LENGTH));
    return { error: new HeadwayError("invalid", issues.join("; ")) };
  };

/** Makes the handler that gives every failure the same JSON shape. */
export function failureHandler(
  log: Log,
): (error: FastifyError, request: FastifyRequest, reply: FastifyReply) => void {
  return (error, request, reply) => {
    const send = (failure: Failure, status = STATUS_BY_KIND[failure.kind]): void => {
      if (status === 401) reply.header("www-authenticate", "Bearer");
      reply.status(status).type("application/json");
      sendEarly(reply, JSON.stringify({ error: failure } satisfies ErrorBody));
    };

    if (error instanceof HeadwayError) {
      send({ kind: error.kind, message: error.message });
    } else if (error.statusCode !== undefined && error.statusCode < 500) {
      send({ kind: "invalid", message: describeBadRequest(error, request) }, error.statusCode);
    } else {
      if (!request.socket.destroyed)
        log.error(`${request.method} ${request.routeOptions.url} failed: ${error.stack}`);
      send({ kind: "internal", message: "The server failed at this request. Its log says why." });
    }
  };
}
