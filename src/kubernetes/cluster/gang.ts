/** Decides which of a group's pods the engine hears of, how many must start together, and whether it is in line. */

import type { JobSpec, Reason } from "../../engine/index.js";
import { resourceOf } from "../objects/kinds.js";
import { type Obstacle, unsupported } from "../placement/claims.js";
import type { Group, Member } from "./group.js";
import { tooFewSubgroups } from "./subgroups.js";

/** How long a job keeps its place in line while its controller makes its pods. */
export const WAIT_FOR_PODS_SECONDS = 30;

export interface Gang extends Pick<JobSpec, "minTasks" | "minTasksByRole" | "ineligible"> {
  readonly members: readonly Member[];
  /** It keeps its place for now, though it has too few pods. */
  readonly lacksPods?: boolean;
}

type Minimum = { readonly minTasks: number; readonly minTasksByRole: JobSpec["minTasksByRole"] };

/** Undefined when the group has nothing running, waiting or to come. */
export function formGang(group: Group, now: number, ofTopology: Reason | undefined): Gang | undefined {
  const all = [...group.members.values()].sort(byImportance);
  const leaving = all.filter(({ pod, node }) => pod.deleting && !pod.outcome && node !== undefined);
  const placed = all.filter((member) => member.isPlaced);
  const waiting = all.filter((member) => member.isWaiting);
  const minimum = minimumOf(group, all);

  if (waiting.length === 0 && (placed.length > 0 || !expectsPods(group, all))) {
    const members = [...leaving, ...placed];
    if (members.length > 0) return { members, ...cappedAt(minimum, placed) };
    const isPaused = group.hasLiveSource && !group.outcome;
    return isPaused ? { members, ...minimum, ineligible: whyPaused(group) } : undefined;
  }
  const members = [...leaving, ...placed, ...waiting];
  const groupObstacle = waiting.length > 0 || group.podGroup ? (obstacleOf(group) ?? ofTopology) : undefined;
  if (groupObstacle) return { members, ...minimum, ineligible: groupObstacle };
  if (awaitsOwner(group)) return { members, minTasks: members.length + 1 };

  const ready = [...placed, ...waiting.filter((member) => !member.obstacle)];
  const lack = isEnough(ready, minimum) ? tooFewSubgroups(group, ready) : tooFew(group, ready, minimum);
  if (!lack) return { members: [...leaving, ...ready], ...minimum };
  const obstacles = waiting.flatMap(({ obstacle }) => obstacle ?? []);
  const lasting = obstacles.find(({ isBrief }) => !isBrief);
  if (lasting) return { members, ...minimum, ineligible: reasonOf(lasting) };

  const hasRunOut = now >= (group.lacksPodsSince ?? now) + WAIT_FOR_PODS_SECONDS;
  const ineligible = hasRunOut ? reasonOf(obstacles[0] ?? lack) : undefined;
  return { members: [...leaving, ...ready], ...minimum, lacksPods: true, ineligible };
}

export function reasonOf({ isBrief: _, ...reason }: Obstacle): Reason {
  return reason;
}

/** Pods and their owner come by different watches. Until the owner is here, the gang's size is unknown. */
export function awaitsOwner(group: Group): boolean {
  return !group.podGroup && group.owners.some((owner) => owner.isAwaited);
}

function byImportance({ pod: a }: Member, { pod: b }: Member): number {
  return (
    (b.taskPriority ?? b.priority ?? 0) - (a.taskPriority ?? a.priority ?? 0) ||
    (a.index ?? 0) - (b.index ?? 0) ||
    (a.createdAt ?? 0) - (b.createdAt ?? 0)
  );
}

/** Pods that have succeeded count towards the gang. */
function minimumOf(group: Group, all: readonly Member[]): Minimum {
  const succeeded = all.filter(({ pod }) => pod.outcome?.state === "succeeded");
  return {
    minTasks: Math.max(1, group.minMember - group.succeeded),
    minTasksByRole: mapRoles(group.podGroup?.minByRole, (role, count) =>
      Math.max(0, count - countRole(succeeded, role)),
    ),
  };
}

/** A gang that has lost a pod runs on. It asks for nothing, and so blocks nobody, until another is made. */
function cappedAt(minimum: Minimum, placed: readonly Member[]): Minimum {
  return {
    minTasks: Math.min(minimum.minTasks, placed.length),
    minTasksByRole: mapRoles(minimum.minTasksByRole, (role, count) =>
      Math.min(count, countRole(placed, role)),
    ),
  };
}

function mapRoles(
  counts: JobSpec["minTasksByRole"],
  change: (role: string, count: number) => number,
): JobSpec["minTasksByRole"] {
  return (
    counts && Object.fromEntries(Object.entries(counts).map(([role, count]) => [role, change(role, count)]))
  );
}

function countRole(members: readonly Member[], role: string): number {
  return members.filter(({ pod }) => pod.role === role).length;
}

function shortRole(members: readonly Member[], minimum: Minimum): [role: string, count: number] | undefined {
  return Object.entries(minimum.minTasksByRole ?? {}).find(
    ([role, count]) => countRole(members, role) < count,
  );
}

function isEnough(members: readonly Member[], minimum: Minimum): boolean {
  return members.length >= minimum.minTasks && !shortRole(members, minimum);
}

/** A job between two tries of a failed pod holds no place: its controller may back off for minutes. */
function expectsPods(group: Group, all: readonly Member[]): boolean {
  if (!group.hasLiveSource || group.outcome || group.workload?.batch?.suspended) return false;
  return all.every(({ pod }) => !pod.outcome || pod.deleting);
}

function whyPaused({ workload }: Group): Reason {
  if (workload?.batch?.suspended) {
    return { code: "Held", message: `Its ${resourceOf(workload.kind).kind} is suspended.` };
  }
  const message = "Its pods have ended, and it is out of line until its controller makes new ones.";
  return { code: "GangIncomplete", message };
}

function obstacleOf({ podGroup, naming, owners }: Group): Reason | undefined {
  if (owners.length > 0 && owners.every((owner) => owner.isDeleted)) {
    return { code: "Held", message: "Its owner has been deleted, and its pods are about to be." };
  }
  if (podGroup?.unsupported) return unsupported(`PodGroup ${podGroup.name}`, podGroup.unsupported);
  if (podGroup || !naming.needsPodGroup) return undefined;
  return {
    code: "GangIncomplete",
    message: `Its pods name the PodGroup ${naming.podGroup}, which does not exist.`,
  };
}

function tooFew({ naming }: Group, members: readonly Member[], minimum: Minimum): Reason {
  const [role, needed] = shortRole(members, minimum) ?? [undefined, minimum.minTasks];
  const available = role === undefined ? members.length : countRole(members, role);
  const pods = `${needed} ${role ? `${role} ` : ""}pod${needed === 1 ? "" : "s"}`;
  const hint = naming.kind === "Job" ? " The Job's events say why they are not." : "";
  const message = `It needs ${pods} to start and has ${available}. It is out of line until the rest are made.${hint}`;
  return { code: "GangIncomplete", message, needed, available };
}
