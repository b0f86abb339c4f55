import TinyQueue from "tinyqueue";
import type { Engine } from "../engine.js";
import { nameOf } from "../explain/wording.js";
import type { Job } from "../jobs/job.js";
import type { Forecast, ForecastBasis, ForecastEntry, ForecastOptions, PassResult } from "../model.js";
import { Gates, isGated } from "./prerequisites.js";
import { Runs } from "./runs.js";

/**
 * Runs an engine forward as if nothing else arrived, and uses it up: give it a copy. Each job runs for its limit,
 * or else as long as its user's finished jobs did. A job with neither is never taken to end.
 */
export function forecast(copy: Engine, options: ForecastOptions): Forecast {
  // As known at the outset: a forecast must not learn from its own guesses.
  const history = copy.state.runTimes.copy();
  const runTimeOf: RunTimeOf = ({ spec }, elapsed, limit) => limit ?? history.typical(spec.user, elapsed);
  return new Future(copy, options.now, runTimeOf).run(options);
}

/** How long a job runs in all, if that can be told. `limit` is absent too for a job that has outstayed it. */
type RunTimeOf = (job: Job, elapsed: number, limit: number | undefined) => number | undefined;

interface Ending {
  readonly job: Job;
  readonly at: number;
  readonly order: number;
  readonly fromHistory: boolean;
}

export class Future {
  private readonly starts = new Map<string, ForecastEntry>();
  private readonly ends = new Map<string, number>();
  private readonly runs = new Runs();
  private readonly endings = new TinyQueue<Ending>([], (a, b) => a.at - b.at || a.order - b.order);
  /** An eviction voids a job's ending, which is then no longer the one listed here. */
  private readonly endingOf = new Map<Job, Ending>();
  private readonly waiting = new Set<Job>();
  private basis: ForecastBasis = "now";
  private overrun: string | undefined = undefined;
  private now: number;
  private endingCount = 0;
  private readonly gates: Gates;

  constructor(
    private readonly engine: Engine,
    now: number,
    private readonly runTimeOf: RunTimeOf,
  ) {
    this.now = Math.max(now, engine.state.world.now);
    this.gates = new Gates(engine.state.jobs);
  }

  run({ shouldStop, until }: Omit<ForecastOptions, "now">): Forecast {
    const { starts, ends, runs } = this;
    const result = { starts, ends, runs: runs.all, rerunsUnknown: runs.awaited };
    this.takeStock();
    for (;;) {
      this.finishDueJobs();
      const { wakeAt, evictions } = this.pass();
      if (this.waiting.size + runs.awaited.size === 0) return { ...result, stoppedBy: "done" };
      if (until !== undefined && starts.has(until)) return { ...result, stoppedBy: "budget" };
      // Victims leave at once, and another pass follows.
      const next =
        evictions.length > 0 ? this.now : Math.min(wakeAt ?? Infinity, this.nextEnding()?.at ?? Infinity);
      if (next === Infinity) {
        if (this.engine.state.world.running.byDeadline.length === 0) return { ...result, stoppedBy: "done" };
        return {
          ...result,
          stoppedBy: "unknown-run-time",
          ...(this.overrun && { overrun: this.overrun }),
        };
      }
      if (shouldStop?.()) return { ...result, stoppedBy: "budget" };
      if (this.basis === "now" && next > this.now) this.basis = "limits";
      this.now = next;
    }
  }

  private takeStock(): void {
    const { state } = this.engine;
    for (const job of new Set([...state.world.running.leaving].map((task) => task.job))) this.letLeave(job);
    for (const job of state.jobs.values()) {
      const mayStart = !job.spec.ineligible || isGated(job);
      if (mayStart && job.runningTasks < job.minTasks) this.waiting.add(job);
    }
    const inStartOrder = state.world.running.byDeadline.toSorted(
      (a, b) => (a.placement?.startNumber ?? 0) - (b.placement?.startNumber ?? 0),
    );
    for (const job of new Set(inStartOrder.map((task) => task.job))) {
      const end = this.waiting.has(job) || job.runningTasks === 0 ? undefined : this.planEnd(job);
      if (end !== undefined) this.ends.set(job.spec.id, end);
    }
  }

  /** Evicted tasks wait again. Those that shut down by themselves are gone. */
  private letLeave(job: Job): void {
    const { spec } = job;
    const evicted = job.tasks.filter((task) => task.placement?.evicted).map((task) => task.spec.name);
    const tasks = job.tasks
      .filter((task) => task.placement?.evicted || !task.isLeaving)
      .map((task) => task.spec);
    if (!job.tasks.some((task) => task.isStaying)) this.ends.set(spec.id, this.now);
    if (tasks.length === 0) {
      this.engine.removeJob(spec.id);
      this.admit(this.gates.stopped(job));
      return;
    }
    if (tasks.length < spec.tasks.length) this.engine.setJob({ ...spec, tasks });
    this.engine.requeue(spec.id, evicted);
    if (job.runningTasks === 0) this.runs.awaitRerun(spec.id);
  }

  /** Drops void endings first: a driver would run no pass at their times. */
  private nextEnding(): Ending | undefined {
    for (let ending = this.endings.peek(); ending; ending = this.endings.peek()) {
      if (this.endingOf.get(ending.job) === ending) return ending;
      this.endings.pop();
    }
    return undefined;
  }

  private finishDueJobs(): void {
    for (let ending = this.nextEnding(); ending && ending.at <= this.now; ending = this.nextEnding()) {
      this.endings.pop();
      this.endingOf.delete(ending.job);
      if (ending.fromHistory) this.basis = "history";
      this.engine.finishJob(ending.job.spec.id, this.now);
      this.admit(this.gates.succeeded(ending.job));
    }
  }

  private admit(jobs: readonly Job[]): void {
    for (const { spec } of jobs) this.engine.setJob({ ...spec, ineligible: undefined });
  }

  private pass(): PassResult {
    const result = this.engine.pass(this.now);
    this.noteStarts(result);
    for (const eviction of result.evictions) {
      const { job: id, tasks, wholeJob } = eviction;
      const job = this.engine.state.jobs.get(id);
      if (job && wholeJob) this.endingOf.delete(job);
      if (wholeJob && !this.runs.hasRestarted(id) && !this.starts.has(id)) this.ends.set(id, this.now);
      this.runs.noteEviction(eviction, this.now);
      this.engine.requeue(id, tasks);
    }
    return result;
  }

  private noteStarts({ starts }: PassResult): void {
    for (const start of starts) {
      const job = this.engine.state.jobs.get(start.job);
      if (!job) continue;
      const end = this.endingOf.get(job)?.at ?? this.planEnd(job);
      this.runs.noteStart(start, this.now, end);
      if (this.waiting.delete(job)) this.starts.set(start.job, { start: this.now, end, basis: this.basis });
    }
  }

  private planEnd(job: Job): number | undefined {
    const { startedAt, spec } = job;
    const limit = job.tasks.some((task) => this.engine.state.world.running.hasOverrun(task))
      ? undefined
      : spec.limit;
    const runTime = this.runTimeOf(job, this.now - startedAt, limit);
    if (runTime === undefined) {
      if (spec.limit !== undefined) this.overrun ??= nameOf(job);
      return undefined;
    }
    const at = Math.max(this.now, startedAt + runTime);
    const ending = { job, at, order: this.endingCount++, fromHistory: limit === undefined };
    this.endings.push(ending);
    this.endingOf.set(job, ending);
    return at;
  }
}
