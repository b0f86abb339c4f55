import TinyQueue from "tinyqueue";
import type { RunTimes } from "../jobs/run-times.js";
import { type Bid, compareSubmission } from "./bid.js";
import type { Reach, Tactics, TacticsContext } from "./tactics.js";

const OVERDUE_WORK = -1;

/** Small expected work first. Overdue jobs go ahead of that, oldest first, and reserve as under backfill. */
export class Adaptive implements Tactics {
  readonly reorders = true;
  /** Of each bid in line, in seconds of the whole cluster. */
  private readonly works = new Map<Bid, number>();
  private backlog = 0;
  /** Those that have left are dropped as they come up. */
  private readonly notYetOverdue = new TinyQueue<Bid>(
    [],
    (a, b) => (a.job.failedAt ?? 0) - (b.job.failedAt ?? 0) || compareSubmission(a, b),
  );

  constructor(private readonly context: TacticsContext) {}

  admit(bid: Bid): number {
    const { cluster } = this.context;
    const dominant = bid.obstacle ? undefined : cluster.dominantOf(bid.shape);
    const work = dominant ? cluster.partOfTotal(dominant) * bid.job.expectedRunTime : 0;
    this.works.set(bid, work);
    this.backlog += exactly(work);
    if (bid.job.overdue) return OVERDUE_WORK;
    this.notYetOverdue.push(bid);
    return work;
  }

  dismiss(bid: Bid): void {
    this.backlog -= exactly(this.works.get(bid) ?? 0);
    this.works.delete(bid);
  }

  reserveAfter(runTimes: RunTimes): number {
    return runTimes.reserveAfter(this.backlog);
  }

  nextToPromote(): Bid | undefined {
    while (this.notYetOverdue.peek()?.inLine === false) this.notYetOverdue.pop();
    return this.notYetOverdue.peek();
  }

  /** The first job that fails before it is overdue binds only lower priorities or, if it is quick, its own queue. */
  reachOf(bid: Bid, made: readonly Reach[]): Reach | undefined {
    const hasReserved = made.includes("all");
    if (bid.work === OVERDUE_WORK) return hasReserved ? undefined : "all";
    if (made.some((reach) => reach !== "all")) return undefined;
    return !hasReserved && this.context.runTimes.isQuick(bid.work) ? "own queue" : "lower priorities";
  }

  mayReserveAfter(made: readonly Reach[]): boolean {
    return made.length < 2;
  }
}

/** In binary fractions, so that a sum is exact, and the same in a copy that added it up in another order. */
function exactly(work: number): number {
  return Math.round(work * 2 ** 16) / 2 ** 16;
}
