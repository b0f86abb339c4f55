/** Works out when, and where, a failed job will fit. */

import type { Gang } from "../jobs/gang.js";
import type { Job, Task } from "../jobs/job.js";
import type { Limit } from "../jobs/limits.js";
import type { Seating, World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import { Budget } from "../nodes/budget.js";
import type { Seat } from "../nodes/node.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";
import type { Quota } from "../queues/quota.js";

/** Sums of fractional seconds may be off in the last digit, and "ends by then" must still hold. */
const TIME_TOLERANCE = 1e-6;

export interface Plan {
  readonly seating: Seating;
  /** Absent when running jobs without limits make it unknown. */
  readonly at: number | undefined;
  /** A job with a limit up to this may use the reserved room. */
  readonly horizon: number;
  /** Whether a task that has room now is taken to have ended by then. */
  readonly hasEnded: (task: Task) => boolean;
  /** The least limit among the jobs that it leaves running, where the time is unknown. */
  shortestOvertaker: number;
  /** The reserving job's quotas and limits, and the quotas with guarantees, as they will be once it has started. */
  readonly quotas: ReadonlyMap<Quota, Quota>;
  readonly limits: readonly Limit[];
}

/** Absent when the job would not fit even if all tasks ended. A start that follows one of unknown time is unknown too. */
export function makePlan(
  world: World,
  bid: Bid,
  earlier: Plan | undefined,
  soonest: number,
): Plan | undefined {
  const { transaction } = world;
  const budget = new Budget();
  const fit = (): Seating | undefined => world.fitAny(bid, bid.hasChoice, "later", PLAIN_VIEW, budget);
  const notBefore =
    earlier && earlier.at === undefined ? Infinity : Math.max(soonest, world.now + (earlier?.horizon ?? 0));
  return (
    transaction.trial(() => planWithLimits(world, fit, notBefore)) ??
    transaction.trial(() => planWithoutLimits(world, fit, bid))
  );
}

/** Lets running tasks reach their limits, soonest first, until the job fits. */
function planWithLimits(world: World, fit: () => Seating | undefined, notBefore: number): Plan | undefined {
  const { running, now } = world;
  const endOf = (task: Task | undefined): number => task?.placement?.endsBy ?? Infinity;
  const tasks = running.byDeadline;
  let index = 0;
  for (let at = notBefore; at < Infinity; at = endOf(tasks[index])) {
    for (let task = tasks[index]; task && endOf(task) <= at; task = tasks[++index]) {
      if (!running.hasOverrun(task)) running.lift(task);
    }
    const seating = fit();
    if (!seating) continue;
    const hasEnded = (task: Task): boolean => endOf(task) <= at + TIME_TOLERANCE && !running.hasOverrun(task);
    return finish(world, seating, {
      at,
      horizon: at - now + TIME_TOLERANCE,
      hasEnded,
      shortestOvertaker: Infinity,
    });
  }
  return undefined;
}

/**
 * The time is unknown, so the plan is the moment when only the jobs that overtook this one still run:
 * together they may hold what it leaves over. Where it would not fit beside them, some are waited for too: first those
 * that had the right to go before it, then the oldest.
 */
function planWithoutLimits(world: World, fit: () => Seating | undefined, bid: Bid): Plan | undefined {
  const { running, now } = world;
  const horizon = now - bid.submittedAt + TIME_TOLERANCE;
  const numberOf = (task: Task): number => task.placement?.startNumber ?? 0;
  const limitOf = (task: Task): number =>
    (running.hasOverrun(task) ? undefined : task.job.spec.limit) ?? Infinity;
  const reservedAfterStart = bid.job.reservedAfterStart ?? Infinity;
  const isOvertaker = (task: Task): boolean => numberOf(task) > reservedAfterStart && limitOf(task) > horizon;
  const others = running.byDeadline.filter(({ job }) => job !== bid.job);
  const overtakers = others
    .filter(isOvertaker)
    .sort(
      (a, b) =>
        Number(outranks(a.job, bid.job)) - Number(outranks(b.job, bid.job)) || numberOf(b) - numberOf(a),
    );
  const awaited = new Set<Task>();

  for (const task of others) if (!isOvertaker(task)) running.lift(task);
  for (;;) {
    const seating = fit();
    if (seating) {
      const hasEnded = (task: Task): boolean =>
        task.job !== bid.job && (!isOvertaker(task) || awaited.has(task));
      const shortestOvertaker = overtakers.reduce((least, task) => Math.min(least, limitOf(task)), Infinity);
      return finish(world, seating, { at: undefined, horizon, hasEnded, shortestOvertaker });
    }
    const next = overtakers.pop();
    if (!next) return undefined;
    awaited.add(next);
    running.lift(next);
  }
}

function outranks(job: Job, other: Job): boolean {
  return (
    job.queue === other.queue &&
    (job.spec.priority - other.spec.priority || other.sequence - job.sequence) > 0
  );
}

/** Measures what is spare in that future with the job started. */
function finish(world: World, seating: Seating, timing: Omit<Plan, "seating" | "quotas" | "limits">): Plan {
  const { gang, seats } = seating;
  const resourceCount = world.resources.names.length;
  gang.tasks.forEach((task, index) => {
    world.running.suppose(task, seats[index] as Seat);
  });
  const quotas = gang.job.queue.quota.freeze(resourceCount);
  for (const { quota } of world.tree.guaranteed) quota.freeze(resourceCount, quotas);
  const { at, horizon, hasEnded, shortestOvertaker } = timing;
  return {
    seating,
    at,
    horizon,
    hasEnded,
    shortestOvertaker,
    quotas,
    limits: world.limits.of(gang, "later").map((limit) => narrowTo(gang, limit)),
  };
}

/** Nobody delays the gang by using up a resource that it does not ask for. */
function narrowTo({ charge, shape }: Gang, limit: Limit): Limit {
  const asked = new Set([...charge, ...shape.total].map(({ resource }) => resource));
  return { ...limit, left: new Map([...limit.left].filter(([resource]) => asked.has(resource))) };
}
