import type { Cluster, Presence } from "../nodes/cluster.js";
import type { Node, Seat } from "../nodes/node.js";
import type { UsableRoom } from "../nodes/usable-room.js";
import type { QueueTree } from "../queues/tree.js";
import { addNeeds } from "../resources/amounts.js";
import type { Job, Placement, Task } from "./job.js";
import type { Meters } from "./meters.js";

/** A task that is still there this long after its limit is planned as one without a limit. */
export const OVERRUN_SECONDS = 60;

const NOBODY: ReadonlySet<Task> = new Set();

/** The tasks that have room, each counted on its node and in its queue. */
export class Running {
  /** Those that stay or come, soonest limit first. */
  readonly byDeadline: Task[] = [];
  readonly leaving = new Set<Task>();
  /** The jobs for which promised room is being kept. */
  readonly promisedTo = new Set<Job>();
  readonly byNode = new Map<Node, Set<Task>>();
  startCount = 0;
  /** The time of the last pass. */
  now = -Infinity;

  constructor(
    private readonly cluster: Cluster,
    private readonly usable: UsableRoom,
    private readonly tree: QueueTree,
    private readonly meters: Meters,
  ) {}

  on(node: Node): ReadonlySet<Task> {
    return this.byNode.get(node) ?? NOBODY;
  }

  placementOf(
    task: Task,
    seat: Seat,
    presence: Presence,
    startedAt: number,
    startNumber = ++this.startCount,
  ): Placement {
    const endsBy = startedAt + (task.job.spec.limit ?? Infinity);
    return { seat, presence, evicted: false, startedAt, startNumber, endsBy };
  }

  hasOverrun({ placement }: Task): boolean {
    return placement?.presence === "staying" && placement.endsBy + OVERRUN_SECONDS <= this.now;
  }

  /** Gives a task its room, or takes it away, for good. */
  place(task: Task, placement: Placement | undefined): void {
    if (task.placement) this.register(task, task.placement, -1);
    task.placement = placement;
    if (placement) this.register(task, placement, 1);
  }

  /** The same, as a decision of the pass, which can be rolled back. */
  tryPlacing(task: Task, placement: Placement | undefined): void {
    const before = task.placement;
    this.place(task, placement);
    this.cluster.transaction.record(() => this.place(task, before));
  }

  /** For a trial: the task no longer counts, as if it had ended. */
  lift(task: Task): void {
    this.setLifted(task, true);
  }

  putBack(task: Task): void {
    this.setLifted(task, false);
  }

  /** For a trial: a waiting task counts as if it ran there. */
  suppose(task: Task, seat: Seat): void {
    this.tryCounting(task, { seat, presence: "staying", startedAt: this.now }, 1);
  }

  /** Keeps what a job's promise is worth at this time. */
  keepPromise(job: Job): void {
    const { promise, queue } = job;
    if (!promise) return;
    const due = promise.due(this.now);
    queue.allocate(promise.kept, -1);
    addNeeds(this.tree.promised, promise.kept, -1);
    promise.kept = due;
    queue.allocate(due, 1);
    addNeeds(this.tree.promised, due, 1);
    if (due.length > 0) this.promisedTo.add(job);
    else this.promisedTo.delete(job);
  }

  /** For when the queues or pools have changed. */
  recountMeters(): void {
    this.meters.clear();
    if (!this.meters.isInUse) return;
    for (const task of [...this.byDeadline, ...this.leaving])
      this.meters.count(task, task.placement as Placement, 1);
  }

  private setLifted(task: Task, isLifted: boolean): void {
    if (!task.placement || task.isLifted === isLifted) return;
    task.isLifted = isLifted;
    this.tryCounting(task, task.placement, isLifted ? -1 : 1, true);
  }

  private tryCounting(task: Task, counted: Counted, sign: 1 | -1, togglesLift = false): void {
    const { node } = counted.seat;
    const { stamp } = node;
    this.count(task, counted, sign);
    this.cluster.transaction.record(() => {
      this.count(task, counted, sign > 0 ? -1 : 1);
      node.stamp = stamp;
      if (togglesLift) task.isLifted = sign > 0;
    });
  }

  private count(task: Task, counted: Counted, sign: 1 | -1): void {
    const { job, shape } = task;
    const { seat, presence } = counted;
    this.cluster.count(task, seat, presence, sign);
    if (this.meters.isInUse) this.meters.count(task, counted, sign);
    if (presence !== "staying")
      this.tree.countInTransit(job.queue, shape.needs, presence === "leaving", sign);
    if (presence === "leaving") return;
    job.queue.allocate(shape.needs, sign);
    job.promise?.count(shape.needs, counted.startedAt, sign);
    this.keepPromise(job);
  }

  private register(task: Task, placement: Placement, sign: 1 | -1): void {
    const { job, shape } = task;
    const { queue, spec } = job;
    const { presence, seat } = placement;
    this.count(task, placement, sign);
    this.usable.countUser(shape.pool, sign);
    this.countOnNode(task, seat.node, sign);
    if (presence === "leaving") {
      if (sign > 0) this.leaving.add(task);
      else this.leaving.delete(task);
    } else {
      if (sign > 0) this.byDeadline.splice(this.indexFor(placement), 0, task);
      else this.byDeadline.splice(this.indexFor(placement), 1);
      const seated = (queue.seatedByPriority.get(spec.priority) ?? 0) + sign;
      if (seated > 0) queue.seatedByPriority.set(spec.priority, seated);
      else queue.seatedByPriority.delete(spec.priority);
    }
    if (presence === "coming") return;
    queue.runningJobs += Math.sign(job.runningTasks + sign) - Math.sign(job.runningTasks);
    job.runningTasks += sign;
    this.tree.pastUse.count(queue.accounts, spec.user, shape.needs, sign);
  }

  private countOnNode(task: Task, node: Node, sign: 1 | -1): void {
    const tasks = this.byNode.get(node) ?? new Set();
    if (tasks.size === 0) this.byNode.set(node, tasks);
    if (sign > 0) tasks.add(task);
    else if (tasks.delete(task) && tasks.size === 0) this.byNode.delete(node);
  }

  private indexFor({ endsBy, startNumber }: Placement): number {
    let low = 0;
    let high = this.byDeadline.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const other = (this.byDeadline[middle] as Task).placement as Placement;
      if (other.endsBy < endsBy || (other.endsBy === endsBy && other.startNumber < startNumber))
        low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export type Counted = Pick<Placement, "seat" | "presence" | "startedAt">;
