import type { Log } from "../backend/backend.js";
import { oneStep, type Steps } from "../backend/steps.js";
import { describeAttempt, type Engine, type Eviction, type PassResult, type Start } from "../engine/index.js";
import { Alarm } from "./alarm.js";
import { type LiveJobs, PREPARED_JOBS } from "./jobs/live-jobs.js";
import type { Clock } from "./machine/clock.js";
import type { Runs } from "./runs/runs.js";
import type { Journal, Publish } from "./store/journal.js";

const RETRY_SECONDS = 1;

export interface SchedulerContext {
  readonly engine: Engine;
  readonly live: LiveJobs;
  readonly runs: Runs;
  readonly journal: Journal;
  readonly clock: Clock;
  readonly publish: Publish;
  readonly log: Log;
}

/** The loop: pass, commit, act. Whatever happens in one turn of the event loop shares one round of it. */
export class Scheduler {
  private readonly alarm = new Alarm(() => this.runSoon());
  private isDue = false;
  private closed = false;

  constructor(private readonly context: SchedulerContext) {}

  runSoon(): void {
    if (this.isDue) return;
    this.isDue = true;
    setImmediate(() => this.context.journal.change(this.roundIfDue()));
  }

  /** Makes a change, with no pass in the middle of it and one at its end. */
  change<T>(steps: Steps<T>): Promise<T> {
    return this.context.journal.change(this.withRound(steps));
  }

  /** Resolves when the changes that are under way have been made. No round follows them. */
  close(): Promise<void> {
    return this.context.journal.change(
      oneStep(() => {
        this.closed = true;
        this.alarm.clear();
      }),
    );
  }

  private *withRound<T>(steps: Steps<T>): Steps<T> {
    try {
      return yield* steps;
    } finally {
      yield;
      yield* this.round();
    }
  }

  private *roundIfDue(): Steps {
    if (this.isDue) yield* this.round();
  }

  private *round(): Steps {
    if (this.closed) return;
    const { engine, journal, runs, clock, publish } = this.context;
    yield* journal.catchUp();
    while (engine.prepare(PREPARED_JOBS, clock.now())) {
      yield;
      yield* journal.catchUp();
    }
    this.isDue = false;

    const beganMs = performance.now();
    const result = this.pass();
    const durationSeconds = (performance.now() - beganMs) / 1000;
    for (const start of result.starts) this.start(start);
    for (const eviction of result.evictions) this.evict(eviction);
    const saved = yield* journal.flush();
    runs.dispatch(saved);

    const untilWake = (result.wakeAt ?? Infinity) - clock.now();
    const seconds = saved ? untilWake : Math.min(untilWake, RETRY_SECONDS);
    if (seconds === Infinity) this.alarm.clear();
    else this.alarm.setIn(seconds);
    publish({ type: "pass", result, durationSeconds });
  }

  private pass(): PassResult {
    const { engine, clock, log } = this.context;
    const result = engine.pass(clock.now(), { tried: log.isLevelEnabled("debug") });
    for (const line of result.tried?.flatMap(describeAttempt) ?? []) log.debug(line);
    return result;
  }

  private start({ job: id, tasks }: Start): void {
    const { live, runs, clock, publish } = this.context;
    const job = live.get(id);
    if (job === undefined) return;
    runs.start(job, tasks);
    const { queue } = job;
    const submittedAt = job.requeuedAt ?? job.template.submittedAt;
    publish({ type: "started", queue, waitSeconds: Math.max(0, clock.now() - submittedAt) });
  }

  private evict({ job: id, preemptor, cause }: Eviction): void {
    const { live, runs, publish } = this.context;
    const victim = live.get(id);
    const winner = live.get(preemptor);
    if (victim === undefined || winner === undefined) return;
    const why =
      cause === "priority" ? "which has a higher priority" : `as queue ${winner.queue} took back a loan`;
    const note = `It was preempted by job ${preemptor} (${winner.template.name}), ${why}.`;
    runs.stop(victim, { cause: "preempt", by: preemptor, note });
    publish({ type: "evicted", queue: victim.queue });
  }
}
