/** Which job a pod belongs to, and what people call that job. */

import { isOperatorKind } from "../objects/kinds.js";
import type { Pod } from "../objects/pod.js";
import type { PodGroup } from "../objects/pod-group.js";
import type { Owner } from "../objects/schema.js";
import { type Workload, workloadKindOf } from "../objects/workload.js";

export interface GroupName {
  readonly namespace: string;
  /** Its PodGroup's name, or the one that Volcano's controller would give it, so that either may come first. */
  readonly podGroup: string;
  /** Its pods name that PodGroup, and cannot start without it. */
  readonly needsPodGroup: boolean;
  /** The object that people know it by. */
  readonly kind: string;
  readonly name: string;
}

type Known = Omit<Owner, "apiVersion">;

/** An operator's job is known by its own name, whatever its PodGroup is called. */
function groupOf(namespace: string, owner: Known | undefined, podGroup: string | undefined): GroupName {
  const automatic = `podgroup-${owner?.uid}`;
  const needsPodGroup = podGroup !== undefined && podGroup !== automatic;
  const isOwners = owner && (!needsPodGroup || isOperatorKind(owner.kind));
  const { kind, name = automatic } = isOwners ? owner : { kind: "PodGroup", name: podGroup };
  return { namespace, podGroup: podGroup ?? automatic, needsPodGroup, kind, name };
}

function withOurKind(owner: Owner | undefined): Known | undefined {
  return owner && { ...owner, kind: workloadKindOf(owner) ?? owner.kind };
}

export function groupOfWorkload(workload: Workload): GroupName {
  return groupOf(workload.namespace, workload, workload.batch?.groupName);
}

export function groupOfPod({ namespace, owner, groupName, name, uid }: Pod): GroupName {
  return groupOf(namespace, withOurKind(owner) ?? { kind: "Pod", name, uid }, groupName);
}

export function groupOfPodGroup({ namespace, name, owner }: PodGroup): GroupName {
  return groupOf(namespace, withOurKind(owner), name);
}

/** A job's id is "namespace/name". Where two jobs would share one, the later is "namespace/name:kind". */
export function jobIds({ namespace, name, kind }: GroupName): [plain: string, qualified: string] {
  return [`${namespace}/${name}`, `${namespace}/${name}:${kind.toLowerCase()}`];
}

/** Finds ids within a text. The first group is the namespace. */
export const JOB_ID = /(?<![\w./-])([a-z0-9-]+)\/[a-z0-9](?:[a-z0-9.:-]*[a-z0-9])?/g;
