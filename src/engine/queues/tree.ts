import type { QueueSpec, Reason } from "../model.js";
import type { Cluster } from "../nodes/cluster.js";
import type { UsableRoom } from "../nodes/usable-room.js";
import { addAmount, addNeeds, amountOf, type Need, type Vector } from "../resources/amounts.js";
import { checkQueueTree, parentNameOf } from "./check-tree.js";
import { DEFAULT_QUEUE, QUEUE_DEFAULTS, ROOT_QUEUE } from "./defaults.js";
import { PastUse } from "./past-use.js";
import { Queue } from "./queue.js";
import { Quota } from "./quota.js";

/** The queues and how they hang together. A broken branch is stopped, and the rest goes on. */
export class QueueTree {
  readonly pastUse: PastUse;
  readonly root: Queue;
  /** Parents before children, without the root. */
  queues: Queue[] = [];
  guaranteed: Queue[] = [];
  /** The pools on which guarantees are kept, each with the queues whose nodes all lie in it. */
  keptPools = new Map<string, Queue[]>();
  queuesWithJobs = 0;
  /** Room that is promised to tasks that don't exist yet. Queues count it, and no node does. */
  readonly promised: Vector = [];

  private readonly byName = new Map<string, Queue>();
  private readonly inTransit = new Set<Queue>();
  private isInPresent = false;
  private changed = true;

  constructor(
    private readonly cluster: Cluster,
    private readonly usable: UsableRoom,
  ) {
    this.pastUse = new PastUse(cluster);
    this.root = this.define({ name: ROOT_QUEUE });
    this.define({ name: DEFAULT_QUEUE });
  }

  get specs(): QueueSpec[] {
    return [...this.byName.values()].filter((queue) => queue.defined).map((queue) => queue.spec);
  }

  /** Whether more than one queue has jobs. Shares matter only then. */
  get isContested(): boolean {
    return this.queuesWithJobs > 1;
  }

  find(name: string): Queue | undefined {
    return this.byName.get(name);
  }

  /** A queue that is not defined still has a place, for the jobs that wait for it. */
  named(name: string): Queue {
    let queue = this.byName.get(name);
    if (!queue) {
      queue = new Queue(name, this.pastUse.accountsOf(name));
      this.byName.set(name, queue);
      this.changed = true;
    }
    return queue;
  }

  countJob(queue: Queue, change: 1 | -1): void {
    this.queuesWithJobs += Math.sign(queue.jobCount + change) - Math.sign(queue.jobCount);
    queue.jobCount += change;
  }

  countInTransit(queue: Queue, needs: readonly Need[], isLeaving: boolean, sign: 1 | -1): void {
    addNeeds(queue.transit, needs, isLeaving ? sign : -sign);
    queue.tasksInTransit += sign;
    if (queue.tasksInTransit > 0) this.inTransit.add(queue);
    else this.inTransit.delete(queue);
  }

  /** Answers a question about the quotas as they are at present, with what is leaving and without what is held. */
  atPresent<Answer>(ask: () => Answer): Answer {
    if (this.inTransit.size === 0) return ask();
    this.shift(1);
    const answer = ask();
    this.shift(-1);
    return answer;
  }

  define(spec: QueueSpec): Queue {
    const queue = this.named(spec.name);
    queue.spec = spec;
    queue.defined = true;
    this.changed = true;
    return queue;
  }

  undefine(name: string): Queue {
    const queue = this.define({ name });
    queue.defined = name === ROOT_QUEUE || name === DEFAULT_QUEUE;
    return queue;
  }

  /** Takes in the changes to queues, and to the nodes if told so. It says whether there were any. */
  settle(nodesChanged: boolean): boolean {
    if (!this.changed && !nodesChanged) return false;
    this.changed = false;
    for (const queue of this.byName.values()) {
      if (!queue.defined && queue.jobCount === 0) this.byName.delete(queue.name);
    }
    this.link();
    this.queues = [];
    this.setUp(this.root);
    for (const queue of this.byName.values()) {
      queue.ownAllocation.forEach((amount, resource) => {
        queue.countAllocation(resource, amount);
      });
    }
    this.guaranteed = this.queues.filter(({ quota }) => quota.guarantee.some((amount) => amount > 0));
    this.findKeptPools();
    return true;
  }

  /** Works out each queue's `reach`. Call it when nodes, queues or the known resources have changed. */
  measure(): void {
    for (const queue of [this.root, ...this.queues]) queue.reach = [];
    for (let resource = 0; resource < this.cluster.resources.names.length; resource++) {
      measureFrom(this.root, resource, this.cluster.total(resource));
    }
  }

  private shift(sign: 1 | -1): void {
    this.isInPresent = sign > 0;
    for (const queue of this.inTransit) {
      queue.transit.forEach((amount, resource) => {
        queue.countAllocation(resource, sign * amount);
      });
    }
  }

  private link(): void {
    // A parent of the root is ignored here, since the branch that it would stop is the whole tree.
    const problems = checkQueueTree(this.specs).filter(
      ({ queue, field }) => queue !== ROOT_QUEUE || field !== "parent",
    );
    const firstProblems = new Map(problems.toReversed().map((problem) => [problem.queue, problem]));
    for (const queue of this.byName.values()) queue.children = [];
    for (const queue of [...this.byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const problem = firstProblems.get(queue.name);
      queue.problem = problem?.message;
      const parentName = problem?.field === "parent" ? ROOT_QUEUE : parentNameOf(queue.spec);
      queue.parent = parentName === undefined ? undefined : this.byName.get(parentName);
      queue.parent?.children.push(queue);
    }
  }

  private setUp(queue: Queue): void {
    const { resources } = this.cluster;
    const { parent, spec } = queue;
    if (parent) this.queues.push(queue);
    queue.problem ??= parent?.problem;
    queue.closed = spec.closed === true || parent?.closed === true;
    queue.stopped = whyStopped(queue);
    queue.capsUsers = Object.keys(spec.userCapability ?? {}).length > 0 || parent?.capsUsers === true;
    queue.competesByUse = parent !== undefined && (parent.sharesByUse || parent.competesByUse);
    queue.allocated = [];
    queue.givenDeserved = resources.toMap(spec.deserved);
    this.pastUse.setUp(queue.accounts, parent?.accounts, spec.halfLife ?? QUEUE_DEFAULTS.halfLife);

    const allocated = (resource: number): number => amountOf(queue.allocated, resource);
    const supply = (resource: number): number =>
      this.usable.free(resource, this.isInPresent) + allocated(resource) - amountOf(this.promised, resource);
    const capability = resources.toMap(spec.capability);
    const guarantee = this.guaranteeOf(queue);
    queue.quota = new Quota(parent?.quota, capability, guarantee, allocated, parent ? undefined : supply);
    queue.quota.claimGuarantee();

    queue.guaranteed = [];
    for (const child of queue.children) {
      this.setUp(child);
      child.guaranteed.forEach((amount, resource) => {
        addAmount(queue.guaranteed, resource, amount);
      });
    }
    guarantee.forEach((amount, resource) => {
      addAmount(queue.guaranteed, resource, Math.max(0, amount - amountOf(queue.guaranteed, resource)));
    });
  }

  /** Nothing is kept that it could not use: a broken branch starts nothing, and a pool has only so much. */
  private guaranteeOf({ problem, spec }: Queue): Vector {
    if (problem || !spec.guarantee) return [];
    const given = this.cluster.resources.toVector(spec.guarantee);
    if (spec.pool === undefined) return given;
    const { capacity } = this.cluster.tallyOf(spec.pool);
    return given.map((amount, resource) => Math.min(amount, amountOf(capacity, resource)));
  }

  private findKeptPools(): void {
    const { cluster, usable } = this;
    for (const pool of this.keptPools.keys()) usable.countUser(pool, -1);
    const confined = this.guaranteed.filter(({ spec }) => spec.pool !== undefined);
    this.keptPools = new Map();
    for (const pool of new Set(confined.flatMap(({ spec }) => spec.pool ?? []))) {
      const liesInside = ({ spec }: Queue): boolean =>
        cluster.nodesIn(spec.pool).every(({ name }) => cluster.layout.isInPool(name, pool));
      this.keptPools.set(pool, confined.filter(liesInside));
      usable.countUser(pool, 1);
    }
  }
}

function measureFrom(queue: Queue, resource: number, offered: number): void {
  const reach = Math.min(offered, queue.quota.capability(resource));
  queue.reach.push(reach);
  const promised = queue.children.reduce((sum, child) => sum + amountOf(child.guaranteed, resource), 0);
  for (const child of queue.children) {
    measureFrom(
      child,
      resource,
      Math.min(reach, Math.max(0, reach - promised) + amountOf(child.guaranteed, resource)),
    );
  }
}

function whyStopped({ name, defined, problem, closed, children, spec }: Queue): Reason | undefined {
  if (!defined) return { code: "QueueNotFound", message: `Queue ${name} does not exist.` };
  if (problem) return { code: "QueueNotFound", message: `Queue ${name} is stopped. ${problem}` };
  if (children.length > 0) {
    const message = `Queue ${name} has queues under it, and jobs wait only in queues that have none.`;
    return { code: "QueueNotFound", message };
  }
  if (!closed) return undefined;
  const message = spec.closed
    ? `Queue ${name} is closed. An admin can open it with: headway queue open ${name}`
    : `Queue ${name} is under a closed queue.`;
  return { code: "QueueClosed", message };
}
