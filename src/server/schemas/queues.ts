import { z } from "zod";
import { MAX_DURATION_SECONDS } from "../../backend/limits.js";
import { MAX_WEIGHT, SETTING_CHOICES } from "../../manifest/queue-settings.js";
import { OBJECT_NAME } from "../../manifest/values.js";
import {
  anyStrategyName,
  byResource,
  flag,
  resources,
  strategyName,
  time,
  WRITABLE,
  wholeNumber,
} from "./common.js";
import { job } from "./jobs.js";

const objectName = z
  .string()
  .regex(OBJECT_NAME, "must be up to 253 letters and digits, with '-', '_' or '.' between them");

const seconds = z.number().nonnegative().max(MAX_DURATION_SECONDS).describe("Seconds");

const settings = {
  parent: objectName,
  weight: z.int().min(1).max(MAX_WEIGHT),
  priority: z.int32().nonnegative(),
  capability: resources,
  deserved: resources,
  guarantee: resources,
  reclaimable: z.boolean(),
  closed: z.boolean(),
  strategy: anyStrategyName,
  patience: seconds,
  agingInterval: seconds.positive(),
  fifoPriority: z.int32(),
  reserveAfter: seconds,
  block: z.enum(SETTING_CHOICES.block),
  oversized: z.enum(SETTING_CHOICES.oversized),
  preemption: z.enum(SETTING_CHOICES.preemption),
  minRuntime: seconds,
  fairShare: z.enum(SETTING_CHOICES.fairShare),
  halfLife: seconds.positive(),
  userCapability: resources,
  users: z.array(z.string().min(1)).readonly().meta(WRITABLE),
  maxPriority: z.int32(),
  defaultTime: seconds.positive(),
  maxTime: seconds.positive(),
  gangTimeout: z.union([seconds, z.literal("never")]),
};

type Clearable<Shape> = {
  [Key in keyof Shape]: Shape[Key] extends z.ZodType ? z.ZodOptional<z.ZodNullable<Shape[Key]>> : never;
};

function clearable<Shape extends Record<string, z.ZodType>>(shape: Shape): Clearable<Shape> {
  const entries = Object.entries(shape).map(([key, schema]) => [key, schema.nullish()]);
  return Object.fromEntries(entries) as Clearable<Shape>;
}

export const queueDefinition = z.strictObject(settings).partial().extend({ name: objectName });

const amountChanges = byResource(z.number().nonnegative().nullable()).describe(
  "Amounts by resource name. Null takes a resource out",
);

export const queueChange = z
  .strictObject(
    clearable({
      ...settings,
      capability: amountChanges,
      deserved: amountChanges,
      guarantee: amountChanges,
      userCapability: amountChanges,
    }),
  )
  .describe("A setting that is left out stays as it is, and null resets it. A list or map is replaced whole");

export const priorityClass = z.strictObject({
  name: objectName,
  value: z.int32(),
  globalDefault: z.boolean().default(false),
  mayPreempt: z.boolean().default(true),
});

export const priorityClassList = z.object({ priorityClasses: z.array(priorityClass) });

export const queue = z.object({
  name: z.string(),
  parent: z.string().nullable(),
  children: z.array(z.string()),
  definition: z
    .object({ ...settings, strategy: strategyName })
    .partial()
    .extend({ name: z.string() })
    .describe("What was set. A setting that is absent has its default"),
  strategy: strategyName,
  closed: z.boolean().describe("Also true below a closed parent"),
  problem: z.string().nullable().describe("Why this branch of the tree is stopped"),
  running: z.number().describe("Jobs. Counts and amounts include the queues below"),
  waiting: z.number(),
  allocated: resources,
  deserved: resources,
  borrowed: resources,
  share: z.number().nullable().describe("The largest allocated / deserved. Null when it is infinite"),
  oldestWaiting: time.nullable(),
  reserveAfter: z.number().nullable().describe("Seconds: the value in force, given or worked out"),
  holder: z
    .object({ job: z.string(), name: z.string(), since: time, until: time.nullable() })
    .nullable()
    .describe("The job that holds the line. Without `until`, it does so until it starts"),
  reservation: z.object({ job: z.string(), name: z.string(), at: time.nullable() }).nullable(),
});

export const queueList = z.object({
  queues: z.array(queue).describe("Parents before their children"),
  root: queue.shape.definition.nullable().describe("The settings of the tree's root, if it was given any"),
  capacity: resources.describe("Of all nodes together"),
  used: resources,
  free: resources.describe("Cordoned nodes and GPUs that are out of service add nothing"),
});

export const lineQuery = z.strictObject({
  offset: wholeNumber.default(0),
  limit: wholeNumber.max(1000).default(100),
});

export const lineEntry = job.extend({
  inLine: z.boolean().describe("False for a job that is held or waits for another"),
  effectivePriority: z.number().describe("Aged under `intelligent`"),
});

export const line = z.object({
  queue,
  total: z.number(),
  tried: z.number().describe("How many places there are up to the job that holds the line, else in all"),
  jobs: z.array(lineEntry),
});

export const sharer = z.object({
  name: z.string(),
  weight: z.number(),
  waits: z.boolean().describe("It has a job in line"),
  resource: z.string().nullable().describe("That of which it has used the largest part of the cluster"),
  seconds: z.number().describe("Resource-seconds of that, after fading"),
  use: z.number().describe("What orders it: that use in seconds of the whole cluster, over its weight"),
});

export const pastUse = z.object({
  halfLife: z.number().nullable().describe("Seconds. Null where past use orders nothing"),
  sharers: z.array(sharer).describe("A leaf's users or a parent's children, the least use first"),
  next: z.string().nullable().describe("Whose turn it is"),
});

export const dryRunQuery = z.strictObject({ dryRun: flag });

export const changeQuery = dryRunQuery.extend({
  merge: flag.describe("A map of amounts changes only the resources that it names"),
});

export const movedJob = z.object({
  id: z.string(),
  name: z.string(),
  queue: z.string(),
  before: time.nullable().describe("Its expected start as things are. Null is unknown"),
  after: time.nullable(),
});

export const preview = z.object({
  startNow: z.array(movedJob),
  earlier: z.array(movedJob).describe("Also jobs whose start becomes known"),
  later: z.array(movedJob).describe("Also jobs whose start becomes unknown"),
  unchanged: z.number(),
  unknown: z.number().describe("Waiting jobs whose start is unknown either way"),
  assumption: z.string(),
});

export const changeResult = z.object({
  changes: z.array(
    z.object({
      kind: z.enum(["Queue", "PriorityClass"]),
      name: z.string(),
      action: z.enum(["created", "configured", "unchanged", "deleted"]),
    }),
  ),
  warnings: z.array(z.string()),
  preview: preview.nullable().describe("For a dry run"),
});

export const application = z.strictObject({
  queues: z.array(queueDefinition).max(10_000).default([]),
  priorityClasses: z.array(priorityClass).max(10_000).default([]),
  warnings: z
    .array(z.string().max(2000))
    .max(1000)
    .default([])
    .describe("What reading the manifests warned of. The server logs them and sends them back"),
});

export const strategyList = z.object({
  strategies: z.array(z.object({ name: strategyName, description: z.string(), isDefault: z.boolean() })),
});
