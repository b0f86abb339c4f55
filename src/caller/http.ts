/** The HTTP API over `node:http`. Importing `fetch`'s machinery would double a command's start-up time. */

import type { IncomingMessage } from "node:http";
import { HeadwayError } from "../backend/errors.js";
import type { ErrorBody, Routes, ServerAddress } from "../server/api.js";
import { findServer, HOW_TO_START, ServerUnreachable } from "./server-address.js";

const ANSWER_TIMEOUT_MS = 120_000;

type Route = keyof Routes;

type Request<R extends Route> = Omit<Partial<Routes[R]>, "response"> & {
  /** Stands for the route's `:id` or `:name`. */
  readonly target?: string;
};

export async function call<R extends Route>(route: R, request?: Request<R>): Promise<Routes[R]["response"]> {
  const text = await readAll(await openStream(route, request));
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch {
    throw new HeadwayError("unavailable", "The answer is not JSON. Is this the address of a Headway server?");
  }
}

/** The body of a successful answer. The server is looked up afresh, as a restart may have moved it. */
export async function openStream<R extends Route>(
  route: R,
  request?: Request<R>,
): Promise<AsyncIterable<Buffer>> {
  const server = findServer(process.env);
  const response = await send(server, route, request ?? {});
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) return chunksOf(response, server);
  throw refusal(status, await readAll(chunksOf(response, server)), server);
}

export async function readAll(chunks: AsyncIterable<Uint8Array>): Promise<string> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all).toString();
}

async function send(
  server: ServerAddress,
  route: Route,
  { target = "", query = {}, body }: { target?: string; query?: object; body?: unknown },
): Promise<IncomingMessage> {
  const [method, pattern = ""] = route.split(" ");
  if (pattern.includes(":") && /^\.*$/.test(target)) {
    throw new HeadwayError("invalid", `'${target}' is not an id or a name.`);
  }
  const url = new URL(`${server.url}/api/v1${pattern.replace(/:\w+/, () => encodeURIComponent(target))}`);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const headers = {
    authorization: `Bearer ${server.token}`,
    ...(body === undefined ? {} : { "content-type": "application/json" }),
  };
  // Unlike `import`, this does not run the getters of every export, some of which load more code.
  const { request } = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers, ca: server.certificate, agent: false }, (response) => {
      outgoing.setTimeout(0);
      resolve(response);
    });
    // A followed log is silent for as long as its job is.
    if (!url.searchParams.has("follow")) {
      outgoing.setTimeout(ANSWER_TIMEOUT_MS, () => outgoing.destroy(new Error("it did not answer in time")));
    }
    outgoing.on("error", (error) => reject(connectionFailure(error, server)));
    outgoing.end(body === undefined ? undefined : JSON.stringify(body));
  });
}

async function* chunksOf(response: IncomingMessage, server: ServerAddress): AsyncGenerator<Buffer> {
  try {
    yield* response;
  } catch (error) {
    throw connectionFailure(error as Error, server);
  }
}

function connectionFailure(cause: NodeJS.ErrnoException, { url }: ServerAddress): HeadwayError {
  if (cause.code === "ECONNREFUSED") {
    return new ServerUnreachable(`No server is running at ${url}. ${HOW_TO_START}`, { cause });
  }
  if (cause.code === "ECONNRESET" || cause.code === "EPIPE") {
    const message = `The connection to ${url} broke. A change that was asked for may have been made.`;
    return new ServerUnreachable(message, { cause });
  }
  if (/CERT|SIGNATURE/.test(cause.code ?? "")) {
    const message = `Cannot trust ${url}: ${cause.message}. NODE_EXTRA_CA_CERTS can name its certificate's file.`;
    return new HeadwayError("unavailable", message, { cause });
  }
  return new ServerUnreachable(`Cannot reach the server at ${url}: ${cause.message.trim()}.`, { cause });
}

function refusal(status: number, text: string, { url }: ServerAddress): HeadwayError {
  const { kind, message } = parseError(text) ?? {
    kind: "unavailable",
    message: `${url} answered with status ${status}. Is it the address of a Headway server?`,
  };
  // A proxy answers 502 to 504 while its server restarts, as does a server that is starting or stopping.
  if (status >= 502 && status <= 504) return new ServerUnreachable(message);
  return new HeadwayError(kind === "internal" ? "unavailable" : kind, message);
}

function parseError(text: string): ErrorBody["error"] | undefined {
  try {
    const { error } = JSON.parse(text);
    return typeof error.message === "string" ? error : undefined;
  } catch {
    return undefined;
  }
}
