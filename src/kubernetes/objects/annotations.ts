/** The annotations by which pods, their owners and PodGroups speak to the scheduler. */

import type { Labels } from "../../engine/index.js";
import { parseDuration } from "../../manifest/duration.js";
import { likelyName } from "../../manifest/likely-name.js";
import type { Metadata } from "./schema.js";

export const GROUP_NAME = "scheduling.k8s.io/group-name";
export const QUEUE_NAME = "scheduling.volcano.sh/queue-name";
export const MIN_MEMBER = "scheduling.volcano.sh/group-min-member";
export const TIME_LIMIT = "headway/time-limit";
export const HOLD = "headway/hold";
export const AFTER = "headway/after";
export const AFTER_ANY = "headway/after-any";
/** On a Job: the indexes of its array, where they are not 0, 1, 2 and so on. */
export const ARRAY_INDEXES = "headway/array-indexes";
/** On a Job: what `headway submit` was asked, for `headway rerun`. */
export const SUBMISSION = "headway/submission";
/** Headway gives a pod these two as it binds it. */
export const ARRAY_INDEX = "headway/array-index";
export const OVERTOOK = "headway/overtook";
export const ROLE = "volcano.sh/task-spec";
export const TASK_PRIORITY = "volcano.sh/task-priority";
export const COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index";
export const PREEMPTABLE = "volcano.sh/preemptable";
export const COOLDOWN = "volcano.sh/cooldown-time";
export const NETWORK_MODE = "volcano.sh/network-topology-mode";
export const NETWORK_TIER = "volcano.sh/network-topology-highest-tier";
export const REQUIRED_TOPOLOGY = "headway/required-topology";
export const PREFERRED_TOPOLOGY = "headway/preferred-topology";
export const NODE_GROUP_LIMITS = "volcano.sh/nodegroup-resource-limits";

const KNOWN = [
  GROUP_NAME,
  QUEUE_NAME,
  MIN_MEMBER,
  TIME_LIMIT,
  HOLD,
  AFTER,
  AFTER_ANY,
  PREEMPTABLE,
  REQUIRED_TOPOLOGY,
  PREFERRED_TOPOLOGY,
];
/** Volcano's controllers stamp these on pods. They look like slips, but are none. */
const LOOK_ALIKES = ["volcano.sh/queue-name", "scheduling.volcano.sh/group-name"];

export type Warn = (message: string) => void;

export function warnOfMisspellings(annotations: Labels, warn: Warn): void {
  for (const key of Object.keys(annotations)) {
    if (KNOWN.includes(key) || LOOK_ALIKES.includes(key) || !/^(?:headway|sched|volcano)/i.test(key))
      continue;
    const meant = likelyName(key, KNOWN);
    if (meant) warn(`the annotation ${key} is unknown, so it is ignored. Did you mean '${meant}'?`);
  }
}

/** The shortest of the limits that are given, in seconds. */
export function shortestLimit(...limits: (number | undefined)[]): number | undefined {
  const given = limits.filter((limit) => limit !== undefined);
  return given.length > 0 ? Math.min(...given) : undefined;
}

/** People also write these as labels. */
export function settingIn(meta: Pick<Metadata, "annotations" | "labels">, key: string): string | undefined {
  return meta.annotations[key] || meta.labels[key] || undefined;
}

export function readDuration(annotations: Labels, key: string, warn: Warn): number | undefined {
  const value = annotations[key];
  if (value === undefined) return undefined;
  const seconds = parseDuration(value);
  if (seconds === undefined || (seconds === 0 && key === TIME_LIMIT)) {
    warn(`${key}: '${value}' is not a duration such as 90m or 2h, so it is ignored.`);
  }
  return seconds || undefined;
}

export function readTimeLimit(annotations: Labels, warn: Warn): number | undefined {
  return readDuration(annotations, TIME_LIMIT, warn);
}

/** Undefined where no gang is declared. */
export function readMinMember(
  meta: Pick<Metadata, "annotations" | "labels">,
  warn: Warn,
): number | undefined {
  const value = settingIn(meta, MIN_MEMBER);
  if (value === undefined) return undefined;
  if (/^\s*\+?\d{1,9}\s*$/.test(value)) return Math.max(1, Number(value));
  warn(`${MIN_MEMBER}: '${value}' is not a number of pods, so it is ignored.`);
  return undefined;
}

export function isHeld({ annotations }: Metadata): boolean {
  return (annotations[HOLD] ?? "false") !== "false";
}

export function readNames(annotations: Labels, key: string): string[] {
  return annotations[key]?.split(/[\s,]+/).filter(Boolean) ?? [];
}

/** As in Volcano, a value that isn't plainly true protects the pod. */
export function isPreemptable(meta: Metadata): boolean {
  return /^(?:1|t|true)$/i.test(meta.annotations[PREEMPTABLE] ?? meta.labels[PREEMPTABLE] ?? "true");
}
