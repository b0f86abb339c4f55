import type { Bid } from "./bid.js";
import type { Course, Moves } from "./tactics.js";

export interface Elder {
  readonly bid: Bid;
  /** How long before it is overdue it should be able to start. */
  readonly margin: number;
}

/** Who has waited longest in a line. */
export interface Seniority {
  /** The bid that `bid` may pass only as long as that lets it start in time, if there is one. */
  elderOf(bid: Bid): Elder | undefined;
  /** The bid that should go before `bid` on an empty cluster, if it has waited long, since it needs all of it. */
  wholeBefore(bid: Bid): Bid | undefined;
}

/** One walk in which small jobs pass those that have waited longer. None of it holds behind an overdue job. */
export class RespectForElders implements Course {
  /** The job that others are passing. It has reserved before its own turn. */
  private elder: Bid | undefined = undefined;
  private called: Bid | undefined = undefined;

  constructor(
    private readonly seniority: Seniority,
    private readonly moves: Moves,
  ) {}

  prepareFor(bid: Bid): boolean {
    const { moves } = this;
    if (moves.walk.reaches.includes("all")) return true;
    if (moves.isClusterEmpty() && this.sharesDrain(bid)) return false;
    const elder = this.seniority.elderOf(bid);
    if (elder && !this.elder?.inLine) {
      this.elder = elder.bid;
      moves.reserveEarly(elder.bid, moves.walk.overdueAt(elder.bid.job) - elder.margin);
    }
    return true;
  }

  /** A job that would make its elder late brings the elder's turn forward, if that is still to come. */
  callBefore(bid: Bid, reserver: Bid): Bid | undefined {
    const { elder } = this;
    if (reserver !== elder || elder === this.called || this.moves.walk.line.compare(elder, bid) < 0)
      return undefined;
    this.called = elder;
    return elder;
  }

  /** The elder's reservation covers it and those that yield to it, and leaves the turn to reserve to a quick job. */
  letsReserve(bid: Bid, reserver: Bid | undefined): boolean {
    return bid !== this.called && (!reserver || reserver !== this.elder);
  }

  /** A job that needs the whole cluster takes it while it is empty, if it would soon have to drain it again. */
  private sharesDrain(next: Bid): boolean {
    const { walk } = this.moves;
    const whole = this.seniority.wholeBefore(next);
    if (!whole || walk.overdueAt(whole.job) - walk.reserveAfter / 2 > walk.now) return false;
    return this.moves.startOutOfTurn(whole);
  }
}
