/** When Headway may evict a job that no other has preempted. */

import type { Group, Member } from "./group.js";
import type { Policies } from "./policies.js";

const DEFAULT_GANG_TIMEOUT_SECONDS = 600;

/** How long a gang may run below its minimum, or why it keeps its room for ever. */
export function gangTimeoutOf(group: Group, policies: Policies): number | { readonly kept: string } {
  const rules = policies.rulesOf(group.summary.queue);
  const timeout = rules.find(({ gangTimeout }) => gangTimeout !== undefined)?.gangTimeout;
  if (timeout === "never") return { kept: "its queue's gang timeout is never" };
  const kept = whyKept(group, placedOf(group));
  return kept ? { kept } : (timeout ?? DEFAULT_GANG_TIMEOUT_SECONDS);
}

export function placedOf(group: Group): Member[] {
  return [...group.members.values()].filter((member) => member.isPlaced);
}

/** An eviction must lose nothing but the run so far. */
export function whyKept(group: Group, members: readonly Member[]): string | undefined {
  if (!group.preemptible || members.some(({ pod }) => !pod.preemptible))
    return "it is protected from eviction";
  const byOwner = new Map(group.owners.map((owner) => [owner.uid, { owner, pods: 0 }]));
  for (const { pod } of members) {
    const share = byOwner.get(pod.owner?.uid ?? "");
    if (!share?.owner.workload || share.owner.isDeleted)
      return "no controller is known to make its pods again";
    const { batch } = share.owner.workload;
    share.pods += 1;
    if (batch && share.pods > (batch.sparePods ?? 0))
      return "its controller would not make all its pods again";
  }
  return undefined;
}
