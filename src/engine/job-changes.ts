/** What drivers may do to a job. */

import { Job, Task } from "./jobs/job.js";
import { leaveLine, withdraw } from "./line/lines.js";
import type { JobSpec, TaskSpec } from "./model.js";
import type { State } from "./state.js";

export function addJob(state: State, spec: JobSpec): void {
  state.forgetEvictions();
  const job = createJob(state, spec, state.jobsSeen++);
  job.expectedRunTime = state.runTimes.expect(spec.user, spec.limit);
  for (const task of job.tasks) adopt(state, task);
}

/** A job whose tasks all wait. */
export function createJob(state: State, spec: JobSpec, sequence: number): Job {
  const job = new Job(spec, state.tree.named(spec.queue), sequence);
  job.tasks = spec.tasks.map((task) => new Task(job, task, state.shapes.ofTask(task)));
  state.tree.countJob(job.queue, 1);
  state.jobs.set(spec.id, job);
  withdraw(state, job);
  return job;
}

export function changeJob(state: State, job: Job, spec: JobSpec): void {
  withdraw(state, job);
  const before = new Map(job.tasks.map((task) => [task.spec.name, task]));
  const listed = new Map(spec.tasks.map((task) => [task.name, task]));
  const movesAll = spec.queue !== job.spec.queue || spec.limit !== job.spec.limit;

  // A running task is counted with its queue, limit and request, so it is counted afresh when they change.
  const placements = new Map<
    string,
    Pick<Task, "node" | "startedAt" | "startNumber" | "devices" | "evicted">
  >();
  for (const [name, task] of before) {
    const next = listed.get(name);
    if (next === task.spec && !movesAll) continue;
    if (task.node && (next === task.spec || (next?.node ?? task.node.name) === task.node.name)) {
      const { node, startedAt, startNumber, devices, evicted } = task;
      placements.set(name, { node, startedAt, startNumber, devices, evicted });
    }
    state.running.stop(task);
  }

  if (spec.limit !== job.spec.limit) job.expectedRunTime = state.runTimes.expect(spec.user, spec.limit);
  if (spec.queue !== job.spec.queue) moveToQueue(state, job, spec.queue);
  if (spec.priority !== job.spec.priority) state.forgetEvictions();
  if (spec.ineligible) forgetFailure(state, job);
  job.spec = spec;
  job.tasks = spec.tasks.map((taskSpec) => {
    const old = before.get(taskSpec.name);
    if (old?.spec === taskSpec && !movesAll) return old;
    const task = new Task(job, taskSpec, state.shapes.ofTask(taskSpec));
    const placement = placements.get(taskSpec.name);
    if (placement?.node) {
      task.evicted = placement.evicted;
      if (task.shape.key === old?.shape.key) task.devices = placement.devices;
      state.running.start(task, placement.node, placement.startedAt, placement.startNumber);
    } else if (old?.spec !== taskSpec) {
      adopt(state, task);
    }
    return task;
  });
}

export function removeJob(state: State, job: Job): void {
  leaveLine(state, job);
  forgetFailure(state, job);
  job.unsettled = false;
  for (const task of job.tasks) state.running.stop(task);
  state.tree.countJob(job.queue, -1);
  state.jobs.delete(job.spec.id);
  state.forgetEvictions();
}

export function requeueTasks(state: State, job: Job, names: readonly string[] | undefined): void {
  withdraw(state, job);
  const chosen = names && new Set(names);
  for (const task of job.tasks) {
    if (!chosen || chosen.has(task.spec.name)) state.running.stop(task);
  }
}

export function refuseEviction(state: State, job: Job, until: number): void {
  withdraw(state, job);
  state.protectedUntil.set(job.spec.id, until);
  state.recentEvictions.delete(job.spec.id);
  for (const task of job.tasks) state.running.setEvicted(task, false);
}

/** Starts a task that the driver says is running already. */
function adopt(state: State, task: Task): void {
  const { node, startedAt }: TaskSpec = task.spec;
  if (node === undefined) return;
  const since = startedAt ?? Math.max(state.now, task.job.spec.submittedAt);
  state.running.start(task, state.cluster.nodeNamed(node), since);
}

function moveToQueue(state: State, job: Job, name: string): void {
  forgetFailure(state, job);
  job.overdue = false;
  state.tree.countJob(job.queue, -1);
  job.queue = state.tree.named(name);
  state.tree.countJob(job.queue, 1);
}

/** A job that leaves its line gives up its clock, and whatever was held for it. */
function forgetFailure(state: State, job: Job): void {
  job.failedAt = undefined;
  job.reservedAfterStart = undefined;
  if (job.queue.claimant === job) job.queue.claimant = undefined;
  if (state.preemptors.size > 0) state.preemptors.delete(job);
}
