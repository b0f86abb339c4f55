import type { Job, Task } from "../jobs/job.js";
import type { GangShape } from "../nodes/shapes.js";
import type { Need } from "../resources/amounts.js";
import type { Lane } from "./lane.js";

/** `oversized` and `incomplete` gangs keep a place in line, but fail whatever room there is. */
export type Obstacle = "oversized" | "incomplete";

const NO_DEMAND: readonly Need[] = [];

/** One place in a line: a job's gang, or one of its elastic tasks. */
export class Bid {
  /** The sort key, which the line sets from its strategy. */
  priority = 0;
  work = 0;
  readonly submittedAt: number;
  readonly sequence: number;

  readonly limit: number;
  /** Until when it holds the line if it fails. */
  holdsUntil = -Infinity;

  /** What it adds to its queue's demand: its tasks, and the elastic ones that would follow its gang. */
  demand: readonly Need[];

  /** Its lane's tree, and a summary of the subtree below it that lets a search skip the whole of it. */
  lane: Lane | undefined = undefined;
  left: Bid | undefined = undefined;
  right: Bid | undefined = undefined;
  count = 1;
  leastSize = 0;
  leastLimit = 0;
  latestHold = 0;
  earliestSubmission = 0;

  constructor(
    readonly job: Job,
    readonly tasks: readonly Task[],
    readonly shape: GangShape,
    /** 0 for the gang; elastic tasks count from 1. */
    readonly elasticNumber: number,
    readonly obstacle: Obstacle | undefined,
    readonly expectedWork: number,
  ) {
    this.submittedAt = job.spec.submittedAt;
    this.sequence = job.sequence;
    this.limit = job.spec.limit ?? Infinity;
    this.demand = obstacle ? NO_DEMAND : shape.total;
  }

  get isElastic(): boolean {
    return this.elasticNumber > 0;
  }
}

export function compareSubmission(a: Bid, b: Bid): number {
  return a.submittedAt - b.submittedAt || a.sequence - b.sequence || a.elasticNumber - b.elasticNumber;
}

export function compareWithinPriority(a: Bid, b: Bid): number {
  if (a.work !== b.work) return a.work < b.work ? -1 : 1;
  return compareSubmission(a, b);
}

export function compareBids(a: Bid, b: Bid): number {
  return b.priority - a.priority || compareWithinPriority(a, b);
}
