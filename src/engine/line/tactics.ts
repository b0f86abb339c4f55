import type { RunTimes } from "../jobs/run-times.js";
import type { Cluster } from "../nodes/cluster.js";
import type { Bid } from "./bid.js";

/** Which later jobs a reservation binds. `own queue` binds the higher priorities only if its time can be told. */
export type Reach = "all" | "own queue" | "lower priorities";

export interface TacticsContext {
  readonly cluster: Cluster;
  readonly runTimes: RunTimes;
}

export interface Elder {
  readonly bid: Bid;
  /** How long before it is overdue it should be able to start. */
  readonly margin: number;
}

/** What a strategy does beyond ordering by priority and holding the line. Each line has its own. */
export interface Tactics {
  /** Whether the order within a priority depends on the nodes, and may change while a job waits. */
  readonly reorders: boolean;
  /** Takes in a gang's bid, and gives its place within its priority: the least goes first. */
  admit(bid: Bid): number;
  dismiss(bid: Bid): void;
  /** The bid that has failed for longest, among those that will move up once they are overdue. */
  nextToPromote(): Bid | undefined;
  /** The bid that `bid` may pass only as long as that lets it start in time, if there is one. */
  elderOf(bid: Bid): Elder | undefined;
  /** The bid that should go before `bid` on an empty cluster, if it has waited long, since it needs all of it. */
  wholeBefore(bid: Bid): Bid | undefined;
  /** How a gang's bid reserves if it fails, after these reservations in the same walk. */
  reachOf(bid: Bid, made: readonly Reach[]): Reach | undefined;
  /** Whether any bid could still reserve after these. */
  mayReserveAfter(made: readonly Reach[]): boolean;
}

export const NO_TACTICS: Tactics = {
  reorders: false,
  admit: () => 0,
  dismiss: () => {},
  nextToPromote: () => undefined,
  elderOf: () => undefined,
  wholeBefore: () => undefined,
  reachOf: () => undefined,
  mayReserveAfter: () => false,
};

/** EASY: the first job that fails reserves. */
export const BACKFILL: Tactics = {
  ...NO_TACTICS,
  reachOf: (_, made) => (made.length === 0 ? "all" : undefined),
  mayReserveAfter: (made) => made.length === 0,
};
