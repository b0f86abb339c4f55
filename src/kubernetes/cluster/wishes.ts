/** What a job as a whole asks for beyond its pods: to be kept close together, and room for pods to come. */

import type { Resources } from "../../engine/index.js";
import { sumOf } from "../objects/requests.js";
import type { Confinement, Topologies } from "../placement/topologies.js";
import type { Group } from "./group.js";

/** The obstacle may also be that of one of its subgroup policies. */
export function confinementsOf(
  { lastPodGroup: podGroup, workload, members }: Group,
  topologies: Topologies,
): Confinement & { readonly byPolicy: ReadonlyMap<string, Confinement> } {
  const ofPods = [...members.values()].flatMap(({ pod }) => pod.topology);
  const { rule, obstacle } = topologies.confine([
    ...(podGroup?.topology ?? []),
    ...(workload?.topology ?? []),
    ...ofPods,
  ]);
  const byPolicy = new Map(
    podGroup?.subgroupPolicies.map(({ name, topology }) => [
      name,
      topologies.confine(topology ? [topology] : []),
    ]),
  );
  return { rule, byPolicy, obstacle: obstacle ?? [...byPolicy.values()].find((it) => it.obstacle)?.obstacle };
}

/** Its `minResources`, less what its pods that have succeeded took. */
export function promisedTo({ podGroup, members }: Group): Resources | undefined {
  if (!podGroup?.minResources) return undefined;
  const done = [...members.values()].filter(({ pod }) => pod.outcome?.state === "succeeded");
  const spent = sumOf(done.map(({ pod }) => pod.needs.request));
  const left = Object.entries(podGroup.minResources)
    .map(([resource, amount]) => [resource, amount - (spent[resource] ?? 0)] as const)
    .filter(([, amount]) => amount > 0);
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}
