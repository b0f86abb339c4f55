import { z } from "zod";
import type { QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { Resources } from "../../engine/index.js";
import { noStrategyMessage, readQueue as readDefinition } from "../../manifest/queue.js";
import { STRATEGY_ANNOTATION } from "../../manifest/queue-settings.js";
import { NODE_GROUP_LIMITS, type Warn } from "./annotations.js";
import { PREFERRED, REQUIRED } from "./needs.js";
import { listOf, metadata, parseObject, quantities, quantity, scalar, text, wholeNumber } from "./schema.js";
import { type NodeSelector, requireAll } from "./selectors.js";

const NODE_GROUP = "volcano.sh/nodegroup-name";

const affinity = z.object({ [REQUIRED]: listOf(scalar), [PREFERRED]: listOf(scalar) }).nullish();
const limitsByGroup = z.record(z.string(), z.record(z.string(), quantity));

const queueObject = z.object({
  metadata,
  spec: z
    .object({
      dequeueStrategy: text,
      affinity: z.object({ nodeGroupAffinity: affinity, nodeGroupAntiAffinity: affinity }).nullish(),
    })
    .nullish(),
  status: z
    .object({ state: text, allocated: quantities, running: wholeNumber, inqueue: wholeNumber })
    .nullish(),
});

export interface NodeGroups {
  /** A node must pass them all. */
  readonly required: readonly NodeSelector[];
  readonly preferred: NodeSelector | undefined;
  readonly avoided: NodeSelector | undefined;
}

export interface Queue {
  readonly definition: QueueDefinition;
  readonly uid: string | undefined;
  readonly version: string | undefined;
  /** Undefined when it takes its parent's. */
  readonly nodeGroups: NodeGroups | undefined;
  /** Ceilings on what its pods hold, by node group. Undefined if they cannot be read. */
  readonly groupLimits: Readonly<Record<string, Resources>> | undefined;
  readonly status: z.output<typeof queueObject>["status"];
}

export function readQueue(object: unknown, warn: Warn): Queue {
  const { metadata: meta, spec, status } = parseObject(queueObject, object);
  const { value: definition, findings } = readDefinition(object);
  if (!definition) throw new HeadwayError("invalid", findings.map(({ message }) => message).join(" "));
  for (const { path, message } of findings) {
    // The manifest reader warns that node groups have no effect, which holds only on one machine.
    if (path.join(".") !== "spec.affinity") warn(message);
  }
  // Volcano's CRD fills in `traverse` for a queue that names no strategy.
  if (spec?.dequeueStrategy === "traverse" && meta.annotations[STRATEGY_ANNOTATION] === undefined) {
    warn(noStrategyMessage(meta.name));
  }
  return {
    definition,
    uid: meta.uid,
    version: meta.resourceVersion,
    nodeGroups: spec?.affinity
      ? readNodeGroups(spec.affinity.nodeGroupAffinity, spec.affinity.nodeGroupAntiAffinity)
      : undefined,
    groupLimits: readGroupLimits(meta.annotations[NODE_GROUP_LIMITS] || "{}", warn),
    status,
  };
}

export function inNodeGroups(operator: "In" | "NotIn", values: readonly string[]): NodeSelector {
  return requireAll([{ key: NODE_GROUP, operator, values }]);
}

function readNodeGroups(wanted: z.output<typeof affinity>, unwanted: z.output<typeof affinity>): NodeGroups {
  const selector = (operator: "In" | "NotIn", values: readonly string[] = []): NodeSelector | undefined =>
    values.length > 0 ? inNodeGroups(operator, values) : undefined;
  const required = [selector("In", wanted?.[REQUIRED]), selector("NotIn", unwanted?.[REQUIRED])];
  return {
    required: required.filter((it) => it !== undefined),
    preferred: selector("In", wanted?.[PREFERRED]),
    avoided: selector("In", unwanted?.[PREFERRED]),
  };
}

function readGroupLimits(json: string, warn: Warn): Queue["groupLimits"] {
  try {
    return parseObject(limitsByGroup, JSON.parse(json));
  } catch (error) {
    warn(`${NODE_GROUP_LIMITS} cannot be read, so the queue's pods wait: ${(error as Error).message}`);
    return undefined;
  }
}
