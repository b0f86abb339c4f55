import { setTimeout as sleep } from "node:timers/promises";
import type { Backend, Log } from "../../backend/backend.js";
import type { Forecast, JobSpec } from "../../engine/index.js";
import { countWaiting } from "../job-lookup.js";
import type { Hindsight } from "./hindsight.js";
import { Mirror } from "./mirror.js";
import type { Moves, QueueEdit, Rehearsal } from "./protocol.js";

/** The mirror is as big as the engine, so it lives only while somebody is asking. */
const IDLE_MS = 120_000;
/** Even when nothing changes, running jobs outlive what was expected of them. */
const MAX_AGE_MS = 15_000;
/** A forecast that took longer than this is not waited for again: readers get the last one. */
const QUICK_MS = 500;
/** After a slow forecast the worker rests this many times as long, which leaves most of a core to jobs. */
const REST_FACTOR = 3;
/** With no more jobs waiting than this, a forecast takes about as long as the request that asks for it. */
const FEW_JOBS = 2000;
/** With more waiting, the mirror costs too much memory to be started for a list. */
const MANY_JOBS = 30_000;
const PATIENCE_MS = 5000;

interface Cached {
  readonly forecast: Forecast;
  readonly version: number;
  readonly madeAt: number;
  readonly costMs: number;
}

/** Expected starts and previews, worked out off the scheduling thread. */
export class Forecaster {
  private mirror: Mirror | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private cached: Cached | undefined;
  private running: Promise<void> | undefined;
  /** The next forecast, while it has not begun. Whoever asks before it does can share it. */
  private next: Promise<void> | undefined;
  private someoneIsBehind = false;

  constructor(
    private readonly backend: Backend,
    private readonly hindsight: Hindsight,
    private readonly log: Log,
    /** Called when a forecast arrives that somebody did not wait for. */
    private readonly onLateForecast: () => void,
  ) {}

  /** For a list, whose estimates are an extra: it waits for them only on a small server. */
  async forList(): Promise<Forecast | undefined> {
    return this.mirror || countWaiting(this.backend) <= MANY_JOBS ? this.forLine() : undefined;
  }

  /** As `forList`, but worth starting the mirror for: the head of a line is where estimates are known. */
  async forLine(): Promise<Forecast | undefined> {
    const waiting = countWaiting(this.backend);
    if (waiting === 0) return undefined;
    return this.latest(waiting <= FEW_JOBS ? PATIENCE_MS : 0);
  }

  /** For an answer that is mostly forecast. On a large server a recent one will do, if it knows of `job`. */
  forDetail(job?: string): Promise<Forecast | undefined> {
    const { cached } = this;
    const knowsJob = job === undefined || cached?.forecast.starts.has(job);
    const makeDo = isRecent(cached) && knowsJob && countWaiting(this.backend) > FEW_JOBS;
    return this.latest(makeDo ? 0 : PATIENCE_MS);
  }

  /** A forecast of things as they are, if one can be had within `patienceMs`; else the last, if any. */
  private async latest(patienceMs: number): Promise<Forecast | undefined> {
    const mirror = this.wake();
    if (this.isCurrent(mirror)) return this.cached?.forecast;

    const refreshed = this.refresh(mirror).then(() => true);
    const inTime = await orAfter(this.restMs() > 0 ? 0 : patienceMs, refreshed);
    if (inTime) return this.cached?.forecast;
    this.someoneIsBehind = true;
    // It may be older than a job that it lacks, so it cannot say why that job's start is unknown.
    return this.cached && { ...this.cached.forecast, stoppedBy: "budget" };
  }

  previewEdit(edit: QueueEdit): Promise<Moves> {
    return this.wake().ask({ kind: "edit", input: edit }, this.backend.now());
  }

  rehearse(jobs: readonly JobSpec[]): Promise<Rehearsal> {
    const input = { jobs, biases: this.hindsight.biases() };
    return this.wake().ask({ kind: "submit", input }, this.backend.now());
  }

  async close(): Promise<void> {
    const { mirror } = this;
    clearTimeout(this.idleTimer);
    this.mirror = this.cached = this.running = this.next = undefined;
    this.hindsight.save();
    await mirror?.close();
  }

  private wake(): Mirror {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => void this.close(), IDLE_MS);
    this.mirror ??= new Mirror(this.backend.engine, (error) => {
      this.log.error(`The forecast worker failed: ${error.stack}`);
      void this.close();
    });
    return this.mirror;
  }

  private isCurrent(mirror: Mirror): boolean {
    return this.cached?.version === mirror.version && isRecent(this.cached);
  }

  /** How long the worker should still rest. */
  private restMs(): number {
    if (!this.cached || this.cached.costMs <= QUICK_MS) return 0;
    return this.cached.madeAt + this.cached.costMs * REST_FACTOR - performance.now();
  }

  private refresh(mirror: Mirror): Promise<void> {
    this.next ??= (async () => {
      await this.running;
      const restMs = this.restMs();
      if (restMs > 0) await sleep(restMs, undefined, { ref: false });
      if (this.mirror !== mirror) return;
      this.next = undefined;
      if (this.isCurrent(mirror)) return;
      this.running = this.makeForecast(mirror);
      await this.running;
    })();
    return this.next;
  }

  private async makeForecast(mirror: Mirror): Promise<void> {
    const { version } = mirror;
    try {
      const { forecast, predictions, costMs } = await mirror.ask(
        { kind: "forecast", input: this.hindsight.biases() },
        this.backend.now(),
      );
      this.hindsight.note(predictions);
      this.cached = { forecast, version, madeAt: performance.now(), costMs };
    } catch {
      // The worker is overloaded or gone, which is logged. A list of jobs is still useful without estimates.
      return;
    }
    if (this.someoneIsBehind) this.onLateForecast();
    this.someoneIsBehind = false;
  }
}

function isRecent(cached: Cached | undefined): boolean {
  return cached !== undefined && performance.now() - cached.madeAt < MAX_AGE_MS;
}

/** What `promise` gives, or `undefined` once `timeoutMs` have passed. */
function orAfter<Value>(timeoutMs: number, promise: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), timeoutMs);
    void promise.then(resolve).finally(() => clearTimeout(timer));
  });
}
