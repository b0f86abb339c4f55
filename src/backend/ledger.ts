/** Who used what: every run counts, also one that failed or was preempted. Times are epoch seconds. */

import type { Engine, Resources } from "../engine/index.js";
import type { JobRecord, JobState } from "./backend.js";

export type RunState = Exclude<JobState, "pending" | "running"> | "preempted" | "requeued";

/** One attempt to run a job, which has ended. */
export interface RunRecord extends Omit<JobRecord, "state"> {
  readonly state: RunState;
  /** When it joined the line: at the job's submission, or at the end of its run before. */
  readonly queuedAt: number;
  readonly startedAt: number;
  readonly finishedAt: number;
  /** For unlike tasks: `replicas` is 1, and `resources` is the total of this many parts. */
  readonly parts?: number;
}

export interface Period {
  readonly since: number;
  readonly until: number;
}

/** How GPUs were ill used, where the driver watches them. */
export interface GpuWaste {
  /** GPUs times the seconds for which they were held and did nothing. */
  readonly gpuIdleSeconds?: number | undefined;
  /** How many runs used a GPU that they were not given. */
  readonly strayRuns?: number | undefined;
}

export interface Use extends GpuWaste {
  readonly user: string;
  readonly queue: string;
  /** How many jobs ran. */
  readonly jobs: number;
  /** Resource-seconds. */
  readonly seconds: Resources;
}

/** What a new engine is told of the runs that ended before it was made. */
export type PastUse = Parameters<Engine["learnUse"]>[0];

export interface Ledger {
  /** The runs that ended at `since` or later, in batches that may be empty. */
  runs(since: number): AsyncIterable<readonly RunRecord[]>;
  /** By user and queue. Running jobs count up to now. */
  use(period: Period): Promise<readonly Use[]>;
  /** As `use` for all time, but quick, and without counting jobs. */
  totals(): Promise<readonly Use[]>;
  /** Where it may know nothing of what came before. */
  readonly knownSince?: { readonly runs: number; readonly use: number };
}

/** How many seconds of a run fall within `period`. */
export function overlap(from: number, to: number, { since, until }: Period): number {
  return Math.max(0, Math.min(to, until) - Math.max(from, since));
}

/** `sum` plus `amounts` times `factor`. */
export function addScaled(sum: Resources, amounts: Resources, factor: number): Resources {
  const result = new Map(Object.entries(sum));
  for (const [name, amount] of Object.entries(amounts)) {
    if (amount !== 0) result.set(name, (result.get(name) ?? 0) + amount * factor);
  }
  return Object.fromEntries(result);
}

/** A figure that is 0 is left out. */
export function addWaste(sum: GpuWaste | undefined, more: GpuWaste): GpuWaste {
  const gpuIdleSeconds = (sum?.gpuIdleSeconds ?? 0) + (more.gpuIdleSeconds ?? 0);
  const strayRuns = (sum?.strayRuns ?? 0) + (more.strayRuns ?? 0);
  return { ...(gpuIdleSeconds > 0 && { gpuIdleSeconds }), ...(strayRuns > 0 && { strayRuns }) };
}

/** Adds up use by user and queue. */
export class Tally {
  private readonly sums = new Map<string, Use>();

  add(part: Omit<Use, "jobs" | "seconds">, jobs: number, amounts: Resources, factor = 1): void {
    const { user, queue } = part;
    const key = `${queue} ${user}`;
    const sum = this.sums.get(key);
    const seconds = addScaled(sum?.seconds ?? {}, amounts, factor);
    this.sums.set(key, { user, queue, jobs: (sum?.jobs ?? 0) + jobs, seconds, ...addWaste(sum, part) });
  }

  list(): Use[] {
    return [...this.sums.values()];
  }
}
