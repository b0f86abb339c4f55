import { z } from "zod";
import { resources, time, wholeNumber } from "./common.js";
import { job } from "./jobs.js";

const instant = z.iso
  .datetime({ offset: true, error: "must be an ISO 8601 time with its zone, like 2026-03-01T00:00:00Z" })
  .transform((text) => Date.parse(text) / 1000);

const MAX_STEPS = 100;

const by = z.enum(["user", "queue"]).default("user");

const knownSince = time.nullable().describe("On Kubernetes: it may know nothing of what came before");

export const usageQuery = z
  .strictObject({
    since: instant.optional().describe("Default: the beginning"),
    until: instant.optional().describe("Default: now"),
    by,
  })
  .refine(({ since = 0, until = Infinity }) => since < until, {
    path: ["until"],
    message: "must be after `since`",
  });

export const usage = z.object({
  knownSince,
  usage: z
    .array(
      z.object({
        name: z.string(),
        jobs: z.number().describe("How many ran in the period"),
        seconds: resources.describe("Resource-seconds, by resource name"),
        gpuIdleSeconds: z
          .number()
          .optional()
          .describe("On one machine: GPU-seconds held with nothing done, if any"),
        strayRuns: z
          .number()
          .optional()
          .describe("On one machine: runs that used a GPU that they were not given, if any"),
      }),
    )
    .describe("The greatest use first"),
});

export const seriesQuery = z.strictObject({
  edges: z
    .string()
    .transform((text) => text.split(","))
    .pipe(
      z
        .array(instant)
        .min(2)
        .max(MAX_STEPS + 1),
    )
    .refine((edges) => edges.every((edge, index) => edge > (edges[index - 1] ?? -Infinity)), "must rise")
    .describe("Times, separated by commas. Each step lasts from one to the next"),
  by,
  resource: z.string().max(317).default("nvidia.com/gpu"),
  limit: wholeNumber.max(100).default(10).describe("How many get a series of their own"),
});

const perStep = z.array(z.number()).describe("Resource-seconds, for each step");

export const usageSeries = z.object({
  series: z.array(z.object({ name: z.string(), seconds: perStep })).describe("The greatest use first"),
  others: perStep.nullable().describe("Of all the rest together, if there are more"),
});

export const historyQuery = z.strictObject({
  since: instant.optional().describe("Only the runs that ended then or later"),
});

export const run = job.extend({ state: z.enum([...job.shape.state.options, "preempted", "requeued"]) });

export const runList = z.object({ runs: z.array(run) });
