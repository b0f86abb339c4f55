import type { Cluster } from "../nodes/cluster.js";
import type { Node } from "../nodes/node.js";
import type { Task } from "./job.js";

/** The tasks that have started, each counted on its node and in its queue. */
export class Running {
  /** Soonest limit first; those without one come last. */
  readonly byDeadline: Task[] = [];
  readonly leaving = new Set<Task>();
  startCount = 0;

  constructor(private readonly cluster: Cluster) {}

  start(task: Task, node: Node, startedAt: number, startNumber = ++this.startCount): void {
    const { job } = task;
    task.node = node;
    task.startedAt = startedAt;
    task.startNumber = startNumber;
    task.endsBy = startedAt + (job.spec.limit ?? Infinity);
    this.take(task, node);
    this.byDeadline.splice(this.indexFor(task), 0, task);
    if (task.leaving) this.leaving.add(task);
    if (job.runningTasks++ === 0) job.queue.running.add(job);
  }

  stop(task: Task): void {
    const { job, node } = task;
    if (!node) return;
    this.giveBack(task, node);
    this.byDeadline.splice(this.indexFor(task), 1);
    if (task.leaving) this.leaving.delete(task);
    if (--job.runningTasks === 0) job.queue.running.delete(job);
    task.node = undefined;
    task.devices = undefined;
    task.evicted = false;
  }

  setEvicted(task: Task, evicted: boolean): void {
    task.evicted = evicted;
    if (task.leaving) this.leaving.add(task);
    else this.leaving.delete(task);
  }

  /** Counts the room as the task's, and no more than that. */
  take(task: Task, node: Node): void {
    this.cluster.occupy(task, node);
    task.job.queue.allocate(task.shape.needs, 1);
  }

  giveBack(task: Task, node: Node): void {
    this.cluster.vacate(task, node);
    task.job.queue.allocate(task.shape.needs, -1);
  }

  private indexFor({ endsBy, startNumber }: Task): number {
    let low = 0;
    let high = this.byDeadline.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const other = this.byDeadline[middle] as Task;
      if (other.endsBy < endsBy || (other.endsBy === endsBy && other.startNumber < startNumber))
        low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Tries out a future on the real nodes and queues, so that every rule of placement applies to it. */
export class WhatIf {
  private readonly ended: Task[] = [];
  private readonly placed: { readonly task: Task; readonly node: Node }[] = [];

  constructor(private readonly running: Running) {}

  /** The future in which the tasks that are leaving have left. */
  static afterDepartures(running: Running): WhatIf {
    const future = new WhatIf(running);
    if (running.leaving.size > 0) future.endAll(running.leaving);
    return future;
  }

  end(task: Task): void {
    if (!task.node) return;
    this.running.giveBack(task, task.node);
    this.ended.push(task);
  }

  endAll(tasks: Iterable<Task>): void {
    for (const task of tasks) this.end(task);
  }

  place(tasks: readonly Task[], nodes: readonly Node[]): void {
    tasks.forEach((task, index) => {
      const node = nodes[index] as Node;
      this.running.take(task, node);
      this.placed.push({ task, node });
    });
  }

  undo(): void {
    for (let entry = this.placed.pop(); entry; entry = this.placed.pop()) {
      this.running.giveBack(entry.task, entry.node);
      entry.task.devices = undefined;
    }
    for (let task = this.ended.pop(); task; task = this.ended.pop()) {
      if (task.node) this.running.take(task, task.node);
    }
  }
}
