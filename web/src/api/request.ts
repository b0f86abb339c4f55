import type { ErrorBody, Routes } from "../../../src/server/api";
import { KEY_HEADER, storedKey } from "./key";

type Route = keyof Routes;
type FailureKind = ErrorBody["error"]["kind"] | "unreachable";

class RequestError extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The field of the request that is at fault, if one is. */
    readonly field?: string,
  ) {
    super(message);
  }
}

export function failedAs(error: unknown, kind: FailureKind): boolean {
  return error instanceof RequestError && error.kind === kind;
}

interface RequestOptions<R extends Route> {
  /** Fills the route's `:id` or `:name`. */
  param?: string;
  query?: Routes[R] extends { query: infer Query } ? Query : never;
  body?: Routes[R] extends { body: infer Body } ? Body : never;
  file?: Blob;
  signal?: AbortSignal;
}

export const API_ROOT = "/api/v1";

/** A connection that has died unnoticed would otherwise keep its query from ever refreshing. */
const READ_TIMEOUT_MS = 60_000;

/** Resolves once the headers of a successful response are in, for callers that read them or a stream. */
export async function send<R extends Route>(route: R, options: RequestOptions<R> = {}): Promise<Response> {
  const [method, pattern = ""] = route.split(" ");
  const url = new URL(
    API_ROOT + pattern.replace(/:\w+/, encodeURIComponent(options.param ?? "")),
    location.href,
  );
  for (const [name, value] of Object.entries(options.query ?? {})) {
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  }

  const headers = new Headers({ [KEY_HEADER]: storedKey() });
  const signal = options.signal ?? (method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined);
  const init: RequestInit = { method, headers, signal };
  if (options.file) {
    headers.set("content-type", "application/octet-stream");
    init.body = options.file;
  } else if (options.body) {
    headers.set("content-type", "application/json");
    init.body = JSON.stringify(options.body);
  }

  const response = await fetch(url, init).catch(failUnanswered);
  if (!response.ok) throw await readFailure(response);
  return response;
}

export async function request<R extends Route>(
  route: R,
  options: RequestOptions<R> = {},
): Promise<Routes[R]["response"]> {
  const response = await send(route, options);
  return response.status === 204 ? undefined : response.json().catch(failUnanswered);
}

function failUnanswered(): never {
  throw new RequestError("unreachable", "The server did not answer. Check that it is running.");
}

async function readFailure(response: Response): Promise<RequestError> {
  // A proxy in front of the server answers in its own words, or in none.
  const body: Partial<ErrorBody> | null = await response.json().catch(() => null);
  if (body?.error?.message) return new RequestError(body.error.kind, body.error.message, body.error.field);
  return new RequestError("unavailable", `The server answered with status ${response.status}.`);
}
