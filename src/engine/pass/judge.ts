import { WhatIf } from "../jobs/running.js";
import type { Bid } from "../line/bid.js";
import { NarrowingPlacement } from "../narrowing.js";
import type { Node } from "../nodes/node.js";
import { findPlacement, hasRoomFor } from "../nodes/search.js";
import type { GangShape } from "../nodes/shapes.js";
import { findShortages, findShortagesWhenEmpty, type Shortage } from "../nodes/shortage.js";
import type { Victim } from "../preemption/victims.js";
import type { Queue } from "../queues/queue.js";
import { isEntitled } from "../queues/shares.js";
import { addNeeds, type Need, toNeeds, type Vector } from "../resources/amounts.js";
import type { State } from "../state.js";
import type { Reservation } from "./reservation.js";

export type Refusal =
  /** `room` is a lack on the nodes or in a quota. `placement`: the amounts are there, but can't be arranged. */
  | { readonly kind: "incomplete" | "oversized" | "room" | "placement" }
  /** It is a rival of a job that holds its line. */
  | { readonly kind: "rival"; readonly of: Bid }
  | { readonly kind: "claimed"; readonly by: Bid; readonly need: Need }
  /** `horizon` is the longest limit that would have been spared one of the reservations that bound it. */
  | { readonly kind: "reserved"; readonly by: Reservation; readonly horizon: number };

export type Verdict = Node[] | Refusal;

/** A failed job's claim to resources that it is entitled to. It refuses loans of those that the job lacks. */
export interface Claim {
  readonly bid: Bid;
  readonly resources: readonly number[];
  /** It has waited `reserve-after`, and claims them all: else it could lack each in turn, for ever. */
  readonly overdue: boolean;
}

const NO_ROOM: Refusal = { kind: "room" };
const NO_PLACEMENT: Refusal = { kind: "placement" };

/** Decides whether one bid may start, given the failures so far in a pass. Reasons come from the same code. */
export class Judge {
  readonly claims: Claim[] = [];
  readonly reservations: Reservation[] = [];
  /** How many claims and reservations there were when a bid yielded to another job. Later ones are not its reason. */
  private madeBefore: Map<Bid, { claims: number; reservations: number }> | undefined = undefined;
  private shortages: Map<GangShape, Shortage[]> | undefined = undefined;

  constructor(private readonly state: State) {}

  /** `holders` are the jobs ahead that hold the line against their rivals only. */
  decide(bid: Bid, mayOvershoot: boolean, holders: readonly Bid[]): Verdict {
    if (bid.obstacle) return { kind: bid.obstacle };
    const rivals = holders.length > 0 ? holders.filter((holder) => this.isRival(bid, holder)) : holders;
    const [rival] = rivals;
    if (rival && !this.hasNodesApartFrom(bid, rivals)) return { kind: "rival", of: rival };

    const { cluster } = this.state;
    if (bid.job.queue.findOverQuota(bid.shape.total) || !hasRoomFor(cluster, bid.shape)) return NO_ROOM;
    const nodes = findPlacement(cluster, bid);
    if (!nodes) return NO_PLACEMENT;
    if (this.isOverQuotaAfterDepartures(bid)) return NO_ROOM;
    if (!rival && this.claims.length === 0 && this.reservations.length === 0) return nodes;
    return this.placeAroundOthers(bid, nodes, mayOvershoot, rivals);
  }

  /** Evicting is no way round a claim or a reservation. */
  allowsSwap(bid: Bid, victims: readonly Victim[], mayOvershoot: boolean): boolean {
    const { queue } = bid.job;
    const evicted = new Set(victims.flatMap((victim) => victim.tasks));
    const binding = this.reservations.filter((reservation) => reservation.binds(bid));
    if (!binding.every((reservation) => reservation.survivesSwap(evicted, bid))) return false;
    if (victims.some(({ job }) => job.queue !== queue)) return true;

    const growth: Vector = [];
    addNeeds(growth, bid.shape.total, 1);
    for (const { shape } of evicted) addNeeds(growth, shape.needs, -1);
    const loans = toNeeds(growth).filter((need) => !isEntitled(queue, need, mayOvershoot));
    const competes = (claim: Claim): boolean => !this.hasNodesApartFrom(bid, [claim.bid]);
    return !this.claims.some((claim) => this.findClaimedLoan(queue, loans, claim) && competes(claim));
  }

  /** What the nodes lack for this gang. */
  shortagesOf(shape: GangShape): Shortage[] {
    this.shortages ??= new Map();
    let found = this.shortages.get(shape);
    if (!found) {
      found = findShortages(this.state.cluster, shape);
      this.shortages.set(shape, found);
    }
    return found;
  }

  /** Call it just before a bid takes its room. */
  noteStart(bid: Bid, nodes: readonly Node[]): void {
    for (const reservation of this.reservations) reservation.noteStart(bid, nodes);
    this.forgetShortages();
  }

  noteYielded(bid: Bid): void {
    this.madeBefore ??= new Map();
    this.madeBefore.set(bid, { claims: this.claims.length, reservations: this.reservations.length });
  }

  forgetShortages(): void {
    this.shortages = undefined;
  }

  /** For now a preemptor and its victims both count towards their queue's guarantee, which hides what is owed. */
  isOverQuotaAfterDepartures({ job, shape }: Bid): boolean {
    if (this.state.preemptors.size === 0) return false;
    const future = WhatIf.afterDepartures(this.state.running);
    const isOver = job.queue.findOverQuota(shape.total) !== undefined;
    future.undo();
    return isOver;
  }

  /** Closes nodes to the bid, one cause after another. The cause that leaves it no place is its reason. */
  private placeAroundOthers(
    bid: Bid,
    anywhere: Node[],
    mayOvershoot: boolean,
    rivals: readonly Bid[],
  ): Verdict {
    const placement = new NarrowingPlacement(this.state.cluster, bid, anywhere);
    for (const holder of rivals) {
      if (!placement.avoid((node) => this.couldUse(holder, node))) return { kind: "rival", of: holder };
    }
    const counts = this.madeBefore?.get(bid);
    const claims = counts ? this.claims.slice(0, counts.claims) : this.claims;
    const reservations = counts ? this.reservations.slice(0, counts.reservations) : this.reservations;
    return (
      this.yieldToClaims(claims, bid, placement, mayOvershoot) ??
      yieldToReservations(reservations, bid, placement) ??
      placement.nodes
    );
  }

  private yieldToClaims(
    claims: readonly Claim[],
    bid: Bid,
    placement: NarrowingPlacement,
    mayOvershoot: boolean,
  ): Refusal | undefined {
    if (claims.length === 0) return undefined;
    const loans = bid.shape.total.filter((need) => !isEntitled(bid.job.queue, need, mayOvershoot));
    if (loans.length === 0) return undefined;
    for (const claim of claims) {
      const need = this.findClaimedLoan(bid.job.queue, loans, claim);
      if (!need) continue;
      const isForQuota = this.cappingQueue(claim.bid) !== undefined;
      if (isForQuota || !placement.avoid((node) => this.couldUse(claim.bid, node))) {
        return { kind: "claimed", by: claim.bid, need };
      }
    }
    return undefined;
  }

  private findClaimedLoan(borrower: Queue, loans: readonly Need[], claim: Claim): Need | undefined {
    if (borrower === claim.bid.job.queue || !claim.bid.lane) return undefined;
    const loan = loans.find(
      ({ resource }) =>
        claim.resources.includes(resource) && (claim.overdue || this.lacks(claim.bid, resource)),
    );
    // A job that a capability keeps out gains nothing from refusing the queues outside it.
    const capped = loan && this.cappingQueue(claim.bid);
    return capped && !borrower.isWithin(capped) ? undefined : loan;
  }

  private isRival(bid: Bid, holder: Bid): boolean {
    if (holder.obstacle === "incomplete") return true;
    const lacked = holder.shape.total.filter(({ resource }) => this.lacks(holder, resource));
    // One that lacks nothing waits for another queue's sake, and will need all that it asks for.
    const wanted = lacked.length > 0 ? lacked : holder.shape.total;
    return bid.shape.total.some((need) => wanted.some(({ resource }) => resource === need.resource));
  }

  private lacks(bid: Bid, resource: number): boolean {
    const { job, shape, obstacle } = bid;
    const needs = shape.total.filter((need) => need.resource === resource);
    if (obstacle ? job.queue.findOutOfReach(needs) : job.queue.findOverQuota(needs)) return true;
    const shortages = obstacle ? findShortagesWhenEmpty(this.state.cluster, shape) : this.shortagesOf(shape);
    return shortages.some((shortage) => shortage.resource === resource);
  }

  /** The queue whose capability has no room for the bid, if any. */
  private cappingQueue({ job, shape }: Bid): Queue | undefined {
    for (const need of shape.total) {
      if (!job.queue.findOverQuota([need])) continue;
      const level = job.queue.tightestLevel(need.resource);
      if (level.parent) return level;
    }
    return undefined;
  }

  private couldUse(bid: Bid, node: Node): boolean {
    if (bid.obstacle === "incomplete") return true;
    return bid.shape.groups.some(
      ({ shape }) =>
        this.state.cluster.isInPool(node, shape) &&
        (bid.obstacle === "oversized" || node.isBigEnough(shape.needs)),
    );
  }

  private hasNodesApartFrom(bid: Bid, holders: readonly Bid[]): boolean {
    // A quota is used up from any node.
    if (holders.some((holder) => !holder.obstacle && this.cappingQueue(holder))) return false;
    return bid.shape.groups.every(({ shape }) =>
      this.state.cluster
        .nodesFor(shape)
        .some(
          (node) => node.isBigEnough(shape.needs) && !holders.some((holder) => this.couldUse(holder, node)),
        ),
    );
  }
}

function yieldToReservations(
  reservations: readonly Reservation[],
  bid: Bid,
  placement: NarrowingPlacement,
): Refusal | undefined {
  let horizon = 0;
  for (const reservation of reservations) {
    if (!reservation.binds(bid)) continue;
    horizon = Math.max(horizon, reservation.plan?.horizon ?? 0);
    const isSpare = reservation.leavesQuotaFor(bid) && placement.narrow(reservation);
    if (!isSpare) return { kind: "reserved", by: reservation, horizon };
  }
  return undefined;
}
