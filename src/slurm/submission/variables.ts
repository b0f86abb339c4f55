/** The `SLURM_*` variables of a job, as patterns that the server fills in at each start. */

import { hostname } from "node:os";
import { literalPattern } from "../../backend/patterns.js";
import { jobNumberPattern } from "../ids.js";
import type { JobOptions } from "../options/job-options.js";
import { MEBIBYTE, parseMemory, parseOpenMode } from "../options/values.js";
import type { Shape } from "./shape.js";

/** Options whose text a job can read back. */
const ECHOED = {
  SLURM_GPUS: "gpus",
  SLURM_GPUS_PER_NODE: "gpus-per-node",
  SLURM_GPUS_PER_TASK: "gpus-per-task",
  SLURM_GPU_BIND: "gpu-bind",
  SLURM_CPUS_PER_GPU: "cpus-per-gpu",
  SLURM_NTASKS_PER_GPU: "ntasks-per-gpu",
  SLURM_JOB_ACCOUNT: "account",
  SLURM_JOB_QOS: "qos",
  SLURM_JOB_DEPENDENCY: "dependency",
  SLURM_JOB_COMMENT: "comment",
};

export function slurmVariables(
  options: JobOptions,
  { tasks, cpusPerTask, cpus, gpus, memory }: Shape,
  job: { readonly name: string; readonly submitDirectory: string; readonly indexes?: readonly number[] },
): Record<string, string> {
  const megabytes = (name: string): number | undefined =>
    options.read(name, (text) => parseMemory(text) / MEBIBYTE);
  const [perCpu, perGpu] = [megabytes("mem-per-cpu"), megabytes("mem-per-gpu")];
  const fixed = {
    ...Object.fromEntries(Object.entries(ECHOED).map(([variable, name]) => [variable, options.text(name)])),
    ...(job.indexes && arrayVariables(job.indexes)),
    SLURM_CLUSTER_NAME: "headway",
    SLURM_JOB_NAME: job.name,
    SLURM_SUBMIT_DIR: job.submitDirectory,
    SLURM_SUBMIT_HOST: hostname(),
    SLURM_JOB_NUM_NODES: 1,
    SLURM_NNODES: 1,
    SLURM_NODEID: 0,
    SLURM_PROCID: 0,
    SLURM_LOCALID: 0,
    SLURM_GTIDS: 0,
    SLURM_NTASKS: tasks,
    SLURM_NPROCS: tasks,
    SLURM_NTASKS_PER_NODE: options.text("ntasks-per-node") ?? options.text("tasks-per-node"),
    SLURM_TASKS_PER_NODE: tasks ?? 1,
    SLURM_CPUS_PER_TASK: cpusPerTask,
    SLURM_CPUS_ON_NODE: cpus,
    SLURM_JOB_CPUS_PER_NODE: cpus,
    SLURM_GPUS_ON_NODE: gpus || undefined,
    SLURM_MEM_PER_NODE: memory > 0 && !perCpu && !perGpu ? Math.ceil(memory / MEBIBYTE) : undefined,
    SLURM_MEM_PER_CPU: perCpu,
    SLURM_MEM_PER_GPU: perGpu,
    SLURM_OPEN_MODE: options.read("open-mode", parseOpenMode)?.[0],
  };
  const number = jobNumberPattern(job.indexes !== undefined);
  return {
    ...Object.fromEntries(
      Object.entries(fixed).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, literalPattern(String(value))]],
      ),
    ),
    ...(job.indexes && { SLURM_ARRAY_JOB_ID: "%i", SLURM_ARRAY_TASK_ID: "%a" }),
    SLURM_JOB_ID: number,
    SLURM_JOBID: number,
    SLURM_JOB_USER: "%u",
    SLURM_JOB_PARTITION: "%q",
    SLURM_JOB_NODELIST: "%h",
    SLURM_NODELIST: "%h",
    SLURMD_NODENAME: "%h",
    SLURM_JOB_GPUS: "%g",
    SLURM_RESTART_COUNT: "%n",
  };
}

function arrayVariables(indexes: readonly number[]): Record<string, number | undefined> {
  const [first = 0, second = first + 1] = indexes;
  const step = second - first;
  return {
    SLURM_ARRAY_TASK_COUNT: indexes.length,
    SLURM_ARRAY_TASK_MIN: first,
    SLURM_ARRAY_TASK_MAX: indexes.at(-1),
    SLURM_ARRAY_TASK_STEP: indexes.every((index, place) => index === first + place * step) ? step : 1,
  };
}
