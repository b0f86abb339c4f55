import type { Job } from "../jobs/job.js";
import type { RunTimes } from "../jobs/run-times.js";
import type { World } from "../jobs/world.js";
import type { Queue } from "../queues/queue.js";
import { addNeeds } from "../resources/amounts.js";
import type { Bid } from "./bid.js";
import { makeBids, obstacleOf } from "./bidding.js";
import { Line } from "./line.js";
import { policyOf } from "./strategies.js";

const NO_BIDS: readonly Bid[] = [];

/** Keeps each queue's line in step with its jobs. Changes are cheap until `settle`, however many there are. */
export class Lines {
  /** Parents before children. */
  all: Line[] = [];
  /** Jobs that run only part of their gang, after a crash or the loss of a task. */
  readonly partlyStarted = new Set<Job>();
  /** Jobs that have become eligible since the last pass. */
  readonly returning = new Set<Job>();
  /** The jobs that held a line or a reservation in the last pass, and until when; and those moved for that already. */
  readonly placeKeepers = new Map<Job, number>();
  readonly keepingPlace = new Set<Job>();
  private byQueue = new Map<Queue, Line>();
  private readonly unsettled = new Set<Job>();

  constructor(
    private readonly world: World,
    private readonly jobs: ReadonlyMap<string, Job>,
    private readonly runTimes: RunTimes,
    private readonly legacyBlocking: boolean,
  ) {}

  /** Only once it has settled. */
  of(queue: Queue): Line {
    return this.byQueue.get(queue) as Line;
  }

  bidsOf(job: Job): readonly Bid[] {
    return (job.bids as readonly Bid[] | undefined) ?? NO_BIDS;
  }

  /** The bid that gives the job its position and its reason. */
  firstBidOf(job: Job): Bid | undefined {
    return this.bidsOf(job).find(({ inLine }) => inLine);
  }

  /** The bid for its gang, while that is in line. */
  gangBidOf(job: Job | undefined): Bid | undefined {
    const bid = job && this.bidsOf(job)[0];
    return bid?.inLine && !bid.isElastic ? bid : undefined;
  }

  /** Gives true if it stopped at `mostJobs`, with more to do. */
  settle(mostJobs = Infinity): boolean {
    if (this.world.settle()) this.review();
    if (this.unsettled.size === 0) return false;
    let entered = 0;
    for (const job of this.unsettled) {
      if (entered++ >= mostJobs) return true;
      this.unsettled.delete(job);
      this.enter(job);
    }
    return false;
  }

  /** Takes a job out of line until the next `settle`. Call it before changing the job. */
  withdraw(job: Job): void {
    this.leave(job);
    this.unsettled.add(job);
  }

  /** Takes a job out of line for good. */
  forget(job: Job): void {
    this.leave(job);
    if (this.unsettled.size > 0) this.unsettled.delete(job);
    if (this.returning.size > 0) this.returning.delete(job);
  }

  /** Makes the job's bids afresh at once, and gives them. */
  renew(job: Job): readonly Bid[] {
    this.leave(job);
    this.enter(job);
    if (this.unsettled.size > 0) this.unsettled.delete(job);
    return this.bidsOf(job);
  }

  remove(bid: Bid): void {
    if (!bid.inLine) return;
    const { queue } = bid.job;
    this.of(queue).delete(bid);
    addNeeds(queue.wanted, bid.demand, -1);
  }

  /** Starts the clocks of the jobs that have come back into line. */
  admitReturning(now = this.world.now, mostJobs = Infinity): void {
    let admitted = 0;
    for (const job of this.returning) {
      if (admitted++ >= mostJobs) return;
      this.returning.delete(job);
      this.withdraw(job);
      job.returnedAt = Math.max(now, this.world.now);
      job.failedAt = job.spec.failingSince;
    }
  }

  /** Moves the jobs that have come to keep their place under fair share, and those that no longer do. */
  keepPlaces(): void {
    if (this.placeKeepers.size + this.keepingPlace.size === 0) return;
    for (const job of new Set([...this.keepingPlace, ...this.placeKeepers.keys()])) {
      const keepsPlace = (this.placeKeepers.get(job) ?? -Infinity) > this.world.now;
      if (keepsPlace) this.keepingPlace.add(job);
      else this.keepingPlace.delete(job);
      if (keepsPlace !== job.keepsPlace && job.bids) this.withdraw(job);
      job.keepsPlace = keepsPlace;
    }
    this.placeKeepers.clear();
  }

  private leave(job: Job): void {
    if (job.spec.ineligible) this.byQueue.get(job.queue)?.outOfLine.delete(job);
    if (!job.bids) return;
    for (const bid of this.bidsOf(job)) this.remove(bid);
    job.bids = undefined;
    if (this.partlyStarted.size > 0) this.partlyStarted.delete(job);
  }

  private enter(job: Job): void {
    if (job.runningTasks > 0 && job.runningTasks === job.tasks.length) return;
    const line = this.of(job.queue);
    if (job.spec.ineligible) {
      line.outOfLine.add(job);
      return;
    }
    const bids = makeBids(this.world, job);
    job.bids = bids;
    for (const bid of bids) {
      line.add(bid);
      addNeeds(job.queue.wanted, bid.demand, 1);
    }
    const gang = job.runningTasks > 0 ? this.gangBidOf(job) : undefined;
    if (gang && gang.obstacle !== "incomplete" && job.tasks.some((task) => task.isStaying))
      this.partlyStarted.add(job);
  }

  /** After a change to nodes or queues: new lines where settings call for them, and new bids where nodes do. */
  private review(): void {
    const { root, queues } = this.world.tree;
    const lines = new Map([root, ...queues].map((queue) => [queue, this.lineFor(queue)]));
    for (const job of this.jobs.values()) {
      if (!job.bids) continue;
      const bids = this.bidsOf(job);
      const line = this.of(job.queue);
      const isDropped = line !== lines.get(job.queue);
      if (isDropped) for (const bid of bids) abandon(bid);
      if (isDropped || bids.some((bid) => this.isOutdated(line, bid))) this.withdraw(job);
    }
    this.byQueue = lines;
    this.all = [...lines.values()];
  }

  private lineFor(queue: Queue): Line {
    const policy = policyOf(queue, this.legacyBlocking);
    const old = this.byQueue.get(queue);
    old?.forgetSurroundings();
    if (old && JSON.stringify(policy) === JSON.stringify(old.policy)) return old;
    const line = new Line(queue, policy, this.world, this.runTimes);
    if (old) line.outOfLine = old.outOfLine;
    return line;
  }

  /** Its place in line, the choice of its tasks or its obstacle was worked out from the nodes. */
  private isOutdated({ tactics }: Line, bid: Bid): boolean {
    if (!bid.inLine || bid.obstacle === "incomplete") return false;
    if (tactics.reorders || bid.hasChoice || (!bid.isElastic && bid.tasks.length < bid.job.tasks.length))
      return true;
    return obstacleOf(this.world, bid, this.world.empty) !== bid.obstacle;
  }
}

/** For a bid whose whole line is thrown away, which spares taking it out of its lane. */
function abandon(bid: Bid): void {
  if (bid.inLine) addNeeds(bid.job.queue.wanted, bid.demand, -1);
  bid.inLine = false;
  bid.left = undefined;
  bid.right = undefined;
}
