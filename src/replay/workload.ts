/** The jobs of a trace that can run on a cluster, ready to be replayed under any strategy. */

import type { QueueDefinition } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { defaultLimit, longestLimit } from "../backend/queue-access.js";
import { lineageIn } from "../backend/queue-tree.js";
import {
  CPU,
  checkQueueTree,
  Engine,
  type EngineOptions,
  GPU,
  type JobSpec,
  MEMORY,
  type QueueSpec,
  type QueueStatus,
  ROOT_QUEUE,
} from "../engine/index.js";
import { buildCluster, type Cluster, type ClusterOptions } from "./cluster.js";
import { type Demand, type Trace, type TraceJob, totalOf } from "./trace.js";
import type { Variant } from "./variants.js";
import { countOf, describeSkipped } from "./wording.js";

export interface Workload {
  readonly name: string;
  /** Never empty. A job's index here is its id in the engine. */
  readonly jobs: readonly TraceJob[];
  /** Each job's amount of the main resource. */
  readonly sizes: Float64Array;
  /** The main resource: GPUs or CPUs, whichever the jobs keep busier. */
  readonly resource: string;
  readonly cluster: Cluster;
  readonly queues: readonly QueueSpec[];
  /** The names of the queues that have jobs. */
  readonly usedQueues: readonly string[];
  readonly skipped: Readonly<Record<string, number>>;
  readonly notes: readonly string[];
}

export function prepareWorkload(given: Trace, options: ClusterOptions): Workload {
  const trace = withQueueLimits(options.queues ?? [], withQueuesSpeltAsIn(options.queues ?? [], given));
  const cluster = buildCluster(trace, options);
  const queues = allQueues(trace, options.queues ?? []);
  const findObstacle = obstacleFinder(cluster, queues);
  const skipped = { ...trace.skipped };
  const notes = [...trace.notes, ...cluster.notes];

  const jobs = trace.jobs.filter((job) => {
    const obstacle = findObstacle(job);
    if (!obstacle) return true;
    if (!skipped[obstacle.cause])
      notes.push(`Skipped job ${job.id} (${obstacle.cause}), and any like it. ${obstacle.detail}`);
    skipped[obstacle.cause] = (skipped[obstacle.cause] ?? 0) + 1;
    return false;
  });
  if (jobs.length === 0) {
    const message = `No job of ${trace.name} can run here (${describeSkipped(skipped)}). ${notes.at(-1)}`;
    throw new HeadwayError("invalid", message);
  }

  const resource = mainResource(jobs, cluster);
  const sizes = new Float64Array(jobs.length);
  const usedQueues = new Set<string>();
  jobs.forEach((job, index) => {
    sizes[index] = totalOf(job.demand, resource);
    usedQueues.add(job.queue);
  });
  if (sizes.every((size) => size === 0)) notes.push("No job asks for a resource that is limited here.");
  return {
    name: trace.name,
    jobs,
    sizes,
    resource,
    cluster,
    queues,
    usedQueues: [...usedQueues].sort(),
    skipped,
    notes,
  };
}

export function createEngine(
  { cluster, queues }: Pick<Workload, "cluster" | "queues">,
  variant: Variant = {},
  options: EngineOptions = {},
): Engine {
  const engine = new Engine(options);
  for (const node of cluster.nodes) engine.setNode(node);
  for (const [name, nodes] of cluster.pools) engine.setPool(name, nodes);
  if (variant.fairShare) engine.setQueue({ name: ROOT_QUEUE, ...variant });
  for (const queue of queues) engine.setQueue({ ...queue, ...variant });
  return engine;
}

/** All that the engine is told about a job. Its duration is not among it. */
export function specOf(job: TraceJob, id: string, cluster: Cluster): JobSpec {
  return {
    id,
    queue: job.queue,
    user: job.user,
    priority: job.priority,
    submittedAt: job.submit,
    limit: job.limit,
    tasks: cluster.tasks.get(job.demand) ?? [],
  };
}

/** Slurm's partition "GPU" can only be configured as "gpu", since a Queue's name is in lower case. */
function withQueuesSpeltAsIn(queues: readonly QueueSpec[], trace: Trace): Trace {
  const exact = new Set(queues.map(({ name }) => name));
  const byLowerCase = new Map(queues.map(({ name }) => [name.toLowerCase(), name]));
  const renamed = new Map<string, string>();
  const jobs = trace.jobs.map((job) => {
    const queue = exact.has(job.queue) ? undefined : byLowerCase.get(job.queue.toLowerCase());
    if (queue === undefined) return job;
    renamed.set(job.queue, queue);
    return { ...job, queue };
  });
  const notes = [...renamed].map(
    ([from, to]) =>
      `The trace's queue '${from}' was taken for '${to}', from which it differs only in letter case.`,
  );
  return { ...trace, jobs, notes: [...trace.notes, ...notes] };
}

/** `default-time` and `max-time`. A job runs for as long as it really did, even where they would have stopped it. */
function withQueueLimits(queues: readonly QueueDefinition[], trace: Trace): Trace {
  if (queues.every(({ defaultTime, maxTime }) => (defaultTime ?? maxTime) === undefined)) return trace;
  const lineages = new Map(
    Array.from(new Set(trace.jobs.map(({ queue }) => queue)), (name) => [name, lineageIn(queues, name)]),
  );

  let tooLong = 0;
  const jobs = trace.jobs.map((job) => {
    const lineage = lineages.get(job.queue) ?? [];
    const allowed = Math.min(job.limit ?? defaultLimit(lineage) ?? Infinity, longestLimit(lineage));
    if (job.duration > allowed) tooLong += 1;
    return allowed === Infinity ? job : { ...job, limit: Math.max(allowed, job.duration) };
  });
  const note = `${countOf(tooLong, "job")} ran longer than default-time or max-time allows, and ran whole here too.`;
  return { ...trace, jobs, notes: tooLong > 0 ? [...trace.notes, note] : trace.notes };
}

function allQueues(trace: Trace, given: readonly QueueSpec[]): QueueSpec[] {
  const queues = new Map(given.map((queue) => [queue.name, queue]));
  for (const { queue: name } of trace.jobs) {
    if (!queues.has(name)) queues.set(name, { name });
  }
  const [problem] = checkQueueTree([...queues.values()]);
  if (problem) throw new HeadwayError("invalid", problem.message);
  return [...queues.values()];
}

interface Obstacle {
  readonly cause: string;
  readonly detail: string;
}

/** Finds what would keep a job waiting for ever, asking the engine once for each queue and demand. */
function obstacleFinder(cluster: Cluster, queues: readonly QueueSpec[]): (job: TraceJob) => Obstacle | null {
  const engine = createEngine({ cluster, queues });
  engine.pass(0);
  const statuses = new Map(engine.queues().map((status) => [status.name, status]));
  const known = new Map(queues.map(({ name }) => [name, new Map<Demand, Obstacle | null>()]));

  function examine(job: TraceJob, queue: QueueStatus | undefined): Obstacle | null {
    if (!queue || queue.children.length > 0) {
      return { cause: "in a parent queue", detail: `Queue ${job.queue} has queues below it.` };
    }
    if (queue.closed) return { cause: "in a closed queue", detail: `Queue ${job.queue} is closed.` };
    const reason = engine.whyOversized(specOf(job, job.id, cluster));
    return reason ? { cause: "oversized", detail: reason.message } : null;
  }

  return (job) => {
    const byDemand = known.get(job.queue);
    let obstacle = byDemand?.get(job.demand);
    if (obstacle === undefined) {
      obstacle = examine(job, statuses.get(job.queue));
      byDemand?.set(job.demand, obstacle);
    }
    return obstacle;
  };
}

function mainResource(jobs: readonly TraceJob[], { capacity }: Cluster): string {
  const loadOf = (resource: string): number =>
    jobs.reduce((work, job) => work + totalOf(job.demand, resource) * job.duration, 0) /
    (capacity[resource] ?? Infinity);
  const limited = [GPU, CPU].filter((resource) => capacity[resource]);
  if (limited.length < 2) return limited[0] ?? MEMORY;
  return loadOf(GPU) >= loadOf(CPU) ? GPU : CPU;
}
