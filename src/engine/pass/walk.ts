import type { Job } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import type { Queue } from "../queues/queue.js";
import type { Reservation } from "./reservation.js";

const NOBODY: readonly Bid[] = [];

/** What has happened in one queue during a pass. */
export class Walk {
  /** The jobs that failed and hold the line. There are several only where they hold up their rivals alone. */
  holders = NOBODY;
  reservation: Reservation | undefined = undefined;
  youngReservation: Reservation | undefined = undefined;
  claimant: Job | undefined = undefined;

  constructor(
    readonly queue: Queue,
    private readonly now: number,
  ) {}

  wouldHoldLine(bid: Bid): boolean {
    return bid.holdsUntil > this.now;
  }

  wouldReserve(bid: Bid): boolean {
    const { line } = this.queue;
    if (!line.policy.strategy.reserves || bid.isElastic || bid.obstacle) return false;
    return (this.reservation?.bid ?? bid) === bid && !line.isYoung(bid);
  }

  /** Whether it is entitled as long as its queue is below its deserved amount, whatever it asks for. */
  mayOvershoot(bid: Bid): boolean {
    return this.wouldHoldLine(bid) || this.wouldReserve(bid);
  }
}
