import type { Gang } from "../jobs/gang.js";
import type { World } from "../jobs/world.js";
import type { Queue } from "../queues/queue.js";
import { isEntitled, isScarce } from "../queues/shares.js";

/**
 * Whether a level is entitled to the resource of which the gang asks for the largest part of the cluster. One that
 * nobody lacks tells nothing, so only scarce ones count if it asks for any. On a tie it must be entitled to each.
 */
export function isEntitledTo(
  { cluster, tree }: World,
  level: Queue,
  { charge }: Gang,
  mayOvershoot: boolean,
): boolean {
  const isAnyScarce = charge.some(({ resource }) => isScarce(tree.root, resource));
  let largest = -1;
  let entitled = true;
  for (const need of charge) {
    const part = cluster.partOfTotal(need);
    if (part < largest || (isAnyScarce && !isScarce(tree.root, need.resource))) continue;
    entitled = (part > largest || entitled) && isEntitled(level, need, mayOvershoot);
    largest = part;
  }
  return entitled;
}
