import type { Task } from "../jobs/job.js";
import { WhatIf } from "../jobs/running.js";
import type { Bid } from "../line/bid.js";
import type { Restriction } from "../narrowing.js";
import type { Node } from "../nodes/node.js";
import type { TaskShape } from "../nodes/shapes.js";
import type { Quota } from "../queues/quota.js";
import { addAmount, amountOf, type Need, THOUSANDTHS, type Vector } from "../resources/amounts.js";
import type { State } from "../state.js";

/** Sums of fractional seconds may be off in the last digit, and "ends by then" must still hold. */
const TIME_TOLERANCE = 1e-6;

/**
 * Which later jobs a reservation binds. A job that has not waited long binds the lower priorities of its own
 * queue. If it is quick and its start can be told, it binds the whole queue.
 */
export type Scope = "all" | "own queue" | "lower priorities";

interface Plan {
  /** Absent when running jobs without limits make it unknown. */
  readonly at: number | undefined;
  /** A job with a limit up to this may use the reserved room. */
  readonly horizon: number;
  /** Whether a running task is taken to have ended by then. */
  readonly hasEnded: (task: Task) => boolean;
  /** The least limit among the jobs that it leaves running, where the time is unknown. */
  shortestOvertaker: number;
  /** On each reserved node, how much longer jobs must leave free now. */
  readonly keepFree: ReadonlyMap<Node, Vector>;
  /** The reserving job's quotas, and those with guarantees, as they will be once it has started. */
  readonly quotas: ReadonlyMap<Quota, Quota>;
}

/**
 * The earliest start of a job that failed, which later jobs must not delay. It is worked out only when a later
 * job fits, or somebody asks: most passes need none.
 */
export class Reservation implements Restriction {
  private planned = false;
  private knownPlan: Plan | undefined = undefined;

  constructor(
    private readonly state: State,
    readonly bid: Bid,
    private readonly scope: Scope,
    /** The reservation that refused the job, if one did. This one comes after it. */
    private readonly after: Reservation | undefined,
  ) {}

  /** Absent when the job would not fit even if all the queues' tasks ended. */
  get plan(): Plan | undefined {
    if (!this.planned) {
      this.planned = true;
      if (this.bid.lane) this.knownPlan = makePlan(this.state, this.bid, this.after?.plan);
    }
    return this.knownPlan;
  }

  /** Without a known time, more is spare once its job has waited as long as an overtaker's limit. */
  get loosensAt(): number {
    return this.bid.submittedAt + (this.plan?.shortestOvertaker ?? Infinity);
  }

  binds({ job, limit }: Bid): boolean {
    const owner = this.bid.job;
    if (job === owner) return false;
    if (this.scope !== "all") {
      if (job.queue !== owner.queue) return false;
      const isLower = job.spec.priority < owner.spec.priority;
      if (!isLower && (this.scope === "lower priorities" || this.plan?.at === undefined)) return false;
    }
    return limit > (this.plan?.horizon ?? Infinity);
  }

  leavesQuotaFor(bid: Bid): boolean {
    const quota = this.futureQuota(bid);
    if (!quota) return true;
    for (const need of bid.shape.total) {
      if (need.amount > quota.headroom(need.resource)) return false;
    }
    return true;
  }

  concerns(node: Node): boolean {
    return this.knownPlan?.keepFree.has(node) ?? false;
  }

  leavesRoomOn(node: Node, shape: TaskShape): boolean {
    const keepFree = this.knownPlan?.keepFree.get(node) ?? [];
    for (const need of shape.needs) {
      if (node.free(need.resource) - lastingAmount(node, need) < amountOf(keepFree, need.resource))
        return false;
    }
    return true;
  }

  /** Call it just before a later bid takes its room. One that outlasts the reservation reduces what is spare. */
  noteStart(bid: Bid, nodes: readonly Node[]): void {
    // One that binds only some makes way for the others, so it can as well be planned after their start.
    const plan = this.scope === "all" ? this.plan : this.knownPlan;
    if (!plan) return;
    const outlasts = bid.limit > plan.horizon;
    nodes.forEach((node, index) => {
      const keepFree = plan.keepFree.get(node);
      if (!keepFree) return;
      for (const need of bid.tasks[index]?.shape.needs ?? []) {
        addAmount(keepFree, need.resource, (outlasts ? lastingAmount(node, need) : 0) - need.amount);
      }
    });
    if (!outlasts) return;
    plan.shortestOvertaker = Math.min(plan.shortestOvertaker, bid.limit);
    const quota = this.futureQuota(bid);
    for (const { resource, amount } of bid.shape.total) quota?.add(resource, amount);
  }

  /** Whether the job still fits at its time if the bid, which this binds, takes the place of these tasks. */
  survivesSwap(evicted: ReadonlySet<Task>, bid: Bid): boolean {
    const { state } = this;
    const swap = WhatIf.afterDepartures(state.running);
    swap.endAll(evicted);
    const nodes = state.fit(bid);
    if (nodes) swap.place(bid.tasks, nodes);
    const future = new WhatIf(state.running);
    const staying = state.running.byDeadline.filter((task) => !task.leaving && !evicted.has(task));
    future.endAll(staying.filter((task) => this.knownPlan?.hasEnded(task)));
    const fits = state.fit(this.bid) !== undefined;
    future.undo();
    swap.undo();
    return fits;
  }

  /** The lowest level above the bid that the plan knows. */
  private futureQuota(bid: Bid): Quota | undefined {
    for (let level: Quota | undefined = bid.job.queue.quota; level; level = level.parent) {
      const quota = this.knownPlan?.quotas.get(level);
      if (quota) return quota;
    }
    return undefined;
  }
}

/** A fraction of a device may keep the whole of it from the reserving job. */
function lastingAmount(node: Node, { resource, amount }: Need): number {
  return resource === node.deviceResource ? Math.ceil(amount / THOUSANDTHS) * THOUSANDTHS : amount;
}

/** A start that must follow one of unknown time is unknown too. */
function makePlan(state: State, bid: Bid, earlier: Plan | undefined): Plan | undefined {
  if (earlier && earlier.at === undefined) return planWithoutLimits(state, bid);
  const known = planWithLimits(state, bid, state.now + (earlier?.horizon ?? 0));
  return known ?? planWithoutLimits(state, bid);
}

/** Lets running tasks reach their limits, soonest first, until the bid fits. */
function planWithLimits(state: State, bid: Bid, notBefore: number): Plan | undefined {
  const tasks = state.running.byDeadline;
  const future = WhatIf.afterDepartures(state.running);
  let index = 0;
  for (let at = notBefore; at < Infinity; at = tasks[index]?.endsBy ?? Infinity) {
    for (let task = tasks[index]; task && task.endsBy <= at; task = tasks[++index]) {
      if (!task.leaving) future.end(task);
    }
    const nodes = state.fit(bid);
    if (nodes) return finishPlan(state, bid, future, nodes, { at, hasEnded: (task) => task.endsBy <= at });
  }
  future.undo();
  return undefined;
}

/**
 * The time is unknown, so the plan is the moment when only the jobs that overtook this one still run:
 * together they may hold what it leaves over. Where it would not fit beside them, the oldest are waited for too.
 */
function planWithoutLimits(state: State, bid: Bid): Plan | undefined {
  const waited = state.now - bid.submittedAt + TIME_TOLERANCE;
  const reservedAfterStart = bid.job.reservedAfterStart ?? Infinity;
  const isOvertaker = (task: Task): boolean =>
    task.startNumber > reservedAfterStart && (task.job.spec.limit ?? Infinity) > waited;
  const tasks = state.running.byDeadline.filter((task) => !task.leaving);
  const overtakers = tasks.filter(isOvertaker).sort((a, b) => b.startNumber - a.startNumber);

  const future = WhatIf.afterDepartures(state.running);
  future.endAll(tasks.filter((task) => !isOvertaker(task)));
  for (;;) {
    const nodes = state.fit(bid);
    if (nodes) {
      const lastEnded = (overtakers.at(-1)?.startNumber ?? state.running.startCount + 1) - 1;
      const hasEnded = (task: Task): boolean => !isOvertaker(task) || task.startNumber <= lastEnded;
      const plan = finishPlan(state, bid, future, nodes, { at: undefined, hasEnded });
      for (const { job } of overtakers)
        plan.shortestOvertaker = Math.min(plan.shortestOvertaker, job.spec.limit ?? Infinity);
      return plan;
    }
    const oldest = overtakers.pop();
    if (!oldest) break;
    future.end(oldest);
  }
  future.undo();
  return undefined;
}

/** Measures what is spare in that future with the bid started, and comes back to the present. */
function finishPlan(
  state: State,
  bid: Bid,
  future: WhatIf,
  nodes: Node[],
  { at, hasEnded }: Pick<Plan, "at" | "hasEnded">,
): Plan {
  future.place(bid.tasks, nodes);
  const quotas = bid.job.queue.quota.freeze(state.resources.names.length);
  for (const { quota } of state.tree.queues) {
    if (quota.guarantee.length > 0) quota.freeze(state.resources.names.length, quotas);
  }
  const spare = nodes.map((node) => node.capacity.map((_, resource) => spareOn(node, resource)));
  future.undo();

  const keepFree = new Map<Node, Vector>();
  nodes.forEach((node, index) => {
    const amounts = spare[index]?.map((amount, resource) => node.free(resource) - amount || 0);
    keepFree.set(node, amounts ?? []);
  });
  const horizon = (at === undefined ? state.now - bid.submittedAt : at - state.now) + TIME_TOLERANCE;
  return { at, hasEnded, horizon, shortestOvertaker: Infinity, keepFree, quotas };
}

function spareOn(node: Node, resource: number): number {
  return resource === node.deviceResource ? node.idleDevices().length * THOUSANDTHS : node.free(resource);
}
