/** What Slurm's many ways to ask for resources come to, on one node. */

import { refuse } from "../failure.js";
import type { JobOptions } from "../options/job-options.js";
import { parseCount, parseGpus, parseGres, parseMemory } from "../options/values.js";

export interface Shape {
  /** These three only where they were asked for, as Slurm sets their variables only then. */
  readonly tasks: number | undefined;
  readonly cpusPerTask: number | undefined;
  readonly gpusPerTask: number | undefined;
  readonly cpus: number;
  readonly gpus: number;
  /** Bytes. 0 is as much as there is. */
  readonly memory: number;
}

export const GPU_OPTIONS = {
  gres: parseGres,
  gpus: parseGpus,
  "gpus-per-node": parseGpus,
  "gpus-per-socket": parseGpus,
  "gpus-per-task": parseGpus,
} as const;

/** A step that asks for no GPUs has `gpusAtHand`, its job's. */
export function shapeOf(options: JobOptions, gpusAtHand = 0): Shape {
  options.refuse(
    "nodes",
    "There is only one node. On several machines, Headway runs on Kubernetes.",
    (text) => parseCount(text.replace(/-\d+$/, "")) === 1,
  );
  const count = (name: string): number | undefined => options.read(name, parseCount);
  const gpusBy = (name: keyof typeof GPU_OPTIONS): number | undefined =>
    options.read(name, GPU_OPTIONS[name])?.count;

  const wholeGpus = gpusBy("gres") ?? gpusBy("gpus") ?? gpusBy("gpus-per-node") ?? gpusBy("gpus-per-socket");
  const gpusPerTask = gpusBy("gpus-per-task");
  const tasksPerGpu = count("ntasks-per-gpu");
  const tasksPerNode = count("ntasks-per-node") ?? count("tasks-per-node");
  const tasksByGpus =
    wholeGpus && (tasksPerGpu ? wholeGpus * tasksPerGpu : gpusPerTask && Math.floor(wholeGpus / gpusPerTask));
  const tasks = count("ntasks") ?? tasksPerNode ?? (tasksByGpus || undefined);
  options.refuse(
    "ntasks",
    `At ${tasksPerNode} tasks a node it needs several nodes, and there is only one.`,
    () => (tasks ?? 1) <= (tasksPerNode ?? Infinity),
  );

  const gpus = Math.max(
    wholeGpus ?? (tasksPerGpu ? Math.ceil((tasks ?? 1) / tasksPerGpu) : 0),
    (gpusPerTask ?? 0) * (tasks ?? 1),
  );
  const perGpu = (name: string, parse: (text: string) => number): number | undefined =>
    options.read(name, (text) => parse(text) * (gpus || gpusAtHand || refuse("The job asks for no GPU.")));
  const cpusPerTask = count("cpus-per-task");
  const cpus = Math.max(
    (tasks ?? 1) * (cpusPerTask ?? 1),
    perGpu("cpus-per-gpu", parseCount) ?? 0,
    count("mincpus") ?? 0,
  );
  const memory =
    options.read("mem", parseMemory) ??
    perGpu("mem-per-gpu", parseMemory) ??
    cpus * (options.read("mem-per-cpu", parseMemory) ?? 0);
  return { tasks, cpusPerTask, gpusPerTask, cpus, gpus, memory };
}
