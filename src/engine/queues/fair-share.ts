/** How past use decides between the children of a queue that shares by it. */

import type { PastUse } from "./past-use.js";
import type { Queue } from "./queue.js";

/** The two siblings between which past use decides a contest of these queues, if it does. */
export function rivalsByUse(a: Queue, b: Queue): [Queue, Queue] | undefined {
  if (!a.competesByUse || !b.competesByUse) return undefined;
  const [ofA, ofB] = [a.levelBeside(b), b.levelBeside(a)];
  return ofA.parent?.sharesByUse && ofA.priority === ofB.priority ? [ofA, ofB] : undefined;
}

export function useForWeight(pastUse: PastUse, queue: Queue, time: number): number {
  return pastUse.shareOf(queue.accounts.total, time) / queue.weight;
}

const FIRST_LOOK_SECONDS = 1;
const HALF_LIVES_TO_LOOK = 32;

/** A time by which `behind` will have used less than `ahead`, if what runs now runs on. */
export function whenOvertaken(pastUse: PastUse, ahead: Queue, behind: Queue, now: number): number {
  const horizon = HALF_LIVES_TO_LOOK * ahead.accounts.total.halfLife;
  for (let wait = FIRST_LOOK_SECONDS; wait < horizon; wait *= 2) {
    if (useForWeight(pastUse, behind, now + wait) < useForWeight(pastUse, ahead, now + wait))
      return now + wait;
  }
  return Infinity;
}
