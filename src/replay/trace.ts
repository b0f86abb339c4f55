/** A recorded workload, whatever format it came in. Times are seconds on the trace's own clock. */

import type { Resources } from "../engine/model.js";

/** What a job asks for. Jobs that ask for the same share one object. */
export interface Demand {
  /** Per replica. */
  readonly request: Resources;
  readonly replicas: number;
  /**
   * For formats that give only a job's total: the number of parts that it is dealt into on real nodes,
   * or `as-needed` for the fewest that fit. Without it, a replica stays on one node.
   */
  readonly span?: number | "as-needed" | undefined;
  /** The GPU models that it accepts. Default: any. */
  readonly gpuModels?: readonly string[] | undefined;
}

export interface TraceJob {
  /** As the trace gives it, so not always unique. */
  readonly id: string;
  readonly submit: number;
  /** Above 0. */
  readonly duration: number;
  /** Never below the duration. */
  readonly limit: number | undefined;
  readonly demand: Demand;
  readonly priority: number;
  readonly queue: string;
  readonly user: string | undefined;
}

export interface ColumnUse {
  /** The titles of the columns that were read, by what they were read as. */
  readonly used: Readonly<Record<string, readonly string[]>>;
  readonly leftOut: readonly string[];
}

export interface Trace {
  readonly name: string;
  /** In order of submission, and in the file's order where that is equal. */
  readonly jobs: readonly TraceJob[];
  /** How many rows were left out, by cause. */
  readonly skipped: Readonly<Record<string, number>>;
  readonly columns: ColumnUse;
  /** What was assumed in reading it, in whole sentences. */
  readonly notes: readonly string[];
  /** The size of the machine, where the trace states it. */
  readonly machine: Resources | undefined;
}

/** What all the replicas of `demand` need of `resource` together. */
export function totalOf(demand: Demand, resource: string): number {
  const total = (demand.request[resource] ?? 0) * demand.replicas;
  // Three replicas of 0.1 CPUs need 0.3, not 0.30000000000000004.
  return Number.isInteger(total) ? total : Number(total.toFixed(6));
}
