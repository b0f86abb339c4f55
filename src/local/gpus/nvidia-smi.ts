/** What `nvidia-smi` says of the GPUs, healthy or not. */

import { spawn } from "node:child_process";

export interface SeenGpu {
  readonly number: number;
  /** Absent for one that the driver has lost. */
  uuid?: string | undefined;
  model?: string | undefined;
  /** Why it cannot be used, in the driver's words. */
  fault?: string | undefined;
  /** Percent. */
  utilization?: number | undefined;
  /** Bytes. */
  memoryUsed?: number | undefined;
  memoryTotal?: number | undefined;
  /** The MIG instances that it is divided into. */
  readonly instances: { readonly uuid: string; readonly profile: string }[];
}

export interface GpuProcess {
  /** The UUID of the whole GPU, also for a process on a MIG instance. */
  readonly gpu: string;
  readonly pid: number;
  readonly name: string;
  readonly memoryUsed: number | undefined;
}

export interface Reading {
  /** By number. */
  readonly gpus: readonly SeenGpu[];
  readonly processes: readonly GpuProcess[];
  /** The first complaint, if there was one. */
  readonly problem: string | undefined;
}

const MIB = 1024 * 1024;
const CSV = "--format=csv,noheader,nounits";
/** The temperature is asked for because it says "[GPU requires reset]" where the others say "[N/A]". */
const GPU_FIELDS = "index,uuid,name,utilization.gpu,memory.used,memory.total,temperature.gpu";
const PROCESS_FIELDS = "gpu_uuid,pid,used_memory,process_name";
/** Unlike "[N/A]", "[Not Supported]" and "[Insufficient Permissions]", which healthy GPUs report too. */
const FAULT = /GPU is lost|requires reset|Unknown Error|ERR!/i;
const UNREACHABLE = /^Unable to determine the device handle/;

/** Rejects when `nvidia-smi` could not be run, or hung. One that cannot be killed is waited for, lest they pile up. */
export async function readGpus(timeoutMs: number, signal: AbortSignal): Promise<Reading> {
  const ask = (...args: string[]): Promise<string> => run(args, timeoutMs, signal);
  const answers = [
    ask("-L"),
    ask(`--query-gpu=${GPU_FIELDS}`, CSV),
    ask(`--query-compute-apps=${PROCESS_FIELDS}`, CSV),
  ] as const;
  await Promise.allSettled(answers);
  return parseReading(...(await Promise.all(answers)));
}

/** The list is read as well as the table, because with one GPU lost some drivers print no table at all. */
export function parseReading(list: string, table: string, processes: string): Reading {
  const gpus = new Map<number, SeenGpu>();
  const gpuAt = (number: number): SeenGpu => {
    const gpu = gpus.get(number) ?? { number, instances: [] };
    gpus.set(number, gpu);
    return gpu;
  };
  const complaints = new Set<string>();

  let parent: SeenGpu | undefined;
  for (const line of linesOf(list)) {
    const [, number, model, uuid] = /^GPU (\d+): (.*) \(UUID: (GPU-[\w-]+)\)/.exec(line) ?? [];
    const [, profile = "", instance] = /^MIG (\S+)\s+Device\s+\d+: \(UUID: (MIG-[\w/-]+)\)/.exec(line) ?? [];
    if (uuid) parent = Object.assign(gpuAt(Number(number)), { uuid, model });
    else if (instance) parent?.instances.push({ uuid: instance, profile });
    else complaints.add(line);
  }
  const unreachable = [...complaints].filter((line) => UNREACHABLE.test(line));

  for (const line of linesOf(table)) {
    const [number = "", uuid = "", model, utilization, used, total] = line.split(/,\s*/);
    const fault = FAULT.exec(line)?.[0];
    if (fault || !/^\d+$/.test(number)) complaints.add(line);
    if (!/^\d+$/.test(number)) continue;
    const gpu = gpuAt(Number(number));
    if (uuid.startsWith("GPU-")) gpu.uuid = uuid;
    gpu.model ??= fault ? undefined : model;
    gpu.fault = fault;
    gpu.utilization = toNumber(utilization, 1);
    gpu.memoryUsed = toNumber(used, MIB);
    gpu.memoryTotal = toNumber(total, MIB);
  }

  // A GPU that cannot be reached keeps its number, but is named only by its bus address, or not at all.
  const unnumbered = unreachable.length - [...gpus.values()].filter((gpu) => !gpu.uuid).length;
  const count = Math.max(gpus.size + unnumbered, ...[...gpus.keys()].map((number) => number + 1));
  const [problem] = complaints;
  return {
    gpus: Array.from({ length: count }, (_, number) => gpuAt(number)),
    processes: linesOf(processes).flatMap(parseProcess),
    problem,
  };
}

function parseProcess(line: string): GpuProcess[] {
  const [gpu = "", pid = "", memory, ...name] = line.split(/,\s*/);
  if (!gpu.startsWith("GPU-") || !/^\d+$/.test(pid)) return [];
  return [{ gpu, pid: Number(pid), name: name.join(", "), memoryUsed: toNumber(memory, MIB) }];
}

function linesOf(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

function toNumber(field: string | undefined, unit: number): number | undefined {
  const number = Number.parseFloat(field ?? "");
  return Number.isNaN(number) ? undefined : number * unit;
}

/** Both outputs, whatever the exit code. Nothing of it keeps the server from exiting. */
function run(args: readonly string[], timeout: number, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn("nvidia-smi", args, { signal, timeout, killSignal: "SIGKILL" });
    const outputs = [child.stdout, child.stderr];
    const texts = ["", ""];
    for (const [place, output] of outputs.entries()) {
      output?.setEncoding("utf8").on("data", (text: string) => {
        texts[place] += text;
      });
    }
    const giveUp = (error: Error): void => {
      for (const output of outputs) output?.destroy();
      child.unref();
      reject(error);
    };
    child.on("error", giveUp);
    child.on("exit", (_, killedBy) => killedBy && giveUp(new Error("it did not answer")));
    child.on("close", () => resolve(texts.join("\n")));
  });
}
