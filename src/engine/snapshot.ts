import { createJob, setNode } from "./changes.js";
import type { Job, JobMemory, Placement, Task } from "./jobs/job.js";
import type { RunTimesSnapshot } from "./jobs/run-times.js";
import type {
  Allocation,
  EngineOptions,
  ForeignTaskSpec,
  JobSpec,
  NodeSpec,
  PastRun,
  QueueSpec,
} from "./model.js";
import type { Layout } from "./nodes/layout.js";
import { deviceNamesOf, type Seat } from "./nodes/node.js";
import type { Reprieve } from "./preemption/rights.js";
import type { PastUseSnapshot } from "./queues/past-use.js";
import type { State } from "./state.js";

/** For copying an engine within one program. It is not a stored format. */
export interface EngineSnapshot {
  readonly options: EngineOptions;
  readonly now: number;
  readonly resourceNames: readonly string[];
  /** Each with its devices in the order in which they were numbered. */
  readonly nodes: readonly (readonly [NodeSpec, readonly string[]])[];
  readonly layout: Pick<Layout, "pools" | "topologies" | "claimables" | "claimableSets">;
  readonly queues: readonly QueueSpec[];
  readonly foreignTasks: readonly (readonly [ForeignTaskSpec, readonly string[] | undefined])[];
  readonly jobs: readonly JobSnapshot[];
  /** Each is a job and the indexes of the tasks whose room is held together. */
  readonly held: readonly (readonly [string, readonly SeatedTask[]])[];
  readonly precedence: readonly (readonly [string, string])[];
  readonly claimants: readonly string[];
  readonly returning: readonly string[];
  readonly placeKeepers: readonly (readonly [string, number])[];
  readonly reprieves: readonly (readonly [string, Reprieve])[];
  readonly runTimes: RunTimesSnapshot;
  readonly pastUse: PastUseSnapshot;
  readonly unlearnt: readonly PastRun[];
  readonly jobsSeen: number;
  readonly startCount: number;
}

interface JobSnapshot extends JobMemory {
  readonly spec: JobSpec;
  readonly running: readonly SeatedTask[] | undefined;
}

interface SeatedTask extends Omit<Placement, "seat"> {
  readonly index: number;
  readonly node: string;
  readonly devices: readonly string[] | undefined;
  readonly allocations: readonly Allocation[] | undefined;
}

export function takeSnapshot(state: State): EngineSnapshot {
  const { world, lines } = state;
  const { cluster } = world;
  const { pools, topologies, claimables, claimableSets } = cluster.layout;
  const idOf = (job: Job): string => job.spec.id;
  const isKnown = (job: Job): boolean => state.jobs.get(job.spec.id) === job;
  return {
    options: state.options,
    now: world.now,
    resourceNames: [...world.resources.names],
    nodes: cluster.specs.map((spec) => [spec, [...cluster.nodeNamed(spec.name).deviceNames]]),
    layout: {
      pools: new Map(pools),
      topologies: new Map(topologies),
      claimables: new Map(claimables),
      claimableSets: new Map(claimableSets),
    },
    queues: world.tree.specs,
    foreignTasks: state.foreignTasks.all,
    jobs: Array.from(state.jobs.values(), snapshotOfJob),
    held: state.heldRoom.all.map(({ gang }) => [
      idOf(gang.job),
      gang.tasks.map((task) => seated(task, gang.job.tasks.indexOf(task))),
    ]),
    precedence: state.precedence.pairs.map(([winner, loser]) => [idOf(winner), idOf(loser)]),
    claimants: lines.all
      .flatMap(({ claimant }) => claimant ?? [])
      .filter(isKnown)
      .map(idOf),
    returning: Array.from(lines.returning, idOf),
    placeKeepers: [...lines.placeKeepers]
      .filter(([job]) => isKnown(job))
      .map(([job, until]) => [idOf(job), until]),
    reprieves: Array.from(state.reprieves, ([job, reprieve]) => [idOf(job), reprieve]),
    runTimes: state.runTimes.snapshot(),
    pastUse: world.tree.pastUse.snapshot(),
    unlearnt: [...state.unlearnt],
    jobsSeen: state.jobsSeen,
    startCount: world.running.startCount,
  };
}

/** Fills a new state. */
export function restoreSnapshot(state: State, snapshot: EngineSnapshot): void {
  const { world, lines } = state;
  const { cluster, running } = world;
  running.now = snapshot.now;
  running.startCount = snapshot.startCount;
  state.jobsSeen = snapshot.jobsSeen;
  state.runTimes.restore(snapshot.runTimes);
  for (const run of snapshot.unlearnt) state.unlearnt.push(run);
  for (const name of snapshot.resourceNames) world.resources.numberOf(name);
  for (const [spec, deviceNames] of snapshot.nodes) {
    for (const name of deviceNames) cluster.nodeNamed(spec.name).deviceNames.push(name);
    setNode(state, spec);
  }
  cluster.changeLayout().copy(snapshot.layout);
  for (const queue of snapshot.queues) world.tree.define(queue);
  for (const job of snapshot.jobs) restoreJob(state, job);
  for (const [spec, devices] of snapshot.foreignTasks) state.foreignTasks.set(spec, devices);

  const jobNamed = (id: string): Job => state.jobs.get(id) as Job;
  for (const [id, places] of snapshot.held) {
    const job = jobNamed(id);
    const tasks = places.map(({ index }) => job.tasks[index] as Task);
    const seats = places.map((place, n) => seatOf(state, tasks[n] as Task, place));
    state.heldRoom.hold(
      { gang: world.gangOf(job, tasks), seats },
      places[0]?.startedAt,
      places[0]?.startNumber,
    );
  }
  for (const [winner, loser] of snapshot.precedence) state.precedence.note(jobNamed(winner), jobNamed(loser));
  for (const [id, reprieve] of snapshot.reprieves) state.reprieves.set(jobNamed(id), reprieve);
  for (const [id, until] of snapshot.placeKeepers) lines.placeKeepers.set(jobNamed(id), until);
  for (const id of snapshot.returning) lines.returning.add(jobNamed(id));
  lines.settle(0);
  world.tree.pastUse.restore(snapshot.pastUse);
  for (const job of snapshot.claimants.map(jobNamed)) lines.of(job.queue).claimant = job;
}

function snapshotOfJob(job: Job): JobSnapshot {
  const { spec, sequence, returnedAt, failedAt, overdue, reservedAfterStart, expectedRunTime, keepsPlace } =
    job;
  const running =
    job.runningTasks > 0
      ? job.tasks.flatMap((task, index) => (task.isWaiting ? [] : seated(task, index)))
      : undefined;
  return {
    spec,
    sequence,
    returnedAt,
    failedAt,
    overdue,
    reservedAfterStart,
    expectedRunTime,
    keepsPlace,
    running,
  };
}

function seated(task: Task, index: number): SeatedTask {
  const { seat, ...placement } = task.placement as Placement;
  return {
    ...placement,
    index,
    node: seat.node.name,
    devices: deviceNamesOf(seat),
    allocations: seat.allocations,
  };
}

function seatOf({ world: { cluster } }: State, task: Task, { node, devices, allocations }: SeatedTask): Seat {
  return cluster.seatOf(task, cluster.nodeNamed(node), devices, allocations);
}

function restoreJob(state: State, { spec, sequence, running = [], ...memory }: JobSnapshot): void {
  const job = Object.assign(createJob(state, spec, sequence), memory);
  if (job.keepsPlace) state.lines.keepingPlace.add(job);
  for (const place of running) {
    const { index, presence, evicted, startedAt, startNumber, endsBy } = place;
    const task = job.tasks[index] as Task;
    state.world.running.place(task, {
      seat: seatOf(state, task, place),
      presence,
      evicted,
      startedAt,
      startNumber,
      endsBy,
    });
  }
}
