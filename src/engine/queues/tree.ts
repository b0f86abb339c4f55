import type { QueueSpec, Reason } from "../model.js";
import type { Cluster } from "../nodes/cluster.js";
import { amountOf, type ResourceTable } from "../resources/amounts.js";
import { checkQueueTree, parentNameOf } from "./check-tree.js";
import { DEFAULT_QUEUE, Queue, ROOT_QUEUE } from "./queue.js";
import { Quota } from "./quota.js";

/** The queues and how they hang together. A broken branch is stopped, and the rest goes on. */
export class QueueTree {
  readonly root: Queue;
  /** Parents before children, without the root. */
  queues: Queue[] = [];
  queuesWithJobs = 0;
  private readonly byName = new Map<string, Queue>();
  private changed = true;

  constructor(
    private readonly resources: ResourceTable,
    private readonly cluster: Cluster,
  ) {
    this.root = this.define({ name: ROOT_QUEUE });
    this.define({ name: DEFAULT_QUEUE });
  }

  get specs(): QueueSpec[] {
    return [...this.byName.values()].filter((queue) => queue.defined).map((queue) => queue.spec);
  }

  find(name: string): Queue | undefined {
    return this.byName.get(name);
  }

  /** A queue that is not defined still has a place, for the jobs that wait for it. */
  named(name: string): Queue {
    let queue = this.byName.get(name);
    if (!queue) {
      queue = new Queue(name);
      this.byName.set(name, queue);
      this.changed = true;
    }
    return queue;
  }

  countJob(queue: Queue, change: 1 | -1): void {
    this.queuesWithJobs += Math.sign(queue.jobCount + change) - Math.sign(queue.jobCount);
    queue.jobCount += change;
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

  /** Takes in the changes since the last call, and says whether there were any. */
  settle(): boolean {
    if (!this.changed) return false;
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
    return true;
  }

  /** Works out each queue's `reach`. Call it when nodes or queues have changed. */
  measure(): void {
    for (const queue of [this.root, ...this.queues]) queue.reach = [];
    for (let resource = 0; resource < this.resources.names.length; resource++) {
      this.measureFrom(this.root, resource, this.cluster.total(resource));
    }
  }

  private measureFrom(queue: Queue, resource: number, offered: number): void {
    const reach = Math.min(offered, queue.quota.capability(resource));
    queue.reach.push(reach);
    const unpromised = Math.max(0, reach - guaranteedBelow(queue, resource));
    for (const child of queue.children) {
      this.measureFrom(child, resource, Math.min(reach, unpromised + guaranteed(child, resource)));
    }
  }

  private link(): void {
    // A parent of the root is ignored here, since the branch that it would stop is the whole tree.
    const problems = checkQueueTree(this.specs).filter(
      ({ queue, field }) => queue !== ROOT_QUEUE || field !== "parent",
    );
    for (const queue of this.byName.values()) queue.children = [];
    for (const queue of [...this.byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const problem = problems.find((found) => found.queue === queue.name);
      queue.problem = problem?.message;
      const parentName = problem?.field === "parent" ? ROOT_QUEUE : parentNameOf(queue.spec);
      queue.parent = parentName === undefined ? undefined : this.byName.get(parentName);
      queue.parent?.children.push(queue);
    }
  }

  private setUp(queue: Queue): void {
    const { parent, spec } = queue;
    if (parent) this.queues.push(queue);
    queue.problem ??= parent?.problem;
    queue.closed = spec.closed === true || parent?.closed === true;
    queue.stopped = whyStopped(queue);
    queue.allocated = [];
    queue.givenDeserved = this.resources.toMap(spec.deserved);

    // A broken branch can start nothing, so nothing is kept free for it.
    const guarantee = this.resources.toVector((!queue.problem && spec.guarantee) || {});
    const allocated = (resource: number): number => amountOf(queue.allocated, resource);
    const supply = (resource: number): number =>
      this.cluster.free(resource) + amountOf(queue.allocated, resource);
    const capability = this.resources.toMap(spec.capability);
    queue.quota = new Quota(parent?.quota, capability, guarantee, allocated, parent ? undefined : supply);
    queue.quota.claimGuarantee();
    for (const child of queue.children) this.setUp(child);
  }
}

/** What is kept free for a queue: its own guarantee, or those below it if they come to more. */
export function guaranteed(queue: Queue, resource: number): number {
  return Math.max(amountOf(queue.quota.guarantee, resource), guaranteedBelow(queue, resource));
}

function guaranteedBelow(queue: Queue, resource: number): number {
  let sum = 0;
  for (const child of queue.children) sum += guaranteed(child, resource);
  return sum;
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
    ? `Queue ${name} is closed. To open it: headway queue open ${name}`
    : `Queue ${name} is under a closed queue.`;
  return { code: "QueueClosed", message };
}
