/** Requests to the API server, over connections that are kept open. */

import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, type SecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import { type FailureKind, HeadwayError } from "../../backend/errors.js";
import { type Access, loadAccess } from "./kubeconfig.js";

/** Merges lists such as conditions by their keys. Only built-in kinds take it. */
export const STRATEGIC_PATCH = "application/strategic-merge-patch+json";

const TIMEOUT_MS = 30_000;
const RELOAD_ACCESS_MS = 60_000;
const MAX_THROTTLED_TRIES = 10;
const PAGE_SIZE = 500;

const FAILURE_KINDS: Readonly<Record<number, FailureKind>> = {
  400: "invalid",
  401: "unavailable",
  403: "forbidden",
  404: "not-found",
  409: "conflict",
  422: "invalid",
};

/** `status` is undefined when no answer came, so the request may or may not have taken effect. */
export class ApiError extends HeadwayError {
  constructor(
    readonly status: number | undefined,
    message: string,
    options?: ErrorOptions,
  ) {
    super(FAILURE_KINDS[status ?? 0] ?? "unavailable", message, options);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && error.status !== undefined && statuses.includes(error.status);
}

export interface RawObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly uid?: string;
    readonly resourceVersion?: string;
  };
}

export interface RequestOptions {
  readonly body?: unknown;
  readonly contentType?: string;
  readonly accept?: string;
  readonly signal?: AbortSignal;
  /** How long the server may stay silent. 0 is for ever. */
  readonly timeoutMs?: number;
  /** Default: true. False hands a 429 to the caller, for requests where it means more than "slow down". */
  readonly waitIfThrottled?: boolean;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

interface ListPage {
  readonly items: RawObject[] | null;
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
}

export class ApiClient {
  private dispatcher: Dispatcher;
  private address: URL;
  private loadedAt = performance.now();
  private reloading: Promise<void> | undefined;
  private closed = false;

  private constructor(
    private readonly kubeconfig: string | undefined,
    private access: Access,
  ) {
    this.dispatcher = openDispatcher(access);
    this.address = new URL(access.server);
  }

  static async connect(kubeconfig: string | undefined): Promise<ApiClient> {
    return new ApiClient(kubeconfig, await loadAccess(kubeconfig));
  }

  get namespace(): string | undefined {
    return this.access.namespace;
  }

  async request<T = RawObject>(method: Method, path: string, options: RequestOptions = {}): Promise<T> {
    const body = await this.open(method, path, options);
    try {
      return (await body.json()) as T;
    } catch (error) {
      throw this.unanswered(error);
    }
  }

  /** Undefined if there is no such object. */
  async find<T = RawObject>(path: string, options?: RequestOptions): Promise<T | undefined> {
    try {
      return await this.request<T>("GET", path, options);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  merge<T = RawObject>(path: string, patch: unknown): Promise<T> {
    return this.request<T>("PATCH", path, { body: patch, contentType: "application/merge-patch+json" });
  }

  /** One consistent view of a collection, a page at a time. */
  async *pages(path: string, options?: RequestOptions): AsyncGenerator<ListPage> {
    let next: string | undefined;
    do {
      const query = new URLSearchParams({ limit: String(PAGE_SIZE), ...(next && { continue: next }) });
      const page = await this.request<ListPage>("GET", `${path}?${query}`, options);
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  async list(path: string): Promise<RawObject[]> {
    const items: RawObject[] = [];
    for await (const page of this.pages(path)) items.push(...(page.items ?? []));
    return items;
  }

  /** The body of a successful answer. Waits out throttling, and tries fresh credentials once. */
  async open(
    method: Method,
    path: string,
    options: RequestOptions,
  ): Promise<Dispatcher.ResponseData["body"]> {
    if (performance.now() - this.loadedAt > RELOAD_ACCESS_MS) void this.reloadAccess();
    for (let tries = 1; ; tries += 1) {
      const { statusCode, headers, body } = await this.send(method, path, options);
      if (statusCode < 300) return body;
      const message = describeRefusal(statusCode, await body.text().catch(() => ""));
      if (statusCode === 401 && tries === 1) {
        await this.reloadAccess();
      } else if (statusCode === 429 && options.waitIfThrottled !== false && tries < MAX_THROTTLED_TRIES) {
        const seconds = Math.min(Number(headers["retry-after"]) || 1, 30);
        await sleep(seconds * 1000, undefined, { signal: options.signal });
      } else {
        throw new ApiError(statusCode, message);
      }
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.dispatcher.destroy();
  }

  private async send(
    method: Method,
    path: string,
    options: RequestOptions,
  ): Promise<Dispatcher.ResponseData> {
    const {
      body,
      contentType = "application/json",
      accept = "application/json",
      timeoutMs = TIMEOUT_MS,
    } = options;
    try {
      return await this.dispatcher.request({
        origin: this.address.origin,
        path: this.address.pathname.replace(/\/$/, "") + path,
        method,
        headers: { ...this.access.headers, accept, "content-type": contentType, "user-agent": "headway" },
        body: body === undefined ? undefined : JSON.stringify(body),
        signal: options.signal,
        headersTimeout: timeoutMs,
        bodyTimeout: timeoutMs,
      });
    } catch (error) {
      throw this.unanswered(error);
    }
  }

  private unanswered(error: unknown): ApiError {
    const { message, code } = error as NodeJS.ErrnoException;
    const cause = message || code;
    return new ApiError(undefined, `No answer from Kubernetes at ${this.access.server}: ${cause}`, {
      cause: error,
    });
  }

  /** Where the files cannot be read just now, the old credentials stay. A 401 will tell if they are stale. */
  private reloadAccess(): Promise<void> {
    this.loadedAt = performance.now();
    this.reloading ??= loadAccess(this.kubeconfig)
      .then((access) => this.adopt(access))
      .catch(() => undefined)
      .finally(() => {
        this.reloading = undefined;
      });
    return this.reloading;
  }

  /** `kubectl config use-context` must not move a running scheduler to another cluster. */
  private adopt(access: Access): void {
    if (this.closed || access.server !== this.access.server) return;
    if (!isDeepStrictEqual(access.tls, this.access.tls)) {
      const old = this.dispatcher;
      this.dispatcher = openDispatcher(access);
      old.close().catch(() => undefined);
    }
    this.access = access;
  }
}

function openDispatcher({ proxy, tls }: Access): Dispatcher {
  const keepAliveTimeout = 60_000;
  const settings = { ...tls, secureContext: readCertificates(tls) };
  return proxy
    ? new ProxyAgent({ uri: proxy, requestTls: settings, keepAliveTimeout })
    : new Agent({ connect: settings, keepAliveTimeout });
}

/** Once, and not for each connection. */
function readCertificates({ ca, cert, key }: Access["tls"]): SecureContext {
  try {
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    const message = `The kubeconfig's client certificate or key cannot be used: ${(error as Error).message}`;
    throw new HeadwayError("invalid", message, { cause: error });
  }
}

function describeRefusal(status: number, body: string): string {
  if (status === 401) return "Kubernetes did not accept the credentials (401 Unauthorized).";
  try {
    const { message } = JSON.parse(body) as { message?: string };
    if (message) return message;
  } catch {
    // A proxy in front of the API server may answer in plain text.
  }
  return `Kubernetes answered ${status}: ${body.trim().slice(0, 200)}`;
}
