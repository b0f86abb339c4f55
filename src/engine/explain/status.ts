import type { NodeStatus, QueueStatus } from "../model.js";
import type { Pass } from "../pass/pass.js";
import type { Walk } from "../pass/walk.js";
import type { Queue } from "../queues/queue.js";
import { borrowedOf, divideShares, shareOf } from "../queues/shares.js";
import type { State } from "../state.js";

export function describeNodes({ cluster, resources }: State): NodeStatus[] {
  return cluster.nodes
    .map(({ name, spec, used }) => ({
      name,
      capacity: spec?.capacity ?? {},
      used: resources.toResources(used),
    }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function describeQueues(state: State, pass: Pass): QueueStatus[] {
  divideShares(state.tree.root, state.resources.names.length);
  const walks = new Map(pass.walks.map((walk) => [walk.queue, walk]));
  return state.tree.queues
    .filter((queue) => queue.defined)
    .map((queue) => describeQueue(state, queue, walks.get(queue)));
}

function describeQueue(state: State, queue: Queue, walk: Walk | undefined): QueueStatus {
  const { resources } = state;
  const branch = branchOf(queue);
  const runningJobs = branch.reduce((count, { running }) => count + running.size, 0);
  const oldestWaiting = Math.min(...branch.map(({ line }) => line.earliestSubmission));
  return {
    name: queue.name,
    parent: queue.parent?.parent && queue.parent.name,
    children: queue.children.map((child) => child.name),
    spec: queue.spec,
    strategy: queue.line.policy.name,
    closed: queue.closed,
    problem: queue.problem,
    runningJobs,
    waitingJobs: branch.reduce((count, { jobCount }) => count + jobCount, 0) - runningJobs,
    allocated: resources.toResources(queue.allocated),
    deserved: resources.toResources(queue.deserved),
    borrowed: resources.toResources(queue.allocated.map((_, resource) => borrowedOf(queue, resource))),
    share: shareOf(queue),
    oldestWaiting: oldestWaiting < Infinity ? oldestWaiting : undefined,
    reserveAfter: state.reserveAfter(queue),
    holder: describeHolder(state, walk),
    reservation: describeReservation(walk),
  };
}

function describeHolder(state: State, walk: Walk | undefined): QueueStatus["holder"] {
  const bid = walk?.holders.find((holder) => holder.lane);
  if (!bid) return undefined;
  const holder = { job: bid.job.spec.id, since: bid.job.failedAt ?? state.now };
  return Number.isFinite(bid.holdsUntil) ? { ...holder, until: bid.holdsUntil } : holder;
}

function describeReservation(walk: Walk | undefined): QueueStatus["reservation"] {
  const { bid, plan } = walk?.reservation ?? {};
  if (!bid?.lane || !plan) return undefined;
  return plan.at === undefined ? { job: bid.job.spec.id } : { job: bid.job.spec.id, at: plan.at };
}

function branchOf(queue: Queue): Queue[] {
  return [queue, ...queue.children.flatMap(branchOf)];
}
