/** Who may be evicted for whom. */

import type { Job, Task } from "../jobs/job.js";
import type { World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Lines } from "../line/lines.js";
import { rivalsByUse, useForWeight } from "../queues/fair-share.js";
import type { Queue } from "../queues/queue.js";
import { borrowedOf, isEntitled, isEntitledByName, judgedNeeds } from "../queues/shares.js";
import { amountIn, amountOf, type Need } from "../resources/amounts.js";
import type { HeldRoom } from "./held-room.js";
import type { Precedence } from "./precedence.js";
import type { Victim } from "./victims.js";

/** A driver could not evict the job, and it is not tried again before then. */
export interface Reprieve {
  readonly until: number;
  readonly by: string | undefined;
}

/** All that preemption works with. */
export interface Arena {
  readonly world: World;
  readonly lines: Lines;
  readonly heldRoom: HeldRoom;
  readonly precedence: Precedence;
  readonly reprieves: ReadonlyMap<Job, Reprieve>;
}

/** What keeps a job from evicting one that it outranks. */
export type Hindrance =
  | { readonly kind: "setting" | "polite" | "protected" | "precedence" }
  | { readonly kind: "beyond deserved" | "not reclaimable"; readonly queue: Queue }
  | { readonly kind: "min-runtime" | "just started"; readonly until: number }
  | ({ readonly kind: "reprieve" } & Reprieve);

/**
 * `evict` is what the queue's setting allows. `take over` is only the room held for its own lower priorities.
 * `wish` overlooks every hindrance, to find out which one matters.
 */
export type Aim = "evict" | "take over" | "wish";

/** How long a job waits for a start of this pass that it may not undo. */
const SECONDS_TO_NEXT_PASS = 1;

/** Whom one bid may evict. */
export class Rights {
  /** Equal for bids that may evict the same victims. */
  readonly key: string;
  private readonly queue: Queue;
  private readonly priority: number;
  private readonly outranksOwn: boolean;
  /** The queues that have borrowed what it needs, each with what stands in the way of reclaiming it. */
  private readonly borrowers = new Map<Queue, Hindrance | undefined>();
  private readonly superiors: ReadonlySet<Job>;

  constructor(
    private readonly arena: Arena,
    private readonly bid: Bid,
    private readonly aim: Aim,
    /** Starts numbered above this are the pass's own. */
    readonly lastOldStart: number,
    private readonly mayUndoStarts: boolean,
  ) {
    const { queue, spec, sequence } = bid.job;
    const { preempts, reclaims } = arena.lines.of(queue).policy;
    this.queue = queue;
    this.priority = spec.priority;
    this.superiors = arena.precedence.superiorsOf(bid.job);
    const hasLower = [...queue.seatedByPriority.keys()].some((priority) => priority < spec.priority);
    this.outranksOwn = hasLower && (preempts || aim !== "evict");
    if (aim === "wish" || (aim === "evict" && reclaims)) this.findBorrowers();
    const borrowers = [...this.borrowers.keys()].map(({ name }) => name);
    const own = this.outranksOwn && [queue.name, spec.priority];
    this.key = JSON.stringify([aim, own, borrowers, this.superiors.size > 0 && sequence, mayUndoStarts]);
  }

  get isEmpty(): boolean {
    return !this.outranksOwn && this.borrowers.size === 0;
  }

  /** Whether what it may evict depends on the job itself, and not only on its lane. */
  get isPersonal(): boolean {
    return this.superiors.size > 0 || !this.mayUndoStarts;
  }

  outranks({ job, isHeld }: Task): boolean {
    if (job.queue !== this.queue) return this.borrowers.has(job.queue);
    return this.outranksOwn && job.spec.priority < this.priority && (isHeld || this.aim !== "take over");
  }

  /** What protects a victim that it outranks. The same for all bids with this key, unless it only wishes. */
  hindranceOf(victim: Victim): Hindrance | undefined {
    const { job, task, unit, startedAt, startNumber } = victim;
    const { world, reprieves } = this.arena;
    const inItsQueue = this.aim === "wish" ? this.ownHindrance(job.queue) : undefined;
    if (inItsQueue) return inItsQueue;
    if (this.superiors.has(job)) return { kind: "precedence" };
    const isOfThisPass =
      !this.mayUndoStarts &&
      this.hasNewSeat(job, unit === "task" || unit === "held room" ? startNumber : undefined);
    const justStarted = isOfThisPass
      ? ({ kind: "just started", until: world.now + SECONDS_TO_NEXT_PASS } as const)
      : undefined;
    if (this.aim === "take over") return justStarted;
    const isMember = (other: Task): boolean =>
      unit !== "subgroup" || other.spec.subgroup === task.spec.subgroup;
    const isProtected = (other: Task): boolean => other.spec.preemptible === false && isMember(other);
    if (job.isProtected && (unit === "task" ? isProtected(task) : job.tasks.some(isProtected))) {
      return { kind: "protected" };
    }
    if (unit === "held room") return justStarted;
    const until = (unit === "job" ? job.startedAt : startedAt) + (job.queue.spec.minRuntime ?? -Infinity);
    if (until > world.now) return { kind: "min-runtime", until };
    if (justStarted) return justStarted;
    const reprieve = reprieves.get(job);
    return reprieve && reprieve.until > world.now ? { kind: "reprieve", ...reprieve } : undefined;
  }

  get overlooksHindrances(): boolean {
    return this.aim === "wish";
  }

  /** Whether these tasks of a victim may go now. A queue stops giving once it is down to its deserved amount. */
  mayTake({ queue }: Job, tasks: readonly Task[]): boolean {
    if (queue === this.queue) return true;
    const held = (resource: number): number =>
      tasks.reduce((sum, { shape }) => sum + amountIn(shape.needs, resource), 0);
    const wanted = this.bid.charge.filter(({ resource }) => held(resource) > 0);
    const keepsGuarantee = ({ allocated, guaranteed }: Queue): boolean =>
      guaranteed.every(
        (least, resource) => held(resource) === 0 || amountOf(allocated, resource) - held(resource) >= least,
      );
    return levelsBelow(queue, this.queue).every(keepsGuarantee) && hasBorrowed(queue, this.queue, wanted);
  }

  private hasNewSeat({ tasks }: Job, own: number | undefined): boolean {
    if (own !== undefined) return own > this.lastOldStart;
    return tasks.some((task) => task.isSeated && (task.placement?.startNumber ?? 0) > this.lastOldStart);
  }

  private ownHindrance(victims: Queue): Hindrance | undefined {
    const { preempts, reclaims } = this.arena.lines.of(this.queue).policy;
    if (!(victims === this.queue ? preempts : reclaims)) return { kind: "setting" };
    return this.bid.job.spec.mayPreempt === false ? { kind: "polite" } : this.borrowers.get(victims);
  }

  private findBorrowers(): void {
    const { queue, aim } = this;
    const { tree } = this.arena.world;
    const { charge } = this.bid;
    if (!tree.isContested || !isWithinDeserved(queue, charge, aim === "wish")) return;
    for (const other of tree.queues) {
      if (other.seatedByPriority.size === 0) continue;
      if (!owes(other, this.bid) || this.isOutrankedByUse(other)) continue;
      const stubborn = findUnreclaimable(other, queue);
      const beyond = levelsBelow(queue, other).find((level) => !isWithinDeserved(level, charge, false));
      const hindrance: Hindrance | undefined = beyond
        ? { kind: "beyond deserved", queue: beyond }
        : stubborn && { kind: "not reclaimable", queue: stubborn };
      if (!hindrance || aim === "wish") this.borrowers.set(other, hindrance);
    }
  }

  /** Past use outranks entitlement by weight. */
  private isOutrankedByUse(other: Queue): boolean {
    const [own, rival] = rivalsByUse(this.queue, other) ?? [];
    if (!own || !rival) return false;
    const { now, tree } = this.arena.world;
    if (judgedNeeds(own, this.bid.charge).every((need) => isEntitledByName(own, need, false))) return false;
    return useForWeight(tree.pastUse, own, now) > useForWeight(tree.pastUse, rival, now);
  }
}

/** A reclaim allows no overshoot, or two queues could take the same room from each other in turn. */
export function isWithinDeserved(queue: Queue, needs: readonly Need[], mayOvershoot: boolean): boolean {
  return judgedNeeds(queue, needs).every((need) => isEntitled(queue, need, mayOvershoot));
}

/** The level of `queue` that keeps its loans from `other`, if any. */
export function findUnreclaimable(queue: Queue, other: Queue): Queue | undefined {
  return levelsBelow(queue, other).find(({ spec }) => spec.reclaimable === false);
}

/** Whether another queue has borrowed what the bid needs. */
export function owes(queue: Queue, { job, charge }: Bid): boolean {
  return queue !== job.queue && hasBorrowed(queue, job.queue, charge);
}

/** At each level below the two queues' common ancestor. */
function hasBorrowed(queue: Queue, other: Queue, needs: readonly Need[]): boolean {
  for (let level: Queue | undefined = queue; level && !other.isWithin(level); level = level.parent) {
    const lender = level;
    if (!judgedNeeds(lender, needs).some(({ resource }) => borrowedOf(lender, resource) > 0)) return false;
  }
  return true;
}

/** The queue and those above it that do not hold the other. */
function levelsBelow(queue: Queue, other: Queue): Queue[] {
  return queue.path().filter((level) => !other.isWithin(level));
}
