import { amountOf, type Need } from "../resources/amounts.js";
import type { Queue } from "./queue.js";

/** Amounts are integers and deserved ones are not, so rounding must not decide a comparison. */
const TOLERANCE = 0.01;

/** Works out every queue's `demand` from the leaves up, and its `deserved` from the root down. */
export function divideShares(root: Queue, resourceCount: number): void {
  for (let resource = 0; resource < resourceCount; resource++) {
    sumDemand(root, resource);
    root.deserved[resource] = root.quota.ceiling(resource);
    divideAmong(root, resource);
  }
}

/** The largest part of its deserved amounts that the queue holds. */
export function shareOf(queue: Queue): number {
  let share = 0;
  for (let resource = 0; resource < queue.allocated.length; resource++) {
    const allocated = amountOf(queue.allocated, resource);
    if (allocated > 0) share = Math.max(share, allocated / amountOf(queue.deserved, resource));
  }
  return share;
}

/** A job that holds its line or reserves may overshoot, or a queue could never start a job above its part. */
export function isEntitled(queue: Queue, { resource, amount }: Need, mayOvershoot: boolean): boolean {
  const left = amountOf(queue.deserved, resource) - amountOf(queue.allocated, resource);
  return mayOvershoot ? left > TOLERANCE : left + TOLERANCE >= amount;
}

/** Within an amount that was set for the queue, as opposed to one that its weight gives it. */
export function isEntitledByName(queue: Queue, need: Need, mayOvershoot: boolean): boolean {
  const { resource, amount } = need;
  if (queue.givenDeserved.has(resource)) return isEntitled(queue, need, mayOvershoot);
  return amountOf(queue.allocated, resource) + amount <= amountOf(queue.guaranteed, resource);
}

/** Whether the queues together want more of it than there is. */
export function isScarce(root: Queue, resource: number): boolean {
  return amountOf(root.demand, resource) > amountOf(root.deserved, resource) + TOLERANCE;
}

/** A team that was given GPUs and nothing else is judged by its GPUs, and not by the CPUs that go with them. */
export function judgedNeeds(queue: Queue, needs: readonly Need[]): readonly Need[] {
  const given = needs.filter(({ resource }) => queue.givenDeserved.has(resource));
  return given.length > 0 ? given : needs;
}

export function borrowedOf(queue: Queue, resource: number): number {
  const excess = amountOf(queue.allocated, resource) - amountOf(queue.deserved, resource);
  return excess > TOLERANCE ? excess : 0;
}

/** The most that the queue could use, or that was set for it. */
function mostOf({ givenDeserved, demand, reach }: Queue, resource: number): number {
  const given = givenDeserved.size > 0 ? givenDeserved.get(resource) : undefined;
  return Math.min(given ?? amountOf(demand, resource), amountOf(reach, resource));
}

function divideAmong(parent: Queue, resource: number): void {
  let left = amountOf(parent.deserved, resource);
  const sharers: Queue[] = [];
  for (const queue of parent.children) {
    const [least, most] = [amountOf(queue.guaranteed, resource), mostOf(queue, resource)];
    if (most > least && (queue.givenDeserved.size === 0 || !queue.givenDeserved.has(resource))) {
      queue.deserved[resource] = 0;
      sharers.push(queue);
    } else {
      queue.deserved[resource] = Math.max(most, least);
      left -= Math.max(most, least);
    }
  }
  fillByWeight(sharers, resource, Math.max(0, left));
  for (const queue of parent.children) {
    if (queue.children.length > 0) divideAmong(queue, resource);
  }
}

/** Hands out `amount` in rounds. What a queue has no use for goes to the others in the next one. */
function fillByWeight(unfilled: Queue[], resource: number, amount: number): void {
  let left = amount;
  do {
    const perWeight = left / unfilled.reduce((sum, { weight }) => sum + weight, 0);
    let stillUnfilled = 0;
    for (const queue of unfilled) {
      const before = amountOf(queue.deserved, resource);
      const most = mostOf(queue, resource);
      const after = Math.max(
        amountOf(queue.guaranteed, resource),
        Math.min(most, before + perWeight * queue.weight),
      );
      queue.deserved[resource] = after;
      left -= after - before;
      if (after < most) unfilled[stillUnfilled++] = queue;
    }
    if (stillUnfilled === unfilled.length) return;
    unfilled.length = stillUnfilled;
  } while (left > 0);
}

function sumDemand(queue: Queue, resource: number): number {
  const running = amountOf(queue.ownAllocation, resource) + amountOf(queue.transit, resource);
  let demand = running + (queue.stopped ? 0 : amountOf(queue.wanted, resource));
  for (const child of queue.children) {
    const usable = Math.min(sumDemand(child, resource), amountOf(child.reach, resource));
    demand += Math.max(usable, amountOf(child.guaranteed, resource));
  }
  queue.demand[resource] = demand;
  return demand;
}
