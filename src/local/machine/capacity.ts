/** The CPUs and memory that this process may use: the machine's, or less inside a container. */

import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";

export interface Limits {
  readonly cpus: number;
  readonly memory: number;
}

export function detectCapacity(): Limits {
  const limits = readCgroupLimits("/");
  return {
    cpus: Math.min(availableParallelism(), limits.cpus),
    memory: Math.min(totalmem(), limits.memory),
  };
}

/** The tightest limits on this process's control groups and those above them, in version 1 or 2. */
export function readCgroupLimits(root: string): Limits {
  let cpus = Infinity;
  let memory = Infinity;
  for (const folder of cgroupFolders(root)) {
    const read = (file: string): string => readIfPresent(join(folder, file));
    const [quota, period] = read("cpu.max").split(" ");
    cpus = Math.min(
      cpus,
      asLimit(Number(quota) / Number(period)),
      asLimit(Number(read("cpu.cfs_quota_us")) / Number(read("cpu.cfs_period_us"))),
    );
    memory = Math.min(
      memory,
      asLimit(Number(read("memory.max"))),
      asLimit(Number(read("memory.limit_in_bytes"))),
    );
  }
  // A job asks for one CPU unless told, and a container with half of one should still run it.
  return { cpus: Math.max(1, Math.floor(cpus * 1000) / 1000), memory };
}

/** A container often sees its own group at the mount point, so every level down from there is tried. */
function* cgroupFolders(root: string): Generator<string> {
  for (const line of readIfPresent(join(root, "proc/self/cgroup")).split("\n")) {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    if (controllers === undefined || path === undefined) continue;
    let folder = join(root, "sys/fs/cgroup", controllers);
    for (const level of path.split("/")) {
      folder = join(folder, level);
      yield folder;
    }
  }
}

/** "max", -1 and a missing file all mean no limit. */
function asLimit(value: number): number {
  return value > 0 ? value : Infinity;
}

function readIfPresent(path: string): string {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return "";
  }
}
