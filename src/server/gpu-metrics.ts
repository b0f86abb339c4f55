import type { Gauge } from "prom-client";
import { GPU_STATES, type GpuStatus } from "../backend/gpus.js";

type NewGauge = (name: string, help: string, ...labelNames: string[]) => Gauge;

/** Without `namesUsers`, for metrics that anybody may read, the label `user` is empty. */
export function addGpuMetrics(gpus: readonly GpuStatus[], gauge: NewGauge, namesUsers: boolean): void {
  const state = gauge("gpu_state", "1 for the state that the GPU is in", "gpu", "state");
  const utilization = gauge("gpu_utilization_ratio", "How busy the GPU is, from 0 to 1", "gpu");
  const memory = gauge("gpu_memory_used_bytes", "The GPU's memory that is in use", "gpu");
  const holder = gauge("gpu_holder", "Always 1: who holds the GPU", "gpu", "queue", "user");
  const stray = gauge(
    "gpu_stray_user",
    "Always 1: whose job uses the GPU without holding it",
    "gpu",
    "queue",
    "user",
  );

  for (const status of gpus) {
    const gpu = status.index;
    for (const name of GPU_STATES) state.set({ gpu, state: name }, Number(name === status.state));
    if (status.utilization !== undefined) utilization.set({ gpu }, status.utilization / 100);
    if (status.memoryUsed !== undefined) memory.set({ gpu }, status.memoryUsed);
    for (const [target, jobs] of [
      [holder, status.jobs],
      [stray, status.strays],
    ] as const) {
      for (const { queue, user } of jobs) target.set({ gpu, queue, user: namesUsers ? user : "" }, 1);
    }
  }
}
