/** A queue definition -> the Volcano Queue object that reads back as it. */

import type { QueueDefinition } from "../backend/backend.js";
import type { Resources } from "../engine/model.js";
import { formatDuration } from "./duration.js";
import { formatQuantity } from "./quantity.js";
import { ANNOTATION_SETTINGS, formatCeiling, STRATEGY_ANNOTATION } from "./queue-settings.js";

type Quantities = Record<string, string>;

/** Fields that the definition doesn't set are undefined, so JSON and YAML leave them out. */
export interface QueueManifest {
  readonly apiVersion: "scheduling.volcano.sh/v1beta1";
  readonly kind: "Queue";
  readonly metadata: { readonly name: string; readonly annotations: Record<string, string> };
  readonly spec: Pick<QueueDefinition, "parent" | "weight" | "priority" | "reclaimable"> & {
    readonly capability?: Quantities;
    readonly deserved?: Quantities;
    readonly guarantee?: { readonly resource: Quantities };
  };
  readonly status?: { readonly state: "Open" | "Closed" };
}

/** Every number in an annotation is a priority or a duration. */
function formatSetting(setting: string, value: unknown): string {
  if (setting === "userCapability") return formatCeiling(value as Resources);
  return typeof value === "number" && !/priority/i.test(setting) ? formatDuration(value) : String(value);
}

export function queueManifest(queue: QueueDefinition): QueueManifest {
  const annotations: Record<string, string> = {};
  if (queue.strategy !== undefined) annotations[STRATEGY_ANNOTATION] = queue.strategy;
  for (const [setting, { annotation }] of Object.entries(ANNOTATION_SETTINGS)) {
    const value = queue[setting as keyof typeof ANNOTATION_SETTINGS];
    if (value === undefined) continue;
    annotations[annotation] = formatSetting(setting, value);
  }
  return {
    apiVersion: "scheduling.volcano.sh/v1beta1",
    kind: "Queue",
    metadata: { name: queue.name, annotations },
    spec: {
      parent: queue.parent,
      weight: queue.weight,
      priority: queue.priority,
      reclaimable: queue.reclaimable,
      capability: queue.capability && formatQuantities(queue.capability),
      deserved: queue.deserved && formatQuantities(queue.deserved),
      guarantee: queue.guarantee && { resource: formatQuantities(queue.guarantee) },
    },
    status: queue.closed === undefined ? undefined : { state: queue.closed ? "Closed" : "Open" },
  };
}

export function formatQuantities(resources: Resources): Quantities {
  return Object.fromEntries(
    Object.entries(resources).map(([resource, amount]) => [resource, formatQuantity(resource, amount)]),
  );
}
