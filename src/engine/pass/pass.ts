import { Alarm } from "../alarm.js";
import type { Job } from "../jobs/job.js";
import { type Bid, compareSubmission } from "../line/bid.js";
import { makeSecondChoice } from "../line/lines.js";
import type { PassResult } from "../model.js";
import { Preemptors } from "../preemptors.js";
import type { Queue } from "../queues/queue.js";
import { divideShares, isEntitled } from "../queues/shares.js";
import type { State } from "../state.js";
import { Decisions } from "./decisions.js";
import { Judge, type Refusal } from "./judge.js";
import { Reservation, type Scope } from "./reservation.js";
import { takeTurns } from "./turns.js";
import { Walk } from "./walk.js";

/** One round of decisions. It is kept afterwards, since it knows why the other jobs wait. */
export class Pass {
  readonly judge: Judge;
  readonly walks: Walk[] = [];
  private readonly decisions: Decisions;
  private readonly preemptors: Preemptors;
  private readonly alarm: Alarm;
  /** The bids that yielded to a claim or a rival, each with the number of starts until then. */
  private readonly yielded: { walk: Walk; bid: Bid; starts: number }[] = [];
  /** Whether more than one queue has jobs. Shares matter only then. */
  private readonly contested: boolean;

  constructor(
    private readonly state: State,
    listsTried: boolean,
  ) {
    this.judge = new Judge(state);
    this.decisions = new Decisions(state, this.judge, listsTried ? [] : undefined);
    this.alarm = new Alarm(state.now);
    this.contested = state.tree.queuesWithJobs > 1;
    this.preemptors = new Preemptors(state, this.judge, this.decisions, this.alarm, this.contested);
  }

  run(): PassResult {
    const { state, decisions } = this;
    if (this.contested) divideShares(state.tree.root, state.resources.names.length);
    this.expireProtection();
    this.preemptors.serve();
    this.completeGangs();
    this.beginWalks();
    takeTurns(state, this.walks, (walk, bid) => this.tryBid(walk, bid));
    for (const { queue, claimant } of this.walks) queue.claimant = claimant;
    decisions.finish();
    this.judge.forgetShortages();

    const result = { starts: decisions.starts, evictions: decisions.evictions, wakeAt: this.alarm.wakeAt };
    return decisions.tried ? { ...result, tried: decisions.tried } : result;
  }

  /** A job that an earlier round evicted starts nothing in this one. */
  noteEvicted(job: Job): void {
    this.decisions.noteEvicted(job);
  }

  /** What a failed job lacks can change with each start, so a bid that yielded to it may be free to go by now. */
  leftRoomIdle(): boolean {
    return this.yielded.some(({ walk, bid, starts }) => {
      if (starts === this.decisions.starts.length || !bid.lane) return false;
      const holders = walk.holders.filter((holder) => walk.queue.line.compare(holder, bid) < 0);
      return Array.isArray(this.judge.decide(bid, walk.mayOvershoot(bid), holders));
    });
  }

  private expireProtection(): void {
    const { protectedUntil, now } = this.state;
    if (protectedUntil.size === 0) return;
    for (const [id, until] of protectedUntil) {
      if (until <= now) protectedUntil.delete(id);
      this.alarm.set(until);
    }
  }

  /** Half a gang holds room and does no work, so it does not wait its turn. */
  private completeGangs(): void {
    const { partlyStarted, preemptors } = this.state;
    if (partlyStarted.size === 0) return;
    for (const bid of [...partlyStarted].flatMap((job) => job.gangBid ?? []).sort(compareSubmission)) {
      const nodes = bid.job.queue.stopped || preemptors.has(bid.job) ? undefined : this.state.fit(bid);
      if (nodes) this.decisions.start(bid, nodes);
    }
  }

  private beginWalks(): void {
    const { state } = this;
    for (const queue of state.tree.queues) {
      queue.line.setTime(state.now);
      if (!queue.hasLine) continue;
      this.alarm.noteOverdueAt(queue.line.promoteOverdue(state.reserveAfter(queue)));
      queue.line.beginWalk();
      this.walks.push(new Walk(queue, state.now));
      this.dropLapsedClaimant(queue);
    }
  }

  /** The shares may have moved since the last pass. A queue that now has its part goes first for nobody. */
  private dropLapsedClaimant(queue: Queue): void {
    const bid = queue.claimant?.gangBid;
    const dominant = bid && this.state.cluster.describe(bid.shape).dominant;
    if (dominant && !isEntitled(queue, dominant, true)) queue.claimant = undefined;
  }

  private tryBid(walk: Walk, bid: Bid): void {
    const { line } = walk.queue;
    const { preemptors } = this.state;
    if (this.decisions.hasEvicted(bid.job)) {
      line.advancePast(bid);
      return;
    }
    if (preemptors.size > 0 && preemptors.has(bid.job)) {
      this.goPast(walk, bid);
      return;
    }

    const verdict = this.judge.decide(bid, walk.mayOvershoot(bid), walk.holders);
    if (Array.isArray(verdict)) {
      this.decisions.start(bid, verdict);
      line.advancePastStart(bid);
    } else if (verdict.kind === "rival") {
      this.yielded.push({ walk, bid, starts: this.decisions.starts.length });
      this.skipAlike(bid, verdict);
      line.advancePast(bid);
    } else if (this.startSecondChoice(walk, bid)) {
      line.advancePastStart(bid);
    } else {
      this.decisions.noteAttempt(bid, false);
      // A preemptor's room is held, so it needs no claim or reservation.
      const lacksRoom = verdict.kind === "room" || verdict.kind === "placement";
      if (lacksRoom && this.preemptors.preemptFor(bid, walk.mayOvershoot(bid))) this.goPast(walk, bid);
      else this.fail(walk, bid, verdict);
    }
  }

  private startSecondChoice(walk: Walk, bid: Bid): boolean {
    const other = makeSecondChoice(this.state, bid);
    const verdict = other && this.judge.decide(other, walk.mayOvershoot(bid), walk.holders);
    if (!other || !Array.isArray(verdict)) return false;
    this.decisions.start(other, verdict);
    return true;
  }

  private fail(walk: Walk, bid: Bid, refusal: Refusal): void {
    this.skipAlike(bid, refusal);
    this.goPast(walk, bid);
    if (refusal.kind === "claimed") this.yielded.push({ walk, bid, starts: this.decisions.starts.length });
    if (bid.isElastic || bid.obstacle) return;

    const overdueAt = (bid.job.failedAt ?? Infinity) + this.state.reserveAfter(walk.queue);
    const overdue = overdueAt <= this.state.now;
    const isForAnother = this.contested && (refusal.kind === "claimed" || refusal.kind === "reserved");
    if (isForAnother || this.state.preemptors.size > 0) this.judge.noteYielded(bid);
    // An earlier place in its own line may bring its turn ahead of the other job's.
    if (isForAnother) this.alarm.set(walk.queue.line.nextAgeingOf(bid));
    if (this.contested) {
      this.alarm.noteOverdueAt(overdueAt);
      this.claim(walk, bid, overdue);
    }
    if (walk.wouldReserve(bid) || (overdue && walk.wouldHoldLine(bid))) {
      const reservation = this.reserve(bid, refusal, "all");
      walk.reservation ??= reservation;
    } else if (walk.queue.line.isYoung(bid)) {
      const isQuick = !walk.reservation && this.state.runTimes.isQuick(bid.expectedWork);
      walk.youngReservation ??= this.reserve(bid, refusal, isQuick ? "own queue" : "lower priorities");
    }
  }

  /** Goes on from a bid that has not started, unless it holds the line. */
  private goPast(walk: Walk, bid: Bid): void {
    const { line } = walk.queue;
    line.noteFailure(bid);
    line.advancePast(bid);
    if (!walk.wouldHoldLine(bid)) return;
    walk.holders = [...walk.holders, bid];
    this.alarm.set(bid.holdsUntil);
    if (!line.policy.blocksOnlyRivals) line.endWalk();
  }

  /** Bids that are sure to fail the same way count as tried, and take no turn of their own. */
  private skipAlike(bid: Bid, refusal: Refusal): void {
    const { lane, shape } = bid;
    if (!lane) return;
    if (bid.obstacle || refusal.kind === "room") {
      lane.skipFrom(bid.obstacle ? 0 : shape.size);
      return;
    }
    if (refusal.kind === "placement") return;

    this.alarm.noteRefusalForAnother();
    if (refusal.kind === "reserved") this.alarm.setForLoosening(bid, this.judge.reservations, refusal.by);
    // Labels and rules differ within a lane, so what they may have caused says nothing about the others.
    if (bid.tasks.some((task) => this.state.cluster.neighbours.checkFor(task))) return;
    if (refusal.kind === "rival") lane.skipHolders();
    if (refusal.kind === "reserved") lane.skipLongFrom(shape.size, refusal.horizon);
    else lane.skipFrom(shape.size);
  }

  private claim(walk: Walk, bid: Bid, overdue: boolean): void {
    const entitled = bid.shape.total.filter((need) => isEntitled(walk.queue, need, walk.mayOvershoot(bid)));
    if (entitled.length === 0) return;
    this.judge.claims.push({ bid, resources: entitled.map((need) => need.resource), overdue });
    const { dominant } = this.state.cluster.describe(bid.shape);
    if (dominant && entitled.includes(dominant)) walk.claimant ??= bid.job;
  }

  private reserve(bid: Bid, refusal: Refusal, scope: Scope): Reservation {
    bid.job.reservedAfterStart ??= this.state.running.startCount;
    const after = refusal.kind === "reserved" ? refusal.by : undefined;
    const reservation = new Reservation(this.state, bid, scope, after);
    this.judge.reservations.push(reservation);
    return reservation;
  }
}
