import { z } from "zod";
import { distinctIndexes } from "../../backend/array-indexes.js";
import { JOB_STATES } from "../../backend/backend.js";
import {
  MAX_ARRAY_JOBS,
  MAX_NAME_LENGTH,
  MAX_REPLICAS,
  MAX_RETRIES,
  MAX_TASKS,
} from "../../backend/limits.js";
import { REASON_CODES } from "../../engine/index.js";
import { failure, flag, page, resources, strategyName, time, WRITABLE, wholeNumber } from "./common.js";
import { runUse } from "./gpus.js";
import { dependencies, environment, jobOptions, limit, noNul, priority } from "./job-options.js";

const MAX_LOG_PART_BYTES = 2 ** 20;

export const reason = z.object({
  code: z.enum(REASON_CODES),
  message: z.string(),
  blockedBy: z.string().nullable(),
  resource: z.string().nullable(),
  needed: z.number().nullable(),
  available: z.number().nullable(),
  until: time.nullable(),
});

export const job = z.object({
  id: z.string(),
  name: z.string(),
  queue: z.string(),
  user: z.string(),
  state: z.enum(JOB_STATES),
  priority: z.number(),
  submittedAt: time,
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
  exitCode: z.number().nullable(),
  resources: resources.describe("Per replica, in cores, bytes and GPUs"),
  replicas: z.number(),
  limit: z.number().nullable().describe("Seconds"),
  position: z.number().nullable().describe("Place in its queue's line, from 1"),
  reason: reason.nullable(),
  likelyStart: time.nullable().describe("The best guess, from finished jobs and earlier forecasts"),
  estimatedStart: time.nullable().describe("If jobs use their limits"),
  array: z.object({ id: z.string(), index: z.number() }).nullable(),
  maxRunning: z.number().nullable().describe("How many jobs of its array may run at once"),
  stopping: z.boolean().describe("It is running, and has been told to stop"),
  note: z.string().nullable().describe("Why it ended or went back in line, where the state does not say"),
  preemptedBy: z.string().nullable(),
  use: runUse.nullable().describe("Of its current or last run, on one machine, once it has been measured"),
  pods: z
    .object({
      pending: z.number().describe("Without a node"),
      stuck: z.number().describe("On a node, and unable to start"),
      degraded: z.boolean().describe("A running gang is below its minimum"),
      trouble: z.string().nullable().describe("What a running job lacks"),
    })
    .nullable()
    .describe("On Kubernetes, until the job ends"),
});

export const estimate = z.object({
  likelyStart: time.nullable(),
  start: time.nullable(),
  end: time.nullable(),
  basis: z.enum(["now", "limits", "history"]).nullable(),
  assumption: z
    .string()
    .describe(
      'A clause to follow the time ("if running jobs use..."), or to follow "unknown" ("because...")',
    ),
});

export const jobDetail = job.extend({
  strategy: strategyName.nullable().describe("Its queue's"),
  command: z
    .array(z.string())
    .nullable()
    .describe("Shown only to its owner and to admins, as are the next five"),
  cwd: z.string().nullable(),
  scriptWord: z.number().nullable().describe("Which word of the command stands for a script that was copied"),
  log: z.string().nullable().describe("The file that gets its first replica's output too"),
  errorLog: z.string().nullable(),
  variables: z.record(z.string(), z.string()).nullable().describe("As submitted"),
  placement: z.array(z.object({ node: z.string(), gpus: z.array(z.number()) })),
  placedBy: z
    .string()
    .nullable()
    .describe("What has set its place in line, where that is past use or ageing"),
  estimate: estimate.nullable().describe("For a pending job"),
  history: z.array(z.object({ at: time, kind: z.string(), message: z.string() })),
});

export const jobList = z.object({ total: z.number(), jobs: z.array(job) });

export const jobListQuery = z.strictObject({
  id: z.string().optional().describe("One job, or all the jobs of an array"),
  state: z
    .string()
    .transform((text) => text.split(","))
    .pipe(z.array(z.enum(JOB_STATES)))
    .optional()
    .describe("States, separated by commas. Default: all"),
  queue: z.string().optional().describe("This queue, and those below it"),
  user: z.string().optional(),
  since: z.iso
    .datetime({ offset: true })
    .transform((text) => Date.parse(text) / 1000)
    .optional()
    .describe("Leaves out the jobs that had ended before this time"),
  search: z
    .string()
    .max(500)
    .optional()
    .describe(
      "Words that must each be part of an id, name or user. `#7` is job 7. A job with that very id comes first",
    ),
  order: z.enum(["oldest", "newest"]).default("oldest"),
  ...page,
});

const absolutePath = noNul.startsWith("/", "must be an absolute path");

export const submission = z
  .strictObject({
    command: z.array(noNul).min(1),
    cwd: absolutePath,
    ...environment,
    name: noNul.min(1).max(MAX_NAME_LENGTH).optional(),
    queue: z.string().min(1).optional().describe("Default: the one leaf that names the user, else `default`"),
    priority: priority.optional(),
    resources: resources.default({}).describe("Per replica. `cpu` is 1 unless given"),
    replicas: z.int().min(1).max(MAX_REPLICAS).default(1),
    limit: limit.optional().describe("Seconds"),
    array: z
      .strictObject({
        indexes: z
          .array(z.int32().nonnegative())
          .min(1)
          .max(MAX_ARRAY_JOBS)
          .refine(
            (indexes) => distinctIndexes(indexes).length === indexes.length,
            "must not hold an index twice",
          ),
        maxRunning: z.int().min(1).optional(),
        lastArguments: z
          .array(noNul)
          .optional()
          .describe("One for each of the indexes, to follow the command"),
      })
      .refine(
        ({ indexes, lastArguments = indexes }) => lastArguments.length === indexes.length,
        "needs as many `lastArguments` as `indexes`",
      )
      .optional(),
    after: dependencies.default([]),
    ...jobOptions,
    retries: z.int().min(0).max(MAX_RETRIES).default(0),
  })
  .refine(({ array, replicas }) => (array?.indexes.length ?? 1) * replicas <= MAX_TASKS, {
    path: ["array"],
    message: `its jobs times their replicas may be at most ${MAX_TASKS}`,
  });

export const rehearsal = submission.safeExtend({
  pod: z
    .strictObject({
      namespace: z.string().optional(),
      nodeSelector: z.record(z.string(), z.string()).optional(),
      volume: z
        .array(z.strictObject({ claim: z.string(), path: z.string(), readOnly: z.boolean().optional() }))
        .optional(),
    })
    .optional()
    .describe("On Kubernetes"),
});

export const submitted = z.object({ id: z.string() });

export const submissionPreview = z.object({
  queue: z.string(),
  strategy: strategyName,
  jobs: z.number().describe("How many jobs it would add. The rest describes the first"),
  startsNow: z.boolean(),
  position: z.number().nullable(),
  reason: reason.nullable(),
  estimate,
});

export const jobSelection = z
  .strictObject({
    ids: z.array(z.string().min(1)).optional().describe("Jobs and arrays"),
    filter: z
      .strictObject({
        user: z.string().min(1).nullish().describe("Default: the caller. `null` is every user"),
        queue: z.string().optional().describe("This queue, and those below it"),
        states: z.array(z.enum(JOB_STATES)).optional(),
      })
      .optional()
      .describe("With `ids`, a job must meet both"),
  })
  .refine(({ ids, filter }) => ids !== undefined || filter !== undefined, "needs `ids` or a `filter`");

export const jobsChanged = z.object({
  jobs: z.number().describe("How many were changed"),
  accepted: z.array(z.string()).readonly().meta(WRITABLE).describe("Of the `ids`"),
  refused: z
    .array(failure.extend({ id: z.string() }))
    .readonly()
    .meta(WRITABLE),
});

export const priorityChange = z.strictObject({ priority });

export const waitQuery = z.strictObject({
  timeout: z.coerce.number<number>().min(0).max(300).default(30).describe("Seconds"),
});

export const outcome = z.object({
  done: z.boolean().describe("False if the timeout came first: ask again"),
  failed: job.nullable().describe("Once done: the first of its jobs that did not succeed"),
});

export const loginQuery = z.object({ cwd: absolutePath.max(4096).optional() });

export const login = z.object({ cwd: z.string(), env: z.record(z.string(), z.string()) });

export const logPartQuery = z.strictObject({
  replica: wholeNumber.default(0),
  from: wholeNumber.default(0).describe("The `to` of the last answer"),
  tailBytes: wholeNumber
    .max(MAX_LOG_PART_BYTES)
    .default(MAX_LOG_PART_BYTES)
    .describe("It skips ahead, if more than this has been written since"),
});

export const logPart = z.object({
  base64: z.string(),
  from: z.number().describe("Higher than asked if it skipped ahead, and lower if the log was emptied"),
  to: z.number(),
});

export const logQuery = z.strictObject({
  follow: flag,
  replica: wholeNumber.optional(),
  tailBytes: wholeNumber.optional(),
});
