import { createJob } from "./job-changes.js";
import type { Job, JobMemory } from "./jobs/job.js";
import type { RunTimesSnapshot } from "./jobs/run-times.js";
import { applyPolicy } from "./line/lines.js";
import type { EngineOptions, ForeignTaskSpec, JobSpec, NodeSpec, QueueSpec } from "./model.js";
import type { State } from "./state.js";

/** For copying an engine within one program. It is not a stored format. */
export interface EngineSnapshot {
  readonly options: EngineOptions;
  readonly now: number;
  readonly resourceNames: readonly string[];
  readonly nodes: readonly NodeSpec[];
  readonly pools: readonly (readonly [string, readonly string[]])[];
  readonly queues: readonly QueueSpec[];
  readonly foreignTasks: readonly ForeignTaskSpec[];
  readonly jobs: readonly JobSnapshot[];
  readonly preemptors: readonly (readonly [string, readonly string[]])[];
  readonly claimants: readonly string[];
  readonly protectedUntil: readonly (readonly [string, number])[];
  readonly recentEvictions: readonly (readonly [string, number])[];
  readonly runTimes: RunTimesSnapshot;
  readonly jobsSeen: number;
  readonly startCount: number;
}

interface JobSnapshot extends JobMemory {
  readonly spec: JobSpec;
  readonly running: readonly RunningTask[] | undefined;
}

interface RunningTask {
  readonly index: number;
  readonly node: string;
  readonly startedAt: number;
  readonly startNumber: number;
  readonly devices: readonly number[] | undefined;
  readonly evicted: boolean;
}

export function takeSnapshot(state: State): EngineSnapshot {
  return {
    options: state.options,
    now: state.now,
    resourceNames: [...state.resources.names],
    nodes: state.cluster.nodes.flatMap((node) => node.spec ?? []),
    pools: [...state.cluster.pools].map(([name, nodes]) => [name, [...nodes]]),
    queues: state.tree.specs,
    foreignTasks: [...state.foreignTasks.values()].map((task) => task.spec),
    jobs: Array.from(state.jobs.values(), snapshotOfJob),
    preemptors: [...state.preemptors].map(([job, nodes]) => [job.spec.id, nodes]),
    claimants: state.tree.queues.flatMap((queue) => queue.claimant?.spec.id ?? []),
    protectedUntil: [...state.protectedUntil],
    recentEvictions: [...state.recentEvictions],
    runTimes: state.runTimes.snapshot(),
    jobsSeen: state.jobsSeen,
    startCount: state.running.startCount,
  };
}

/** Fills a new state. */
export function restoreSnapshot(state: State, snapshot: EngineSnapshot): void {
  state.now = snapshot.now;
  state.jobsSeen = snapshot.jobsSeen;
  state.running.startCount = snapshot.startCount;
  state.runTimes.restore(snapshot.runTimes);
  for (const name of snapshot.resourceNames) state.resources.numberOf(name);
  for (const node of snapshot.nodes) state.cluster.setNode(node);
  for (const [name, nodes] of snapshot.pools) state.cluster.setPool(name, nodes);
  for (const queue of snapshot.queues) applyPolicy(state, state.tree.define(queue));
  for (const job of snapshot.jobs) restoreJob(state, job);
  for (const task of snapshot.foreignTasks) state.addForeignTask(task);
  for (const [id, until] of snapshot.protectedUntil) state.protectedUntil.set(id, until);
  for (const [id, count] of snapshot.recentEvictions) state.recentEvictions.set(id, count);

  const jobNamed = (id: string): Job => state.jobs.get(id) as Job;
  for (const [id, nodes] of snapshot.preemptors) state.preemptors.set(jobNamed(id), nodes);
  for (const job of snapshot.claimants.map(jobNamed)) job.queue.claimant = job;
}

function snapshotOfJob(job: Job): JobSnapshot {
  const { spec, sequence, failedAt, reservedAfterStart, expectedRunTime, overdue } = job;
  const running = job.runningTasks > 0 ? runningTasksOf(job) : undefined;
  return { spec, sequence, failedAt, reservedAfterStart, expectedRunTime, overdue, running };
}

function runningTasksOf(job: Job): RunningTask[] {
  return job.tasks.flatMap(({ node, startedAt, startNumber, devices, evicted }, index) =>
    node ? [{ index, node: node.name, startedAt, startNumber, devices, evicted }] : [],
  );
}

function restoreJob(state: State, { spec, sequence, running = [], ...memory }: JobSnapshot): void {
  const job = Object.assign(createJob(state, spec, sequence), memory);
  for (const { index, node, startedAt, startNumber, devices, evicted } of running) {
    const task = job.tasks[index];
    if (!task) continue;
    task.devices = devices;
    task.evicted = evicted;
    state.running.start(task, state.cluster.nodeNamed(node), startedAt, startNumber);
  }
}
