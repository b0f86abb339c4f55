/** What only a job on one machine takes, and what can be done to one. */

import { constants } from "node:os";
import { z } from "zod";
import { MAX_DEPENDENCIES, MAX_DURATION_SECONDS, MAX_SCRIPT_BYTES } from "../../backend/limits.js";

const MAX_VARIABLES = 100;
const MAX_PATTERN_LENGTH = 4095;

export const noNul = z.string().refine((text) => !text.includes("\0"), "must not contain a NUL character");
export const priority = z.union(
  [z.int32(), z.string().min(1)],
  "expected a 32-bit integer or a PriorityClass name",
);
export const limit = z.number().positive().max(MAX_DURATION_SECONDS);
export const dependencies = z.array(z.string().min(1)).max(MAX_DEPENDENCIES);

const variableName = z.string().regex(/^[^=\0]+$/);
export const environment = {
  env: z.record(variableName, noNul).default({}),
  umask: z.int().min(0).max(0o777).optional().describe("Default: the server's"),
};

const pattern = noNul.max(MAX_PATTERN_LENGTH);

export const signalRequest = z.strictObject({
  name: z.enum(Object.keys(constants.signals) as NodeJS.Signals[]),
  to: z
    .union([z.enum(["command", "all"]), z.strictObject({ variable: z.string().regex(/^\w{1,100}$/) })])
    .default("command")
    .describe("In each replica: the command's own process, every process, or those that have a variable"),
});

export const jobOptions = {
  afterAny: dependencies.optional().describe("Jobs or arrays that must end first, in whatever way"),
  afterFailure: dependencies.optional().describe("Jobs or arrays that must end first, and not succeed"),
  hold: z.boolean().optional().describe("It is submitted held"),
  script: z
    .strictObject({ word: z.int().min(0), base64: z.base64().max(4 * Math.ceil(MAX_SCRIPT_BYTES / 3)) })
    .optional()
    .describe("Each run gets a copy of it, whose path takes the place of this word of the command, from 0"),
  log: z
    .strictObject({
      path: pattern.min(1),
      errorPath: pattern.min(1).optional(),
      truncate: z.boolean().optional(),
    })
    .optional()
    .describe("Files that get its output too, as patterns"),
  variables: z
    .record(variableName, pattern)
    .refine((all) => Object.keys(all).length <= MAX_VARIABLES, `may have at most ${MAX_VARIABLES} entries`)
    .optional()
    .describe(
      "Patterns that are added to its environment, and kept for a rerun. One that comes out empty is unset",
    ),
  signal: signalRequest
    .extend({ before: z.number().min(0).max(MAX_DURATION_SECONDS) })
    .optional()
    .describe("A warning, so many seconds before its limit. With a shorter limit than that, halfway"),
  requeue: z
    .boolean()
    .optional()
    .describe("False cancels it where it would go back in line after a preemption"),
  attached: z.boolean().optional().describe("It runs once, and is cancelled unless a client stays attached"),
};

export const jobChange = z
  .strictObject({
    limit: limit.nullish().describe("Seconds from its start. `null` is none"),
    queue: z.string().min(1).optional().describe("For waiting jobs"),
    priority: priority.optional(),
  })
  .refine((change) => Object.keys(change).length > 0, "needs `limit`, `queue` or `priority`");

export const rerunRequest = z.strictObject({
  ...environment,
  failed: z.boolean().default(false).describe("Only the jobs that did not succeed"),
});
