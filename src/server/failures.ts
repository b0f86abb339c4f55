import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { Log } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { formatAmount, MEMORY } from "../engine/index.js";
import type { ErrorBody } from "./api.js";
import { sendEarly } from "./streaming.js";
import { InvalidRequest } from "./validation.js";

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

function describeBadRequest(error: FastifyError, request: FastifyRequest): string {
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    return `The request is larger than the limit of ${formatAmount(MEMORY, request.routeOptions.bodyLimit)}B.`;
  }
  if (error.code === "FST_ERR_CTP_INVALID_MEDIA_TYPE") return "The body must be sent as application/json.";
  if (error.code === "FST_ERR_CTP_INVALID_JSON_BODY") return "The body is not valid JSON.";
  return error.message;
}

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

    if (error instanceof InvalidRequest) {
      send({ kind: error.kind, message: error.message, field: error.field });
    } else if (error instanceof HeadwayError) {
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
