import type { ErrorBody, Routes } from "../../../src/server/api";

type Route = keyof Routes;
type FailureKind = ErrorBody["error"]["kind"] | "unreachable";

export class RequestError extends Error {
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

/** Resolves once the headers of a successful response are in, for callers that read a stream. */
export async function send<R extends Route>(route: R, options: RequestOptions<R> = {}): Promise<Response> {
  const [method, pattern = ""] = route.split(" ");
  const url = new URL(
    API_ROOT + pattern.replace(/:\w+/, encodeURIComponent(options.param ?? "")),
    location.href,
  );
  for (const [name, value] of Object.entries(options.query ?? {})) {
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  }

  const init: RequestInit = { method, signal: options.signal };
  if (options.file) {
    init.headers = { "content-type": "application/octet-stream" };
    init.body = options.file;
  } else if (options.body) {
    init.headers = { "content-type": "application/json" };
    init.body = JSON.stringify(options.body);
  }

  const response = await fetch(url, init).catch(() => {
    throw new RequestError("unreachable", "The server did not answer. Check that it is running.");
  });
  if (!response.ok) throw await readFailure(response);
  return response;
}

export async function request<R extends Route>(
  route: R,
  options: RequestOptions<R> = {},
): Promise<Routes[R]["response"]> {
  const response = await send(route, options);
  return response.status === 204 ? undefined : response.json();
}

async function readFailure(response: Response): Promise<RequestError> {
  // A proxy in front of the server answers in its own words, or in none.
  const body: Partial<ErrorBody> | null = await response.json().catch(() => null);
  if (body?.error?.message) return new RequestError(body.error.kind, body.error.message, body.error.field);
  return new RequestError("unavailable", `The server answered with status ${response.status}.`);
}
