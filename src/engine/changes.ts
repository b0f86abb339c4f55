/** What drivers may do to jobs and nodes. */

import { Job, type Placement, Task } from "./jobs/job.js";
import { DEFAULT_PROMISE_SECONDS, PromisedRoom } from "./jobs/promised-room.js";
import type { World } from "./jobs/world.js";
import type { JobSpec, NodeSpec, TaskSpec } from "./model.js";
import { deviceNamesOf } from "./nodes/node.js";
import { toNeeds } from "./resources/amounts.js";
import type { State } from "./state.js";

export function addJob(state: State, spec: JobSpec): void {
  const job = createJob(state, spec, state.jobsSeen++);
  job.expectedRunTime = state.runTimes.expect(spec.user, spec.limit);
  job.failedAt = spec.failingSince;
  for (const task of job.tasks) adopt(state, task);
}

/** A job whose tasks all wait, which the engine does not know of. */
export function draftJob(world: World, spec: JobSpec, queue: Job["queue"], sequence: number): Job {
  const job = new Job(spec, queue, sequence);
  job.setTasks(spec.tasks.map((task) => new Task(job, task, world.shapes.ofTask(task))));
  job.promise = promiseOf(world, spec);
  return job;
}

export function createJob(state: State, spec: JobSpec, sequence: number): Job {
  const { world } = state;
  const job = draftJob(world, spec, world.tree.named(spec.queue), sequence);
  countJob(world, job, 1);
  state.jobs.set(spec.id, job);
  state.lines.withdraw(job);
  return job;
}

export function changeJob(state: State, job: Job, spec: JobSpec): void {
  const { world, lines, heldRoom } = state;
  const { running } = world;
  const old = job.spec;
  const held = heldRoom.releaseAllOf(job);
  lines.withdraw(job);
  countJob(world, job, -1);

  // A running task is counted with its job's settings, so it is counted afresh when they change.
  const isRecounted = isCountedOtherwise(old, spec);
  const before = new Map(job.tasks.map((task) => [task.spec.name, { task, placement: task.placement }]));
  const unchanged = new Set(isRecounted ? [] : spec.tasks);
  for (const task of job.tasks) if (!unchanged.has(task.spec)) running.place(task, undefined);

  if (spec.limit !== old.limit) job.expectedRunTime = state.runTimes.expect(spec.user, spec.limit);
  if (spec.queue !== old.queue || spec.priority !== old.priority) state.precedence.forget(job);
  if (spec.queue !== old.queue || spec.ineligible) forgetFailure(job);
  if (!spec.ineligible && (old.ineligible || spec.queue !== old.queue)) lines.returning.add(job);
  if (isRecounted) job.promise = promiseOf(world, spec);
  job.queue = world.tree.named(spec.queue);
  job.spec = spec;
  job.setTasks(
    spec.tasks.map((taskSpec) => {
      const { task, placement } = before.get(taskSpec.name) ?? {};
      if (task?.spec === taskSpec && !isRecounted) return task;
      const successor = new Task(job, taskSpec, world.shapes.ofTask(taskSpec));
      const isRestated = task?.spec !== taskSpec;
      const runsOn =
        placement &&
        (!isRestated || (taskSpec.node ?? placement.seat.node.name) === placement.seat.node.name);
      if (task && runsOn) carryOn(world, successor, task, placement);
      else if (isRestated) adopt(state, successor);
      return successor;
    }),
  );
  countJob(world, job, 1);
  if (!spec.ineligible && spec.queue === old.queue) heldRoom.resume(job, held);
}

export function removeJob(state: State, job: Job): void {
  state.heldRoom.releaseAllOf(job);
  state.lines.forget(job);
  state.precedence.forget(job);
  if (state.reprieves.size > 0) state.reprieves.delete(job);
  for (const task of job.tasks) state.world.running.place(task, undefined);
  countJob(state.world, job, -1);
  state.jobs.delete(job.spec.id);
}

export function requeueTasks({ world, lines }: State, job: Job, names: readonly string[] | undefined): void {
  lines.withdraw(job);
  const chosen = names && new Set(names);
  for (const task of job.tasks) {
    if (!task.isWaiting && (!chosen || chosen.has(task.spec.name))) world.running.place(task, undefined);
  }
}

export function refuseEviction(state: State, job: Job, until: number, by: string | undefined): void {
  state.lines.withdraw(job);
  state.reprieves.set(job, { until, by });
  for (const task of job.tasks) {
    if (!task.placement?.evicted) continue;
    const presence = task.spec.leaving ? "leaving" : "staying";
    state.world.running.place(task, { ...task.placement, presence, evicted: false });
  }
}

/** Those that were on the node before it had separate devices are put on some. */
export function setNode({ world, heldRoom, foreignTasks }: State, spec: NodeSpec): void {
  const { cluster, running, resources } = world;
  const node = cluster.nodeNamed(spec.name);
  const hasSameDevices =
    node.deviceResource === (spec.devices === undefined ? -1 : resources.numberOf(spec.devices));
  for (const task of hasSameDevices ? [] : [...running.on(node)])
    if (task.isHeld) heldRoom.releaseAllOf(task.job);
  const tasks = hasSameDevices
    ? []
    : Array.from(running.on(node), (task) => ({ task, placement: task.placement as Placement }));
  const foreign = hasSameDevices ? [] : foreignTasks.removeFrom(node);
  for (const { task } of tasks) running.place(task, undefined);
  cluster.setNode(spec.name, spec);
  for (const { task, placement } of tasks) {
    running.place(task, {
      ...placement,
      seat: cluster.seatOf(task, node, task.spec.devices, placement.seat.allocations),
    });
  }
  for (const task of foreign) foreignTasks.set(task);
}

function isCountedOtherwise(a: JobSpec, b: JobSpec): boolean {
  return (
    a.queue !== b.queue ||
    a.limit !== b.limit ||
    a.priority !== b.priority ||
    a.user !== b.user ||
    a.promiseFor !== b.promiseFor ||
    JSON.stringify(a.minResources) !== JSON.stringify(b.minResources)
  );
}

function promiseOf({ resources }: World, { minResources, promiseFor }: JobSpec): PromisedRoom | undefined {
  return (
    minResources &&
    new PromisedRoom(toNeeds(resources.toVector(minResources)), promiseFor ?? DEFAULT_PROMISE_SECONDS)
  );
}

/** A node is usable while a task of an eligible job may use it. */
function countJob({ tree, usable }: World, job: Job, sign: 1 | -1): void {
  tree.countJob(job.queue, sign);
  if (!job.spec.ineligible) for (const { shape } of job.tasks) usable.countUser(shape.pool, sign);
}

/** Starts a task that the driver says is running already. */
function adopt({ world, unlearnt }: State, task: Task): void {
  const { node, startedAt, devices, allocations, leaving, request }: TaskSpec = task.spec;
  if (node === undefined) return;
  const { cluster, running, now } = world;
  const { queue, user, submittedAt } = task.job.spec;
  const seat = cluster.seatOf(task, cluster.nodeNamed(node), devices, allocations);
  const since = startedAt ?? Math.max(now, submittedAt);
  running.place(task, running.placementOf(task, seat, leaving ? "leaving" : "staying", since));
  if (startedAt !== undefined)
    unlearnt.push({ queue, user, resources: request, from: since, until: Infinity });
}

/** What the driver says of its devices wins over what the engine remembers. */
function carryOn({ cluster, running }: World, task: Task, old: Task, placement: Placement): void {
  const { seat, evicted, startedAt, startNumber } = placement;
  const { devices, allocations, claims, leaving } = task.spec;
  const names = devices ?? (isSameRequest(task, old) ? deviceNamesOf(seat) : undefined);
  const newSeat = cluster.seatOf(task, seat.node, names, allocations ?? (claims && seat.allocations));
  const presence = evicted || leaving ? "leaving" : "staying";
  running.place(task, { ...running.placementOf(task, newSeat, presence, startedAt, startNumber), evicted });
}

function isSameRequest(a: Task, b: Task): boolean {
  return JSON.stringify(a.shape.needs) === JSON.stringify(b.shape.needs);
}

/** A job that leaves its line gives up its clock. */
function forgetFailure(job: Job): void {
  job.failedAt = undefined;
  job.overdue = false;
  job.reservedAfterStart = undefined;
}
