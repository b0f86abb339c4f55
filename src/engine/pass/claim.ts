import type { World } from "../jobs/world.js";
import { rivalsByUse, useForWeight, whenOvertaken } from "../queues/fair-share.js";
import type { Queue } from "../queues/queue.js";
import { isEntitledByName, judgedNeeds } from "../queues/shares.js";
import type { Need } from "../resources/amounts.js";
import type { Candidate, Objection, Objector } from "./refusal.js";
import type { Want } from "./want.js";

/** A failed job's claim to what it lacks and is entitled to. No other queue gets a loan of that. */
export class Claim implements Objector {
  constructor(
    private readonly world: World,
    private readonly want: Want,
    private readonly entitled: readonly Need[],
    /** It claims them all, lacked or not: else it could lack each in turn, for ever. */
    private readonly isOverdue: boolean,
  ) {}

  objectTo({ gang, loans, mayOvershoot }: Candidate, needs = gang.charge): Objection | undefined {
    const { bid, cappedBy } = this.want;
    const borrower = gang.job.queue;
    if (loans.length === 0 && !borrower.competesByUse) return undefined;
    if (borrower === bid.job.queue || !bid.inLine || bid.isHeld) return undefined;
    // A job that a capability keeps out gains nothing from refusing the queues outside it.
    if (cappedBy && !borrower.isWithin(cappedBy)) return undefined;
    const rivals = rivalsByUse(bid.job.queue, borrower);
    if (rivals) return this.objectByUse(rivals, needs, mayOvershoot);
    const need = loans.find(({ resource }) => this.covers(this.entitled, resource));
    return need && this.objection(need, false, Infinity);
  }

  /** Past use takes the place of entitlement by weight. An amount that was set for either queue still counts. */
  private objectByUse(
    [own, other]: [Queue, Queue],
    needs: readonly Need[],
    mayOvershoot: boolean,
  ): Objection | undefined {
    const { now, tree } = this.world;
    const { charge } = this.want.bid;
    const unnamed = needs.filter((need) => !isEntitledByName(other, need, mayOvershoot));
    const named = charge.filter((need) => isEntitledByName(own, need, true));
    const byName = unnamed.find(({ resource }) => this.covers(named, resource));
    if (byName) return this.objection(byName, false, Infinity);
    if (useForWeight(tree.pastUse, own, now) > useForWeight(tree.pastUse, other, now)) return undefined;
    const hasItsDue = judgedNeeds(other, needs).every((need) => !unnamed.includes(need));
    const need = hasItsDue ? undefined : unnamed.find(({ resource }) => this.covers(charge, resource));
    return need && this.objection(need, true, whenOvertaken(tree.pastUse, own, other, now));
  }

  private covers(claimed: readonly Need[], resource: number): boolean {
    return (
      claimed.some((need) => need.resource === resource) && (this.isOverdue || this.want.lacks(resource))
    );
  }

  private objection(need: Need, isByUse: boolean, lapsesAt: number): Objection {
    return {
      refusal: { kind: "claimed", by: this.want.bid, need, isByUse, lapsesAt },
      restriction: this.want,
    };
  }
}
