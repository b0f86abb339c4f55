import type { Job } from "./jobs/job.js";
import { RunTimes } from "./jobs/run-times.js";
import { Running } from "./jobs/running.js";
import type { Bid } from "./line/bid.js";
import type { EngineOptions, ForeignTaskSpec } from "./model.js";
import { Cluster } from "./nodes/cluster.js";
import type { Node, Occupant } from "./nodes/node.js";
import { checkPlacement, findPlacement, type NodeFilter } from "./nodes/search.js";
import { ShapeTable } from "./nodes/shapes.js";
import type { Queue } from "./queues/queue.js";
import { QueueTree } from "./queues/tree.js";
import { ResourceTable } from "./resources/amounts.js";

export interface ForeignTask extends Occupant {
  readonly spec: ForeignTaskSpec;
  readonly node: Node;
}

/** Everything that the engine keeps between passes. */
export class State {
  readonly resources = new ResourceTable();
  readonly shapes = new ShapeTable(this.resources);
  readonly cluster = new Cluster(this.resources);
  readonly tree = new QueueTree(this.resources, this.cluster);
  readonly running = new Running(this.cluster);
  readonly runTimes = new RunTimes();
  readonly jobs = new Map<string, Job>();
  readonly foreignTasks = new Map<string, ForeignTask>();

  /** Jobs whose bids must be made again before the next pass. */
  readonly unsettled: Job[] = [];
  /** Jobs for which evicted tasks' room is held, each with the names of its tasks' future nodes. */
  readonly preemptors = new Map<Job, readonly string[]>();
  /** Jobs that run only part of their gang, after a crash or the loss of a task. */
  readonly partlyStarted = new Set<Job>();
  /** By job id: its eviction was refused, and is not tried again before then. */
  readonly protectedUntil = new Map<string, number>();
  /** By job id: how often it was evicted since a job last came, went or changed its priority, or a queue changed. */
  readonly recentEvictions = new Map<string, number>();

  /** The time of the last pass. */
  now = -Infinity;
  jobsSeen = 0;
  /** How many resources the queues' reach has been worked out for. */
  measuredResources = 0;

  constructor(readonly options: EngineOptions) {}

  addForeignTask(spec: ForeignTaskSpec): void {
    const node = this.cluster.nodeNamed(spec.node);
    const task = { spec, node, shape: this.shapes.ofRequest(spec.request), devices: undefined };
    this.cluster.occupy(task, node);
    this.foreignTasks.set(spec.id, task);
  }

  removeForeignTask(id: string): void {
    const task = this.foreignTasks.get(id);
    if (task) this.cluster.vacate(task, task.node);
    this.foreignTasks.delete(id);
  }

  forgetEvictions(): void {
    if (this.recentEvictions.size > 0) this.recentEvictions.clear();
  }

  reserveAfter(queue: Queue): number {
    return queue.spec.reserveAfter ?? this.runTimes.reserveAfter(queue.line.backlog);
  }

  /** Where the bid would go if only room and quotas counted. */
  fit(bid: Pick<Bid, "job" | "tasks" | "shape">, filter?: NodeFilter): Node[] | undefined {
    if (bid.job.queue.findOverQuota(bid.shape.total)) return undefined;
    return findPlacement(this.cluster, bid, filter);
  }

  /** The same, with each task on the node named for it. */
  fitOn(bid: Bid, names: readonly string[]): Node[] | undefined {
    if (bid.job.queue.findOverQuota(bid.shape.total)) return undefined;
    return checkPlacement(this.cluster, bid, names);
  }
}
