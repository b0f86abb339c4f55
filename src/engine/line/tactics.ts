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
  /** Takes in a gang's bid, and gives its place within its priority: the least goes first. */
  admit(bid: Bid): number;
  dismiss(bid: Bid): void;
  /** For a queue that sets none. */
  reserveAfter(runTimes: RunTimes): number;
  /** The bid that has failed for longest, among those that will move up once they are overdue. */
  nextToPromote(): Bid | undefined;
  /** How a gang's bid reserves if it fails, after these reservations in the same walk. */
  reachOf(bid: Bid, made: readonly Reach[]): Reach | undefined;
  /** Whether any bid could still reserve after these. */
  mayReserveAfter(made: readonly Reach[]): boolean;
}

export const NO_TACTICS: Tactics = {
  reorders: false,
  admit: () => 0,
  dismiss: () => {},
  reserveAfter: (runTimes) => runTimes.reserveAfter(0),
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
