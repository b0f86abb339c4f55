import type { Job } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import type { Cursor } from "../line/cursor.js";
import type { Line } from "../line/line.js";
import type { Course, Reach } from "../line/tactics.js";
import type { Reservation } from "./reservation.js";
import type { Want } from "./want.js";

const NONE: readonly never[] = [];

/** What has happened in one line during a pass. */
export class Walk {
  /** Absent for a line that the pass did not walk. */
  cursor: Cursor | undefined = undefined;
  /** The jobs that failed and hold the line. There are several only where they hold up their rivals alone. */
  holders: readonly Want[] = NONE;
  /** The first one that binds every queue, and the reach of all that were made here. */
  reservation: Reservation | undefined = undefined;
  reaches: readonly Reach[] = NONE;
  /** Where its tactics steer it. */
  course: Course | undefined = undefined;
  claimant: Job | undefined = undefined;
  readonly reserveAfter: number;

  constructor(
    readonly line: Line,
    readonly now: number,
  ) {
    this.reserveAfter = line.reserveAfter;
  }

  overdueAt({ failedAt }: Job): number {
    return (failedAt ?? Infinity) + this.reserveAfter;
  }

  /** It has failed for `reserve-after`. That does not wear off when `reserve-after` grows. */
  isOverdue(job: Job): boolean {
    job.overdue ||= this.overdueAt(job) <= this.now;
    return job.overdue;
  }

  wouldHoldLine(bid: Bid): boolean {
    return bid.holdsUntil > this.now;
  }

  reachOf(bid: Bid): Reach | undefined {
    return bid.isElastic || bid.obstacle ? undefined : this.line.tactics.reachOf(bid, this.reaches);
  }

  /** Whether it is entitled as long as its queue is below its deserved amount, whatever it asks for. */
  mayOvershoot(bid: Bid): boolean {
    return this.wouldHoldLine(bid) || this.reservation?.bid === bid || this.reachOf(bid) === "all";
  }
}
