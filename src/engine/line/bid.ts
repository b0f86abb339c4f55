import { Gang } from "../jobs/gang.js";
import type { Need } from "../resources/amounts.js";

/** `oversized` and `incomplete` gangs keep a place in line, but fail whatever room there is. */
export type Obstacle = "oversized" | "incomplete";

const NO_DEMAND: readonly Need[] = [];

/** What the bids of one lane have in common in the order. */
export interface LaneRank {
  readonly key: string;
  /** Their user's past use, where the queue shares by it. */
  readonly use: number;
}

/** One place in a line: a job's gang, or something above its minimum. */
export class Bid extends Gang {
  /** The sort key, which the line sets from its strategy. */
  priority = 0;
  /** It goes before all work of its priority. */
  isPromoted = false;
  work = 0;
  readonly submittedAt: number;
  readonly sequence: number;

  readonly limit: number;
  /** Until when it holds the line if it fails. */
  holdsUntil = -Infinity;
  /** What it adds to its queue's demand: its tasks, and the elastic ones that would follow its gang. */
  demand: readonly Need[];
  /** Other tasks of the job would do as well, and they are not all alike. */
  hasChoice = false;

  inLine = false;
  /** It stays set when the bid has left the line. */
  lane: LaneRank | undefined = undefined;
  /** Its lane's tree, and a summary of the subtree below it that lets a search skip the whole of it. */
  left: Bid | undefined = undefined;
  right: Bid | undefined = undefined;
  count = 1;
  leastSize = 0;
  leastLimit = 0;
  latestHold = 0;
  earliestSubmission = 0;

  constructor(
    { job, tasks, shape }: Gang,
    /** 0 for the gang; elastic bids count from 1. */
    readonly elasticNumber: number,
    readonly obstacle: Obstacle | undefined,
  ) {
    super(job, tasks, shape);
    this.submittedAt = job.spec.submittedAt;
    this.sequence = job.sequence;
    this.limit = job.spec.limit ?? Infinity;
    this.demand = obstacle ? NO_DEMAND : this.charge;
  }

  get isElastic(): boolean {
    return this.elasticNumber > 0;
  }

  /** Room is held for it, so it waits for no turn. */
  get isHeld(): boolean {
    return this.tasks[0]?.isHeld ?? false;
  }
}

export function compareSubmission(a: Bid, b: Bid): number {
  return a.submittedAt - b.submittedAt || a.sequence - b.sequence || a.elasticNumber - b.elasticNumber;
}

export function compareWork(a: Bid, b: Bid): number {
  if (a.isPromoted !== b.isPromoted) return a.isPromoted ? -1 : 1;
  if (a.work !== b.work && !a.isPromoted) return a.work < b.work ? -1 : 1;
  return compareSubmission(a, b);
}

/** Uses may be infinite, so they can't be subtracted. */
export function compareUse(a: number, b: number): number {
  return Number(a > b) - Number(a < b);
}

/** The order within a lane. */
export function compareBids(a: Bid, b: Bid): number {
  return b.priority - a.priority || compareWork(a, b);
}
