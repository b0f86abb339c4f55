/** Who may be evicted for whom. */

import type { Job, Task } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import type { Queue } from "../queues/queue.js";
import { borrowedOf, isEntitled } from "../queues/shares.js";
import { guaranteed } from "../queues/tree.js";
import { amountOf, type Need } from "../resources/amounts.js";
import type { State } from "../state.js";

/** What is evicted as one: an elastic task, or a whole gang, which takes its elastic tasks with it. */
export interface Victim {
  readonly job: Job;
  readonly tasks: readonly Task[];
  readonly isGang: boolean;
  readonly extras: readonly Victim[];
  readonly startedAt: number;
}

/** One eviction may rightly lead to another, as when a victim moves to a node that has lower priorities. */
const EVICTIONS_IN_A_CIRCLE = 2;

/** Priority and reclaim can chase each other round. A job that is caught in that takes nobody's room, which ends it. */
export function isEvictedInCircles(state: State, job: Job): boolean {
  return (state.recentEvictions.get(job.spec.id) ?? 0) >= EVICTIONS_IN_A_CIRCLE;
}

/** The tasks that the bid's queue allows it to evict, those to evict first at the front. */
export function listVictims(state: State, bid: Bid): Victim[] {
  const { queue, spec } = bid.job;
  const { preempts, reclaims } = queue.line.policy;
  const jobs = preempts ? [...queue.running].filter((job) => job.spec.priority < spec.priority) : [];
  if (reclaims && isWithinDeserved(queue, bid.shape.total)) {
    for (const other of state.tree.queues) {
      if (other === queue || other.running.size === 0 || !mayReclaim(bid, other, bid.shape.total)) continue;
      for (const job of other.running) jobs.push(job);
    }
  }
  return jobs
    .filter((job) => !state.protectedUntil.has(job.spec.id))
    .flatMap(victimsIn)
    .sort(compareVictims);
}

/**
 * Whether another job has evicted a task that this one could have. Then what is left of that room may be held
 * for it too. Room that comes free otherwise goes to the lines, in their order.
 */
export function couldHaveEvicted(state: State, bid: Bid): boolean {
  const { queue, spec } = bid.job;
  const { preempts, reclaims } = queue.line.policy;
  return [...state.running.leaving].some(({ evicted, job }) => {
    if (!evicted) return false;
    if (job.queue === queue) return preempts && job.spec.priority < spec.priority;
    return reclaims && isWithinDeserved(queue, bid.shape.total);
  });
}

/** Whether the victim may go now. A queue stops giving once it is down to its deserved amount. */
export function mayEvict(bid: Bid, victim: Victim): boolean {
  const { queue } = victim.job;
  if (queue === bid.job.queue) return true;
  const held = (resource: number): number =>
    victim.tasks.reduce((sum, { shape }) => sum + amountIn(shape.needs, resource), 0);
  const wanted = bid.shape.total.filter(({ resource }) => held(resource) > 0);
  const keepsGuarantee = ({ resource }: Need): boolean =>
    amountOf(queue.allocated, resource) - held(resource) >= guaranteed(queue, resource);
  return wanted.every(keepsGuarantee) && mayReclaim(bid, queue, wanted);
}

/** Without any overshoot, or two queues could take the same room from each other in turn. */
export function isWithinDeserved(queue: Queue, needs: readonly Need[]): boolean {
  return countedNeeds(queue, needs).every((need) => isEntitled(queue, need, false));
}

/** Below their common ancestor, the bid's branch must stay within its part and the other must be above its own. */
function mayReclaim(bid: Bid, from: Queue, needs: readonly Need[]): boolean {
  const { queue } = bid.job;
  for (let level: Queue | undefined = from; level && !queue.isWithin(level); level = level.parent) {
    const lender = level;
    const borrows = countedNeeds(lender, needs).some(({ resource }) => borrowedOf(lender, resource) > 0);
    if (lender.spec.reclaimable === false || !borrows) return false;
  }
  for (let level = queue.parent; level && !from.isWithin(level); level = level.parent) {
    if (!isWithinDeserved(level, bid.shape.total)) return false;
  }
  return true;
}

/** A team that was given GPUs and nothing else is judged by its GPUs, and not by the CPUs that go with them. */
function countedNeeds(queue: Queue, needs: readonly Need[]): readonly Need[] {
  const given = needs.filter(({ resource }) => queue.givenDeserved.has(resource));
  return given.length > 0 ? given : needs;
}

function victimsIn(job: Job): Victim[] {
  const { gang, elastic } = job.splitTasks();
  const isEvictable = (task: Task): boolean => task.spec.preemptible !== false;
  const runningGang = gang.filter((task) => task.node);
  const runningElastic = elastic.filter((task) => task.node);
  const extras = runningElastic
    .filter(isEvictable)
    .reverse()
    .map((task) => ({ job, tasks: [task], isGang: false, extras: [], startedAt: task.startedAt }));
  if (runningGang.length === 0 || ![...runningGang, ...runningElastic].every(isEvictable)) return extras;
  return [...extras, { job, tasks: runningGang, isGang: true, extras, startedAt: job.startedAt }];
}

/** Elastic tasks, then gangs; the lowest priority, then the youngest. */
function compareVictims(a: Victim, b: Victim): number {
  return (
    compareImportance(a, b) ||
    b.startedAt - a.startedAt ||
    b.job.spec.submittedAt - a.job.spec.submittedAt ||
    b.job.sequence - a.job.sequence
  );
}

export function compareImportance(a: Victim, b: Victim): number {
  return (
    Number(a.isGang) - Number(b.isGang) ||
    (a.job.queue.spec.priority ?? 0) - (b.job.queue.spec.priority ?? 0) ||
    a.job.spec.priority - b.job.spec.priority
  );
}

export function amountIn(needs: readonly Need[], resource: number): number {
  return needs.find((need) => need.resource === resource)?.amount ?? 0;
}
