import TinyQueue from "tinyqueue";
import { type Bid, compareSubmission } from "./bid.js";
import { type Elder, RespectForElders, type Seniority } from "./elders.js";
import type { Course, Moves, Reach, Tactics, TacticsContext } from "./tactics.js";

/** A job with less work than this, in typical runs of the whole cluster, need not wait before it reserves. */
const QUICK_WORK = 1 / 250;
/** The jobs behind the eldest fall due in turn, so it starts early by this part of their work. */
const MARGIN = 1 / 4;

const compareFailure = (a: Bid, b: Bid): number =>
  (a.job.failedAt ?? 0) - (b.job.failedAt ?? 0) || compareSubmission(a, b);
const compareRank = (a: Bid, b: Bid): number => b.priority - a.priority || compareFailure(a, b);

/**
 * Small expected work first, as long as the job that has waited longest can still start before it is overdue.
 * Overdue jobs go ahead of that, oldest first, and reserve as under backfill.
 */
export class Adaptive implements Tactics, Seniority {
  readonly reorders = true;
  /** The work of all bids in line, in seconds of the whole cluster. */
  private backlog = 0;
  private promoted = 0;
  /** In all three, those that have left are dropped as they come up. */
  private readonly notYetOverdue = new TinyQueue<Bid>([], compareFailure);
  /** Those of them that have a limit, and those of these that need the whole cluster. */
  private readonly elders = new TinyQueue<Bid>([], compareRank);
  private readonly wholes = new TinyQueue<Bid>([], compareRank);

  constructor(private readonly context: TacticsContext) {}

  admit(bid: Bid): void {
    const { cluster } = this.context;
    const dominant = bid.obstacle ? undefined : cluster.dominantOf(bid.shape);
    const share = dominant ? cluster.partOfTotal(dominant) : 0;
    bid.work = share * bid.job.expectedRunTime;
    bid.isPromoted = bid.job.overdue;
    this.count(bid, 1);
    if (bid.isPromoted) return;
    this.notYetOverdue.push(bid);
    if (bid.obstacle || bid.limit === Infinity) return;
    this.elders.push(bid);
    if (share >= 1) this.wholes.push(bid);
  }

  dismiss(bid: Bid): void {
    this.count(bid, -1);
  }

  nextToPromote(): Bid | undefined {
    firstInLine(this.elders);
    firstInLine(this.wholes);
    return firstInLine(this.notYetOverdue);
  }

  elderOf(bid: Bid): Elder | undefined {
    const eldest = firstPeerOf(bid, this.elders);
    return eldest && { bid: eldest, margin: MARGIN * (this.backlog - exactly(eldest.work)) };
  }

  wholeBefore(bid: Bid): Bid | undefined {
    const whole = firstPeerOf(bid, this.wholes);
    return whole && whole.work < (this.context.runTimes.pace.knownTypicalRun ?? 0) ? whole : undefined;
  }

  /** The first job that fails before it is overdue binds only lower priorities or, if it is quick, its own queue. */
  reachOf(bid: Bid, made: readonly Reach[]): Reach | undefined {
    const hasReserved = made.includes("all");
    if (bid.isPromoted) return hasReserved ? undefined : "all";
    if (made.some((reach) => reach !== "all")) return undefined;
    const typicalRun = this.context.runTimes.pace.knownTypicalRun;
    const isQuick = typicalRun !== undefined && bid.work <= QUICK_WORK * typicalRun;
    return !hasReserved && isQuick ? "own queue" : "lower priorities";
  }

  mayReserveAfter(made: readonly Reach[]): boolean {
    return made.every((reach) => reach === "all") || (this.promoted > 0 && !made.includes("all"));
  }

  steer(moves: Moves): Course {
    return new RespectForElders(this, moves);
  }

  private count({ work, isPromoted }: Bid, sign: 1 | -1): void {
    this.backlog += sign * exactly(work);
    if (isPromoted) this.promoted += sign;
  }
}

function firstInLine(bids: TinyQueue<Bid>): Bid | undefined {
  while (bids.peek()?.inLine === false) bids.pop();
  return bids.peek();
}

/** The first of `bids`, if it has the priority of `bid` and neither is overdue. */
function firstPeerOf(bid: Bid, bids: TinyQueue<Bid>): Bid | undefined {
  const first = bid.isPromoted ? undefined : firstInLine(bids);
  return first?.priority === bid.priority && !first.isHeld ? first : undefined;
}

/** In binary fractions, so that a sum is exact, and the same in a copy that added it up in another order. */
function exactly(work: number): number {
  return Math.round(work * 2 ** 16) / 2 ** 16;
}
