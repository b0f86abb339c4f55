import { z } from "zod";
import { GPU_STATES } from "../../backend/gpus.js";

const MAX_GPUS = 10_000;

export const gpu = z.object({
  index: z.number(),
  uuid: z.string().nullable(),
  model: z.string().nullable(),
  state: z
    .enum(GPU_STATES)
    .describe("`foreign` is in use outside Headway, or by a job that was not given it"),
  drained: z.boolean().describe("Also where its state is `failed`"),
  note: z.string().nullable().describe("Why it gets no job"),
  jobs: z.array(z.string()).describe("The ids of the jobs that hold it"),
  users: z.array(z.string()).describe("Whose those are"),
  holders: z
    .array(
      z.object({ id: z.string(), name: z.string(), user: z.string(), queue: z.string(), share: z.number() }),
    )
    .describe("More of those jobs. `share` is the part of this GPU that each holds"),
  utilization: z.number().nullable().describe("Percent"),
  memoryUsed: z.number().nullable().describe("Bytes"),
  memoryTotal: z.number().nullable().describe("Bytes"),
});

export const gpuList = z.object({ gpus: z.array(gpu) });

export const gpuSelection = z.strictObject({ indexes: z.array(z.int().nonnegative()).min(1).max(MAX_GPUS) });

export const runUse = z.object({
  peakMemory: z.number().nullable().describe("Bytes, of the replica that used most"),
  peakGpuMemory: z.number().nullable().describe("Bytes, on all its GPUs together"),
  gpuUtilization: z.number().nullable().describe("Percent, on average over its GPUs and its run"),
  gpuIdleSeconds: z.number().nullable().describe("GPUs times the seconds for which they did nothing"),
  strayGpus: z.array(z.number()).describe("GPUs that it used without having been given them"),
});
