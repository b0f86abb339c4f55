import type { NodeStatus, QueueStatus, Resources } from "../model.js";
import type { Walk } from "../pass/walk.js";
import type { Queue } from "../queues/queue.js";
import { borrowedOf, divideShares, shareOf } from "../queues/shares.js";
import { amountOf } from "../resources/amounts.js";
import type { State } from "../state.js";
import type { Explainer } from "./explainer.js";

export function describeNodes({ world: { cluster, resources } }: State): NodeStatus[] {
  return cluster.specs
    .map(({ name, capacity }) => {
      const { load, transit } = cluster.nodeNamed(name);
      const used = resources.names.map(
        (_, resource) => amountOf(load.amounts, resource) + amountOf(transit?.amounts ?? [], resource),
      );
      return { name, capacity, used: resources.toResources(used) };
    })
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function describeFreeRoom({ world: { cluster, resources } }: State): Resources {
  const { free, lag } = cluster.tallyOf(undefined);
  return resources.toResources(free.map((amount, resource) => amount - amountOf(lag, resource)));
}

export function describeQueues(state: State, explainer: Explainer): QueueStatus[] {
  const { tree, resources } = state.world;
  divideShares(tree.root, resources.names.length);
  const queues = tree.queues.filter((queue) => queue.defined);
  const walks = queues.map((queue) => explainer.walkOf(state.lines.of(queue)));
  const reservations = walks.map(describeReservation);
  return tree.atPresent(() =>
    walks.map((walk, index) => ({ ...describeQueue(state, walk), reservation: reservations[index] })),
  );
}

function describeQueue({ world, lines }: State, walk: Walk): Omit<QueueStatus, "reservation"> {
  const { resources } = world;
  const { queue, policy, reserveAfter } = walk.line;
  const branch = branchOf(queue);
  const runningJobs = branch.reduce((count, level) => count + level.runningJobs, 0);
  const oldestWaiting = branch.reduce(
    (oldest, level) => Math.min(oldest, lines.of(level).earliestSubmission),
    Infinity,
  );
  return {
    name: queue.name,
    parent: queue.parent?.parent && queue.parent.name,
    children: queue.children.map((child) => child.name),
    spec: queue.spec,
    strategy: policy.name,
    closed: queue.closed,
    problem: queue.problem,
    runningJobs,
    waitingJobs: branch.reduce((count, { jobCount }) => count + jobCount, 0) - runningJobs,
    lineLength: walk.line.size,
    allocated: resources.toResources(queue.allocated),
    deserved: resources.toResources(queue.deserved),
    borrowed: resources.toResources(queue.allocated.map((_, resource) => borrowedOf(queue, resource))),
    share: shareOf(queue),
    oldestWaiting: oldestWaiting < Infinity ? oldestWaiting : undefined,
    reserveAfter,
    holder: describeHolder(walk, world.now),
  };
}

function describeHolder({ holders }: Walk, now: number): QueueStatus["holder"] {
  const bid = holders.find((holder) => holder.bid.inLine)?.bid;
  if (!bid) return undefined;
  const holder = { job: bid.job.spec.id, since: bid.job.failedAt ?? now };
  return Number.isFinite(bid.holdsUntil) ? { ...holder, until: bid.holdsUntil } : holder;
}

function describeReservation(walk: Walk): QueueStatus["reservation"] {
  const { bid, plan } = walk.reservation ?? {};
  if (!bid?.inLine || !plan) return undefined;
  return plan.at === undefined ? { job: bid.job.spec.id } : { job: bid.job.spec.id, at: plan.at };
}

function branchOf(queue: Queue): Queue[] {
  return [queue, ...queue.children.flatMap(branchOf)];
}
