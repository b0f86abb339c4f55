/** Follows a group from waiting to its end, for people and for the rule that no gang stays bound in part. */

import type { JobState } from "../../backend/backend.js";
import type { Group, Member } from "./group.js";
import { failureAmongPods, judge } from "./outcome.js";

export function hasEnded(state: JobState | undefined): boolean {
  return state !== undefined && state !== "pending" && state !== "running";
}

/** True if the group's state has changed. */
export function updateProgress(group: Group, isStranded: (member: Member) => boolean, now: number): boolean {
  const bound = group.bound;
  if (bound > 0 && bound + group.succeeded >= group.minMember) {
    group.wasWhole = true;
  } else if (bound === 0 || group.mustBeWhole) {
    group.wasWhole = false;
    group.mustBeWhole = false;
  } else {
    group.wasWhole ??= looksOnceWhole(group);
  }

  const active = group.count((member) => member.isActive);
  if (active > 0 || group.state === undefined) {
    const replicas = Math.max(group.minMember, active || group.members.size);
    group.size = { request: group.firstPod?.needs.request ?? {}, replicas };
  }

  // A pod that is made after a failure begins a new try.
  group.failure = failureAmongPods(group) ?? (active > 0 && !group.wasWhole ? undefined : group.failure);
  const outcome = judge(group);
  group.outcome = outcome;
  const state =
    outcome?.state ?? (group.wasWhole || isWindingDown(group, isStranded) ? "running" : "pending");
  if (state === group.state) return false;

  if (group.state === undefined)
    group.record(group.submittedAt, "submitted", `Joined queue ${group.summary.queue}.`);
  if (state === "pending") {
    if (group.state !== undefined) group.record(now, "requeued", "Its pods are gone or waiting again.");
    group.startedAt = undefined;
  } else if (state === "running") {
    group.startedAt = earliestStart(group, true) ?? now;
    group.record(group.startedAt, "started", `Started with ${bound} pod${bound === 1 ? "" : "s"}.`);
  } else {
    group.startedAt ??= earliestStart(group, false);
    group.record(outcome?.at ?? now, state, outcome?.note ?? "It has ended.");
  }
  group.finishedAt = hasEnded(state) ? (outcome?.at ?? now) : undefined;
  if (state !== "pending") group.marks.failingSince = undefined;
  group.state = state;
  return true;
}

/** Its pods are on their way out, or have succeeded and its owner has yet to say what comes next. */
function isWindingDown(group: Group, isStranded: (member: Member) => boolean): boolean {
  if (group.state !== "running") return false;
  if (group.count((member) => member.pod.deleting && !member.pod.outcome && !isStranded(member)) > 0)
    return true;
  return group.members.size > 0 && group.count(({ pod }) => pod.outcome?.state !== "succeeded") === 0;
}

function earliestStart(group: Group, activeOnly: boolean): number | undefined {
  let earliest = Infinity;
  for (const member of group.members.values()) {
    if (member.isActive || !activeOnly) earliest = Math.min(earliest, member.placedAt ?? Infinity);
  }
  return earliest === Infinity ? undefined : earliest;
}

/**
 * For a gang that is short of pods when this process first sees it. Its PodGroup's phase tells whether it
 * ran. Without one, a pod that was already there when the others were bound shows that a start was cut short.
 */
function looksOnceWhole(group: Group): boolean {
  const phase = group.podGroup?.status.phase;
  if (group.podGroup) return phase === "Running" || phase === "Unknown";
  const firstBind = earliestStart(group, true) ?? 0;
  return group.count((member) => member.isWaiting && (member.pod.createdAt ?? 0) <= firstBind) === 0;
}
