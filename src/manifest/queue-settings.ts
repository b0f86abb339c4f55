/** What each setting of a queue may be. Manifests and flags both go by this. */

import { HeadwayError } from "../backend/errors.js";
import type { Resources } from "../engine/model.js";
import { CPU, MEMORY } from "../engine/units.js";
import { requireDuration } from "./duration.js";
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

/** The plain fields of a Queue's `spec`. */
export const SPEC_SETTINGS = {
  parent: objectName,
  weight: integerBetween(1, MAX_WEIGHT),
  priority: integerBetween(0, INT32_MAX),
  reclaimable: trueOrFalse,
} as const;

export const SETTING_CHOICES = {
  block: ["all", "rivals"],
  oversized: ["block", "skip"],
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
