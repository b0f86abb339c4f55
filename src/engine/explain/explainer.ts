import type { Seating } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Line } from "../line/line.js";
import type { Reason } from "../model.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";
import { hasTerms } from "../nodes/shapes.js";
import type { Refusal } from "../pass/refusal.js";
import type { Sweep } from "../pass/sweep.js";
import { Walk } from "../pass/walk.js";
import { Preemption } from "../preemption/preemption.js";
import type { State } from "../state.js";
import { describeHindrance } from "./hindrances.js";
import { CapabilityRoom } from "./lacking-nodes.js";
import {
  ABOUT_TO_BE_TRIED,
  describeOverrun,
  explainBlocked,
  explainClaim,
  explainHeldRoom,
  explainIncomplete,
  explainReservation,
  PREEMPTING,
} from "./reasons.js";
import { explainLack, explainLimit, explainOversized, GAVE_UP } from "./room.js";
import { withSentence } from "./wording.js";

/** Reasons, worked out on request by the judge of the last pass. It remembers them, so it is good until the next change. */
export class Explainer {
  private readonly walks: Map<Line, Walk>;
  private readonly preemption: Preemption;
  private readonly capabilityRoom: CapabilityRoom;
  private readonly ofHolders = new Map<Bid, Reason>();
  private readonly fitting = new Map<Bid | string, boolean>();
  private readonly ofAlike = new Map<string, Reason>();

  constructor(
    private readonly state: State,
    private readonly sweep: Sweep,
  ) {
    this.walks = new Map(sweep.walks.map((walk) => [walk.line, walk]));
    this.preemption = new Preemption(state, state.world.running.startCount);
    this.capabilityRoom = new CapabilityRoom(state);
  }

  walkOf(line: Line): Walk {
    return this.walks.get(line) ?? new Walk(line, this.state.world.now);
  }

  reasonOf(bid: Bid): Reason {
    const { stopped } = bid.job.queue;
    if (stopped) return stopped;
    if (bid.isHeld) return PREEMPTING;
    // A job has one standing, so its first replica speaks for one that has won room.
    if (bid.job.spec.independent && bid.job.tasks.some((task) => task.isHeld)) return PREEMPTING;

    const walk = this.walkOf(this.state.lines.of(bid.job.queue));
    const { line } = walk;
    const holders = walk.holders.filter((holder) => holder.bid.inLine && line.compare(holder.bid, bid) < 0);
    const [holder] = holders;
    if (holder && !bid.obstacle && !line.policy.blocksOnlyRivals) return this.blockedBy(holder.bid, bid);
    const verdict = this.sweep.judge.decide(bid, walk.mayOvershoot(bid), holders);
    return "seats" in verdict ? ABOUT_TO_BE_TRIED : this.explain(walk, bid, verdict);
  }

  lacksOnlyNodes(bid: Bid, { code }: Reason): boolean {
    if (code !== "Resources" && code !== "Oversized") return false;
    const { world, lines } = this.state;
    const { holders, line } = this.walkOf(lines.of(bid.job.queue));
    const isBlocked =
      !line.policy.blocksOnlyRivals && holders.some((holder) => line.compare(holder.bid, bid) < 0);
    const misfit = world.fit(bid, "now", PLAIN_VIEW);
    return !isBlocked && typeof misfit === "string" && misfit !== "limit" && this.capabilityRoom.admits(bid);
  }

  private explain(walk: Walk, bid: Bid, refusal: Refusal): Reason {
    const { world } = this.state;
    switch (refusal.kind) {
      case "incomplete":
        return explainIncomplete(bid.job);
      case "oversized":
        return explainOversized(world, bid, world.empty);
      case "budget":
        return GAVE_UP;
      case "rival":
        return this.blockedBy(refusal.by, bid);
      case "claimed":
        return explainClaim(world, bid, refusal);
      case "reserved":
        return withSentence(explainReservation(refusal), describeOverrun(world, refusal.by));
      default:
        return this.explainMisfit(walk, bid, refusal);
    }
  }

  private explainMisfit(walk: Walk, bid: Bid, refusal: Refusal): Reason {
    const { world, heldRoom, precedence } = this.state;
    const isLikeItsLane =
      (refusal.kind === "room" || refusal.kind === "quota") && precedence.superiorsOf(bid.job).size === 0;
    const { queue, priority, limit, mayPreempt } = bid.job.spec;
    const key = isLikeItsLane
      ? JSON.stringify([queue, bid.lane?.key, bid.shape.size, priority, limit, mayPreempt])
      : undefined;
    const known = key === undefined ? undefined : this.ofAlike.get(key);
    if (known) return known;

    const held = heldRoom.all;
    const inPresent = heldRoom.without(held, () => {
      const seating = held.length > 0 && world.fitAny(bid, bid.hasChoice, "now", PLAIN_VIEW);
      if (seating) return explainHeldRoom(inTheWayOf(seating, held).gang.job);
      return refusal.kind === "limit" ? explainLimit(world, bid, refusal.limit) : explainLack(world, bid);
    });
    const hindrance =
      inPresent.code === "Reserved"
        ? undefined
        : describeHindrance(this.preemption, this.sweep.judge, bid, walk.mayOvershoot(bid));
    const reason = withSentence(withSentence(inPresent, describeOverrun(world, bid)), hindrance);
    if (key !== undefined) this.ofAlike.set(key, reason);
    return reason;
  }

  private blockedBy(holder: Bid, bid: Bid): Reason {
    const cause = this.ofHolders.get(holder) ?? this.reasonOf(holder);
    this.ofHolders.set(holder, cause);
    return explainBlocked(holder, cause, !bid.obstacle && this.wouldFit(bid));
  }

  /** Bids of one lane and size fit alike, unless they have terms or others' rules bear on them. */
  private wouldFit(bid: Bid): boolean {
    const isChoosy = bid.tasks.some((task) => hasTerms(task) || this.state.world.cluster.isRuled(task));
    const key = isChoosy ? bid : `${bid.job.queue.name} ${bid.lane?.key} ${bid.shape.size}`;
    const fits =
      this.fitting.get(key) ?? this.state.world.fitAny(bid, bid.hasChoice, "now", PLAIN_VIEW) !== undefined;
    this.fitting.set(key, fits);
    return fits;
  }
}

/** The held room that lies on the same nodes or, failing that, in the same queue. */
function inTheWayOf({ gang, seats }: Seating, held: readonly Seating[]): Seating {
  const nodes = new Set(seats.map(({ node }) => node));
  return (
    held.find((other) => other.seats.some(({ node }) => nodes.has(node))) ??
    held.find((other) => other.gang.job.queue === gang.job.queue) ??
    (held[0] as Seating)
  );
}
