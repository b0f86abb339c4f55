import { DEFAULT_STRATEGY, type EngineOptions, type QueueSpec, type StrategyName } from "../engine/index.js";
import { type Advice, adviceOf } from "./advice.js";
import type { ClusterOptions } from "./cluster.js";
import type { Comparison, ScheduledJob, StrategyLabel } from "./comparison.js";
import { endOf, replay, type Schedule } from "./replay.js";
import { scheduleMeasurer } from "./results/metrics.js";
import { recommend } from "./results/recommend.js";
import type { Trace } from "./trace.js";
import { scheduleKeys, type Variant } from "./variants.js";
import { setupOf } from "./wording.js";
import { prepareWorkload, type Workload } from "./workload.js";

export interface CompareOptions extends ClusterOptions, EngineOptions {
  /** Each is set on all queues for one replay. Default: one replay in which each queue has its own. */
  readonly strategies?: readonly StrategyName[] | undefined;
  /** Each is set on all queues, and above them, for one replay of each strategy. Default: each queue's own. */
  readonly fairShare?: readonly NonNullable<QueueSpec["fairShare"]>[] | undefined;
  readonly halfLife?: number | undefined;
  /** Called now and then with the part of the work that is done, from 0 to 1. */
  readonly onProgress?: ((fraction: number) => void) | undefined;
  /** Called for each result, with its jobs in order of submission. */
  readonly onSchedule?: ((jobs: Iterable<ScheduledJob>, strategy: StrategyLabel) => void) | undefined;
}

/** A comparison, but for the replays. */
export interface Plan {
  readonly workload: Workload;
  /** One of each kind that could give another schedule. */
  readonly variants: readonly Variant[];
  /** Takes a schedule for each of `variants`. */
  finish(schedules: readonly Schedule[]): Comparison;
}

/** Replays `trace` under each strategy, with the engine that runs in production. */
export function compare(trace: Trace, options: CompareOptions = {}): Comparison {
  return replayInTurn(planComparison(trace, options), options);
}

export function replayInTurn({ workload, variants, finish }: Plan, options: CompareOptions): Comparison {
  const schedules = variants.map((variant, done) =>
    replay(workload, variant, {
      legacyBlocking: options.legacyBlocking,
      onProgress: (fraction) => options.onProgress?.((done + fraction) / variants.length),
    }),
  );
  return finish(schedules);
}

export function planComparison(trace: Trace, options: CompareOptions): Plan {
  const workload = prepareWorkload(trace, options);
  const wanted = variantsOf(options);
  const keys = wanted.map(scheduleKeys(workload, options.legacyBlocking ?? false));
  const distinct = [...new Set(keys)];

  function finish(schedules: readonly Schedule[]): Comparison {
    options.onProgress?.(1);
    const figures = schedules.map(
      scheduleMeasurer(workload, Math.max(...schedules.map(({ lastEnd }) => lastEnd))),
    );
    const results = wanted.map((variant, index) => {
      const place = distinct.indexOf(keys[index] as string);
      const setup = setupOf({ ...variant, strategy: variant.strategy ?? ownStrategy(workload) });
      options.onSchedule?.(scheduledJobs(workload, schedules[place] as Schedule), setup.strategy);
      return { ...setup, ...(figures[place] as (typeof figures)[number]) };
    });
    const recommendation = recommend(results);
    return {
      trace: workload.name,
      jobs: workload.jobs.length,
      skipped: Object.values(workload.skipped).reduce((sum, count) => sum + count, 0),
      skippedByCause: workload.skipped,
      columns: trace.columns,
      notes: [...workload.notes, ...fairShareNotes(workload, wanted, adviceOf(options))],
      nodes: workload.cluster.nodes.length,
      capacity: workload.cluster.capacity,
      resource: workload.resource,
      results,
      ...(recommendation && { recommendation }),
    };
  }
  return { workload, variants: distinct.map((key) => wanted[keys.indexOf(key)] as Variant), finish };
}

function variantsOf({ strategies = [], fairShare = [], halfLife }: CompareOptions): Variant[] {
  const orders: Variant[] = strategies.length > 0 ? strategies.map((strategy) => ({ strategy })) : [{}];
  const shares: Variant[] = fairShare.length > 0 ? fairShare.map((rule) => ({ fairShare: rule })) : [{}];
  return orders.flatMap((order) =>
    shares.map((share) => ({ ...order, ...share, ...(halfLife && { halfLife }) })),
  );
}

function fairShareNotes(
  { queues, usedQueues, jobs }: Workload,
  variants: readonly Variant[],
  advice: Advice,
): string[] {
  const used = new Set(usedQueues);
  const sharing = variants
    .flatMap((variant) =>
      queues.filter(({ name }) => used.has(name)).map((queue) => ({ ...queue, ...variant })),
    )
    .filter(({ fairShare }) => fairShare === "past-use");
  const notes = [
    sharing.some(({ strategy }) => strategy?.startsWith("creationtime")) &&
      "The creationtime-* strategies keep to submission order, so under them fair share does not reorder users.",
    sharing.length > 0 &&
      jobs.every(({ user }) => user === undefined) &&
      `The trace names no users, so fair share has none to tell apart. ${advice.nameColumns("user")}`,
  ];
  return notes.filter((note) => note !== false);
}

function ownStrategy({ queues, usedQueues }: Workload): StrategyLabel {
  const used = new Set(usedQueues);
  const strategies = new Set(
    queues.filter(({ name }) => used.has(name)).map(({ strategy }) => strategy ?? DEFAULT_STRATEGY),
  );
  const [only] = strategies;
  return only && strategies.size === 1 ? only : "per-queue";
}

function* scheduledJobs({ jobs }: Workload, { starts }: Schedule): Iterable<ScheduledJob> {
  for (const [index, job] of jobs.entries()) {
    const start = starts[index] as number;
    yield { job: job.id, queue: job.queue, submit: job.submit, start, end: endOf(job, start) };
  }
}
