import { DEFAULT_STRATEGY, type EngineOptions, type StrategyName } from "../engine/index.js";
import type { ClusterOptions } from "./cluster.js";
import type { Comparison, ScheduledJob, StrategyLabel } from "./comparison.js";
import { scheduleMeasurer } from "./metrics.js";
import { recommend } from "./recommend.js";
import { endOf, replay } from "./replay.js";
import type { Trace } from "./trace.js";
import { prepareWorkload, type Workload } from "./workload.js";

export interface CompareOptions extends ClusterOptions, EngineOptions {
  /** Each is set on all queues for one replay. Default: one replay in which each queue has its own. */
  readonly strategies?: readonly StrategyName[] | undefined;
  /** Called now and then with the part of the work that is done, from 0 to 1. */
  readonly onProgress?: ((fraction: number) => void) | undefined;
  /** Called after each replay, with its jobs in order of submission. */
  readonly onSchedule?: ((jobs: Iterable<ScheduledJob>, strategy: StrategyLabel) => void) | undefined;
}

/** Replays `trace` under each strategy, with the engine that runs in production. */
export function compare(trace: Trace, options: CompareOptions = {}): Comparison {
  const workload = prepareWorkload(trace, options);
  const strategies = options.strategies?.length ? options.strategies : [undefined];

  const replays = strategies.map((strategy, done) => {
    const onProgress = (fraction: number): void =>
      options.onProgress?.((done + fraction) / strategies.length);
    const schedule = replay(workload, { strategy, legacyBlocking: options.legacyBlocking, onProgress });
    const label = strategy ?? ownStrategy(workload);
    onProgress(1);
    options.onSchedule?.(scheduledJobs(workload, schedule.starts), label);
    return { label, schedule };
  });

  const measure = scheduleMeasurer(workload, Math.max(...replays.map(({ schedule }) => schedule.lastEnd)));
  const results = replays.map(({ label, schedule }) => measure(label, schedule));
  const recommendation = recommend(results);
  return {
    trace: workload.name,
    jobs: workload.jobs.length,
    skipped: Object.values(workload.skipped).reduce((sum, count) => sum + count, 0),
    skippedByCause: workload.skipped,
    columns: trace.columns,
    notes: workload.notes,
    nodes: workload.cluster.nodes.length,
    capacity: workload.cluster.capacity,
    resource: workload.resource,
    results,
    ...(recommendation && { recommendation }),
  };
}

function ownStrategy({ queues, usedQueues }: Workload): StrategyLabel {
  const used = new Set(usedQueues);
  const strategies = new Set(
    queues.filter(({ name }) => used.has(name)).map(({ strategy }) => strategy ?? DEFAULT_STRATEGY),
  );
  const [only] = strategies;
  return only && strategies.size === 1 ? only : "per-queue";
}

function* scheduledJobs({ jobs }: Workload, starts: Float64Array): Iterable<ScheduledJob> {
  for (const [index, job] of jobs.entries()) {
    const start = starts[index] as number;
    yield { job: job.id, queue: job.queue, submit: job.submit, start, end: endOf(job, start) };
  }
}
