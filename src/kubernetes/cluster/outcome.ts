/** How a job ended. Its owner says so if it has one, since pods come and go. Success is never assumed. */

import { isOperatorKind, resourceOf } from "../objects/kinds.js";
import type { Outcome } from "../objects/outcome.js";
import type { Group } from "./group.js";
import type { KnownOwner } from "./owners.js";

const DELETED: Outcome = { state: "cancelled", note: "It was deleted." };
const UNKNOWN: Outcome = { state: "lost", note: "Its pods are gone, and nothing records how they ended." };

/** Undefined while the job goes on, or may. */
export function judge(group: Group): Outcome | undefined {
  const [first] = group.owners;
  const owners = first?.workload && isOperatorKind(first.kind) ? [first] : group.owners;
  if (owners.some((owner) => owner.isAwaited)) return undefined;
  const seen = owners.filter(({ workload }) => workload);
  const outcome = seen.length > 0 ? byOwners(group, seen) : byPods(group);
  if (outcome?.state === "succeeded") return { ...outcome, exitCode: 0 };
  return outcome ?? (group.isOurs ? undefined : DELETED);
}

/** A pod that is deleted while it runs ends as failed, which says nothing about its work. */
function endsOf(group: Group): Outcome[] {
  return [...group.members.values()].flatMap(({ pod }) => (pod.deleting ? [] : (pod.outcome ?? [])));
}

/** A time limit stops a whole gang, whose other pods may fail first for want of their peers. */
export function failureAmongPods(group: Group): Outcome | undefined {
  const failures = endsOf(group).filter(({ state }) => state !== "succeeded");
  return (
    failures.find(({ state }) => state === "timeout") ??
    failures.find(({ exitCode }) => exitCode) ??
    failures[0]
  );
}

function hasLivePods(group: Group): boolean {
  return group.count(({ pod }) => !pod.outcome && (!pod.deleting || pod.node !== undefined)) > 0;
}

function lastEnd(group: Group): number | undefined {
  return endsOf(group).reduce((latest, { at = 0 }) => Math.max(latest, at), 0) || undefined;
}

function byOwners(group: Group, owners: readonly KnownOwner[]): Outcome | undefined {
  const verdicts = owners.map((owner) => verdictOf(group, owner));
  if (verdicts.includes(undefined)) return undefined;
  return verdicts.find((verdict) => verdict?.state !== "succeeded") ?? verdicts.at(-1);
}

function verdictOf(group: Group, owner: KnownOwner): Outcome | undefined {
  const { outcome, completions = Infinity } = owner.workload?.batch ?? {};
  const { failure } = group;
  if (outcome?.state === "succeeded" || outcome?.state === "timeout" || outcome?.note) return outcome;
  // The pods add the exit code. They also show that a job which its policy stopped has failed.
  if (outcome) return { ...outcome, ...failure, at: outcome.at };
  if (hasLivePods(group)) return undefined;
  const succeeded = group.count(
    ({ pod }) => pod.owner?.uid === owner.uid && pod.outcome?.state === "succeeded",
  );
  if (!failure && succeeded >= completions) return { state: "succeeded", at: lastEnd(group) };
  return owner.isDeleted ? (group.outcome ?? DELETED) : undefined;
}

/** What was once known stays, while pods are deleted one by one. */
function byPods(group: Group): Outcome | undefined {
  if (hasLivePods(group)) return undefined;
  const { failure, podGroup } = group;
  const recorded = podGroup?.outcome?.state === "lost" ? undefined : podGroup?.outcome;
  const controller = podGroup?.owner ?? group.firstPod?.owner;
  const at = lastEnd(group);
  if (group.outcome) return group.outcome;
  if (failure) return { ...failure, at };
  if (recorded) return recorded;
  // These operators delete the PodGroup at the end. Until then, another stage may follow.
  if (podGroup && !podGroup.outcome && group.owners.some(({ kind }) => isOperatorKind(kind)))
    return undefined;
  if (group.succeeded >= group.minMember) {
    const kind = group.owners[0] ? resourceOf(group.owners[0].kind).kind : controller?.kind;
    const isUnread = kind !== undefined && kind !== "Pod";
    const note = isUnread ? `All its pods succeeded. Headway cannot read its ${kind}.` : undefined;
    return { state: "succeeded", at, note };
  }
  const mayGetMorePods = controller !== undefined || group.succeeded === 0;
  return podGroup?.outcome || !mayGetMorePods ? UNKNOWN : undefined;
}
