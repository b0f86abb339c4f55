/**
 * With more queues than the cluster can serve, most lines fail as they did last time, and hold up nobody. Such a line
 * is dormant: it is walked only when its turn could bring a start.
 */

import type { Line } from "../line/line.js";
import { isEntitled } from "../queues/shares.js";
import type { State } from "../state.js";

/** Whether queues compete, and their room and entitlements can only shrink in this sweep. */
export function allowsDormancy({ world, lines, heldRoom }: State): boolean {
  const mayEvict = ({ size, policy }: Line): boolean => size > 0 && (policy.preempts || policy.reclaims);
  return world.tree.isContested && heldRoom.isEmpty && !lines.all.some(mayEvict);
}

/** None of its bids would hold the line or reserve, and its turns rank only its own queue, and not by past use. */
export function mayLieDormant({ queue, policy, lanes, tactics }: Line, now: number): boolean {
  if (queue.parent?.parent || queue.competesByUse || policy.ordersByUse || policy.capsUsers) return false;
  return lanes.latestHold <= now && !tactics.mayReserveAfter([]);
}

/** Only a line that may be has a lull. A walk would make no claim, and find no more jobs overdue than the last. */
export function isDormant({ lull, queue, claimant, reserveAfter }: Line, now: number): boolean {
  if (!lull || claimant || lull.failingSince + reserveAfter <= now) return false;
  return lull.least?.every((need) => !isEntitled(queue, need, false)) ?? false;
}
