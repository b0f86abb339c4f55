/** Sorts a PodGroup's pods into the subgroups of its `subGroupPolicy`. */

import type { JobSpec, Reason } from "../../engine/index.js";
import type { Pod } from "../objects/pod.js";
import { matchesLabels } from "../objects/selectors.js";
import type { SubgroupPolicy } from "../objects/topology.js";
import type { Confinement } from "../placement/topologies.js";
import type { Group, Member } from "./group.js";

export interface Subgroup {
  readonly name: string;
  readonly policy: SubgroupPolicy;
}

export function subgroupOf({ labels }: Pod, policies: readonly SubgroupPolicy[] = []): Subgroup | undefined {
  const policy = policies.find(
    ({ keys, selector }) =>
      keys.length > 0 && keys.every((key) => labels[key]) && matchesLabels(selector, labels),
  );
  return policy && { policy, name: [policy.name, ...policy.keys.map((key) => labels[key])].join("/") };
}

interface Tally extends Subgroup {
  present: number;
  /** Pods that have succeeded count towards the size. */
  needed: number;
}

/** The subgroups of `members`, and those whose pods have succeeded. */
function tally(group: Group, members: readonly Member[]): Tally[] {
  const tallies = new Map<string, Tally>();
  const counted = new Set(members);
  for (const member of group.members.values()) {
    const { subgroup, pod, isActive } = member;
    const hasSucceeded = pod.outcome?.state === "succeeded";
    if (!subgroup || !(hasSucceeded || counted.has(member))) continue;
    const entry = tallies.get(subgroup.name) ?? { ...subgroup, present: 0, needed: subgroup.policy.size };
    tallies.set(subgroup.name, entry);
    if (hasSucceeded) entry.needed -= 1;
    else if (isActive) entry.present += 1;
  }
  return [...tallies.values()];
}

/** Why these pods make too few whole subgroups for the job to start, if they do. */
export function tooFewSubgroups(group: Group, members: readonly Member[]): Reason | undefined {
  const policies = group.podGroup?.subgroupPolicies ?? [];
  const whole = policies.length > 0 ? tally(group, members).filter((it) => it.present >= it.needed) : [];
  for (const { name, size, minSubgroups: needed } of policies) {
    const available = whole.filter(({ policy }) => policy.name === name).length;
    if (available >= needed) continue;
    const message = `It needs ${needed} of the subgroups ${name}, of ${size} pods each, and has the pods for ${available}. It is out of line until the rest are made.`;
    return { code: "GangIncomplete", message, needed, available };
  }
  return undefined;
}

export function describeSubgroups(
  group: Group,
  members: readonly Member[],
  confinements: ReadonlyMap<string, Confinement>,
): Pick<JobSpec, "subgroups" | "minSubgroups"> {
  const policies = group.podGroup?.subgroupPolicies ?? [];
  if (policies.length === 0) return {};
  const tallies = tally(group, members);
  // As with a gang, a subgroup that has lost a pod runs on, and asks for nothing until another is made.
  const asks = members.some((member) => member.isWaiting) || !members.some((member) => member.isPlaced);
  const named = new Set(members.map(({ subgroup }) => subgroup?.name));
  const running = new Set(members.filter((it) => it.isPlaced).map(({ subgroup }) => subgroup?.name));
  const subgroups = tallies
    .filter(({ name }) => named.has(name))
    .map(({ name, policy, needed, present }) => ({
      name,
      kind: policy.name,
      minTasks: Math.max(1, running.has(name) ? Math.min(needed, present) : needed),
      topology: confinements.get(policy.name)?.rule,
    }));
  const minimums = policies.map(({ name, minSubgroups }) => {
    const own = tallies.filter(({ policy }) => policy.name === name);
    const left = minSubgroups - own.filter(({ needed }) => needed <= 0).length;
    return [name, Math.max(0, asks ? left : Math.min(left, own.filter((it) => it.present > 0).length))];
  });
  return { subgroups, minSubgroups: Object.fromEntries(minimums) };
}
