import type { Job } from "../jobs/job.js";
import type { RunTimes } from "../jobs/run-times.js";
import type { Cluster } from "../nodes/cluster.js";
import type { Bid } from "./bid.js";

/** Which later jobs a reservation binds. `own queue` binds the higher priorities only if its time can be told. */
export type Reach = "all" | "own queue" | "lower priorities";

export interface TacticsContext {
  readonly cluster: Cluster;
  readonly runTimes: RunTimes;
}

/** What a strategy does beyond ordering by priority and holding the line. Each line has its own. */
export interface Tactics {
  /** Whether the order within a priority depends on the nodes, and may change while a job waits. */
  readonly reorders: boolean;
  /** Takes in a gang's bid. It may set the bid's place within its priority: `work` and `isPromoted`. */
  admit(bid: Bid): void;
  dismiss(bid: Bid): void;
  /** The bid that has failed for longest, among those that will move up once they are overdue. */
  nextToPromote(): Bid | undefined;
  /** How a gang's bid reserves if it fails, after these reservations in the same walk. */
  reachOf(bid: Bid, made: readonly Reach[]): Reach | undefined;
  /** Whether any bid could still reserve after these. */
  mayReserveAfter(made: readonly Reach[]): boolean;
  /** For tactics that depart from the line's order within a walk. Under fair share, none may. */
  steer?(moves: Moves): Course;
}

/** What tactics may ask of one walk, and do in it. */
export interface Moves {
  readonly walk: {
    readonly now: number;
    readonly reserveAfter: number;
    /** Of the reservations that its failures have made. */
    readonly reaches: readonly Reach[];
    readonly line: { compare(a: Bid, b: Bid): number };
    overdueAt(job: Job): number;
  };
  isClusterEmpty(): boolean;
  /** Reserves against its own queue for a bid that has not been tried, from `soonest` on. */
  reserveEarly(bid: Bid, soonest: number): void;
  /** Gives false if it may not start. */
  startOutOfTurn(bid: Bid): boolean;
}

/** How tactics steer one walk. A `reserver` is the bid whose reservation has refused the other. */
export interface Course {
  /** Comes before each try. After false the walk looks again at which bid is next. */
  prepareFor(bid: Bid): boolean;
  /** A bid to try first, after which the refused one is tried again. */
  callBefore(bid: Bid, reserver: Bid): Bid | undefined;
  letsReserve(bid: Bid, reserver: Bid | undefined): boolean;
}

export const NO_TACTICS: Tactics = {
  reorders: false,
  admit: () => {},
  dismiss: () => {},
  nextToPromote: () => undefined,
  reachOf: () => undefined,
  mayReserveAfter: () => false,
};

/** EASY: the first job that fails reserves. */
export const BACKFILL: Tactics = {
  ...NO_TACTICS,
  reachOf: (_, made) => (made.length === 0 ? "all" : undefined),
  mayReserveAfter: (made) => made.length === 0,
};
