import type { Gang } from "../jobs/gang.js";
import type { Job, Task } from "../jobs/job.js";
import { findOverLimit, rationsOf } from "../jobs/limits.js";
import { OVERRUN_SECONDS } from "../jobs/running.js";
import type { Seating, World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Lane } from "../line/lane.js";
import type { Reach } from "../line/tactics.js";
import { seatsHold } from "../nodes/given-seats.js";
import type { Node } from "../nodes/node.js";
import type { Restriction } from "../nodes/restriction.js";
import type { Quota } from "../queues/quota.js";
import type { Need } from "../resources/amounts.js";
import { makePlan, type Plan } from "./plan.js";
import type { Candidate, Objection, Objector, Refusal } from "./refusal.js";
import { ReservedSeats } from "./reserved-seats.js";

/**
 * The earliest start of a job that failed, which later jobs must not delay. It is worked out only when a later
 * job fits, or somebody asks: most passes need none.
 */
export class Reservation implements Objector {
  private isPlanned = false;
  private knownPlan: Plan | undefined = undefined;
  private seats: ReservedSeats | undefined = undefined;

  constructor(
    private readonly world: World,
    readonly bid: Bid,
    readonly reach: Reach,
    /** The reservation that refused the job, if one did. This one comes after it. */
    private readonly after: Reservation | undefined,
    /** It asks for no start before this, and so leaves others more time. */
    private readonly soonest = -Infinity,
  ) {}

  get plan(): Plan | undefined {
    if (!this.isPlanned) {
      this.isPlanned = true;
      if (this.bid.inLine && !this.bid.isHeld)
        this.knownPlan = makePlan(this.world, this.bid, this.after?.plan, this.soonest);
    }
    return this.knownPlan;
  }

  objectTo({ bid, gang }: Candidate): Objection | undefined {
    const plan = this.planBinding(bid);
    if (!plan) return undefined;
    const refusal = this.refusalOf(bid, plan);
    return this.leavesQuotaFor(gang, plan)
      ? { refusal, restriction: this.restrictionOn(bid.job, plan) }
      : { refusal };
  }

  /** Its plan, if that binds the bid. */
  planBinding({ job, limit }: Bid): Plan | undefined {
    const owner = this.bid.job;
    if (job === owner || !this.bid.inLine) return undefined;
    if (this.reach !== "all") {
      if (job.queue !== owner.queue) return undefined;
      const isLower = job.spec.priority < owner.spec.priority;
      if (!isLower && (this.reach === "lower priorities" || this.plan?.at === undefined)) return undefined;
    }
    const { plan } = this;
    return plan && limit > plan.horizon ? plan : undefined;
  }

  refusalOf(bid: Bid, plan: Plan): Refusal {
    const { at, horizon } = plan;
    const lapsesAt = at === undefined ? this.loosensFor(bid, plan) : at + OVERRUN_SECONDS;
    return { kind: "reserved", by: this.bid, horizon, at, lapsesAt };
  }

  restrictionOn(job: Job, plan: Plan): Restriction {
    this.seats ??= new ReservedSeats(this.world, plan);
    const { seats } = this;
    const [rations] = rationsOf(plan.limits.filter((limit) => limit.covers(job)));
    return rations
      ? { ...rations, absentees: seats.absentees, withheld: (node) => seats.withheld(node) }
      : seats;
  }

  /** Whether its quotas will still have room for it if the gang takes the place of these tasks. */
  leavesQuotaFor(gang: Gang, plan: Plan, evicted: readonly Task[] = NOBODY): boolean {
    const { charge, job } = gang;
    this.countEvicted(plan, evicted, -1);
    const quota = futureQuotaOf(job, plan);
    const isOver =
      (quota && charge.some(({ resource, amount }) => amount > quota.headroom(resource))) ||
      (plan.limits.length > 0 &&
        findOverLimit(
          plan.limits.filter((limit) => limit.covers(job)),
          charge,
        ));
    this.countEvicted(plan, evicted, 1);
    return !isOver;
  }

  /** Whether the gang may pass only because its limit ends in time. */
  isOvertakenBy(seating: Seating): boolean {
    const { gang } = seating;
    const plan = this.reach === "all" ? this.plan : undefined;
    if (
      plan?.at === undefined ||
      gang.job === this.bid.job ||
      (gang.job.spec.limit ?? Infinity) > plan.horizon
    )
      return false;
    return this.isInTheWay(seating, plan);
  }

  /** Whether a gang of another queue, which it does not bind, spoils a plan that its own queue has heeded. */
  isSpoiledBy(seating: Seating): boolean {
    const { queue, spec } = seating.gang.job;
    const plan = this.reach === "all" || queue === this.bid.job.queue ? undefined : this.knownPlan;
    return plan !== undefined && (spec.limit ?? Infinity) > plan.horizon && this.isInTheWay(seating, plan);
  }

  /** Call it just before a later gang takes its room. One that outlasts the reservation reduces what is spare. */
  noteStart({ gang, seats }: Seating, evicted: readonly Task[] = NOBODY): void {
    // One that binds only some makes way for the others, so it can as well be planned after their start.
    const plan = this.reach === "all" ? this.plan : this.knownPlan;
    if (!plan) return;
    this.countEvicted(plan, evicted, -1);
    const limit = gang.job.spec.limit ?? Infinity;
    if (limit <= plan.horizon) return;
    plan.shortestOvertaker = Math.min(plan.shortestOvertaker, limit);
    gang.tasks.forEach((task, index) => {
      this.countInPools(plan, task, seats[index]?.node, 1);
    });
    countInQuotas(plan, gang.job, gang.charge, 1);
  }

  private isInTheWay({ gang, seats }: Seating, plan: Plan): boolean {
    if (!this.leavesQuotaFor(gang, plan)) return true;
    return !seatsHold(this.world.cluster, gang, seats, [this.restrictionOn(gang.job, plan)]);
  }

  /** Without a known time, a job may pass, or no longer counts, once the reserving job has waited as long as its limit. */
  private loosensFor(bid: Bid, { shortestOvertaker, horizon }: Plan): number {
    const limits = [
      bid.limit,
      (bid.lane as Lane).leastLimit,
      (bid.lane as Lane).kind.leastLimit,
      shortestOvertaker,
    ];
    return this.bid.submittedAt + Math.min(...limits.filter((limit) => limit > horizon));
  }

  private countEvicted(plan: Plan, evicted: readonly Task[], sign: 1 | -1): void {
    for (const task of evicted) {
      if (plan.hasEnded(task)) continue;
      countInQuotas(plan, task.job, task.shape.needs, sign);
      this.countInPools(plan, task, task.placement?.seat.node, sign);
    }
  }

  private countInPools({ limits }: Plan, { job, shape }: Task, node: Node | undefined, sign: 1 | -1): void {
    for (const { pool, covers, left } of limits) {
      const isInside = pool !== undefined && this.world.cluster.layout.isInPool(node?.name ?? "", pool);
      if (isInside && covers(job)) takeFrom(left, shape.needs, sign);
    }
  }
}

const NOBODY: readonly Task[] = [];

function countInQuotas(plan: Plan, job: Job, needs: readonly Need[], sign: 1 | -1): void {
  const quota = futureQuotaOf(job, plan);
  for (const { resource, amount } of needs) quota?.add(resource, sign * amount);
  for (const { pool, covers, left } of plan.limits)
    if (pool === undefined && covers(job)) takeFrom(left, needs, sign);
}

function takeFrom(left: Map<number, number>, needs: readonly Need[], sign: 1 | -1): void {
  for (const { resource, amount } of needs) {
    const before = left.get(resource);
    if (before !== undefined) left.set(resource, before - sign * amount);
  }
}

/** The lowest level above the job that the plan knows. */
function futureQuotaOf({ queue }: Job, { quotas }: Plan): Quota | undefined {
  for (let level: Quota | undefined = queue.quota; level; level = level.parent) {
    const quota = quotas.get(level);
    if (quota) return quota;
  }
  return undefined;
}
