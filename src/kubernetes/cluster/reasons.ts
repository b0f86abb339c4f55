/** Adds what only Kubernetes knows to the engine's reasons. */

import type { Reason } from "../../engine/index.js";
import { HYPERNODES } from "../placement/topologies.js";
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
  if (reason.code !== "Oversized" || group.spec?.ineligible)
    return withTopologyProblem(cluster, group, reason);
  for (const { task } of waitingMembers(group)) {
    const causes = cluster.placement.pools.whyEmpty(task?.pool);
    if (causes) return { ...reason, message: causes };
  }
  return withTopologyProblem(cluster, group, reason);
}

/** The room that it lacks may be in a part of the tree that is left out. */
function withTopologyProblem({ placement }: Cluster, { spec }: Group, reason: Reason): Reason {
  const rules = [spec?.topology, ...(spec?.subgroups ?? []).map(({ topology }) => topology)];
  const needsTree = rules.some((rule) => rule?.topology === HYPERNODES && rule.within !== undefined);
  const lacksRoom = reason.code === "Oversized" || reason.code === "Resources";
  const [problem] = needsTree && lacksRoom ? placement.topologies.problems() : [];
  return problem ? { ...reason, message: `${reason.message} ${problem}` } : reason;
}
