/** Who uses each GPU: the job that holds it, a job that does not, or somebody outside Headway. */

import { basename } from "node:path";
import { formatAmount, GPU, MEMORY } from "../../engine/index.js";
import type { Job, Run } from "../jobs/job.js";
import { readProcess } from "../launcher/proc.js";
import type { Device, GpuPool } from "./gpu-pool.js";
import type { GpuProcess, Reading } from "./nvidia-smi.js";

export interface Tenant {
  readonly job: Job;
  readonly run: Run;
}

export interface Tenants {
  /** The runs that still have processes. */
  tenants(): Tenant[];
  /** By pid, for those that belong to a job. */
  ownersOf(pids: readonly number[]): Map<number, Job>;
}

/** Desktop programs that `nvidia-smi` may list as computing, and the daemon through which MPS clients compute. */
const HARMLESS =
  /^(X|Xorg|Xwayland|gnome-(shell|remote-desktop-daemon)|kwin(_\w+)?|mutter|sddm|plasmashell|nvidia-cuda-mps-server)$/;

/** In a container, others' processes are not listed. More memory in use than a desktop takes gives them away. */
const DESKTOP_BYTES = 2 * 1024 ** 3;
const DESKTOP_SHARE = 0.25;

export interface Observation {
  readonly reading: Reading;
  /** When `nvidia-smi` was asked, on the steady clock. */
  readonly askedAt: number;
  /** When it was asked the time before. */
  readonly since: number;
}

/** Sets each device's `foreignUse`, and adds to each run's record of use. */
export function observeUse(pool: GpuPool, runs: Tenants, observation: Observation): void {
  const processes = observation.reading.processes.filter(({ name }) => !HARMLESS.test(programName(name)));
  const owners = runs.ownersOf(processes.map(({ pid }) => pid));
  const held = new Map(runs.tenants().map((tenant) => [tenant, pool.findAll(tenant.run.gpus.flat())]));

  for (const device of pool.devices) {
    // `nvidia-smi` does not say which MIG instance a process is on, so the whole board is judged.
    const isOnBoard = (other: Device): boolean => other.board === device.board;
    const holders = [...held].filter(([, devices]) => devices.some(isOnBoard)).map(([{ job }]) => job);
    const mayBeJobs =
      holders.length > 0 ||
      pool.devices.some((it) => isOnBoard(it) && (it.releasedAt ?? 0) >= observation.askedAt);
    const intruders = processes.filter(({ gpu, pid }) => {
      if (gpu !== device.board) return false;
      const owner = owners.get(pid);
      // One that cannot be seen has just ended, or is known by its pid outside this container.
      return owner ? !holders.includes(owner) : readProcess(pid)?.alive || !mayBeJobs;
    });
    device.strays = [...new Set(intruders.flatMap(({ pid }) => owners.get(pid) ?? []))];
    for (const job of device.strays) noteStray(job, device);
    device.foreignUse =
      describeIntruder(intruders[0], owners) ?? (mayBeJobs ? undefined : describeFill(device));
  }

  for (const [tenant, devices] of held) {
    const own = processes.filter(({ pid }) => owners.get(pid) === tenant.job);
    recordUse(tenant, devices, own, observation);
  }
}

function programName(commandLine: string): string {
  return basename(commandLine.split(" ")[0] ?? "");
}

function describeIntruder(
  process: GpuProcess | undefined,
  owners: ReadonlyMap<number, Job>,
): string | undefined {
  if (process === undefined) return undefined;
  const owner = owners.get(process.pid);
  return owner
    ? `is used by job ${owner.id} of ${owner.template.user}, which was not given it`
    : `is in use outside Headway, by process ${process.pid} (${programName(process.name)})`;
}

function describeFill({ seen }: Device): string | undefined {
  const { memoryUsed = 0, memoryTotal = 0 } = seen ?? {};
  if (memoryUsed <= Math.max(DESKTOP_BYTES, memoryTotal * DESKTOP_SHARE)) return undefined;
  return `is in use outside Headway, with ${formatAmount(MEMORY, memoryUsed)} of its memory taken`;
}

function noteStray({ run }: Job, { number }: Device): void {
  if (run) run.use = { ...run.use, strayGpus: [...new Set([...(run.use?.strayGpus ?? []), number])] };
}

function recordUse(
  { job, run }: Tenant,
  devices: readonly Device[],
  processes: readonly GpuProcess[],
  { askedAt, since }: Observation,
): void {
  const seconds = askedAt - Math.max(since, run.steadyStart);
  const boards = devices.flatMap(({ seen }) => seen ?? []);
  if (seconds <= 0 || boards.length === 0) return;
  const use = { ...run.use };
  const share = Math.min(1, job.template.resources[GPU] ?? 1);

  // Where its processes cannot be told apart, all that is on a GPU of its own is the job's.
  const isAlone =
    share === 1 && devices.every(({ name, board, foreignUse }) => name === board && !foreignUse);
  const bytes = sum((processes.length === 0 && isAlone ? boards : processes).map((it) => it.memoryUsed ?? 0));
  use.peakGpuMemory = Math.max(use.peakGpuMemory ?? 0, bytes);

  const percents = boards.flatMap(({ utilization }) => utilization ?? []);
  if (percents.length > 0) {
    const each = share * seconds;
    const idle = percents.filter((percent) => percent === 0).length;
    use.gpuSeconds = (use.gpuSeconds ?? 0) + each * percents.length;
    use.gpuBusySeconds = (use.gpuBusySeconds ?? 0) + (each * sum(percents)) / 100;
    use.gpuIdleSeconds = (use.gpuIdleSeconds ?? 0) + each * idle;
  }
  run.use = use;
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
