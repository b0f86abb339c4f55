/** Adds what only Kubernetes knows to the engine's reasons. */

import type { Reason } from "../../engine/index.js";
import type { Cluster } from "./cluster.js";
import { reasonOf } from "./gang.js";
import type { Group, Member } from "./group.js";

export function waitingMembers(group: Group): Member[] {
  return [...group.members.values()].filter((member) => member.isWaiting);
}

/** The engine knows that a task may use no node, but not that a taint or a selector is the cause. */
export function refineReason(cluster: Cluster, group: Group, reason: Reason): Reason {
  if (reason.code === "GangIncomplete" && !group.spec?.ineligible) {
    const awaited = waitingMembers(group).find(({ obstacle }) => obstacle)?.obstacle;
    if (awaited) return reasonOf(awaited);
    return { ...reason, message: "It keeps its place in line while its pods are being made." };
  }
  if (reason.code !== "Oversized" || group.spec?.ineligible) return reason;
  for (const { task } of waitingMembers(group)) {
    const causes = cluster.placement.pools.whyEmpty(task?.pool);
    if (causes) return { ...reason, message: causes };
  }
  return reason;
}
