/** What each setting of a queue may be. Manifests and flags both go by this. */

import { HeadwayError } from "../backend/errors.js";
import { MAX_RESOURCES } from "../backend/limits.js";
import type { Resources } from "../engine/model.js";
import { CPU, MEMORY } from "../engine/resources/units.js";
import { requireDuration } from "./duration.js";
import { formatQuantity, parseAmount, resourceName } from "./quantity.js";
import { INT32_MAX, int32, integerBetween, nameList, objectName, oneOf, trueOrFalse } from "./values.js";

export const STRATEGY_ANNOTATION = "volcano.sh/dequeue-strategy";
export const MAX_WEIGHT = 65_535;

export function positiveDuration(value: unknown): number {
  const seconds = requireDuration(value);
  if (seconds < 0.001) throw new HeadwayError("invalid", `'${value}' is too short: it must be above zero.`);
  return seconds;
}

function durationOrNever(value: unknown): number | "never" {
  return /^\s*never\s*$/i.test(String(value)) ? "never" : requireDuration(value);
}

/** "gpus=4,memory=64Gi", or a mapping as `spec.capability` has, which an annotation can hold only as JSON. */
function ceiling(value: unknown): Resources {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  // A comma before a digit is a decimal comma.
  const entries = text
    .replace(/[{}"]/g, "")
    .split(/[,\n](?!\d)/)
    .filter((entry) => entry.trim() !== "");
  const amounts = entries.map((entry): [string, number] => {
    const [, name, amount = ""] = /^\s*([\w./-]+)\s*[=:](.*)$/.exec(entry) ?? [];
    if (name === undefined) throw new HeadwayError("invalid", "Write it like gpus=4,cpus=32,memory=64Gi.");
    return [resourceName(name), parseAmount(resourceName(name), amount)];
  });
  if (amounts.length > MAX_RESOURCES)
    throw new HeadwayError("invalid", `It may name at most ${MAX_RESOURCES} resources.`);
  return withoutZeroLimits(Object.fromEntries(amounts));
}

export function formatCeiling(amounts: Resources): string {
  return Object.entries(amounts)
    .map(([name, amount]) => `${name}=${formatQuantity(name, amount)}`)
    .join(",");
}

/** The plain fields of a Queue's `spec`. */
export const SPEC_SETTINGS = {
  parent: objectName,
  weight: integerBetween(1, MAX_WEIGHT),
  priority: integerBetween(0, INT32_MAX),
  reclaimable: trueOrFalse,
} as const;

/** The settings that hold an amount for each resource. */
export const AMOUNT_SETTINGS = ["guarantee", "deserved", "capability", "userCapability"] as const;

export const SETTING_CHOICES = {
  block: ["all", "rivals"],
  oversized: ["block", "skip"],
  fairShare: ["none", "past-use"],
  preemption: ["none", "priority", "reclaim", "all"],
} as const;

/** The settings that Volcano's Queue has no field for. */
export const ANNOTATION_SETTINGS = {
  patience: { annotation: "headway/patience", parse: requireDuration },
  agingInterval: { annotation: "headway/aging-interval", parse: positiveDuration },
  fifoPriority: { annotation: "headway/fifo-priority", parse: int32 },
  reserveAfter: { annotation: "headway/reserve-after", parse: requireDuration },
  block: { annotation: "headway/block", parse: oneOf(SETTING_CHOICES.block) },
  oversized: { annotation: "headway/oversized", parse: oneOf(SETTING_CHOICES.oversized) },
  preemption: { annotation: "headway/preemption", parse: oneOf(SETTING_CHOICES.preemption) },
  minRuntime: { annotation: "headway/min-runtime", parse: requireDuration },
  fairShare: { annotation: "headway/fair-share", parse: oneOf(SETTING_CHOICES.fairShare) },
  halfLife: { annotation: "headway/half-life", parse: positiveDuration },
  userCapability: { annotation: "headway/user-capability", parse: ceiling },
  users: { annotation: "headway/users", parse: nameList },
  maxPriority: { annotation: "headway/max-priority", parse: int32 },
  defaultTime: { annotation: "headway/default-time", parse: positiveDuration },
  maxTime: { annotation: "headway/max-time", parse: positiveDuration },
  gangTimeout: { annotation: "headway/gang-timeout", parse: durationOrNever },
} as const;

/** To Volcano, a capability of 0 CPUs, memory or devices of a class is no limit, while 0 of anything else is none. */
export function withoutZeroLimits(capability: Resources): Resources {
  const isNoLimit = (name: string): boolean =>
    name === CPU || name === MEMORY || name.startsWith("deviceclass/");
  return Object.fromEntries(
    Object.entries(capability).filter(([name, amount]) => amount > 0 || !isNoLimit(name)),
  );
}
