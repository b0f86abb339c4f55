/** Capabilities, guarantees and the limits on pools and users. */

import type { NodeSpec, PoolLimit, QueueSpec, Resources, TaskSpec } from "../../../src/engine/index.js";
import {
  type Job,
  type Ledger,
  ROOT,
  requestOf,
  resourcesOf,
  type Seat,
  type Setup,
  sum,
  tasksOf,
} from "./ledger.js";
import { freeDevices } from "./placement.js";

/** What new tasks could have of a node. */
export function freeOn(ledger: Ledger, node: NodeSpec, resource: string): number {
  if (node.cordoned) return 0;
  if (node.devices === resource) return sum(freeDevices(ledger, node).values(), (left) => Math.max(0, left));
  return Math.max(0, (node.capacity[resource] ?? 0) - ledger.used(node, resource));
}

/** Those that some job may use which runs or is not held, or on which a guarantee is kept. */
function usableNodes(ledger: Ledger): NodeSpec[] {
  const { setup } = ledger;
  const nodes = [...setup.nodes.values()];
  if (setup.pools.size === 0) return nodes;
  const jobs = [...setup.jobs.values()].filter(
    (job) => !job.spec.ineligible || ledger.seatsOf(job).length > 0,
  );
  const users = [...jobs.flatMap(({ spec }) => spec.tasks), ...queuesWithPools(setup)];
  const pools = [...new Set(users.map(({ pool }) => pool))];
  return nodes.filter(({ name }) => pools.some((pool) => setup.isInPool(name, pool)));
}

function queuesWithPools(setup: Setup): QueueSpec[] {
  return setup.answers.remember("with pools", setup, () =>
    [...setup.queues.values()].filter(({ pool, guarantee }) => pool !== undefined && guarantee),
  );
}

function nodesIn(setup: Setup, pool: string | undefined): NodeSpec[] {
  return [...setup.nodes.values()].filter(({ name }) => setup.isInPool(name, pool));
}

/** What the queue's own setting promises it, as far as its pool goes. */
function ownGuarantee(setup: Setup, { guarantee, pool }: QueueSpec, resource: string): number {
  const given = guarantee?.[resource] ?? 0;
  if (given === 0 || pool === undefined) return given;
  return Math.min(
    given,
    sum(nodesIn(setup, pool), (node) => capacityOf(node, resource)),
  );
}

/** Devices that are out of service are expected back, so quotas reckon with them. */
export function capacityOf(node: NodeSpec, resource: string): number {
  return node.cordoned ? 0 : (node.capacity[resource] ?? 0);
}

/** Whether the seats leave free, in each pool, the guarantees of the other queues whose nodes all lie in it. */
export function sparesPoolGuarantees(ledger: Ledger, job: Job, arriving: readonly Seat[]): boolean {
  const { setup } = ledger;
  const owners = queuesWithPools(setup);
  return owners.every(({ pool, guarantee = {} }) =>
    Object.keys(guarantee).every((resource) => {
      const unused = (queue: QueueSpec): number =>
        queue.guarantee &&
        queue.pool !== undefined &&
        nodesIn(setup, queue.pool).every(({ name, cordoned }) => cordoned || setup.isInPool(name, pool))
          ? Math.max(0, ownGuarantee(setup, queue, resource) - ledger.allocated(queue, resource))
          : 0;
      const taken = sum(arriving, ({ node, task }) =>
        setup.isInPool(node, pool) ? (task.request[resource] ?? 0) : 0,
      );
      const free = sum(nodesIn(setup, pool), (node) => freeOn(ledger, node, resource));
      return taken <= Math.max(0, free - sum(owners, unused)) + unused(setup.queueOf(job));
    }),
  );
}

/** The most that a queue may hold. For the root, that is what runs plus the usable room. */
export function ceilingOf(ledger: Ledger, queue: QueueSpec, resource: string): number {
  if (queue.name !== ROOT) return queue.capability?.[resource] ?? Infinity;
  return ledger.answers.remember(
    "ceiling",
    resource,
    () =>
      ledger.allocated(queue, resource) + sum(usableNodes(ledger), (node) => freeOn(ledger, node, resource)),
  );
}

/** What is allocated in the queue, plus what is kept free for those below it. */
export function committedIn(ledger: Ledger, queue: QueueSpec, resource: string): number {
  const children = ledger.setup.childrenOf(queue);
  if (children.length === 0) return ledger.allocated(queue, resource);
  return sum(children, (child) => keptFor(ledger, child, resource));
}

/** What the queue takes from its parent. */
export function keptFor(ledger: Ledger, queue: QueueSpec, resource: string): number {
  return Math.max(committedIn(ledger, queue, resource), ownGuarantee(ledger.setup, queue, resource));
}

function hasQuotas(setup: Setup): boolean {
  return setup.answers.remember("quotas", setup, () =>
    [...setup.queues.values()].some(({ capability, guarantee }) => capability ?? guarantee),
  );
}

/** The level that leaves the job the least of a resource, if that is too little for these tasks. */
export function fullLevel(
  ledger: Ledger,
  job: Job,
  tasks: readonly TaskSpec[],
  resource: string,
): QueueSpec | undefined {
  let keptForIt = 0;
  let [tightest, least]: [QueueSpec | undefined, number] = [undefined, requestOf(tasks, resource)];
  for (const level of ledger.setup.pathOf(job)) {
    const committed = committedIn(ledger, level, resource);
    const room = Math.max(0, ceilingOf(ledger, level, resource) - committed) + keptForIt;
    keptForIt += Math.max(0, ownGuarantee(ledger.setup, level, resource) - committed);
    if (room < least) [tightest, least] = [level, room];
  }
  return tightest;
}

export function fitsQuotas(ledger: Ledger, job: Job, tasks: readonly TaskSpec[]): boolean {
  return (
    !hasQuotas(ledger.setup) ||
    resourcesOf(tasks).every((resource) => !fullLevel(ledger, job, tasks, resource))
  );
}

/** The queue whose capability keeps them out, if any. */
export function cappingQueue(ledger: Ledger, job: Job, tasks: readonly TaskSpec[]): QueueSpec | undefined {
  const levels = resourcesOf(tasks).map((resource) => fullLevel(ledger, job, tasks, resource));
  return levels.find((level) => level && level.name !== ROOT);
}

function staysWithin(
  ledger: Ledger,
  limit: Resources,
  tasks: readonly TaskSpec[],
  counts: (seat: Seat) => boolean,
): boolean {
  return Object.entries(limit).every(([resource, most]) => {
    const request = requestOf(tasks, resource);
    return request === 0 || requestOf(tasksOf(ledger.seats.filter(counts)), resource) + request <= most;
  });
}

export function fitsUserCapability(ledger: Ledger, job: Job, tasks: readonly TaskSpec[]): boolean {
  const { setup } = ledger;
  return setup.pathOf(job).every((level) => {
    const counts = (seat: Seat): boolean =>
      seat.job.spec.user === job.spec.user && setup.pathOf(seat.job).includes(level);
    return !level.userCapability || staysWithin(ledger, level.userCapability, tasks, counts);
  });
}

/** The ceilings that count only some of a queue's tasks: those within a pool, and those of one user. */
export function fitsLimits(ledger: Ledger, job: Job, arriving: readonly Seat[]): boolean {
  const { setup } = ledger;
  const isWithinPool = ({ pool, limit }: PoolLimit): boolean => {
    const counts = (seat: Seat): boolean =>
      seat.job.spec.queue === job.spec.queue && setup.isInPool(seat.node, pool);
    return staysWithin(ledger, limit, tasksOf(arriving.filter(counts)), counts);
  };
  return (
    (setup.queueOf(job).poolLimits ?? []).every(isWithinPool) &&
    fitsUserCapability(ledger, job, tasksOf(arriving))
  );
}

export function hasLimits(setup: Setup, job: Job): boolean {
  return (
    setup.queueOf(job).poolLimits !== undefined || setup.pathOf(job).some((level) => level.userCapability)
  );
}

/** The most that the queue could hold of `total`, were nothing else running. */
export function reachOf(setup: Setup, queue: QueueSpec, resource: string, total: number): number {
  const parent = setup.pathFrom(queue)[1];
  if (!parent) return total;
  const above = reachOf(setup, parent, resource, total);
  const promised = sum(setup.childrenOf(parent), (child) => guaranteeOf(setup, child, resource));
  const own = Math.max(0, above - promised) + guaranteeOf(setup, queue, resource);
  return Math.min(above, own, queue.capability?.[resource] ?? Infinity);
}

/** Its own, or those of the queues below it together. */
export function guaranteeOf(setup: Setup, queue: QueueSpec, resource: string): number {
  const below = sum(setup.childrenOf(queue), (child) => guaranteeOf(setup, child, resource));
  return Math.max(below, ownGuarantee(setup, queue, resource));
}

export function isProtected({ spec }: Job): boolean {
  return spec.tasks.some((task) => task.preemptible === false);
}

/** A protected job gets no loan of a resource that `deserved` names, at any level. Its elastic tasks may. */
export function isProtectedLoan(ledger: Ledger, job: Job, tasks: readonly TaskSpec[]): boolean {
  const exceeds = (level: QueueSpec): boolean =>
    Object.entries(level.deserved ?? {}).some(([resource, most]) => {
      const request = requestOf(tasks, resource);
      return (
        request > 0 &&
        ledger.allocated(level, resource) + request >
          Math.max(most, guaranteeOf(ledger.setup, level, resource))
      );
    });
  const isEvictable = (): boolean =>
    ledger.seatsOf(job).length > 0 && tasks.every((task) => task.preemptible !== false);
  return isProtected(job) && !isEvictable() && ledger.setup.pathOf(job).some(exceeds);
}
