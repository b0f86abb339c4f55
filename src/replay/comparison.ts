/** What a replay found: plain data, for JSON, a worker thread or a browser. Times are seconds. */

import type { QueueSpec, Resources } from "../engine/model.js";
import type { StrategyName } from "../engine/strategy-names.js";
import type { ColumnUse } from "./trace.js";

/** `per-queue` stands for a replay in which the queues kept strategies of their own that differ. */
export type StrategyLabel = StrategyName | "per-queue";

/** What tells one replay of a trace from another. */
export interface Setup {
  readonly strategy: StrategyLabel;
  /** Only where it was set on all queues for the replay. */
  readonly fairShare?: QueueSpec["fairShare"];
}

export interface WaitFigures {
  /** How many jobs the figures cover. */
  readonly jobs: number;
  readonly meanWait: number;
  readonly p99Wait: number;
  readonly maxWait: number;
  /** The mean of `max(1, (wait + run) / max(run, 10 s))`. */
  readonly meanBoundedSlowdown: number;
}

export interface GroupFigures extends WaitFigures {
  /** This group's part of the strategy's `utilization`. */
  readonly utilization: number;
}

export interface SizeFigures extends GroupFigures {
  /** A range of the main resource, such as "5-16 GPUs". */
  readonly size: string;
}

export interface QueueFigures extends GroupFigures {
  readonly queue: string;
  /** What it held while it had jobs waiting, as a part (0 to 1) of what it deserved then. */
  readonly shareReceived: number;
}

export interface UserFigures extends GroupFigures {
  readonly user: string;
}

/** Means over equal steps of time, from `start` on the trace's clock. */
export interface Timeline {
  readonly start: number;
  readonly step: number;
  /** The part of the main resource in use, from 0 to 1. */
  readonly use: readonly number[];
  /** Jobs waiting. */
  readonly backlog: readonly number[];
  /** The most that waited at once within each step. */
  readonly peakBacklog: readonly number[];
}

export interface StrategyResult extends Setup, WaitFigures {
  /** What the recommendation goes by: mean and worst wait in one figure, with all sizes and users counting alike. */
  readonly weighedWait: number;
  /** Finished work on the main resource, over its capacity from the first submission to the last end. */
  readonly utilization: number;
  readonly preemptions: number;
  /** Seconds x amount of the main resource that preempted jobs had used, and had to use again. */
  readonly lostWork: number;
  /** Jain's index of the queues' `shareReceived`: 1 when all fare alike. */
  readonly fairness: number;
  readonly bySize: readonly SizeFigures[];
  readonly byQueue: readonly QueueFigures[];
  /** Those who used most come first. Jobs without a user are not among them. */
  readonly byUser: readonly UserFigures[];
  /** The jobs of the half of the users that used least. Only where there are several users. */
  readonly lighterUsers?: GroupFigures & { readonly users: number };
  readonly timeline: Timeline;
}

export interface Recommendation extends Setup {
  /** Why, and what it gives up. */
  readonly tradeOff: string;
  /** How the choice was made. */
  readonly weighed: string;
}

export interface Comparison {
  /** The trace's name. */
  readonly trace: string;
  /** How many jobs were replayed. */
  readonly jobs: number;
  readonly skipped: number;
  readonly skippedByCause: Readonly<Record<string, number>>;
  readonly columns: ColumnUse;
  /** What was assumed in reading or replaying the trace, in whole sentences. */
  readonly notes: readonly string[];
  readonly nodes: number;
  /** Of all nodes together. Resources that are not listed were unlimited. */
  readonly capacity: Resources;
  /** The main resource, in which job sizes, utilization and lost work are counted. */
  readonly resource: string;
  readonly results: readonly StrategyResult[];
  /** Only where several strategies were compared. */
  readonly recommendation?: Recommendation;
}

/** When one job ran, in seconds on the trace's clock. After a preemption, `start` is its last start. */
export interface ScheduledJob {
  readonly job: string;
  readonly queue: string;
  readonly submit: number;
  readonly start: number;
  readonly end: number;
}
