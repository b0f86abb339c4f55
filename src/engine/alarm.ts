import type { Bid } from "./line/bid.js";
import type { Reservation } from "./pass/reservation.js";

/** Works out when the next pass is due if nothing else happens. */
export class Alarm {
  private earliest = Infinity;
  private nextOverdueAt = Infinity;
  private refusedForAnother = false;

  constructor(private readonly now: number) {}

  get wakeAt(): number | undefined {
    const time = Math.min(this.earliest, this.refusedForAnother ? this.nextOverdueAt : Infinity);
    return time < Infinity ? time : undefined;
  }

  set(time: number): void {
    if (time > this.now && time < this.earliest) this.earliest = time;
  }

  /** A reservation of unknown time loosens as its job waits. Any up to `last` may have been in the bid's way. */
  setForLoosening(bid: Bid, reservations: readonly Reservation[], last?: Reservation): void {
    for (const reservation of reservations) {
      if (reservation.binds(bid) && reservation.plan?.at === undefined) {
        this.set(reservation.bid.submittedAt + bid.limit);
        this.set(reservation.bid.submittedAt + (bid.lane?.leastLimit ?? Infinity));
        this.set(reservation.loosensAt);
      }
      if (reservation === last) return;
    }
  }

  /** Becoming overdue changes only the order, which can start a job only if one was refused for another's sake. */
  noteOverdueAt(time: number): void {
    if (time > this.now && time < this.nextOverdueAt) this.nextOverdueAt = time;
  }

  noteRefusalForAnother(): void {
    this.refusedForAnother = true;
  }
}
