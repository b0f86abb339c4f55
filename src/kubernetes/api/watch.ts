/** Follows one kind of object: a paged list, then a watch that resumes wherever it was cut off. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../backend/backend.js";
import {
  isOperatorKind,
  KINDS,
  type Kind,
  keyOf,
  pathOf,
  resourceOf,
  VOLCANO_API,
} from "../objects/kinds.js";
import { type ApiClient, ApiError, hasStatus, type RawObject } from "./client.js";

const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;
const LOOK_FOR_CRD_MS = 3000;
const LOOK_FOR_OPTIONAL_MS = 30_000;
const WATCH_SECONDS = 300;

/** Of these only the labels and annotations matter, and their specs are large. */
const METADATA_ONLY: readonly Kind[] = ["Namespace", "ReplicaSet", "StatefulSet", "DaemonSet"];

export interface Watcher {
  set(kind: Kind, object: RawObject): void;
  remove(kind: Kind, key: string): void;
  /** A watch has caught up, or has fallen behind. */
  currencyChanged(): void;
}

interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  readonly object: RawObject & { readonly code?: number; readonly message?: string };
}

export class Watch {
  /** Why what was handed on may be out of date. Undefined while it is current. */
  problem: string | undefined;
  /** The resourceVersion of each object, so that a new list hands on only what differs. */
  private known = new Map<string, string | undefined>();
  /** The objects that `learn` has handed on in a newer version than the watch has brought. */
  private readonly ahead = new Set<string>();
  /** Where to resume. Undefined asks for a list. */
  private version: string | undefined;
  private attempt = new AbortController();
  private stopped = false;
  private crdMissing = false;

  constructor(
    private readonly client: ApiClient,
    readonly kind: Kind,
    private readonly watcher: Watcher,
    private readonly log: Log,
  ) {
    this.problem = `The ${KINDS[kind].plural} are not listed yet.`;
  }

  /** Throws if the first list fails, unless that is an operator's fault. After that it retries for ever. */
  async start(): Promise<void> {
    await this.list(this.attempt.signal).catch((error) => {
      if (!isOperatorKind(this.kind)) throw error;
    });
    void this.follow();
  }

  /** For a sign that its CRD has been installed. */
  lookForCrd(): void {
    if (this.crdMissing) this.attempt.abort();
  }

  /** Counts as behind until it has read everything afresh. */
  relist(): void {
    this.version = undefined;
    this.setProblem(`The ${KINDS[this.kind].plural} are being listed again.`);
    this.attempt.abort();
  }

  /** Hands on what a write has returned, unless the watch was first. The older versions still to come are skipped. */
  learn(object: RawObject): void {
    const key = keyOf(object.metadata);
    if (!(Number(object.metadata.resourceVersion) > Number(this.known.get(key)))) return;
    this.set(object);
    this.ahead.add(key);
  }

  stop(): void {
    this.stopped = true;
    this.attempt.abort();
  }

  private async follow(): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!this.stopped) {
      this.attempt = new AbortController();
      const { signal } = this.attempt;
      const startedAt = performance.now();
      try {
        if (this.version === undefined) await this.list(signal);
        if (this.version !== undefined) await this.watch(this.version, signal);
        if (!this.crdMissing && performance.now() - startedAt < FIRST_RETRY_MS) await pause(retryMs, signal);
        retryMs = FIRST_RETRY_MS;
      } catch (error) {
        if (signal.aborted) continue;
        this.noteFailure(error as Error);
        if (performance.now() - startedAt > LAST_RETRY_MS) retryMs = FIRST_RETRY_MS;
        await pause(retryMs * (0.5 + Math.random()), signal);
        retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
      }
      const { optional } = resourceOf(this.kind);
      if (this.crdMissing) await pause(optional ? LOOK_FOR_OPTIONAL_MS : LOOK_FOR_CRD_MS, signal);
    }
  }

  /** 410: that version is forgotten. 504: it is ahead of the server, as after a restore. 404: the CRD went. */
  private noteFailure(error: Error): void {
    const problem = `Cannot watch ${KINDS[this.kind].plural}: ${error.message}`;
    if (hasStatus(error, 404, 410, 504)) this.version = undefined;
    else if (problem !== this.problem) this.log.warn(problem);
    this.setProblem(problem);
  }

  private async list(signal: AbortSignal): Promise<void> {
    const listed = new Set<string>();
    let version: string | undefined;
    try {
      for await (const page of this.client.pages(pathOf(this.kind), {
        signal,
        accept: this.accept("List"),
      })) {
        version = page.metadata.resourceVersion;
        for (const object of page.items ?? []) listed.add(this.set(object));
      }
    } catch (error) {
      this.allowAbsence(error);
    }
    signal.throwIfAborted();
    for (const key of this.known.keys()) if (!listed.has(key)) this.remove(key);
    this.crdMissing = version === undefined;
    this.version = version;
    this.setProblem(undefined);
  }

  private allowAbsence(error: unknown): void {
    const { apiVersion, optional, plural } = resourceOf(this.kind);
    if (optional && hasStatus(error, 404)) return;
    const isDenied = optional && hasStatus(error, 403);
    if (!isDenied && !(hasStatus(error, 404) && apiVersion === VOLCANO_API)) throw error;
    const absence = isDenied
      ? `The scheduler may not list ${plural} of ${apiVersion}`
      : `There is no ${this.kind} CRD`;
    if (!this.crdMissing) this.log.warn(`${absence}. Scheduling goes on without it.`);
  }

  private async watch(version: string, signal: AbortSignal): Promise<void> {
    const seconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const query = `watch=true&allowWatchBookmarks=true&timeoutSeconds=${seconds}&resourceVersion=${version}`;
    const options = { signal, accept: this.accept(""), timeoutMs: (seconds + 30) * 1000 };
    const body = await this.client.open("GET", `${pathOf(this.kind)}?${query}`, options);
    // A server that has forgotten the version says so in its first event, a moment after the headers.
    const settling = setTimeout(() => signal.aborted || this.setProblem(undefined), FIRST_RETRY_MS);
    try {
      for await (const events of jsonLines<WatchEvent>(body)) {
        signal.throwIfAborted();
        for (const event of events) this.handle(event);
      }
    } finally {
      clearTimeout(settling);
    }
  }

  private handle({ type, object }: WatchEvent): void {
    if (type === "ERROR") throw new ApiError(object.code, object.message ?? "the watch failed");
    if (type === "DELETED") this.remove(keyOf(object.metadata));
    else if (type !== "BOOKMARK") this.set(object);
    this.version = object.metadata.resourceVersion;
  }

  private set(object: RawObject): string {
    const key = keyOf(object.metadata);
    if (this.ahead.has(key) && Number(object.metadata.resourceVersion) < Number(this.known.get(key)))
      return key;
    this.ahead.delete(key);
    if (this.known.get(key) !== object.metadata.resourceVersion) {
      this.known.set(key, object.metadata.resourceVersion);
      this.watcher.set(this.kind, object);
    }
    return key;
  }

  private remove(key: string): void {
    this.known.delete(key);
    this.ahead.delete(key);
    this.watcher.remove(this.kind, key);
  }

  private accept(suffix: "List" | ""): string | undefined {
    if (!METADATA_ONLY.includes(this.kind)) return undefined;
    return `application/json;as=PartialObjectMetadata${suffix};g=meta.k8s.io;v=v1,application/json`;
  }

  private setProblem(problem: string | undefined): void {
    if (problem === this.problem) return;
    this.problem = problem;
    this.watcher.currencyChanged();
  }
}

/** The values of the lines that each chunk completes. */
export async function* jsonLines<T>(body: AsyncIterable<Uint8Array>): AsyncGenerator<T[]> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of body) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    yield lines.map((line) => JSON.parse(line));
  }
}

/** Ends early, without an error, when `signal` aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}
