/** The status that each pod, PodGroup and Queue should have. Each function gives a patch, or nothing if it has it. */

import { isDeepStrictEqual } from "node:util";
import type { QueueStatus } from "../../engine/index.js";
import { formatQuantities } from "../../manifest/queue-manifest.js";
import type { Group } from "../cluster/group.js";
import { hasEnded } from "../cluster/progress.js";
import { DOOMS, type Doom, MARKS, type Marks } from "../objects/marks.js";
import type { Pod } from "../objects/pod.js";
import { END_REASONS, ENDED, type PodGroup } from "../objects/pod-group.js";
import type { Queue } from "../objects/queue.js";
import { type Explanation, isoSeconds, UNSCHEDULABLE } from "./explanations.js";

const MESSAGE_PREFIX = "Not scheduled. ";
/** What Volcano's tools know these reasons as. */
const VOLCANO_REASONS: Readonly<Record<string, string>> = {
  [UNSCHEDULABLE]: "NotEnoughResources",
  GangIncomplete: "NotEnoughTasks",
};

/** `kubectl describe` prints no condition's message, and Events expire. It does print `status.message`. */
export function waitingPodStatus(
  pod: Pod,
  { reason, message }: Explanation,
  marks: Marks,
  now: number,
): object | undefined {
  const newMarks = (Object.keys(MARKS) as (keyof Marks)[]).flatMap((mark) => {
    const at = marks[mark];
    if (at === undefined || Math.floor(at) === pod.marks[mark]) return [];
    return { type: MARKS[mark], status: "True", lastTransitionTime: isoSeconds(at) };
  });
  const isExplained = pod.explanation?.reason === reason && pod.explanation.message === message;
  if (isExplained && newMarks.length === 0) return undefined;
  const lastTransitionTime = pod.explanation ? undefined : isoSeconds(now);
  return {
    message: MESSAGE_PREFIX + message,
    conditions: [{ type: "PodScheduled", status: "False", reason, message, lastTransitionTime }, ...newMarks],
  };
}

export function doomedPodStatus({ state, message }: Doom, now: number): object {
  const { condition: type, reason } = DOOMS[state];
  const conditions = [{ type, status: "True", lastTransitionTime: isoSeconds(now) }];
  return { phase: "Failed", reason, message, conditions };
}

/** The kubelet would keep our message for as long as the pod is Pending. */
export function boundPodStatus(pod: Pod): object | undefined {
  return pod.statusMessage?.startsWith(MESSAGE_PREFIX) ? { message: null } : undefined;
}

export function phaseOf(group: Group, podGroup: PodGroup, isQueueOpen: boolean): string {
  if (hasEnded(group.state)) return "Completed";
  if (group.wasWhole) {
    const isShort = group.bound + group.succeeded < group.minMember;
    return isShort && group.count((member) => member.isWaiting) > 0 ? "Unknown" : "Running";
  }
  return isQueueOpen || podGroup.status.phase === "Inqueue" ? "Inqueue" : "Pending";
}

export function podGroupStatus(
  group: Group,
  { status }: PodGroup,
  phase: string,
  explanation: Explanation | undefined,
  now: number,
): object | undefined {
  const counts = {
    running: group.count(({ pod }) => pod.running),
    succeeded: group.succeeded,
    failed: group.count(({ pod }) => pod.outcome !== undefined && pod.outcome.state !== "succeeded"),
  };
  const [old] = status.conditions;
  const condition = conditionOf(group, phase, explanation);
  const isConditionNew = condition && (old?.reason !== condition.reason || old.message !== condition.message);
  const { running = 0, succeeded = 0, failed = 0 } = status;
  if (
    !isConditionNew &&
    phase === status.phase &&
    isDeepStrictEqual(counts, { running, succeeded, failed })
  ) {
    return undefined;
  }
  const since = (old?.type === condition?.type && old?.lastTransitionTime) || group.finishedAt || now;
  const conditions = isConditionNew
    ? [{ ...condition, status: "True", lastTransitionTime: isoSeconds(since) }]
    : undefined;
  return { phase, ...counts, conditions };
}

function conditionOf(
  { outcome }: Group,
  phase: string,
  explanation: Explanation | undefined,
): (Explanation & { readonly type: string }) | undefined {
  if (outcome) return { type: ENDED, reason: END_REASONS[outcome.state], message: "Its job has ended." };
  if (phase === "Running")
    return { type: "Scheduled", reason: "GangBound", message: "Its whole gang was bound." };
  if (!explanation) return undefined;
  const { reason, message } = explanation;
  return { type: "Unschedulable", reason: VOLCANO_REASONS[reason] ?? reason, message };
}

/** `state` is left to Volcano's controller, whose writes fail once anybody else has written that field. */
export function queueStatus(
  { status }: Queue,
  { allocated, runningJobs, waitingJobs }: QueueStatus,
): object | undefined {
  const shown = formatQuantities(status?.allocated ?? {});
  const amounts = formatQuantities(allocated);
  const isCurrent =
    status?.running === runningJobs &&
    (status.inqueue ?? 0) === waitingJobs &&
    isDeepStrictEqual(shown, amounts);
  if (isCurrent) return undefined;
  const cleared = Object.fromEntries(Object.keys(shown).map((resource) => [resource, null]));
  return {
    running: runningJobs,
    inqueue: waitingJobs,
    allocated: { ...cleared, ...amounts },
  };
}
