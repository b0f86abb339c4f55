import { readClaim } from "../launcher/claim.js";
import { readLockLimit, readProcess } from "../launcher/proc.js";
import { marksOf } from "../launcher/wrapper.js";
import type { Home } from "../machine/home.js";

/**
 * The task that each process belongs to, by its mark or its descent from a wrapper. Its environment is not read:
 * that would hang the server along with a process that hangs in the GPU's driver.
 */
export function findTaskKeys(
  pids: readonly number[],
  keys: readonly string[],
  home: Home,
): Map<number, string> {
  const found = new Map<number, string>();
  if (pids.length === 0) return found;
  const byMark = new Map<string | undefined, string>(keys.map((key) => [marksOf(key).member, key]));
  let byWrapper: Map<string, string> | undefined;

  const byDescent = (pid: number): string | undefined => {
    const process = readProcess(pid);
    if (process === undefined) return undefined;
    byWrapper ??= new Map(keys.map((key) => [nameOf(readClaim(home.claimOf(key))?.wrapper), key]));
    return byWrapper.get(nameOf(process)) ?? byDescent(process.parent);
  };
  for (const pid of pids) {
    const key = byMark.get(readLockLimit(pid)) ?? byDescent(pid);
    if (key !== undefined) found.set(pid, key);
  }
  return found;
}

function nameOf(process: { pid: number; startTicks: number } | undefined): string {
  return `${process?.pid} ${process?.startTicks}`;
}
