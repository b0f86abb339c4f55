/** A task's own control group, inside the subtree that systemd has delegated to the server. */

import { mkdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readShortFile } from "./proc.js";
import type { TaskRequest } from "./protocol.js";

const PREFIX = "task-";
/** The weight of a group that has not been given one, such as the server's. */
const WEIGHT_PER_CPU = 100;
const MAX_WEIGHT = 10_000;

export function taskCgroup(subtree: string, key: string): string {
  return join(subtree, `${PREFIX}${key}`);
}

/** The key of the task in whose group a process is. */
export function readCgroupKey(pid: number): string | undefined {
  return new RegExp(`^0::.*/${PREFIX}([^/\\n]+)`, "m").exec(readShortFile(`/proc/${pid}/cgroup`))?.[1];
}

/** Also for a task that runs already: the settings go when the unit stops. */
export function prepareCgroup(folder: string, { cpus, memoryLimit }: TaskRequest): void {
  mkdirSync(folder, { recursive: true });
  const set = (file: string, value: number): void => {
    try {
      writeFileSync(join(folder, file), String(Math.ceil(value)), { flag: "r+" });
    } catch (error) {
      // Not every controller is delegated everywhere, and swap need not be accounted.
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  };
  set("cpu.weight", Math.min(Math.max(1, cpus * WEIGHT_PER_CPU), MAX_WEIGHT));
  if (memoryLimit === undefined) return;
  set("memory.oom.group", 1);
  set("memory.swap.max", 0);
  set("memory.max", memoryLimit);
}

export function removeCgroup(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It was never made, or the job has made groups in it. systemd removes those with the unit.
  }
}
