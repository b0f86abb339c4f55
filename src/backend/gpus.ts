/** GPUs and their use, where a driver watches the devices itself. */

import type { JobRecord } from "./backend.js";

export const GPU_STATES = ["free", "allocated", "foreign", "failed", "drained"] as const;

export type GpuState = (typeof GPU_STATES)[number];

export interface GpuStatus {
  readonly index: number;
  readonly uuid: string | undefined;
  readonly model: string | undefined;
  readonly state: GpuState;
  /** Also where its state tells of a failure. */
  readonly drained: boolean;
  /** A sentence on why it gets no job, if that is so. */
  readonly note: string | undefined;
  /** Those that hold it, and those that use it without. */
  readonly jobs: readonly JobRecord[];
  readonly strays: readonly JobRecord[];
  /** Percent. */
  readonly utilization: number | undefined;
  /** Bytes. */
  readonly memoryUsed: number | undefined;
  readonly memoryTotal: number | undefined;
}

export interface GpuControl {
  list(): readonly GpuStatus[];
  /** A drained GPU gets no new job, and what runs on it runs on. Changes all of them, or none. */
  setDrained(indexes: readonly number[], drained: boolean): Promise<void>;
}

/** What one run of a job was seen to use. A figure is absent until it has been measured. */
export interface RunUse {
  /** Bytes, of the replica that used most. */
  peakMemory?: number;
  /** Bytes, on all its GPUs together. */
  peakGpuMemory?: number;
  /** GPUs times seconds, over which utilization was read. */
  gpuSeconds?: number;
  /** The same, weighted by utilization. */
  gpuBusySeconds?: number;
  /** The same, of the readings at which a GPU did nothing. */
  gpuIdleSeconds?: number;
  /** The numbers of GPUs that it used without having been given them. */
  strayGpus?: readonly number[];
}
