/** Keeps each queue's line in step with its jobs. */

import { chooseGang, findGangWithRoom } from "../gang-choice.js";
import type { Job, Task } from "../jobs/job.js";
import type { GangShape } from "../nodes/shapes.js";
import type { Queue } from "../queues/queue.js";
import { addNeeds } from "../resources/amounts.js";
import type { State } from "../state.js";
import { Bid, type Obstacle } from "./bid.js";
import { Line } from "./line.js";
import { policyOf } from "./strategies.js";

/** Takes in every change since the last call. Changes are cheap until then, however many there are. */
export function settle(state: State): void {
  const { cluster, tree, resources } = state;
  const nodesChanged = cluster.settle();
  const queuesChanged = tree.settle();
  if (nodesChanged || queuesChanged || state.measuredResources !== resources.names.length) {
    tree.measure();
    state.measuredResources = resources.names.length;
    for (const job of state.jobs.values()) {
      if (job.bids.some((bid) => dependsOnNodes(bid) || hasNewObstacle(state, bid))) withdraw(state, job);
    }
  }

  if (state.unsettled.length === 0) return;
  for (const job of state.unsettled) {
    if (job.unsettled) enter(state, job);
  }
  state.unsettled.length = 0;
}

/** Takes a job out of line until the next `settle`. Call it before changing the job. */
export function withdraw(state: State, job: Job): void {
  leaveLine(state, job);
  if (!job.unsettled) state.unsettled.push(job);
  job.unsettled = true;
}

export function leaveLine(state: State, job: Job): void {
  for (const bid of job.bids) removeBid(bid);
  job.clearBids();
  if (job.spec.ineligible) job.queue.outOfLine.delete(job);
  if (state.partlyStarted.size > 0) state.partlyStarted.delete(job);
}

export function removeBid(bid: Bid): void {
  if (!bid.lane) return;
  const { queue } = bid.job;
  queue.line.delete(bid);
  addNeeds(queue.wanted, bid.demand, -1);
}

export function enter(state: State, job: Job): void {
  job.unsettled = false;
  if (job.runningTasks > 0 && job.runningTasks === job.tasks.length) return;
  const { queue } = job;
  if (job.spec.ineligible) {
    queue.outOfLine.add(job);
    return;
  }
  job.bids = makeBids(state, job);
  for (const bid of job.bids) {
    queue.line.add(bid);
    addNeeds(queue.wanted, bid.demand, 1);
  }
}

/** Gives the queue a new line if its settings call for one. */
export function applyPolicy(state: State, queue: Queue): void {
  const policy = policyOf(queue.spec, state.options.legacyBlocking === true);
  if (JSON.stringify(policy) === JSON.stringify(queue.line.policy)) return;
  if (queue.jobCount > 0) settle(state);
  for (const bid of [...queue.line.inOrder()]) {
    const { job } = bid;
    if (job.unsettled) continue;
    // Jobs that hold up nobody are skipped in bulk, which counts as failing.
    const wasSkipped = bid.holdsUntil === -Infinity && !bid.isElastic && bid.submittedAt <= state.now;
    if (wasSkipped && policy.name !== queue.line.policy.name) job.failedAt ??= bid.submittedAt;
    withdraw(state, job);
  }
  queue.line = new Line(policy);
}

export function isOversized(state: State, queue: Queue, shape: GangShape): boolean {
  return !state.cluster.describe(shape).fitsEmptyNodes || queue.findOutOfReach(shape.total) !== undefined;
}

/** A bid, in no line, for other tasks of the job that would do as its gang and have room. */
export function makeSecondChoice(state: State, { job, isElastic, obstacle }: Bid): Bid | undefined {
  if (!job.hasChoiceOfGang || isElastic || obstacle) return undefined;
  const tasks = findGangWithRoom(state, job);
  return tasks && makeBid(state, job, tasks, 0);
}

/** Its place in line, the choice of its tasks or their order was worked out from the nodes. */
function dependsOnNodes({ job, shape }: Bid): boolean {
  return job.queue.line.policy.strategy.smallWorkFirst || job.hasChoiceOfGang || shape.groups.length > 1;
}

function hasNewObstacle(state: State, bid: Bid): boolean {
  if (!bid.lane || bid.obstacle === "incomplete") return false;
  return isOversized(state, bid.job.queue, bid.shape) !== (bid.obstacle === "oversized");
}

function makeBids(state: State, job: Job): Bid[] {
  const { gang, elastic, missing } = chooseGang(state, job);
  const waiting = job.runningTasks === 0 ? gang : gang.filter((task) => !task.node);
  if (missing > 0) return [makeBid(state, job, waiting, 0, "incomplete")];
  if (waiting.length === 0) {
    const extras = elastic.filter((task) => !task.node);
    return extras.map((task, index) => makeBid(state, job, [task], index + 1));
  }
  if (waiting.length < gang.length) state.partlyStarted.add(job);
  const bid = makeBid(state, job, waiting, 0);
  if (elastic.length > 0 && !bid.obstacle) {
    const couldRun = (task: Task): boolean =>
      !task.node && !isOversized(state, job.queue, state.shapes.ofGang([task]));
    bid.demand = state.shapes.ofGang([...waiting, ...elastic.filter(couldRun)]).total;
  }
  return [bid];
}

function makeBid(
  state: State,
  job: Job,
  tasks: readonly Task[],
  elasticNumber: number,
  known?: Obstacle,
): Bid {
  const { cluster } = state;
  const shape = cluster.describe(state.shapes.ofGang(tasks));
  const obstacle = known ?? (isOversized(state, job.queue, shape) ? "oversized" : undefined);
  const size = shape.dominant && !obstacle ? cluster.partOfTotal(shape.dominant) : 0;
  const ordered = shape.groups.length > 1 ? hardestFirst(state, tasks) : tasks;
  return new Bid(job, ordered, shape, elasticNumber, obstacle, size * job.expectedRunTime);
}

/** Tasks with few nodes to choose from, then big ones, are placed while there is most choice. */
function hardestFirst({ cluster }: State, tasks: readonly Task[]): Task[] {
  const choices = ({ shape }: Task): number => cluster.nodesFor(shape).length;
  const size = ({ shape }: Task): number =>
    Math.max(0, ...shape.needs.map((need) => cluster.partOfTotal(need)));
  return tasks.toSorted((a, b) => choices(a) - choices(b) || size(b) - size(a) || 0);
}
