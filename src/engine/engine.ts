import { explainOversized } from "./explain/reasons.js";
import { Standings } from "./explain/standings.js";
import { describeNodes, describeQueues } from "./explain/status.js";
import { chooseGang } from "./gang-choice.js";
import { addJob, changeJob, refuseEviction, removeJob, requeueTasks } from "./job-changes.js";
import { Job, Task } from "./jobs/job.js";
import type { FinishedRun } from "./jobs/run-times.js";
import { applyPolicy, isOversized, settle } from "./line/lines.js";
import type {
  EngineOptions,
  ForeignTaskSpec,
  JobSpec,
  NodeSpec,
  NodeStatus,
  PassResult,
  QueueSpec,
  QueueStatus,
  Reason,
  Standing,
} from "./model.js";
import { Pass } from "./pass/pass.js";
import type { Queue } from "./queues/queue.js";
import { passUntilFinal } from "./rounds.js";
import { type EngineSnapshot, restoreSnapshot, takeSnapshot } from "./snapshot.js";
import { State } from "./state.js";

type Change =
  | "setNode"
  | "removeNode"
  | "setPool"
  | "removePool"
  | "setQueue"
  | "removeQueue"
  | "setForeignTask"
  | "removeForeignTask"
  | "setJob"
  | "finishJob"
  | "removeJob"
  | "requeue"
  | "refuseEviction"
  | "learnRunTime"
  | "pass";

/** A call that changes an engine, as data: the method's name and its arguments. */
export type EngineEvent = { [Name in Change]: readonly [Name, ...Parameters<Engine[Name]>] }[Change];

/**
 * Decides which waiting job runs next. A driver tells it what happened, calls `pass` with the time, and carries
 * out the result. It has no clock, I/O or randomness: the same calls give the same decisions.
 * Names that it does not know are ignored by the calls that remove or end something.
 */
export class Engine {
  /** @internal */
  readonly state: State;
  private lastPass: Pass;
  private readonly listeners = new Set<(event: EngineEvent) => void>();
  /** Unset without listeners, so that events are not even built. */
  private emit: ((event: EngineEvent) => void) | undefined = undefined;

  constructor(options: EngineOptions = {}) {
    this.state = new State(options);
    this.lastPass = new Pass(this.state, false);
  }

  /** Adds or changes a node. The next pass looks at every waiting job again, so call it only for real changes. */
  setNode(spec: NodeSpec): void {
    this.emit?.(["setNode", spec]);
    this.state.cluster.setNode(spec);
  }

  /** Its tasks still count for their queues until the driver reports them gone. */
  removeNode(name: string): void {
    this.emit?.(["removeNode", name]);
    this.state.cluster.removeNode(name);
  }

  /** Names a set of nodes, to which tasks can be confined. A pool that was never set has no nodes. */
  setPool(name: string, nodes: readonly string[]): void {
    this.emit?.(["setPool", name, nodes]);
    this.state.cluster.setPool(name, nodes);
  }

  removePool(name: string): void {
    this.emit?.(["removePool", name]);
    this.state.cluster.setPool(name, undefined);
  }

  /** Adds or changes a queue. Running jobs are untouched. A queue `default` always exists. */
  setQueue(spec: QueueSpec): void {
    this.emit?.(["setQueue", spec]);
    applyPolicy(this.state, this.state.tree.define(spec));
    this.state.forgetEvictions();
  }

  /** Its jobs wait as `QueueNotFound`. */
  removeQueue(name: string): void {
    this.emit?.(["removeQueue", name]);
    applyPolicy(this.state, this.state.tree.undefine(name));
  }

  setForeignTask(spec: ForeignTaskSpec): void {
    this.emit?.(["setForeignTask", spec]);
    this.state.removeForeignTask(spec.id);
    this.state.addForeignTask(spec);
  }

  removeForeignTask(id: string): void {
    this.emit?.(["removeForeignTask", id]);
    this.state.removeForeignTask(id);
  }

  /** Adds a job, or changes one and keeps its place in line. A task that is no longer listed has ended. */
  setJob(spec: JobSpec): void {
    this.emit?.(["setJob", spec]);
    const job = this.state.jobs.get(spec.id);
    if (job) changeJob(this.state, job, spec);
    else addJob(this.state, spec);
  }

  /** The job ran and has ended. Its run time informs `adaptive` and forecasts. */
  finishJob(id: string, now: number): void {
    this.emit?.(["finishJob", id, now]);
    const job = this.state.jobs.get(id);
    if (!job) return;
    if (job.runningTasks > 0) {
      const { user, limit, tasks } = job.spec;
      const runTime = Math.max(0, now - job.startedAt);
      this.state.runTimes.learn({
        user,
        limit,
        runTime,
        waited: now - runTime - job.spec.submittedAt,
        request: tasks[0]?.request ?? {},
        tasks: job.runningTasks,
      });
    }
    removeJob(this.state, job);
  }

  /** The job was cancelled or deleted. */
  removeJob(id: string): void {
    this.emit?.(["removeJob", id]);
    const job = this.state.jobs.get(id);
    if (job) removeJob(this.state, job);
  }

  /** Started tasks (by default all) wait again in the job's old place: after a refused start, an eviction or a retry. */
  requeue(id: string, tasks?: readonly string[]): void {
    this.emit?.(["requeue", id, tasks]);
    const job = this.state.jobs.get(id);
    if (job) requeueTasks(this.state, job, tasks);
  }

  /** The job's tasks stay where they are, and are not evicted again before `until`. */
  refuseEviction(id: string, until: number): void {
    this.emit?.(["refuseEviction", id, until]);
    const job = this.state.jobs.get(id);
    if (job) refuseEviction(this.state, job, until);
  }

  /** Tells a new engine about jobs that finished before it was made, oldest first. */
  learnRunTime(run: FinishedRun): void {
    this.emit?.(["learnRunTime", run]);
    this.state.runTimes.learn(run);
  }

  /** One round of decisions. Run it after any change, and at the `wakeAt` that the last one gave. */
  pass(now: number, options?: { readonly tried?: boolean }): PassResult {
    this.emit?.(["pass", now]);
    this.state.now = Math.max(this.state.now, now);
    const { last, result } = passUntilFinal(this.state, options?.tried === true);
    this.lastPass = last;
    return result;
  }

  /** Absent when nothing of the job waits. With `now`, priorities have aged until then, not until the last pass. */
  standing(id: string, now?: number): Standing | undefined {
    const job = this.settled().jobs.get(id);
    return job && this.readStandings(job.queue, now, (standings) => standings.of(job));
  }

  /** A queue's waiting jobs in order: those in line, then those out of it. */
  line(
    queue: string,
    page: { readonly offset?: number; readonly limit?: number } = {},
    now?: number,
  ): Standing[] {
    const found = this.settled().tree.find(queue);
    if (!found) return [];
    return this.readStandings(found, now, (standings) =>
      standings.page(page.offset ?? 0, page.limit ?? Infinity),
    );
  }

  /** Why a job could never start, if that is so. It need not have been added. */
  whyOversized(spec: JobSpec): Reason | undefined {
    const { shapes, tree } = this.state;
    const job = new Job(spec, tree.root, 0);
    job.tasks = spec.tasks.map((task) => new Task(job, task, shapes.ofTask(task)));
    const queue = this.settled().tree.find(spec.queue) ?? tree.root;
    job.queue = queue;
    const shape = shapes.ofGang(chooseGang(this.state, job).gang);
    return isOversized(this.state, queue, shape) ? explainOversized(this.state, queue, shape) : undefined;
  }

  /** Parents before children, without the root. */
  queues(): QueueStatus[] {
    return describeQueues(this.settled(), this.lastPass);
  }

  nodes(): NodeStatus[] {
    return describeNodes(this.settled());
  }

  /** Plain data from which `restore` makes an engine that decides alike. */
  snapshot(): EngineSnapshot {
    return takeSnapshot(this.settled());
  }

  static restore(snapshot: EngineSnapshot): Engine {
    const engine = new Engine(snapshot.options);
    restoreSnapshot(engine.state, snapshot);
    return engine;
  }

  /** Reports every change from now on, until the returned function is called. */
  observe(listener: (event: EngineEvent) => void): () => void {
    this.listeners.add(listener);
    this.emit = (event) => {
      for (const each of this.listeners) each(event);
    };
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size === 0) this.emit = undefined;
    };
  }

  /** Repeats another engine's change, to keep a restored copy equal to it. */
  apply([method, ...parameters]: EngineEvent): void {
    Reflect.apply(this[method], this, parameters);
  }

  /** Puts the line's time back afterwards, so that asking never changes a decision. */
  private readStandings<T>(queue: Queue, now: number | undefined, read: (standings: Standings) => T): T {
    queue.line.setTime(Math.max(this.state.now, now ?? -Infinity));
    const answer = read(new Standings(this.state, this.lastPass, queue));
    queue.line.setTime(this.state.now);
    return answer;
  }

  private settled(): State {
    settle(this.state);
    return this.state;
  }
}
