import { addJob, changeJob, draftJob, refuseEviction, removeJob, requeueTasks, setNode } from "./changes.js";
import { Explainer } from "./explain/explainer.js";
import { describePastUse } from "./explain/past-use.js";
import { explainOversized } from "./explain/room.js";
import { Standings } from "./explain/standings.js";
import { describeFreeRoom, describeNodes, describeQueues } from "./explain/status.js";
import type { FinishedRun } from "./jobs/run-times.js";
import { makeBids } from "./line/bidding.js";
import type {
  ClaimableSpec,
  EngineOptions,
  ForeignTaskSpec,
  JobSpec,
  NodeSpec,
  NodeStatus,
  PassResult,
  PastRun,
  PastUseStatus,
  QueueSpec,
  QueueStatus,
  Reason,
  Resources,
  Standing,
  TopologySpec,
} from "./model.js";
import { EmptyNodes } from "./nodes/empty-nodes.js";
import type { Layout } from "./nodes/layout.js";
import { Decisions } from "./pass/decisions.js";
import { runPass } from "./pass/pass.js";
import { Sweep } from "./pass/sweep.js";
import type { Queue } from "./queues/queue.js";
import { type EngineSnapshot, restoreSnapshot, takeSnapshot } from "./snapshot.js";
import { State } from "./state.js";

type Change =
  | "setNode"
  | "removeNode"
  | "setPool"
  | "removePool"
  | "setTopology"
  | "removeTopology"
  | "setClaimable"
  | "removeClaimable"
  | "setClaimableSet"
  | "removeClaimableSet"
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
  | "learnUse"
  | "prepare"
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
  private lastSweep: Sweep;
  /** Unset by every change. */
  private explainer: Explainer | undefined = undefined;
  /** The nodes as they will be once the devices that are out of service are back. */
  private readonly mended: EmptyNodes;
  private readonly listeners = new Set<(event: EngineEvent) => void>();

  constructor(options: EngineOptions = {}) {
    this.state = new State(options);
    this.lastSweep = new Sweep(this.state, new Decisions(this.state, undefined), []);
    this.mended = new EmptyNodes(this.state.world.cluster, true);
  }

  /**
   * Adds or changes a node. The next pass looks at every waiting job again, so call it only for real changes.
   * The same goes for pools, topologies, claimables and queues.
   */
  setNode(spec: NodeSpec): void {
    setNode(this.change(["setNode", spec]), spec);
  }

  /** Its tasks still count for their queues until the driver reports them gone. */
  removeNode(name: string): void {
    this.change(["removeNode", name]).world.cluster.setNode(name, undefined);
  }

  /** Names a set of nodes, to which tasks can be confined. A pool that was never set has no nodes. */
  setPool(name: string, nodes: readonly string[]): void {
    this.changeLayout(["setPool", name, nodes]).pools.set(name, new Set(nodes));
  }

  removePool(name: string): void {
    this.changeLayout(["removePool", name]).pools.delete(name);
  }

  setTopology(spec: TopologySpec): void {
    this.changeLayout(["setTopology", spec]).topologies.set(spec.name, spec);
  }

  removeTopology(name: string): void {
    this.changeLayout(["removeTopology", name]).topologies.delete(name);
  }

  setClaimable(spec: ClaimableSpec): void {
    this.changeLayout(["setClaimable", spec]).claimables.set(spec.id, spec);
  }

  /** Whoever holds it keeps it. */
  removeClaimable(id: string): void {
    this.changeLayout(["removeClaimable", id]).claimables.delete(id);
  }

  /** Names the claimables that a request may use, the best first. A set that was never set is empty. */
  setClaimableSet(name: string, ids: readonly string[]): void {
    this.changeLayout(["setClaimableSet", name, ids]).claimableSets.set(name, ids);
  }

  removeClaimableSet(name: string): void {
    this.changeLayout(["removeClaimableSet", name]).claimableSets.delete(name);
  }

  /** Adds or changes a queue. Running jobs are untouched. A queue `default` always exists. */
  setQueue(spec: QueueSpec): void {
    const { world, precedence } = this.change(["setQueue", spec]);
    if (JSON.stringify(world.tree.find(spec.name)?.spec) !== JSON.stringify(spec)) precedence.clear();
    this.settleBeforeChanging(spec.name);
    world.tree.define(spec);
  }

  /** Its jobs wait as `QueueNotFound`. */
  removeQueue(name: string): void {
    const { world } = this.change(["removeQueue", name]);
    this.settleBeforeChanging(name);
    world.tree.undefine(name);
  }

  setForeignTask(spec: ForeignTaskSpec): void {
    this.change(["setForeignTask", spec]).foreignTasks.set(spec);
  }

  removeForeignTask(id: string): void {
    this.change(["removeForeignTask", id]).foreignTasks.remove(id);
  }

  /** Adds a job, or changes one and keeps its place in line. A task that is no longer listed has ended. */
  setJob(spec: JobSpec): void {
    this.change(["setJob", spec]);
    const job = this.state.jobs.get(spec.id);
    if (job) changeJob(this.state, job, spec);
    else addJob(this.state, spec);
  }

  /** The job ran and has ended. Its run time informs `adaptive` and forecasts. */
  finishJob(id: string, now: number): void {
    this.change(["finishJob", id, now]);
    const job = this.state.jobs.get(id);
    if (!job) return;
    if (job.runningTasks > 0) {
      const { user, limit, queue, tasks, submittedAt } = job.spec;
      const runTime = Math.max(0, now - job.startedAt);
      const request = tasks[0]?.request ?? {};
      const waited = now - runTime - submittedAt;
      this.state.learn({
        user,
        limit,
        queue,
        runTime,
        waited,
        endedAt: now,
        request,
        tasks: job.runningTasks,
      });
    }
    removeJob(this.state, job);
  }

  /** The job was cancelled or deleted. */
  removeJob(id: string): void {
    this.change(["removeJob", id]);
    const job = this.state.jobs.get(id);
    if (job) removeJob(this.state, job);
  }

  /** Started tasks (by default all) wait again in the job's old place: after a refused start, an eviction or a retry. */
  requeue(id: string, tasks?: readonly string[]): void {
    this.change(["requeue", id, tasks]);
    const job = this.state.jobs.get(id);
    if (job) requeueTasks(this.state, job, tasks);
  }

  /** The job's tasks stay where they are, and are not evicted again before `until`. `by` names who refused. */
  refuseEviction(id: string, until: number, by?: string): void {
    this.change(["refuseEviction", id, until, by]);
    const job = this.state.jobs.get(id);
    if (job) refuseEviction(this.state, job, until, by);
  }

  /** Tells a new engine about jobs that finished before it was made, oldest first. */
  learnRunTime(run: FinishedRun): void {
    this.change(["learnRunTime", run]);
    this.state.learn(run);
  }

  /** Tells a new engine what was used in runs that ended before it was made. It counts those that it sees by itself. */
  learnUse(run: PastRun): void {
    this.change(["learnUse", run]).unlearnt.push(run);
  }

  /**
   * Does some of the work that changes have left for the next pass, and starts no job. True while more is left.
   * With `now`, where more than `jobs` have come back into line, that many are back from `now`, not from that pass.
   */
  prepare(jobs: number, now?: number): boolean {
    const { lines } = this.state;
    if (now === undefined || lines.returning.size <= jobs) return lines.settle(jobs);
    this.change(["prepare", jobs, now]).lines.admitReturning(now, jobs);
    lines.settle(jobs);
    return true;
  }

  /** One round of decisions. Run it after any change, and at the `wakeAt` that the last one gave. */
  pass(now: number, options?: { readonly tried?: boolean }): PassResult {
    this.change(["pass", now]);
    const { last, result } = runPass(this.state, now, options?.tried === true);
    this.lastSweep = last;
    return result;
  }

  /**
   * Absent when nothing of the job waits. With `now`, priorities have aged until then, not until the last pass.
   * With `seenUsers`, it tells of no other user's name or past use.
   */
  standing(id: string, now?: number, seenUsers?: ReadonlySet<string>): Standing | undefined {
    const job = this.settled().jobs.get(id);
    return job && this.readStandings(job.queue, now, (standings) => standings.of(job), seenUsers);
  }

  /** A queue's waiting jobs in order: those in line, then those out of it. */
  line(
    queue: string,
    page: { readonly offset?: number; readonly limit?: number } = {},
    now?: number,
  ): Standing[] {
    const found = this.settled().world.tree.find(queue);
    if (!found) return [];
    return this.readStandings(found, now, (standings) =>
      standings.page(page.offset ?? 0, page.limit ?? Infinity),
    );
  }

  /** Why each job waits, in no order. The engine may change between two of them. */
  *reasons(): Generator<{ readonly queue: string; readonly reason: Reason }> {
    for (const job of this.state.jobs.values()) {
      const { lines } = this.settled();
      const bid = lines.firstBidOf(job);
      const isOut = lines.of(job.queue).outOfLine.has(job);
      const reason = bid ? this.explained().reasonOf(bid) : isOut && job.spec.ineligible;
      if (reason) yield { queue: job.spec.queue, reason };
    }
  }

  /** Why a job could never start, if that is so. It need not have been added. */
  whyOversized(spec: JobSpec): Reason | undefined {
    const { world } = this.state;
    const job = draftJob(world, spec, world.tree.root, 0);
    job.queue = this.settled().world.tree.find(spec.queue) ?? job.queue;
    const [bid] = makeBids(world, job, this.mended);
    return bid?.obstacle === "oversized" ? explainOversized(world, bid, this.mended) : undefined;
  }

  /** Parents before children, without the root. */
  queues(): QueueStatus[] {
    return describeQueues(this.settled(), this.explained());
  }

  nodes(): NodeStatus[] {
    return describeNodes(this.settled());
  }

  /** On all nodes together. Cordoned nodes and devices that are out of service add nothing. */
  freeRoom(): Resources {
    return describeFreeRoom(this.settled());
  }

  /** Absent for a queue in which past use orders nothing. */
  pastUse(queue: string, now: number): PastUseStatus | undefined {
    const found = this.settled().world.tree.find(queue);
    return found && this.readStandings(found, now, () => describePastUse(this.state, found, now));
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
    return () => this.listeners.delete(listener);
  }

  /** Repeats another engine's change, to keep a restored copy equal to it. */
  apply([method, ...parameters]: EngineEvent): void {
    Reflect.apply(this[method], this, parameters);
  }

  private change(event: EngineEvent): State {
    this.explainer = undefined;
    if (this.listeners.size > 0) for (const listener of this.listeners) listener(event);
    return this.state;
  }

  private changeLayout(event: EngineEvent): Layout {
    return this.change(event).world.cluster.changeLayout();
  }

  /** A job's clock starts in the line that it first enters, which must not depend on whether somebody has asked. */
  private settleBeforeChanging(queue: string): void {
    if (this.state.world.tree.find(queue)?.jobCount) this.state.lines.settle();
  }

  /** Puts the line's time back afterwards, so that asking never changes a decision. */
  private readStandings<T>(
    queue: Queue,
    now: number | undefined,
    read: (standings: Standings) => T,
    seenUsers?: ReadonlySet<string>,
  ): T {
    const line = this.state.lines.of(queue);
    line.agedUntil = Math.max(this.state.world.now, now ?? -Infinity);
    const answer = read(new Standings(this.state, this.explained(), line, seenUsers));
    line.agedUntil = undefined;
    return answer;
  }

  private explained(): Explainer {
    this.explainer ??= new Explainer(this.state, this.lastSweep);
    return this.explainer;
  }

  private settled(): State {
    this.state.lines.settle();
    return this.state;
  }
}
