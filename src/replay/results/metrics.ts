/** The figures of one schedule: in all, by job size, queue and user, and over time. */

import { describeAmount, formatAmount, isCountedInBytes } from "../../engine/resources/units.js";
import type { GroupFigures, Setup, StrategyResult } from "../comparison.js";
import type { Schedule } from "../replay.js";
import type { TraceJob } from "../trace.js";
import type { Workload } from "../workload.js";
import { measureTimeline } from "./timeline.js";

/** Shorter jobs count as this long, or a one-second job that waits a minute would outweigh all others. */
const SLOWDOWN_FLOOR_SECONDS = 10;

/** Added to waits that are compared by their ratio, or 2 s against 1 s would count as 2 days against 1. */
export const UNFELT_SECONDS = 60;

/** Indexes into the workload's jobs, by the name of their group. */
type Groups = ReadonlyMap<string, readonly number[]>;

/** Measures schedules of `workload`. All timelines run to `lastEnd`, so that they can be laid side by side. */
export function scheduleMeasurer(
  workload: Workload,
  lastEnd: number,
): (schedule: Schedule) => Omit<StrategyResult, keyof Setup> {
  const everyJob = [...workload.jobs.keys()];
  const bySize = groupBySize(workload);
  const byQueue = groupByQueue(workload);
  const byUser = groupByUser(workload);
  const lighter = [...byUser.values()].slice(Math.ceil(byUser.size / 2));
  const lighterJobs = lighter.flat();

  return (schedule) => {
    const overall = measureGroup(workload, schedule, everyJob);
    const figuresOf = (members: readonly number[]): GroupFigures =>
      members.length === everyJob.length ? overall : measureGroup(workload, schedule, members);
    const { lostRuns, shares } = schedule;
    return {
      ...overall,
      weighedWait: weighedWait(workload, schedule, bySize),
      preemptions: lostRuns.length,
      lostWork: lostRuns.reduce(
        (sum, run) => sum + (run.end - run.start) * (workload.sizes[run.job] ?? 0),
        0,
      ),
      fairness: jainIndex([...shares.values()]),
      bySize: [...bySize].map(([size, members]) => ({ size, ...figuresOf(members) })),
      byQueue: [...byQueue].map(([queue, members]) => ({
        queue,
        ...figuresOf(members),
        shareReceived: shares.get(queue) ?? 1,
      })),
      byUser: [...byUser].map(([user, members]) => ({ user, ...figuresOf(members) })),
      ...(lighter.length > 0 && { lighterUsers: { users: lighter.length, ...figuresOf(lighterJobs) } }),
      timeline: measureTimeline(workload, schedule, capacityOf(workload), lastEnd),
    };
  };
}

function measureGroup(workload: Workload, schedule: Schedule, members: readonly number[]): GroupFigures {
  const { jobs, sizes } = workload;
  const count = members.length;
  const waits = new Float64Array(count);
  let totalWait = 0;
  let totalSlowdown = 0;
  let work = 0;
  members.forEach((index, position) => {
    const { submit, duration } = jobs[index] as TraceJob;
    const wait = (schedule.starts[index] as number) - submit;
    waits[position] = wait;
    totalWait += wait;
    totalSlowdown += Math.max(1, (wait + duration) / Math.max(duration, SLOWDOWN_FLOOR_SECONDS));
    work += duration * (sizes[index] as number);
  });
  waits.sort();
  const span = schedule.lastEnd - firstSubmit(workload);
  return {
    jobs: count,
    meanWait: totalWait / count,
    p99Wait: waits[Math.ceil((count * 99) / 100) - 1] as number,
    maxWait: waits[count - 1] as number,
    meanBoundedSlowdown: totalSlowdown / count,
    utilization: span > 0 ? work / (capacityOf(workload) * span) : 0,
  };
}

function firstSubmit({ jobs }: Workload): number {
  return jobs[0]?.submit ?? 0;
}

function capacityOf({ cluster, resource }: Workload): number {
  return cluster.capacity[resource] || Infinity;
}

/** 1 when all values are equal, and 1/n when one has everything. */
function jainIndex(values: readonly number[]): number {
  const sum = values.reduce((total, value) => total + value, 0);
  const squares = values.reduce((total, value) => total + value * value, 0);
  return squares > 0 ? (sum * sum) / (values.length * squares) : 1;
}

function groupByQueue({ jobs, usedQueues }: Workload): Groups {
  const groups = new Map(usedQueues.map((name) => [name, [] as number[]]));
  jobs.forEach((job, index) => {
    groups.get(job.queue)?.push(index);
  });
  return groups;
}

/** Classes that grow fourfold (0, up to 1, up to 4, up to 16...), each named by the sizes that it holds. */
function groupBySize({ sizes, resource }: Workload): Groups {
  const unit = isCountedInBytes(resource) ? 2 ** 30 : 1;
  const classes: { least: number; most: number; members: number[] }[] = [];
  sizes.forEach((size, index) => {
    const rank = size === 0 ? 0 : 1 + Math.max(0, Math.ceil(Math.log2(size / unit) / 2));
    classes[rank] ??= { least: size, most: size, members: [] };
    const group = classes[rank];
    group.least = Math.min(group.least, size);
    group.most = Math.max(group.most, size);
    group.members.push(index);
  });
  return new Map(
    classes.filter(Boolean).map(({ least, most, members }) => {
      const from = least === most ? "" : `${formatAmount(resource, least)}-`;
      return [`${from}${describeAmount(resource, most)}`, members];
    }),
  );
}

/** Those who used most come first. */
function groupByUser({ jobs, sizes }: Workload): Groups {
  const users = new Map<string, { work: number; members: number[] }>();
  jobs.forEach(({ user, duration }, index) => {
    if (user === undefined) return;
    const group = users.get(user) ?? { work: 0, members: [] };
    if (group.members.push(index) === 1) users.set(user, group);
    group.work += duration * (sizes[index] as number);
  });
  const inOrder = [...users].sort(([, a], [, b]) => b.work - a.work);
  return new Map(inOrder.map(([user, { members }]) => [user, members]));
}

/**
 * The geometric mean, over the sizes, of each size's mean and worst wait. So halving any of them is worth doubling
 * any other, and neither idling the machine nor starving big jobs can win. A size's mean is that of its users' means,
 * so that nobody gains a say by sending more jobs.
 */
function weighedWait({ jobs }: Workload, { starts }: Schedule, bySize: Groups): number {
  const waits = [...bySize.values()].flatMap((members) => {
    const users = new Map<string | undefined, { total: number; count: number }>();
    let worst = 0;
    for (const index of members) {
      const { user, submit } = jobs[index] as TraceJob;
      const wait = (starts[index] as number) - submit;
      const sum = users.get(user) ?? { total: 0, count: 0 };
      if (++sum.count === 1) users.set(user, sum);
      sum.total += wait;
      worst = Math.max(worst, wait);
    }
    return [meanOf([...users.values()].map(({ total, count }) => total / count)), worst];
  });
  return Math.expm1(meanOf(waits.map((wait) => Math.log1p(wait / UNFELT_SECONDS)))) * UNFELT_SECONDS;
}

function meanOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
