import type { Bid } from "../line/bid.js";
import type { Lane } from "../line/lane.js";
import type { Reach } from "../line/tactics.js";
import { hasTerms } from "../nodes/shapes.js";
import { isEntitled } from "../queues/shares.js";
import type { State } from "../state.js";
import { Claim } from "./claim.js";
import { isEntitledTo } from "./entitlement.js";
import type { Judge } from "./judge.js";
import { isForAnother, type Refusal, reserverOf } from "./refusal.js";
import { Reservation } from "./reservation.js";
import type { Walk } from "./walk.js";
import { Want } from "./want.js";

/** What happens behind a job that fails: it may hold its line, claim resources and reserve its start. */
export class Failures {
  private earliestLapse = Infinity;
  private nextOverdueAt = Infinity;
  /** Whether a job has fitted, and waits for another. */
  hasAnyYielded = false;

  constructor(
    private readonly state: State,
    private readonly judge: Judge,
    /** Whether bids whose failure would change nothing may go untried. */
    private readonly isTerse: boolean,
  ) {}

  /** When the first refusal may lapse. A job's becoming overdue changes only the order, and so only who yields. */
  get wakeAt(): number | undefined {
    const time = Math.min(this.earliestLapse, this.hasAnyYielded ? this.nextOverdueAt : Infinity);
    return time < Infinity ? time : undefined;
  }

  /** Whether a failure that binds nobody could still bring `wakeAt` forward. */
  get doAllMatter(): boolean {
    return this.hasAnyYielded || this.state.world.running.promisedTo.size > 0;
  }

  fail(walk: Walk, bid: Bid, refusal: Refusal, speaksForLane: boolean): void {
    this.noteLapse(walk, bid, refusal);
    // Nobody else is the better for waiting behind a rival, or behind a user who is at their ceiling.
    const holdsNobody =
      refusal.kind === "rival" || (refusal.kind === "limit" && refusal.limit.kind === "user");
    if (speaksForLane) this.skipAlike(bid, refusal, holdsNobody);
    if (holdsNobody) {
      walk.cursor?.advancePast(bid);
      return;
    }
    const want = this.goPast(walk, bid, refusal);
    if (!bid.isElastic && !bid.obstacle) {
      const isOverdue = walk.isOverdue(bid.job);
      if (!isOverdue) walk.line.lull?.noteFailure(bid.job);
      if (this.state.world.tree.isContested) this.claim(walk, bid, refusal, want, isOverdue);
      const reach = walk.reachOf(bid) ?? (isOverdue && walk.wouldHoldLine(bid) ? "all" : undefined);
      if (reach && (walk.course?.letsReserve(bid, reserverOf(refusal)) ?? true))
        this.reserve(walk, bid, refusal, reach);
    }
    if (this.isTerse && this.areLaterFailuresIdle(walk)) {
      const { quota } = walk.line.queue;
      const { names } = this.state.world.resources;
      walk.cursor?.passOverBeyond(names.map((_, resource) => quota.headroom(resource)));
    }
  }

  /** Goes on from a bid that has not started, unless it holds the line. Then it gives what the bid wants. */
  goPast(walk: Walk, bid: Bid, refusal?: Refusal): Want | undefined {
    const { line, cursor } = walk;
    const { job } = bid;
    if (job.failedAt === undefined && !bid.isElastic) {
      line.startClock(bid);
      this.state.world.transaction.record(() => {
        this.state.lines.withdraw(job);
        job.failedAt = undefined;
      });
    }
    cursor?.advancePast(bid);
    if (!walk.wouldHoldLine(bid)) return undefined;
    const want = this.wantOf(bid, refusal);
    walk.holders = [...walk.holders, want];
    this.noteTime(bid.holdsUntil);
    if (!line.policy.blocksOnlyRivals) cursor?.end();
    return want;
  }

  noteLapse({ line }: Walk, bid: Bid, refusal: Refusal): void {
    this.noteTime(refusal.lapsesAt);
    if (!isForAnother(refusal)) return;
    this.hasAnyYielded = true;
    // An earlier place in its own line may bring its turn ahead of the other queue's.
    if (refusal.by.job.queue !== bid.job.queue) this.noteTime(line.nextAgeingOf(bid));
  }

  noteOverdueAt(time: number): void {
    if (time > this.state.world.now) this.nextOverdueAt = Math.min(this.nextOverdueAt, time);
  }

  private noteTime(time: number): void {
    if (time > this.state.world.now) this.earliestLapse = Math.min(this.earliestLapse, time);
  }

  /** Bids that are sure to fail the same way count as tried, and take no turn of their own. */
  private skipAlike(bid: Bid, refusal: Refusal, holdsNobody: boolean): void {
    const lane = bid.lane as Lane;
    const { kind } = refusal;
    const isByAmounts =
      kind === "room" || kind === "quota" || (kind === "limit" && refusal.limit.pool === undefined);
    // Labels, rules and claims differ within a lane, so what they may have caused says nothing about the others.
    if (!isByAmounts && kind !== "incomplete" && this.isChoosy(bid)) return;
    if (refusal.kind === "limit" && refusal.limit.kind === "user") {
      lane.cappedSize = Math.min(lane.cappedSize, bid.shape.size);
      return;
    }
    if (holdsNobody) lane.kind.skipHolders();
    if (refusal.kind === "reserved") lane.kind.skipLongFrom(bid.shape.size, refusal.horizon);
    else lane.kind.skipFrom(bid.obstacle ? 0 : bid.shape.size);
  }

  private isChoosy({ tasks }: Bid): boolean {
    const { cluster } = this.state.world;
    const mayBeKeptClear = this.judge.reservations.some(({ bid }) => bid.tasks.some(hasTerms));
    return tasks.some(
      (task) => hasTerms(task) || (task.spec.labels && (mayBeKeptClear || cluster.isRuled(task))),
    );
  }

  /** No later job of the line could claim, reserve or evict. */
  private areLaterFailuresIdle({ line, reaches }: Walk): boolean {
    const isAlone = !this.state.world.tree.isContested;
    return isAlone && !line.policy.preempts && !line.tactics.mayReserveAfter(reaches);
  }

  private claim(walk: Walk, bid: Bid, refusal: Refusal, want: Want | undefined, isOverdue: boolean): void {
    const { world } = this.state;
    const { queue } = walk.line;
    this.noteOverdueAt(walk.overdueAt(bid.job));
    // No loan that is refused elsewhere brings it nearer to its start.
    if (refusal.kind === "limit" && refusal.limit.kind !== "guarantee") return;
    const mayOvershoot = walk.mayOvershoot(bid);
    const entitled = bid.charge.filter((need) => isEntitled(queue, need, mayOvershoot));
    if (entitled.length === 0 && !queue.competesByUse) return;
    this.judge.add(new Claim(world, want ?? this.wantOf(bid, refusal), entitled, isOverdue));
    if (!walk.claimant && isEntitledTo(world, queue, bid, mayOvershoot)) walk.claimant = bid.job;
  }

  private wantOf(bid: Bid, refusal: Refusal | undefined): Want {
    return new Want(this.state.world, bid, refusal?.kind === "limit" ? refusal.limit.left.keys() : undefined);
  }

  private reserve(walk: Walk, bid: Bid, refusal: Refusal, reach: Reach): void {
    const { world } = this.state;
    const { job } = bid;
    if (job.reservedAfterStart === undefined) {
      job.reservedAfterStart = world.running.startCount;
      world.transaction.record(() => {
        job.reservedAfterStart = undefined;
      });
    }
    const reserver = reserverOf(refusal);
    const after = reserver && this.judge.reservations.find((each) => each.bid === reserver);
    const reservation = new Reservation(world, bid, reach, after);
    this.judge.add(reservation);
    walk.reaches = [...walk.reaches, reach];
    if (reach === "all") walk.reservation ??= reservation;
  }
}
