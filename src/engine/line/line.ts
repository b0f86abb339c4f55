import TinyQueue from "tinyqueue";
import { type Bid, compareBids, compareSubmission, compareWithinPriority } from "./bid.js";
import { Lane } from "./lane.js";
import type { Policy } from "./strategies.js";

const OVERDUE_WORK = -1;

/** In binary fractions, so that the sum is exact, and the same in a copy that added it up in another order. */
function backlogOf({ expectedWork }: Bid): number {
  return Math.round(expectedWork * 2 ** 16) / 2 ** 16;
}

/** A queue's eligible bids, in its strategy's order, and a pass's walk along them. */
export class Line {
  size = 0;
  /** The expected work of the bids that are ordered by it, in seconds of the whole cluster. */
  backlog = 0;
  private now = 0;
  private readonly lanesByKey = new Map<string, Lane>();
  /** In the order of their first bids, unless `unsorted`. */
  private lanes: Lane[] = [];
  private unsorted = false;
  /** Bids that are ordered by their work, oldest first. Those that have left are dropped as they come up. */
  private readonly notYetOverdue = new TinyQueue<Bid>([], compareSubmission);

  /** The lanes that the walk has not finished, from `walked` on, in the order of their next bids. */
  private readonly walk: Lane[] = [];
  private walked = 0;

  constructor(readonly policy: Policy) {}

  readonly compare = (a: Bid, b: Bid): number =>
    this.policy.strategy.age
      ? this.priorityNow(b) - this.priorityNow(a) || compareWithinPriority(a, b)
      : compareBids(a, b);

  priorityNow(bid: Bid): number {
    const { age } = this.policy.strategy;
    if (!age || bid.isElastic) return bid.job.spec.priority;
    return age(bid.priority, this.now - bid.submittedAt, this.policy);
  }

  /** When its priority next rises, if ever. */
  nextAgeingOf(bid: Bid): number {
    const { strategy, agingInterval } = this.policy;
    if (!strategy.age) return Infinity;
    const waitedThen = (Math.floor((this.now - bid.submittedAt) / agingInterval) + 1) * agingInterval;
    const rises = strategy.age(bid.priority, waitedThen, this.policy) > this.priorityNow(bid);
    return rises ? bid.submittedAt + waitedThen : Infinity;
  }

  /** It is ordered by its work, and reserves only within its queue. */
  isYoung(bid: Bid): boolean {
    return this.policy.strategy.smallWorkFirst === true && !bid.job.overdue;
  }

  add(bid: Bid): void {
    const { strategy } = this.policy;
    bid.priority = strategy.order(bid.job.spec.priority);
    bid.work = this.workOf(bid);
    bid.holdsUntil = this.holdsUntil(bid);

    const key = this.laneKeyOf(bid);
    let lane = this.lanesByKey.get(key);
    if (!lane) {
      lane = new Lane(key);
      this.lanesByKey.set(key, lane);
      this.lanes.push(lane);
    }
    lane.add(bid);
    this.size += 1;
    if (strategy.smallWorkFirst) this.backlog += backlogOf(bid);
    if (lane.first === bid) this.unsorted = true;
    if (this.isYoung(bid) && !bid.isElastic) this.notYetOverdue.push(bid);
  }

  delete(bid: Bid): void {
    const { lane } = bid;
    if (!lane) return;
    if (lane.first === bid) this.unsorted = true;
    lane.delete(bid);
    this.size -= 1;
    if (this.policy.strategy.smallWorkFirst) this.backlog -= backlogOf(bid);
  }

  /** Starts the clock of a job that has been tried and failed. */
  noteFailure(bid: Bid): void {
    if (bid.isElastic || bid.job.failedAt !== undefined) return;
    bid.job.failedAt = this.now;
    const { lane } = bid;
    const holdsUntil = this.holdsUntil(bid);
    if (!lane || holdsUntil === bid.holdsUntil) return;
    lane.delete(bid);
    bid.holdsUntil = holdsUntil;
    lane.add(bid);
  }

  /** Moves the jobs that have waited `reserveAfter` ahead, and gives the time at which the next one will have. */
  promoteOverdue(reserveAfter: number): number {
    for (let bid = this.notYetOverdue.peek(); bid; bid = this.notYetOverdue.peek()) {
      if (bid.lane && bid.submittedAt + reserveAfter > this.now) return bid.submittedAt + reserveAfter;
      this.notYetOverdue.pop();
      if (!bid.lane) continue;
      this.delete(bid);
      bid.job.overdue = true;
      this.add(bid);
    }
    return Infinity;
  }

  setTime(now: number): void {
    this.now = now;
  }

  beginWalk(): void {
    if (this.unsorted || this.policy.strategy.age) this.sortLanes();
    while (this.walk.length > this.lanes.length) this.walk.pop();
    this.lanes.forEach((lane, index) => {
      lane.rewind(this.now);
      this.walk[index] = lane;
    });
    this.walked = 0;
  }

  get next(): Bid | undefined {
    return this.walked < this.walk.length ? this.walk[this.walked]?.next : undefined;
  }

  /** Goes on from the bid that was `next`, which may have left the line since. */
  advancePast(bid: Bid): void {
    const lane = this.walk[this.walked];
    lane?.advancePast(bid);
    if (lane?.next) this.moveToItsTurn(lane);
    else this.walked += 1;
  }

  /** A gang that has started has put its elastic tasks in line, and this walk reaches them. */
  advancePastStart(bid: Bid): void {
    this.advancePast(bid);
    if (!bid.isElastic) for (const extra of bid.job.bids) this.includeInWalk(extra);
  }

  /** Lets the walk reach a bid that was added during it, somewhere behind the bids tried so far. */
  private includeInWalk(bid: Bid): void {
    const { lane } = bid;
    if (!lane) return;
    const index = this.walk.indexOf(lane, this.walked);
    if (index < 0) lane.rewind(this.now);
    else if (lane.next && this.compare(lane.next, bid) < 0) return;
    else this.walk.splice(index, 1);
    lane.next = bid;
    this.walk.splice(this.walked, 0, lane);
    this.moveToItsTurn(lane);
  }

  endWalk(): void {
    this.walked = this.walk.length;
  }

  /** The first bid of each lane, in order. */
  firstBids(): Bid[] {
    return this.lanes.flatMap((lane) => lane.first ?? []).sort(this.compare);
  }

  countBefore(bid: Bid): number {
    return this.lanes.reduce((count, lane) => count + lane.countBefore(bid, this.compare), 0);
  }

  get earliestSubmission(): number {
    return this.lanes.reduce((earliest, lane) => Math.min(earliest, lane.earliestSubmission), Infinity);
  }

  *inOrder(): Generator<Bid> {
    const fronts = new TinyQueue(this.firstBids(), this.compare);
    for (let bid = fronts.pop(); bid; bid = fronts.pop()) {
      yield bid;
      const following = bid.lane?.after(bid);
      if (following) fronts.push(following);
    }
  }

  private workOf(bid: Bid): number {
    if (bid.isElastic) return Infinity;
    if (!this.policy.strategy.smallWorkFirst) return 0;
    return bid.job.overdue ? OVERDUE_WORK : bid.expectedWork;
  }

  private holdsUntil(bid: Bid): number {
    const { policy } = this;
    if (bid.isElastic || (bid.obstacle === "oversized" && policy.skipsOversized)) return -Infinity;
    const seconds = policy.strategy.holdSeconds(bid.job.spec.priority, policy);
    return seconds > 0 ? (bid.job.failedAt ?? Infinity) + seconds : -Infinity;
  }

  /** Bids share a lane when the failure of one speaks for those behind it, and time can't reorder them. */
  private laneKeyOf(bid: Bid): string {
    const { strategy, preempts, reclaims } = this.policy;
    const { priority, mayPreempt } = bid.job.spec;
    let key = bid.obstacle ?? bid.shape.family;
    if (bid.isElastic) key += " elastic";
    else if (bid.job.hasChoiceOfGang) key += ` job ${bid.sequence}`;
    if (strategy.age || strategy.smallWorkFirst || preempts) key += ` priority ${priority}`;
    if ((preempts || reclaims) && mayPreempt === false) key += " polite";
    return key;
  }

  private sortLanes(): void {
    for (const lane of this.lanes) {
      lane.next = lane.first;
      if (!lane.first) this.lanesByKey.delete(lane.key);
    }
    if (this.lanes.length > this.lanesByKey.size) this.lanes = this.lanes.filter((lane) => lane.first);
    this.lanes.sort(this.compareLanes);
    this.unsorted = false;
  }

  private readonly compareLanes = (a: Lane, b: Lane): number =>
    a.next && b.next ? this.compare(a.next, b.next) : 0;

  /** Moves the lane at the front of the walk back to where its next bid belongs. */
  private moveToItsTurn(lane: Lane): void {
    let index = this.walked;
    for (; index + 1 < this.walk.length; index++) {
      const other = this.walk[index + 1];
      if (!other || this.compareLanes(lane, other) < 0) break;
      this.walk[index] = other;
    }
    this.walk[index] = lane;
  }
}
