import type { GpuStatus, RunUse } from "../../backend/gpus.js";
import type { Gpu, Job } from "../api.js";

export function viewGpu(gpu: GpuStatus): Gpu {
  return {
    index: gpu.index,
    uuid: gpu.uuid ?? null,
    model: gpu.model ?? null,
    state: gpu.state,
    note: gpu.note ?? null,
    jobs: gpu.jobs.map(({ id }) => id),
    users: [...new Set(gpu.jobs.map(({ user }) => user))],
    utilization: gpu.utilization ?? null,
    memoryUsed: gpu.memoryUsed ?? null,
    memoryTotal: gpu.memoryTotal ?? null,
  };
}

export function viewUse(use: RunUse | undefined): Job["use"] {
  if (use === undefined) return null;
  const { gpuSeconds, gpuBusySeconds = 0, gpuIdleSeconds = 0 } = use;
  return {
    peakMemory: use.peakMemory ?? null,
    peakGpuMemory: use.peakGpuMemory ?? null,
    gpuUtilization: gpuSeconds ? Math.round((100 * gpuBusySeconds) / gpuSeconds) : null,
    gpuIdleSeconds: gpuSeconds ? Math.round(gpuIdleSeconds) : null,
    strayGpus: [...(use.strayGpus ?? [])],
  };
}
