import type { Gang } from "../jobs/gang.js";
import { findOverLimit, rationsOf } from "../jobs/limits.js";
import type { Misfit, Seating, World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import { Budget } from "../nodes/budget.js";
import { needsCompany, rulesOf } from "../nodes/neighbours.js";
import { PLAIN_VIEW, type Restriction, type View } from "../nodes/restriction.js";
import { findSeats } from "../nodes/search.js";
import type { Win } from "../preemption/clearing.js";
import { isEntitled } from "../queues/shares.js";
import { addNeeds, type Need, toNeeds, type Vector } from "../resources/amounts.js";
import { Claim } from "./claim.js";
import { type Candidate, isForAnother, type Objection, type Refusal } from "./refusal.js";
import type { Reservation } from "./reservation.js";
import type { Want } from "./want.js";

export type Verdict = Seating | Refusal;

/** Decides whether one bid may start, given the failures so far. Reasons come from the same code. */
export class Judge {
  /** In the order in which they were made, which is the order in which they apply. */
  private readonly objectors: (Claim | Reservation)[] = [];
  readonly reservations: Reservation[] = [];

  constructor(private readonly world: World) {}

  add(objector: Claim | Reservation): void {
    this.objectors.push(objector);
    if (!(objector instanceof Claim)) this.reservations.push(objector);
  }

  /** `holders` are the jobs ahead that hold the line against their rivals only. */
  decide(bid: Bid, mayOvershoot: boolean, holders: readonly Want[]): Verdict {
    const { obstacle } = bid;
    // What runs can give a task the company that empty nodes would not.
    const fitsEvenSo =
      obstacle === "oversized" &&
      wantsCompany(bid) &&
      this.world.fitAny(bid, bid.hasChoice, "now", PLAIN_VIEW);
    if (obstacle && !fitsEvenSo) return { kind: obstacle, lapsesAt: Infinity };
    return bid.hasChoice
      ? this.decideAmongChoices(bid, mayOvershoot, holders)
      : this.decideOn(bid, bid, mayOvershoot, holders, undefined);
  }

  /** What a preemptor must respect on the nodes: evicting is no way round a rival or a reservation. */
  viewForSwap(bid: Bid, holders: readonly Want[]): View {
    const reserved = this.reservations.flatMap((reservation) => {
      const plan = reservation.planBinding(bid);
      return plan ? reservation.restrictionOn(bid.job, plan) : [];
    });
    return [...holders.filter((holder) => holder.isRivalOf(bid.charge)), ...reserved];
  }

  /** The refusals that may have kept the bid from evicting. */
  reservationsAgainst(bid: Bid): Refusal[] {
    return this.reservations.flatMap((reservation) => {
      const plan = reservation.planBinding(bid);
      return plan ? reservation.refusalOf(bid, plan) : [];
    });
  }

  /** Nor is it a way round a reserved quota or, unless it reclaims, a claim to what the victims do not give back. */
  objectToSwap(bid: Bid, { gang, seats, victims }: Win, mayOvershoot: boolean): Refusal | undefined {
    const evicted = victims.flatMap(({ tasks }) => tasks);
    for (const reservation of this.reservations) {
      const plan = reservation.planBinding(bid);
      if (plan && !reservation.leavesQuotaFor(gang, plan, evicted)) return reservation.refusalOf(bid, plan);
    }
    if (evicted.some(({ job }) => job.queue !== bid.job.queue)) return undefined;

    const growth: Vector = [];
    addNeeds(growth, gang.charge, 1);
    for (const { shape } of evicted) addNeeds(growth, shape.needs, -1);
    const needs = toNeeds(growth);
    const candidate = candidateOf(bid, gang, mayOvershoot, needs);
    for (const claim of this.objectors) {
      const objection = claim instanceof Claim ? claim.objectTo(candidate, needs) : undefined;
      if (objection && seats.some(({ node }) => objection.restriction?.closes?.(node)))
        return objection.refusal;
    }
    return undefined;
  }

  /** Room may come free without any event, when a promise runs out. */
  private get roomLapsesAt(): number {
    let earliest = Infinity;
    const { promisedTo } = this.world.running;
    if (promisedTo.size === 0) return earliest;
    for (const { promise } of promisedTo) earliest = Math.min(earliest, promise?.lapsesAt ?? Infinity);
    return earliest;
  }

  /** A gang that fits and yields to another job tells more than one that does not fit. */
  private decideAmongChoices(bid: Bid, mayOvershoot: boolean, holders: readonly Want[]): Verdict {
    const budget = new Budget();
    let best = this.decideOn(bid, bid, mayOvershoot, holders, budget);
    if ("seats" in best) return best;
    for (const gang of this.world.choicesOf(bid.job, budget)) {
      const verdict = this.decideOn(bid, gang, mayOvershoot, holders, budget);
      if ("seats" in verdict) return verdict;
      if (isForAnother(verdict) && !isForAnother(best)) best = verdict;
    }
    return budget.isSpent && !isForAnother(best) ? { kind: "budget", lapsesAt: this.roomLapsesAt } : best;
  }

  /** Closes nodes to the gang, one cause after another. The cause that leaves it no place is its reason. */
  private decideOn(
    bid: Bid,
    gang: Gang,
    mayOvershoot: boolean,
    holders: readonly Want[],
    budget: Budget | undefined,
  ): Verdict {
    const rivalries = holders.length > 0 ? rivalriesOf(gang, holders) : NO_OBJECTIONS;
    if (rivalries[0] && !this.hasNodesBeside(gang, rivalries)) return rivalries[0].refusal;
    let seats = this.world.fit(gang, "now", PLAIN_VIEW, budget);
    if (typeof seats === "string") return this.refusalFor(gang, seats);
    if (rivalries.length + this.objectors.length === 0) return { gang, seats };

    const candidate = candidateOf(
      bid,
      gang,
      mayOvershoot,
      this.world.tree.isContested ? gang.charge : NO_NEEDS,
    );
    const view: Restriction[] = [];
    let horizon = 0;
    for (let index = 0; index < rivalries.length + this.objectors.length; index++) {
      const objection = rivalries[index] ?? this.objectors[index - rivalries.length]?.objectTo(candidate);
      if (!objection) continue;
      const { refusal, restriction } = objection;
      if (refusal.kind === "reserved") horizon = Math.max(horizon, refusal.horizon);
      if (restriction) view.push(restriction);
      if (restriction && this.world.holds({ gang, seats }, "now", view)) continue;
      const others: ReturnType<World["fit"]> = restriction
        ? this.world.fit(gang, "now", view, budget)
        : "room";
      if (typeof others !== "string") seats = others;
      else
        return refusal.kind === "reserved" && horizon > refusal.horizon ? { ...refusal, horizon } : refusal;
    }
    return { gang, seats };
  }

  private hasNodesBeside({ shape }: Gang, objections: readonly Objection[]): boolean {
    return shape.groups.every((group) =>
      this.world.cluster
        .nodesIn(group.shape.pool)
        .some(
          (node) =>
            node.isBigEnough(group.shape.needs) &&
            !objections.some(({ restriction }) => restriction?.closes?.(node)),
        ),
    );
  }

  /** A limit on a pool shows only as a search that fails, and would not without it. */
  private refusalFor(gang: Gang, misfit: Misfit): Refusal {
    const { cluster, limits } = this.world;
    const lapsesAt = this.roomLapsesAt;
    if (misfit !== "limit" && misfit !== "arrangement") return { kind: misfit, lapsesAt };
    const own = limits.of(gang, "now");
    const pooled = own.filter(({ pool }) => pool !== undefined);
    const fitsWith = (count: number): boolean =>
      typeof findSeats(cluster, gang, [...cluster.present, ...rationsOf(pooled.slice(0, count))]) !==
      "string";
    const limit =
      findOverLimit(own, gang.charge)?.limit ??
      (pooled.length > 0 && fitsWith(0) ? pooled.find((_, index) => !fitsWith(index + 1)) : undefined);
    return limit ? { kind: "limit", limit, lapsesAt } : { kind: "arrangement", lapsesAt };
  }
}

const NO_OBJECTIONS: readonly Objection[] = [];
const NO_NEEDS: readonly Need[] = [];

export function wantsCompany({ tasks }: Gang): boolean {
  return tasks.some((task) => rulesOf(task).some(needsCompany));
}

function rivalriesOf({ charge }: Gang, holders: readonly Want[]): Objection[] {
  return holders
    .filter((holder) => holder.isRivalOf(charge))
    .map((holder) => ({
      refusal: { kind: "rival", by: holder.bid, lapsesAt: holder.bid.holdsUntil },
      restriction: holder,
    }));
}

function candidateOf(bid: Bid, gang: Gang, mayOvershoot: boolean, needs: readonly Need[]): Candidate {
  const loans =
    needs.length > 0 ? needs.filter((need) => !isEntitled(bid.job.queue, need, mayOvershoot)) : needs;
  return { bid, gang, mayOvershoot, loans };
}
