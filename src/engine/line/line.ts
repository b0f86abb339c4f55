import TinyQueue from "tinyqueue";
import type { Job } from "../jobs/job.js";
import type { RunTimes } from "../jobs/run-times.js";
import type { World } from "../jobs/world.js";
import { keyOf } from "../nodes/labels.js";
import type { Account } from "../queues/past-use.js";
import type { Queue } from "../queues/queue.js";
import { MEMORY } from "../resources/units.js";
import { type Bid, compareUse, compareWork } from "./bid.js";
import type { Lane } from "./lane.js";
import { Lanes } from "./lanes.js";
import type { Lull } from "./lull.js";
import { OutOfLine } from "./out-of-line.js";
import { Rack } from "./rack.js";
import type { Shelf } from "./shelf.js";
import type { Policy } from "./strategies.js";
import { NO_TACTICS, type Tactics } from "./tactics.js";

/** Under fair share, before and after every user's use. */
const KEEPS_PLACE = -Infinity;
const ELASTIC = Infinity;

/** A queue's eligible bids, in its strategy's order. */
export class Line {
  size = 0;
  readonly lanes: Lanes;
  readonly rack: Rack;
  readonly tactics: Tactics;
  outOfLine = new OutOfLine();
  /** The first entitled job that failed in the last pass. Once it is overdue it puts this queue first. */
  claimant: Job | undefined = undefined;
  /** The time to which priorities have aged, where that is not the last pass. */
  agedUntil: number | undefined = undefined;
  /** Every change ends it. */
  lull: Lull | undefined = undefined;
  private walks = 0;
  private readonly gauge = {
    round: 0,
    read: (account: Account): number => this.world.tree.pastUse.shareOf(account, this.world.now),
  };

  constructor(
    readonly queue: Queue,
    readonly policy: Policy,
    private readonly world: World,
    private readonly runTimes: RunTimes,
  ) {
    this.rack = new Rack((a, b) => this.comparePriority(a, b));
    this.lanes = new Lanes(this.compare, world.resources.numberOf(MEMORY), this.gauge, this.rack);
    this.tactics = policy.strategy.tactics?.({ cluster: world.cluster, runTimes }) ?? NO_TACTICS;
  }

  readonly compare = (a: Bid, b: Bid): number =>
    this.comparePriority(a, b) ||
    (this.policy.ordersByUse && compareUse(a.lane?.use ?? 0, b.lane?.use ?? 0)) ||
    compareWork(a, b);

  get reserveAfter(): number {
    return this.queue.spec.reserveAfter ?? this.runTimes.pace.reserveAfter;
  }

  priorityNow(bid: Bid): number {
    const { age } = this.policy.strategy;
    if (!age || bid.isElastic) return bid.job.spec.priority;
    return age(bid.priority, (this.agedUntil ?? this.world.now) - bid.submittedAt, this.policy);
  }

  /** When its priority next rises, if ever. */
  nextAgeingOf(bid: Bid): number {
    const { strategy, agingInterval } = this.policy;
    if (!strategy.age) return Infinity;
    const waitedThen = (Math.floor((this.world.now - bid.submittedAt) / agingInterval) + 1) * agingInterval;
    const rises = strategy.age(bid.priority, waitedThen, this.policy) > this.priorityNow(bid);
    return rises ? bid.submittedAt + waitedThen : Infinity;
  }

  add(bid: Bid): void {
    const { job } = bid;
    bid.priority = this.policy.strategy.order(job.spec.priority);
    bid.holdsUntil = this.holdsUntil(bid);
    if (bid.holdsUntil === -Infinity && !bid.isElastic) job.failedAt ??= job.returnedAt ?? bid.submittedAt;
    if (bid.isElastic) bid.work = Infinity;
    else this.tactics.admit(bid);
    const lane = this.laneFor(bid);
    lane.add(bid);
    this.size += 1;
    this.lull = undefined;
    this.lanes.noteBid(lane);
  }

  delete(bid: Bid): void {
    (bid.lane as Lane).delete(bid);
    this.size -= 1;
    this.lull = undefined;
    if (!bid.isElastic) this.tactics.dismiss(bid);
  }

  /** Starts the clock of a job that would hold the line, when it has been tried and failed. */
  startClock(bid: Bid): void {
    bid.job.failedAt = this.world.now;
    const holdsUntil = this.holdsUntil(bid);
    if (!bid.inLine || holdsUntil === bid.holdsUntil) return;
    const lane = bid.lane as Lane;
    lane.delete(bid);
    bid.holdsUntil = holdsUntil;
    lane.add(bid);
  }

  /** Puts the lanes in order for a cursor, and gives the number of its walk. */
  beginWalk(): { number: number; shelves: Shelf[] } {
    const ages = this.policy.strategy.age !== undefined;
    if (this.policy.ordersByUse) {
      this.updateUse();
      if (ages) this.rack.expire();
      this.rack.advanceTo(this.world.now, this.queue.accounts.halfLife);
    }
    return { number: ++this.walks, shelves: this.lanes.sort(ages) };
  }

  /** For when nodes or queues have changed. */
  forgetSurroundings(): void {
    this.rack.expire();
    this.lull = undefined;
  }

  /** Call it before asking for positions. */
  updateUse(): void {
    this.gauge.round += 1;
  }

  countBefore(bid: Bid): number {
    let count = 0;
    for (const lane of this.lanes) count += lane.countBefore(bid, this.compare);
    return count;
  }

  get earliestSubmission(): number {
    let earliest = Infinity;
    for (const lane of this.lanes) earliest = Math.min(earliest, lane.earliestSubmission);
    return earliest;
  }

  /** One of each lane, in no order. */
  firstBids(): Bid[] {
    return [...this.lanes].flatMap((lane) => lane.first ?? []);
  }

  /** Once the reader sends false for a bid, the rest of that bid's lane is left out. */
  *inOrder(): Generator<Bid, void, boolean | undefined> {
    const fronts = new TinyQueue(this.firstBids(), this.compare);
    for (let bid = fronts.pop(); bid; bid = fronts.pop()) {
      const following = (yield bid) === false ? undefined : (bid.lane as Lane).after(bid);
      if (following) fronts.push(following);
    }
  }

  private comparePriority(a: Bid, b: Bid): number {
    return this.policy.strategy.age ? this.priorityNow(b) - this.priorityNow(a) : b.priority - a.priority;
  }

  private holdsUntil(bid: Bid): number {
    const { policy } = this;
    if (bid.isElastic || (bid.obstacle === "oversized" && policy.skipsOversized)) return -Infinity;
    const seconds = policy.strategy.holdSeconds(bid.job.spec.priority, policy);
    return seconds > 0 ? (bid.job.failedAt ?? Infinity) + seconds : -Infinity;
  }

  private laneFor(bid: Bid): Lane {
    const { ordersByUse, capsUsers } = this.policy;
    const { job, shape, obstacle, hasChoice, isElastic } = bid;
    const kindKey = this.kindKeyOf(bid);
    const key = capsUsers ? `${kindKey} of ${job.spec.user ?? ""}` : kindKey;
    const fixedPlace = isElastic ? ELASTIC : KEEPS_PLACE;
    const isByUse = ordersByUse && !isElastic && !job.keepsPlace;
    const place = isByUse ? this.queue.accounts.of(job.spec.user) : ordersByUse ? fixedPlace : 0;
    const lane = this.lanes.find(place, key);
    if (lane) return lane;
    const isChargedPlainly = !obstacle && !hasChoice && !job.promise;
    const floor = isChargedPlainly
      ? shape.total.filter(({ resource }) => resource !== this.lanes.memory)
      : [];
    return this.lanes.create(place, key, kindKey, floor);
  }

  /** Bids are of one kind when the failure of one speaks for those behind it, and time can't reorder them. */
  private kindKeyOf(bid: Bid): string {
    const { strategy, preempts, reclaims, capsUsers } = this.policy;
    const { job } = bid;
    const { priority, mayPreempt, independent, user, topology, subgroups, minResources } = job.spec;
    let key = bid.obstacle ?? bid.shape.family;
    if (bid.isElastic) key += independent ? " replica" : " elastic";
    const isOneOfAKind = bid.hasChoice || subgroups || (job.runningTasks > 0 && (topology || minResources));
    if (isOneOfAKind) key += ` job ${bid.sequence}`;
    if (topology) key += ` within ${keyOf(topology)}`;
    if (minResources) key += ` at least ${keyOf(minResources)}`;
    if (job.isProtected)
      key += bid.tasks.some(({ spec }) => spec.preemptible === false) ? " protected" : " beside protected";
    if (strategy.age || this.tactics.reorders || preempts || reclaims) key += ` priority ${priority}`;
    if ((preempts || reclaims) && mayPreempt === false) key += " polite";
    if ((preempts || reclaims) && capsUsers) key += ` user ${user ?? ""}`;
    return key;
  }
}
