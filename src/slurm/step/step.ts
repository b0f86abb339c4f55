/** srun inside a job: starts tasks on what the job holds. */

import { type ChildProcess, spawn } from "node:child_process";
import { constants, hostname } from "node:os";
import { resolve } from "node:path";
import { exitCodeOf, PASSED_ON } from "../../backend/signals.js";
import { call } from "../../caller/http.js";
import { refuse } from "../failure.js";
import { jobNumber } from "../ids.js";
import { exportedVariables } from "../options/export.js";
import type { JobOptions } from "../options/job-options.js";
import { parseTime } from "../options/values.js";
import { say } from "../output.js";
import { STEP_VARIABLE } from "../submission/request.js";
import { GPU_OPTIONS, type Shape, shapeOf } from "../submission/shape.js";
import { type Binding, checkGpuBinding, gpusOfTask } from "./gpus.js";
import { nextStepNumber, takeSlots } from "./slots.js";
import { TaskOutput } from "./task-output.js";

const GRACE_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Variables = Record<string, string>;

/** Gives the highest of the tasks' exit codes. */
export async function runStep(
  jobId: string,
  options: JobOptions,
  [program = "", ...args]: readonly string[],
): Promise<number> {
  const env = process.env as Variables;
  const shape = shapeOf(options, jobsGpus(env).length);
  const tasks = shape.tasks ?? Number(env.SLURM_NTASKS ?? 1);
  const binding = bindingOf(options, shape, env);
  const limitMs = 1000 * (options.read("time", parseTime) ?? Infinity);
  const gpus = await reserve(options, shape, tasks, env);
  const shared = {
    ...(options.read("export", (text) => exportedVariables(text, env)) ?? env),
    ...stepVariables(jobId, shape, tasks, env),
  };
  const cwd = resolve(options.text("chdir") ?? "");
  const output = new TaskOutput(options, cwd);
  // On a terminal they stay in its foreground, and get its signals from it.
  const detached = !options.has("pty");
  const children: ChildProcess[] = [];
  const signalAll = (signal: NodeJS.Signals): void => {
    for (const child of children) signalTask(child, signal, detached);
  };
  for (const signal of PASSED_ON)
    process.on(signal, () => (detached || signal.startsWith("SIGUSR")) && signalAll(signal));
  // When the job is stopped, the tasks have a TERM of their own, and a second could cut a checkpoint short.
  process.on("SIGTERM", async () => (await isBeingStopped(jobId)) || signalAll("SIGTERM"));
  process.on("exit", () => signalAll("SIGKILL"));
  const stop = (): void => {
    signalAll("SIGTERM");
    setTimeout(signalAll, GRACE_MS, "SIGKILL").unref();
  };

  const codes = Array.from({ length: tasks }, async (_, rank) => {
    const own = {
      ...shared,
      SLURM_PROCID: String(rank),
      SLURM_LOCALID: String(rank),
      CUDA_VISIBLE_DEVICES: gpusOfTask(gpus, rank, binding).join(","),
    };
    const child = output.connect(own, (stdio) =>
      spawn(program, args, { cwd, env: own, detached, stdio: [rank === 0 ? 0 : "ignore", ...stdio] }),
    );
    children.push(child);
    const code = await endOf(child, program);
    if (code !== 0) say("srun", `error: ${hostname()}: task ${rank}: Exited with exit code ${code}`);
    if (code !== 0 && (options.text("kill-on-bad-exit") ?? "0") !== "0") stop();
    return code;
  });
  const timeOut = async (): Promise<void> => {
    if (await isBeingStopped(jobId)) return;
    say("srun", "error: the step was cancelled at its time limit");
    stop();
  };
  if (limitMs <= LONGEST_TIMER_MS) setTimeout(timeOut, limitMs).unref();
  return Math.max(...(await Promise.all(codes).finally(() => output.flush())));
}

function bindingOf(options: JobOptions, shape: Shape, env: Variables): Binding {
  return (
    options.read("gpu-bind", checkGpuBinding) ??
    (env.SLURM_GPU_BIND ? checkGpuBinding(env.SLURM_GPU_BIND) : undefined) ?? {
      gpusPerTask: shape.gpusPerTask ?? jobsGpusPerTask(env),
      tasksPerGpu: Number(options.text("ntasks-per-gpu") ?? env.SLURM_NTASKS_PER_GPU) || undefined,
    }
  );
}

function jobsGpus(env: Variables): string[] {
  return env.CUDA_VISIBLE_DEVICES ? env.CUDA_VISIBLE_DEVICES.split(",") : [];
}

function jobsGpusPerTask(env: Variables): number | undefined {
  return Number(env.SLURM_GPUS_PER_TASK?.split(":").at(-1)) || undefined;
}

/** Waits for the step's part of the job, and gives its GPUs. Those that it does not ask for, it shares. */
async function reserve(options: JobOptions, shape: Shape, tasks: number, env: Variables): Promise<string[]> {
  const all = jobsGpus(env);
  const asksForGpus = Object.keys(GPU_OPTIONS).some((name) => options.has(name));
  const perTask = shape.gpusPerTask ?? (asksForGpus ? 0 : (jobsGpusPerTask(env) ?? 0));
  const gpus = { wanted: Math.max(shape.gpus, perTask * tasks), present: all.length };
  const wantedCpus = tasks * (shape.cpusPerTask ?? 1);
  const cpus = { wanted: wantedCpus, present: Number(env.SLURM_CPUS_ON_NODE ?? wantedCpus) };
  if (cpus.wanted > cpus.present)
    refuse(`Unable to create step: it needs ${cpus.wanted} CPUs, and the job has ${cpus.present}`);
  if (gpus.wanted > gpus.present)
    refuse(`Unable to create step: it needs ${gpus.wanted} GPUs, and the job has ${gpus.present}`);
  // A step within a step would wait for its parent for ever.
  const overlaps = options.has("overlap") || STEP_VARIABLE in env || !("SLURM_CPUS_ON_NODE" in env);
  const places = overlaps ? [...all.keys()].slice(0, gpus.wanted) : await takeSlots(cpus, gpus);
  return asksForGpus || gpus.wanted > 0 ? all.filter((_, place) => places.includes(place)) : all;
}

function stepVariables(jobId: string, { cpusPerTask }: Shape, tasks: number, env: Variables): Variables {
  const step = String(nextStepNumber());
  const count = String(tasks);
  return {
    ...(cpusPerTask && { SLURM_CPUS_PER_TASK: String(cpusPerTask) }),
    SLURM_JOB_ID: jobNumber(jobId),
    [STEP_VARIABLE]: step,
    SLURM_STEPID: step,
    SLURM_NODEID: "0",
    SLURM_NTASKS: count,
    SLURM_NPROCS: count,
    SLURM_TASKS_PER_NODE: count,
    SLURM_STEP_NUM_TASKS: count,
    SLURM_STEP_TASKS_PER_NODE: count,
    SLURM_STEP_NUM_NODES: "1",
    SLURM_STEP_NODELIST: env.SLURM_JOB_NODELIST ?? hostname(),
    SLURM_LAUNCH_NODE_IPADDR: "127.0.0.1",
    SLURM_GTIDS: Array.from({ length: tasks }, (_, rank) => rank).join(","),
  };
}

/** A task that cannot be started exits with the number of the error, as Slurm's do. */
function endOf(child: ChildProcess, program: string): Promise<number> {
  return new Promise((resolve) => {
    child.once("exit", (code, signal) => resolve(exitCodeOf(code, signal)));
    child.once("error", ({ code }: NodeJS.ErrnoException) => {
      say("srun", `error: execve(): ${program}: ${code === "ENOENT" ? "No such file or directory" : code}`);
      resolve(constants.errno[code as "ENOENT"] ?? 1);
    });
  });
}

function signalTask({ pid }: ChildProcess, signal: NodeJS.Signals, wholeGroup: boolean): void {
  try {
    if (pid !== undefined) process.kill(wholeGroup ? -pid : pid, signal);
  } catch {
    // It has ended.
  }
}

function isBeingStopped(jobId: string): Promise<boolean> {
  return call("GET /jobs/:id", { target: jobId }).then(
    ({ stopping }) => stopping,
    () => true,
  );
}
