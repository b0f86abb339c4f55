import { z } from "zod";
import type { QueueDefinition } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { noStrategyMessage, readQueue as readDefinition } from "../../manifest/queue.js";
import { STRATEGY_ANNOTATION } from "../../manifest/queue-settings.js";
import type { Warn } from "./annotations.js";
import { listOf, metadata, parseObject, quantities, text, wholeNumber } from "./schema.js";
import type { NodeTest } from "./selectors.js";

const NODE_GROUP = "volcano.sh/nodegroup-name";

const nodeGroups = z
  .object({ requiredDuringSchedulingIgnoredDuringExecution: listOf(z.string()) })
  .nullish()
  .transform((affinity) => affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []);

const queueObject = z.object({
  metadata,
  spec: z
    .object({
      dequeueStrategy: text,
      affinity: z.object({ nodeGroupAffinity: nodeGroups, nodeGroupAntiAffinity: nodeGroups }).nullish(),
    })
    .nullish(),
  status: z
    .object({ state: text, allocated: quantities, running: wholeNumber, inqueue: wholeNumber })
    .nullish(),
});

export interface Queue {
  readonly definition: QueueDefinition;
  readonly uid: string | undefined;
  readonly version: string | undefined;
  /** The node groups that it must keep to, or out of. Undefined when it takes its parent's. */
  readonly nodeTests: readonly NodeTest[] | undefined;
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
  const nodeTests: NodeTest[] = [
    { key: NODE_GROUP, operator: "In", values: spec?.affinity?.nodeGroupAffinity ?? [] },
    { key: NODE_GROUP, operator: "NotIn", values: spec?.affinity?.nodeGroupAntiAffinity ?? [] },
  ];
  return {
    definition,
    uid: meta.uid,
    version: meta.resourceVersion,
    nodeTests: spec?.affinity ? nodeTests.filter(({ values }) => values.length > 0) : undefined,
    status,
  };
}
