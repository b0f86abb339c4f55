import { setImmediate as nextTurn } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { HeadwayError } from "../../backend/errors.js";
import type { Engine, EngineEvent, EngineSnapshot } from "../../engine/index.js";
import type { Question, Questions, WorkerMessage } from "./protocol.js";

const EVENT_BATCH_MS = 100;
/** Copying this many to the worker takes a few milliseconds, after which a pass may run. */
const JOBS_PER_SLICE = 2000;
/** A question that has waited this long for its turn is refused, so that a backlog cannot grow for ever. */
const MAX_BACKLOG_MS = 30_000;

interface Asked {
  readonly at: number;
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

/** A copy of the engine in a worker thread, kept in step by the engine's events. */
export class Mirror {
  /** Grows with every change to the engine. */
  version = 0;
  private readonly worker: Worker;
  private readonly stopObserving: () => void;
  private readonly asked: Asked[] = [];
  /** Resolves when the snapshot, and all that was posted since, has been sent. */
  private sent: Promise<void>;
  private unsent: EngineEvent[] = [];
  private sendTimer: NodeJS.Timeout | undefined;

  constructor(engine: Engine, onFailure: (error: Error) => void) {
    this.worker = new Worker(new URL("./worker.js", import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    this.worker.on("message", (answer: unknown) => this.asked.shift()?.resolve(answer));
    this.worker.on("error", onFailure);
    this.sent = this.sendSnapshot(engine.snapshot());
    this.stopObserving = engine.observe((event) => {
      this.version += 1;
      if (this.unsent.push(event) >= JOBS_PER_SLICE) this.sendEvents();
      else this.sendTimer ??= setTimeout(() => this.sendEvents(), EVENT_BATCH_MS);
    });
  }

  ask<Asking extends Question>(question: Asking, now: number): Promise<Questions[Asking["kind"]]["answer"]> {
    const at = performance.now();
    if (at - (this.asked[0]?.at ?? at) > MAX_BACKLOG_MS) {
      return Promise.reject(
        new HeadwayError("unavailable", "Too many forecasts are under way. Try again soon."),
      );
    }
    this.sendEvents();
    this.post({ type: "question", now, question });
    return new Promise((resolve, reject) => this.asked.push({ at, resolve, reject }));
  }

  async close(): Promise<void> {
    this.stopObserving();
    clearTimeout(this.sendTimer);
    const stopped = new HeadwayError("unavailable", "The forecast stopped before it had an answer.");
    for (const { reject } of this.asked.splice(0)) reject(stopped);
    await this.worker.terminate();
  }

  private async sendSnapshot({ jobs, ...snapshot }: EngineSnapshot): Promise<void> {
    for (let first = 0; first < jobs.length; first += JOBS_PER_SLICE) {
      this.send({ type: "jobs", jobs: jobs.slice(first, first + JOBS_PER_SLICE) });
      await nextTurn();
    }
    this.send({ type: "snapshot", snapshot });
  }

  private sendEvents(): void {
    clearTimeout(this.sendTimer);
    this.sendTimer = undefined;
    if (this.unsent.length > 0) this.post({ type: "events", events: this.unsent });
    this.unsent = [];
  }

  private post(message: WorkerMessage): void {
    this.sent = this.sent.then(() => this.send(message));
  }

  private send(message: WorkerMessage): void {
    this.worker.postMessage(message);
  }
}
