/** What a trace is replayed on, and how its jobs become the engine's tasks there. */

import { HeadwayError } from "../backend/errors.js";
import type { NodeSpec, QueueSpec, Resources, TaskSpec } from "../engine/model.js";
import { CPU, describeAmount, GPU, MEMORY } from "../engine/resources/units.js";
import { type Advice, type Advised, adviceOf } from "./advice.js";
import { HEAP_BYTES, heapLeftBeside, MORE_HEAP_ADVICE } from "./heap.js";
import { type Demand, type Trace, totalOf } from "./trace.js";

/** The node label that NVIDIA's GPU feature discovery sets. */
export const GPU_MODEL_LABEL = "nvidia.com/gpu.product";

const TRACE_RESOURCES = [CPU, MEMORY, GPU];

export interface ClusterOptions extends Advised {
  /** One pooled node, on which resources that are not listed are unlimited. Default: the trace's machine. */
  readonly capacity?: Resources | undefined;
  /** Real nodes, in place of a pooled one. */
  readonly nodes?: readonly NodeSpec[] | undefined;
  /** Queues that only the trace names get the default settings. */
  readonly queues?: readonly QueueSpec[] | undefined;
}

export interface Cluster {
  readonly nodes: readonly NodeSpec[];
  /** Of all nodes together, without the resources that are unlimited. */
  readonly capacity: Resources;
  /** Node names, by the name of the pool that tasks ask for. */
  readonly pools: ReadonlyMap<string, readonly string[]>;
  readonly tasks: ReadonlyMap<Demand, readonly TaskSpec[]>;
  readonly notes: readonly string[];
}

export function buildCluster(trace: Trace, options: ClusterOptions): Cluster {
  const demands = new Set<Demand>();
  for (const job of trace.jobs) demands.add(job.demand);
  if (options.nodes) return realCluster([...demands], options.nodes, taskMaker(trace));
  const capacity = options.capacity ?? trace.machine;
  if (!capacity) throw missingMachineError(trace, adviceOf(options));
  return pooledCluster([...demands], capacity, options, taskMaker(trace));
}

function pooledCluster(
  demands: readonly Demand[],
  capacity: Resources,
  options: ClusterOptions,
  tasksOf: TaskMaker,
): Cluster {
  const { queues = [] } = options;
  // A resource that nothing limits decides nothing. Without it, many more jobs look alike to the engine.
  const limits = [
    capacity,
    ...queues.flatMap((queue) => [queue.capability, queue.deserved, queue.guarantee, queue.userCapability]),
  ];
  const resources = TRACE_RESOURCES.filter((resource) => limits.some((limit) => limit && resource in limit));
  const splitsGpus = (demand: Demand): boolean => GPU in capacity && sharesGpu(demand);

  const byRequest = new Map<string, readonly TaskSpec[]>();
  const tasks = new Map<Demand, readonly TaskSpec[]>();
  for (const demand of demands) {
    // On one node a gang is as good as one task, unless each replica needs room on a device of its own.
    const replicas = splitsGpus(demand) ? demand.replicas : 1;
    const amountOf = (resource: string): number =>
      splitsGpus(demand) ? (demand.request[resource] ?? 0) : totalOf(demand, resource);
    const request = requestOf(resources, amountOf);
    const key = JSON.stringify([request, replicas]);
    const shared = byRequest.get(key) ?? tasksOf(new Array(replicas).fill(request));
    byRequest.set(key, shared);
    tasks.set(demand, shared);
  }

  const node: NodeSpec = {
    name: "pool",
    capacity: { ...requestOf(resources, () => Infinity), ...capacity },
    ...(demands.some(splitsGpus) && { devices: GPU }),
  };
  const notes = demands.some((demand) => demand.gpuModels)
    ? [`One pooled node has no GPU models, so any job could use any GPU. ${adviceOf(options).separateNodes}`]
    : [];
  return { nodes: [node], capacity, pools: new Map(), tasks, notes };
}

function realCluster(demands: readonly Demand[], given: readonly NodeSpec[], tasksOf: TaskMaker): Cluster {
  const nodes = demands.some(sharesGpu) ? given.map((node) => ({ ...node, devices: GPU })) : given;
  const capacity = requestOf(TRACE_RESOURCES, (resource) => {
    const total = nodes.reduce((sum, node) => sum + (node.capacity[resource] ?? 0), 0);
    return total === Infinity ? 0 : total;
  });
  const sizes = [...new Map(nodes.map((node) => [JSON.stringify(node.capacity), node.capacity])).values()];

  const hasModels = nodes.some((node) => node.labels?.[GPU_MODEL_LABEL] !== undefined);
  const pools = new Map<string, readonly string[]>();
  const tasks = new Map<Demand, readonly TaskSpec[]>();
  for (const demand of demands) {
    const { gpuModels, request, replicas, span } = demand;
    const pool = hasModels && request[GPU] ? gpuModels?.join("|") : undefined;
    if (gpuModels && pool && !pools.has(pool)) {
      const names = nodes.filter((node) => hasModel(node, gpuModels)).map((node) => node.name);
      pools.set(pool, names);
    }
    const parts = span === "as-needed" ? fewestParts(request, sizes, nodes) : (span ?? 1);
    const requests = parts > 1 ? deal(request, parts) : new Array(replicas).fill(request);
    tasks.set(demand, tasksOf(requests, pool));
  }
  const notes =
    !hasModels && demands.some((demand) => demand.gpuModels)
      ? ["The nodes name no GPU models, so any job could use any GPU."]
      : [];
  return { nodes, capacity, pools, tasks, notes };
}

function sharesGpu(demand: Demand): boolean {
  return !Number.isInteger(demand.request[GPU] ?? 0);
}

/** "T4" is the model of a node that is labelled "T4" or "Tesla-T4". */
function hasModel(node: NodeSpec, models: readonly string[]): boolean {
  const product = `-${node.labels?.[GPU_MODEL_LABEL]?.toLowerCase()}-`;
  return models.some((model) => product.includes(`-${model.toLowerCase()}-`));
}

/** The fewest equal parts of `total` that the empty nodes could hold, or 1 if there is no such number. */
function fewestParts(total: Resources, sizes: readonly Resources[], nodes: readonly NodeSpec[]): number {
  const amounts = Object.entries(total);
  const partsOn = (size: Resources): number =>
    Math.max(1, ...amounts.map(([resource, amount]) => Math.ceil(amount / (size[resource] ?? 0))));
  const roomFor = (parts: number, { capacity }: NodeSpec): number =>
    Math.min(
      ...amounts.map(([name, amount]) => Math.floor((capacity[name] ?? 0) / Math.ceil(amount / parts))),
    );
  const options = sizes.map(partsOn).filter(Number.isFinite);
  options.sort((a, b) => a - b);
  return options.find((parts) => nodes.reduce((room, node) => room + roomFor(parts, node), 0) >= parts) ?? 1;
}

/** Deals whole units round like cards: 10 CPUs in 3 parts are 4, 3 and 3. */
function deal(total: Resources, parts: number): Resources[] {
  return Array.from({ length: parts }, (_, part) =>
    requestOf(TRACE_RESOURCES, (resource) => {
      const amount = total[resource] ?? 0;
      if (!Number.isInteger(amount)) return amount / parts;
      return Math.floor(amount / parts) + (part < amount % parts ? 1 : 0);
    }),
  );
}

function requestOf(resources: readonly string[], amountOf: (resource: string) => number): Resources {
  const amounts = resources.map((resource) => [resource, amountOf(resource)] as const);
  return Object.fromEntries(amounts.filter(([, amount]) => amount > 0));
}

type TaskMaker = (requests: readonly Resources[], pool?: string) => TaskSpec[];

/** Makes the tasks of each kind of job, for as long as there is memory for them. */
function taskMaker(trace: Trace): TaskMaker {
  let bytesLeft = heapLeftBeside(trace.jobs.length);
  return (requests, pool) => {
    bytesLeft -= HEAP_BYTES.shape + requests.length * HEAP_BYTES.task;
    if (bytesLeft < 0) {
      const problem = `There is no memory for so many jobs, of so many sizes, as ${trace.name} has.`;
      throw new HeadwayError("invalid", `${problem} ${MORE_HEAP_ADVICE}`);
    }
    return requests.map((request, index) => ({ name: String(index), request, ...(pool && { pool }) }));
  };
}

function missingMachineError(trace: Trace, advice: Advice): HeadwayError {
  const gpus = peakDemand(trace, GPU);
  const cpus = peakDemand(trace, CPU);
  const peaks = [gpus > 0 && describeAmount(GPU, gpus), cpus > 0 && describeAmount(CPU, cpus)].filter(
    Boolean,
  );
  return new HeadwayError(
    "invalid",
    `${trace.name} does not say how big its machine was. ${advice.sizeMachine(gpus > 0)} ` +
      `Peak demand was ${peaks.join(" and ") || "nothing"}; with that much, no job waits.`,
  );
}

/** The most that would be in use at once if every job started when it was submitted. */
function peakDemand(trace: Trace, resource: string): number {
  const byEnd = trace.jobs.toSorted((a, b) => a.submit + a.duration - (b.submit + b.duration)).values();
  let ending = byEnd.next().value;
  let inUse = 0;
  let peak = 0;
  for (const job of trace.jobs) {
    for (; ending && ending.submit + ending.duration <= job.submit; ending = byEnd.next().value) {
      inUse -= totalOf(ending.demand, resource);
    }
    inUse += totalOf(job.demand, resource);
    peak = Math.max(peak, inUse);
  }
  return Math.ceil(Number(peak.toFixed(3)));
}
