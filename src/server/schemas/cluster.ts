import { z } from "zod";
import { resources, time, wholeNumber } from "./common.js";
import { gpu } from "./gpus.js";

export const node = z.object({ name: z.string(), capacity: resources, used: resources });

export const nodeList = z.object({ nodes: z.array(node) });

export const timelineQuery = z.strictObject({
  queue: z.string().optional().describe("This queue, and those below it"),
  limit: wholeNumber.max(5000).default(500).describe("The most running jobs, and the most forecast ones"),
});

export const timelineJob = z.object({
  id: z.string(),
  name: z.string(),
  queue: z.string(),
  user: z.string(),
  state: z.enum(["running", "pending"]),
  stopping: z.boolean().describe("It has been told to stop, and the forecast takes it to end at once"),
  rerun: z.boolean().describe("The job runs again here, after an eviction"),
  start: time,
  end: time.nullable().describe("Expected. Null is unknown"),
  resources: resources.describe("Per replica"),
  placement: z
    .array(z.object({ node: z.string(), gpus: z.array(z.number()) }))
    .describe("One entry a replica. `gpus` is empty where the server hands out no device numbers"),
});

export const timeline = z.object({
  now: time,
  nodes: z.array(node),
  gpus: z.array(gpu.pick({ index: true, state: true, note: true })).describe("On one machine"),
  jobs: z
    .array(timelineJob)
    .describe(
      "Running jobs, then forecast ones by start. A rerun, or a later elastic task, has its own entry",
    ),
  omitted: z.number().describe("Running and waiting jobs, and forecast reruns, that are not listed"),
  assumption: z.string(),
});

export const changeNotice = z.object({
  topics: z.array(z.enum(["jobs", "queues", "forecast"])),
});
