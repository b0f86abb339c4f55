/** What a running job lacks: pods that it has lost, that wait, or that cannot start. */

import type { PodHealth } from "../../backend/backend.js";
import { formatDuration } from "../../manifest/duration.js";
import type { Cluster } from "./cluster.js";
import { gangTimeoutOf } from "./eviction-terms.js";
import type { Group, Member } from "./group.js";

/** Pulling an image and mounting volumes takes a while, and is not worth a word before this. */
const SLOW_START_MINUTES = 1;
const MAX_NAMED = 3;

/** Its whole gang was bound, and fewer than its minimum are left on nodes that answer. Pods that succeeded count. */
export function whyDegraded(group: Group, { jobs }: Cluster): string | undefined {
  if (!group.wasWhole || group.outcome || group.minMember < 2) return undefined;
  const members = [...group.members.values()];
  const placed = members.filter((member) => member.isPlaced);
  const stranded = placed.filter((member) => jobs.isStranded(member));
  const working = placed.filter((member) => !jobs.isStranded(member));
  const done = members.filter(({ pod }) => pod.outcome?.state === "succeeded");
  const counts = [
    { pods: "pods", needed: group.minMember, present: working.length + group.succeeded },
    ...Object.entries(group.lastPodGroup?.minByRole ?? {}).map(([role, needed]) => ({
      pods: `${role} pods`,
      needed,
      present: [...working, ...done].filter(({ pod }) => pod.role === role).length,
    })),
  ];
  const short = counts.find(({ needed, present }) => present < needed);
  if (!short) return undefined;
  const failed = members.filter(({ pod }) => pod.outcome && pod.outcome.state !== "succeeded");
  const unmade = short.needed - short.present - stranded.length - group.count((member) => member.isWaiting);
  return [
    `Its gang has ${short.present} of the ${short.needed} ${short.pods} that it needs.`,
    ...name(stranded, ({ node }) => `is on node ${node}, which is gone or not ready.`),
    ...(unmade > 0
      ? [
          ...name(failed, () => "has failed."),
          `${unmade} ${unmade > 1 ? "have" : "has"} not been made again.`,
        ]
      : []),
  ].join(" ");
}

export function podHealth(group: Group, cluster: Cluster, now: number): PodHealth {
  const members = [...group.members.values()];
  const pending = members.filter((member) => member.isWaiting);
  const stuck = members.filter((member) => whyStuck(member, now));
  const degraded = whyDegraded(group, cluster);
  const sentences = [
    degraded ? [degraded, describeFate(group, cluster)] : [],
    name(stuck, (member) => whyStuck(member, now)),
    pending.length > 0 ? `${pending.length} of its pods ${pending.length > 1 ? "are" : "is"} pending.` : [],
    pending.find(({ obstacle }) => obstacle)?.obstacle?.message ?? [],
  ].flat();
  const trouble = group.state === "running" && sentences.length > 0 ? sentences.join(" ") : undefined;
  return { pending: pending.length, stuck: stuck.length, degraded: degraded !== undefined, trouble };
}

function describeFate(group: Group, { policies }: Cluster): string {
  const timeout = gangTimeoutOf(group, policies);
  if (typeof timeout !== "number") return `It keeps its room, because ${timeout.kept}.`;
  return `After ${formatDuration(timeout)} like this, it goes back to its place in line.`;
}

/** The kubelet tells of a mount that fails only in Events. */
function whyStuck({ pod, isPlaced, placedAt }: Member, now: number): string | undefined {
  if (!isPlaced || !pod.startUp) return undefined;
  if (pod.startUp.error) return `cannot start: ${pod.startUp.error.replace(/\.?\s*$/, ".")}`;
  const minutes = Math.floor((now - (placedAt ?? now)) / 60);
  if (minutes < SLOW_START_MINUTES) return undefined;
  return `has not started in ${formatDuration(minutes * 60)}: \`kubectl describe pod\` says what it waits for.`;
}

function name(members: readonly Member[], say: (member: Member) => string | undefined): string[] {
  const rest = members.length - MAX_NAMED;
  return [
    ...members.slice(0, MAX_NAMED).map((member) => `Pod ${member.pod.name} ${say(member)}`),
    ...(rest > 0 ? [`The same goes for ${rest} more.`] : []),
  ];
}
