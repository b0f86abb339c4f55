import type { GpuStatus, RunUse } from "../../backend/gpus.js";
import { GPU } from "../../engine/index.js";
import type { Gpu, Job } from "../api.js";

export function viewGpu(gpu: GpuStatus): Gpu {
  return {
    index: gpu.index,
    uuid: gpu.uuid ?? null,
    model: gpu.model ?? null,
    state: gpu.state,
    drained: gpu.drained,
    note: gpu.note ?? null,
    jobs: gpu.jobs.map(({ id }) => id),
    users: [...new Set(gpu.jobs.map(({ user }) => user))],
    holders: gpu.jobs.map(({ id, name, user, queue, resources, placement = [] }) => {
      const replicasHere = placement.filter(({ gpus }) => gpus?.includes(gpu.index)).length;
      return { id, name, user, queue, share: Math.min(1, (resources[GPU] ?? 1) * (replicasHere || 1)) };
    }),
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
