import type { Seating } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import { Cursor } from "../line/cursor.js";
import type { Line } from "../line/line.js";
import { Lull } from "../line/lull.js";
import type { Moves } from "../line/tactics.js";
import type { Win } from "../preemption/clearing.js";
import { Preemption } from "../preemption/preemption.js";
import { isWithinDeserved, owes } from "../preemption/rights.js";
import type { State } from "../state.js";
import type { Decisions } from "./decisions.js";
import { allowsDormancy, isDormant, mayLieDormant } from "./dormancy.js";
import { isEntitledTo } from "./entitlement.js";
import { Failures } from "./failures.js";
import { Judge, wantsCompany } from "./judge.js";
import { isForAnother, type Refusal, reserverOf } from "./refusal.js";
import { Reservation } from "./reservation.js";
import { takeTurns, type Walker, walkToEnd } from "./turns.js";
import { Walk } from "./walk.js";

/** A win that takes room from a start of the same pass. */
export interface Undoing {
  readonly bid: Bid;
  readonly win: Win;
}

/** One walk through all the lines. The last one of a pass is kept, since it knows why the other jobs wait. */
export class Sweep implements Walker {
  readonly judge: Judge;
  readonly failures: Failures;
  readonly walks: Walk[] = [];
  readonly undoings: Undoing[] = [];
  private preemption: Preemption | undefined = undefined;
  /** How many starts there were when a job first failed for want of company. */
  private lonelyAfterStarts = Infinity;
  private heldRoomChangedHands = false;
  /** The jobs that would have reclaimed, had there been a loan to take. */
  private readonly creditors: Bid[] = [];
  /** A start has lent what one of them is owed, or a start or an eviction has changed what jobs yielded to. */
  private hasOutdatedFailures = false;

  constructor(
    private readonly state: State,
    private readonly decisions: Decisions,
    private readonly earlierUndoings: readonly Undoing[],
  ) {
    this.judge = new Judge(state.world);
    this.failures = new Failures(state, this.judge, decisions.tried === undefined);
  }

  /** Whether a job that failed earlier in it may fit by now. */
  get mayHaveHelpedEarlierJobs(): boolean {
    return (
      this.heldRoomChangedHands ||
      this.hasOutdatedFailures ||
      this.decisions.starts.length > this.lonelyAfterStarts
    );
  }

  run(): void {
    const { state, walks } = this;
    const { now } = state.world;
    const skipsDormant = this.decisions.tried === undefined && allowsDormancy(state);
    const dormant: Line[] = [];
    for (const line of state.lines.all) {
      if (line.size === 0 || line.queue.stopped) continue;
      if (skipsDormant && isDormant(line, now)) dormant.push(line);
      else this.beginWalk(line);
    }
    takeTurns(state, this, dormant);
    if (dormant.length === 0 || !this.failures.doAllMatter) return;
    const walked = new Set(walks.map(({ line }) => line));
    for (const line of dormant) if (!walked.has(line)) walkToEnd(this, this.beginWalk(line));
  }

  beginWalk(line: Line): Walk {
    const { world, lines } = this.state;
    const walk = new Walk(line, world.now);
    let due = line.tactics.nextToPromote();
    for (; due && walk.isOverdue(due.job); due = line.tactics.nextToPromote()) lines.renew(due.job);
    if (due) this.failures.noteOverdueAt(walk.overdueAt(due.job));

    // The shares may have moved since the last pass. A queue that now has its part goes first for nobody.
    const claim = line.claimant && lines.gangBidOf(line.claimant);
    if (claim?.job.queue !== line.queue || !isEntitledTo(world, line.queue, claim, true))
      line.claimant = undefined;
    walk.cursor = new Cursor(line, world.now);
    if (!line.policy.ordersByUse) walk.course = line.tactics.steer?.(this.movesIn(walk));
    if (world.tree.isContested && mayLieDormant(line, world.now)) {
      line.lull ??= new Lull(line.lanes);
      line.lull.failingSince = Infinity;
    }
    this.walks.push(walk);
    return walk;
  }

  private movesIn(walk: Walk): Moves {
    const { world } = this.state;
    return {
      walk,
      isClusterEmpty: () => world.running.byDeadline.length === 0,
      reserveEarly: (bid, soonest) =>
        this.judge.add(new Reservation(world, bid, "own queue", undefined, soonest)),
      startOutOfTurn: (bid) => {
        const verdict = this.judge.decide(bid, walk.mayOvershoot(bid), walk.holders);
        if (!("seats" in verdict) || this.decisions.hasEvicted(bid.job)) return false;
        this.start(walk, bid, verdict);
        return true;
      },
    };
  }

  tryBid(walk: Walk, bid: Bid): void {
    if (this.decisions.hasEvicted(bid.job)) {
      walk.cursor?.advancePast(bid);
      return;
    }
    if (bid.isHeld) {
      this.failures.goPast(walk, bid);
      return;
    }
    if (walk.course?.prepareFor(bid) === false) return;
    const verdict = this.judge.decide(bid, walk.mayOvershoot(bid), walk.holders);
    if ("seats" in verdict) {
      // A job that has lost its held room is back in line only for the next sweep, and may be ahead of this one.
      if (this.heldRoomChangedHands) walk.cursor?.end();
      else this.start(walk, bid, verdict);
      return;
    }
    const reserver = reserverOf(verdict);
    const called = reserver && walk.course?.callBefore(bid, reserver);
    if (called) {
      this.tryBid(walk, called);
      return;
    }
    if (verdict.kind !== "rival") this.decisions.noteFailure(bid);
    const isLonely = (verdict.kind === "arrangement" || verdict.kind === "oversized") && wantsCompany(bid);
    if (isLonely) this.lonelyAfterStarts = Math.min(this.lonelyAfterStarts, this.decisions.starts.length);
    const { preempts, reclaims } = walk.line.policy;
    if ((preempts || reclaims) && !isForAnother(verdict)) this.preemptOrFail(walk, bid, verdict);
    else this.failures.fail(walk, bid, verdict, true);
  }

  private start(walk: Walk, bid: Bid, seating: Seating): void {
    const { reservations } = this.judge;
    const overtaken =
      reservations.length > 0 ? reservations.filter((each) => each.isOvertakenBy(seating)) : undefined;
    for (const reservation of reservations) {
      this.hasOutdatedFailures ||= reservation.isSpoiledBy(seating);
      reservation.noteStart(seating);
    }
    this.decisions.start(
      seating,
      overtaken?.map((reservation) => reservation.bid.job.spec.id),
    );
    if (this.creditors.length > 0)
      this.hasOutdatedFailures ||= this.creditors.some((creditor) => owes(bid.job.queue, creditor));
    this.moveOn(walk, bid);
  }

  /** A start may put more of its job in line, and this walk reaches that. */
  private moveOn({ cursor }: Walk, bid: Bid): readonly Bid[] {
    const { lines } = this.state;
    const isLoneExtra = bid.isElastic && !bid.job.spec.subgroups;
    if (isLoneExtra) lines.remove(bid);
    const bids = isLoneExtra ? [] : lines.renew(bid.job);
    cursor?.advancePast(bid);
    for (const next of bids) if (next.isElastic) cursor?.include(next);
    return bids;
  }

  private preemptOrFail(walk: Walk, bid: Bid, refusal: Refusal): void {
    const { judge, decisions, failures } = this;
    this.preemption ??= new Preemption(this.state, decisions.lastOldStart);
    if (!this.preemption.isOpenTo(bid)) {
      failures.fail(walk, bid, refusal, true);
      return;
    }
    const view = judge.viewForSwap(bid, walk.holders);
    const mayUndoStarts = !this.earlierUndoings.some((earlier) => earlier.bid.tasks[0] === bid.tasks[0]);
    const found = this.preemption.seek(bid, view, mayUndoStarts, decisions.starts.length);
    const objection = "seats" in found ? judge.objectToSwap(bid, found, walk.mayOvershoot(bid)) : undefined;
    if ("seats" in found && !objection) {
      this.grant(walk, bid, found);
      return;
    }
    for (const cause of objection ? [objection] : judge.reservationsAgainst(bid))
      failures.noteLapse(walk, bid, cause);
    const setback = "seats" in found ? undefined : found;
    if (setback && walk.line.policy.reclaims && isWithinDeserved(bid.job.queue, bid.charge, false))
      this.creditors.push(bid);
    // Other victims may make a win that nobody objects to.
    const lapsesAt = Math.min(refusal.lapsesAt, (setback ?? this.preemption).lapsesAt);
    failures.fail(walk, bid, { ...refusal, lapsesAt }, setback?.speaksForLane ?? false);
  }

  /** A preemptor's room is held, so it needs no claim or reservation. */
  private grant(walk: Walk, bid: Bid, win: Win): void {
    const evicted = win.victims.flatMap(({ tasks }) => tasks);
    if (this.decisions.undoesStart(win)) this.undoings.push({ bid, win });
    if (evicted.some((task) => task.isHeld)) this.heldRoomChangedHands = true;
    this.hasOutdatedFailures ||= evicted.length > 0 && this.failures.hasAnyYielded;
    for (const reservation of this.judge.reservations) reservation.noteStart(win, evicted);
    if (this.decisions.grant(win)) {
      this.moveOn(walk, bid);
      return;
    }
    const isRebid = !bid.isElastic && (bid.hasChoice || bid.job.spec.independent);
    const [held = bid] = isRebid ? this.moveOn(walk, bid) : [];
    this.failures.goPast(walk, held);
  }
}
