/** The event loop. It plays the part of a cluster: it submits jobs, and ends them when their time is up. */

import TinyQueue from "tinyqueue";
import { HeadwayError } from "../backend/errors.js";
import type { EngineOptions } from "../engine/index.js";
import { HEAP_BYTES, heapLeftBeside, MORE_HEAP_ADVICE } from "./heap.js";
import { ShareMeter } from "./results/shares.js";
import type { TraceJob } from "./trace.js";
import type { Variant } from "./variants.js";
import { createEngine, specOf, type Workload } from "./workload.js";

/** A job's time on the nodes. `job` is its index in the workload. */
export interface Run {
  readonly job: number;
  readonly start: number;
  readonly end: number;
}

export interface Schedule {
  /** For each job of the workload, the start of the run that it finished. */
  readonly starts: Float64Array;
  readonly lastEnd: number;
  /** Runs that a preemption cut short. A trace tells of no checkpoints, so the job begins again. */
  readonly lostRuns: readonly Run[];
  /** By queue, see `QueueFigures.shareReceived`. */
  readonly shares: ReadonlyMap<string, number>;
}

export interface ReplayOptions extends EngineOptions {
  /** Called now and then with the part of the jobs that have ended. */
  readonly onProgress?: ((fraction: number) => void) | undefined;
}

const JOBS_PER_PROGRESS_REPORT = 1024;

/** Rounded to microseconds, so that a job from 0.1 s that runs for 0.2 s ends as one arrives at 0.3 s. */
export function endOf(job: TraceJob, start: number): number {
  const end = start + job.duration;
  return Number.isInteger(end) ? end : Math.max(start, Math.round(end * 1e6) / 1e6);
}

export function replay(
  workload: Workload,
  variant: Variant,
  { legacyBlocking, onProgress }: ReplayOptions,
): Schedule {
  const { jobs, cluster } = workload;
  const engine = createEngine(workload, variant, { legacyBlocking });
  const meter = new ShareMeter(workload, engine);
  const starts = new Float64Array(jobs.length).fill(Number.NaN);
  const runs = new TinyQueue<Run>([], (a, b) => a.end - b.end || a.job - b.job);
  const lostRuns: Run[] = [];
  let arrived = 0;
  let ended = 0;
  let bytesLeft = heapLeftBeside(jobs.length);

  function bytesInEngine(job: number): number {
    const tasks = cluster.tasks.get((jobs[job] as TraceJob).demand)?.length ?? 1;
    return HEAP_BYTES.jobInEngine + tasks * HEAP_BYTES.task;
  }

  /** The run that ends next. Those that were cut short are dropped on the way. */
  function nextRun(): Run | undefined {
    let run = runs.peek();
    while (run && starts[run.job] !== run.start) {
      runs.pop();
      run = runs.peek();
    }
    return run;
  }

  function endJobs(now: number): void {
    for (let run = nextRun(); run && run.end <= now; run = nextRun()) {
      // A job that was evicted and started again within one instant is in the heap twice.
      while (runs.peek()?.job === run.job) runs.pop();
      engine.finishJob(String(run.job), now);
      bytesLeft += bytesInEngine(run.job);
      ended += 1;
      if (ended % JOBS_PER_PROGRESS_REPORT === 0) onProgress?.(ended / jobs.length);
    }
  }

  function submitJobs(now: number): void {
    for (let job = jobs[arrived]; job && job.submit <= now; job = jobs[arrived]) {
      bytesLeft -= bytesInEngine(arrived);
      if (bytesLeft < 0) {
        const problem = `There is no memory for all that waits when job ${job.id} arrives.`;
        throw new HeadwayError("invalid", `${problem} ${MORE_HEAP_ADVICE}`);
      }
      engine.setJob(specOf(job, String(arrived), cluster));
      meter.startsWaiting(arrived);
      arrived += 1;
    }
  }

  function start(job: number, now: number): void {
    starts[job] = now;
    runs.push({ job, start: now, end: endOf(jobs[job] as TraceJob, now) });
    meter.stopsWaiting(job);
  }

  function evict(job: number, now: number): void {
    lostRuns.push({ job, start: starts[job] as number, end: now });
    starts[job] = Number.NaN;
    engine.requeue(String(job));
    meter.startsWaiting(job);
  }

  /** Passes, and returns when to wake up. Victims leave at once, so their room calls for another pass. */
  function decide(now: number): number {
    for (;;) {
      const result = engine.pass(now);
      for (const { job } of result.starts) start(Number(job), now);
      if (result.evictions.length === 0) return result.wakeAt ?? Infinity;
      for (const { job } of result.evictions) evict(Number(job), now);
    }
  }

  for (let now = jobs[0]?.submit ?? 0; ; ) {
    endJobs(now);
    if (ended === jobs.length) return { starts, lastEnd: now, lostRuns, shares: meter.shares() };
    submitJobs(now);
    const wakeAt = decide(now);
    const next = Math.min(wakeAt, nextRun()?.end ?? Infinity, jobs[arrived]?.submit ?? Infinity);
    if (next === Infinity) break;
    meter.measureUntil(next);
    now = next;
  }

  const stuck = starts.findIndex(Number.isNaN);
  const reason = engine.standing(String(stuck))?.reason.message;
  throw new HeadwayError("invalid", `Job ${jobs[stuck]?.id} of ${workload.name} never starts. ${reason}`);
}
