/** Which GPUs the server may hand out. */

import { execFile } from "node:child_process";
import type { Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";

export interface Gpu {
  /** As `nvidia-smi` numbers it. For a MIG instance, its place in the server's list. */
  readonly number: number;
  /** What goes into `CUDA_VISIBLE_DEVICES`: the number, or a UUID if the server was given one. */
  readonly name: string;
}

export interface InstalledGpu {
  readonly number: number;
  readonly uuid: string;
}

/** Without persistence mode the driver takes seconds for each GPU. */
const QUERY_TIMEOUT_MS = 60_000;

/** Undefined when `nvidia-smi` is missing or tells nothing. */
export async function queryGpus(log: Pick<Log, "warn">): Promise<InstalledGpu[] | undefined> {
  const { lines, failure } = await runNvidiaSmi();
  const gpus: InstalledGpu[] = [];
  const complaints: string[] = [];
  // A broken GPU gets a message in place of its line or its UUID. The others may still be listed.
  for (const line of lines) {
    const [, number, uuid] = /^(\d+),\s*(GPU-[\w-]+)/.exec(line) ?? [];
    if (uuid === undefined) complaints.push(line);
    else gpus.push({ number: Number(number), uuid });
  }
  const problem = complaints[0] ?? failure;
  if (problem) log.warn(`GPUs may be missing (--gpus sets their number). nvidia-smi: ${problem}`);
  return gpus.length > 0 ? gpus : undefined;
}

function runNvidiaSmi(): Promise<{ lines: string[]; failure?: string }> {
  const args = ["--query-gpu=index,uuid", "--format=csv,noheader"];
  return new Promise((resolve) => {
    const child = execFile("nvidia-smi", args, (error, stdout, stderr) => {
      clearTimeout(timer);
      const lines = `${stdout}\n${stderr}`.split("\n").map((line) => line.trim());
      resolve({
        lines: lines.filter(Boolean),
        failure: error?.code === "ENOENT" ? undefined : error?.message,
      });
    });
    // In a driver that hangs it cannot be killed, so its end is not waited for.
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      child.stdout?.destroy();
      child.stderr?.destroy();
      child.unref();
      resolve({ lines: [], failure: "it did not answer within a minute." });
    }, QUERY_TIMEOUT_MS);
  });
}

/** `visible` is the server's own `CUDA_VISIBLE_DEVICES`, and `count` its `--gpus`. */
export function chooseGpus(
  installed: readonly InstalledGpu[] | undefined,
  visible: string | undefined,
  count: number | undefined,
): Gpu[] {
  const listed = visible === undefined ? undefined : parseVisible(visible, installed);
  const working = (installed ?? []).map((gpu) => numbered(gpu.number));
  if (count === undefined) return listed ?? working;
  if (!listed?.length) {
    if (count <= working.length) return working.slice(0, count);
    return Array.from({ length: count }, (_, number) => numbered(number));
  }
  if (count <= listed.length) return listed.slice(0, count);
  throw new HeadwayError(
    "invalid",
    `--gpus is ${count}, but CUDA_VISIBLE_DEVICES=${visible} allows only ${listed.length}.`,
  );
}

function numbered(number: number): Gpu {
  return { number, name: String(number) };
}

/** As in CUDA, the list ends at the first entry that names no device. */
function parseVisible(visible: string, installed: readonly InstalledGpu[] | undefined): Gpu[] {
  const gpus: Gpu[] = [];
  for (const entry of visible.split(",")) {
    const gpu = resolveEntry(entry.trim(), gpus.length, installed);
    if (gpu === undefined) break;
    if (!gpus.some((other) => isSameGpu(other, gpu))) gpus.push(gpu);
  }
  return gpus;
}

function resolveEntry(
  entry: string,
  place: number,
  installed: readonly InstalledGpu[] | undefined,
): Gpu | undefined {
  if (/^\d+$/.test(entry)) {
    const exists = installed?.some((gpu) => gpu.number === Number(entry)) ?? true;
    return exists ? numbered(Number(entry)) : undefined;
  }
  if (entry.startsWith("GPU-") && installed) {
    const [match, rival] = installed.filter((gpu) => gpu.uuid.startsWith(entry));
    return match && !rival ? { number: match.number, name: entry } : undefined;
  }
  return /^(GPU|MIG)-/.test(entry) ? { number: place, name: entry } : undefined;
}

/** A job may have been given its GPUs by an earlier server, which knew them by other names. */
export function isSameGpu(a: Gpu, b: Gpu): boolean {
  const areInstances = a.name.startsWith("MIG-") || b.name.startsWith("MIG-");
  return a.name === b.name || (!areInstances && a.number === b.number);
}
