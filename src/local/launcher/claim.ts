/**
 * A task's claim file. Its wrapper writes its own line of /proc/PID/stat, and at the end a line with the exit code,
 * the uptime and, if the kernel ended the command at its limit on memory, `oom`.
 */

import { readFileSync, statSync } from "node:fs";
import { type ProcessInfo, parseStat, readUptime, TICKS_PER_SECOND } from "./proc.js";

export interface Claim {
  /** Absent while the first line is being written, or if there was no room for it. */
  readonly wrapper: ProcessInfo | undefined;
  readonly end?: ClaimedEnd;
}

interface ClaimedEnd {
  readonly exitCode: number;
  readonly ranSeconds: number | undefined;
  readonly secondsAgo: number;
  readonly outOfMemory: boolean;
}

export function readClaim(path: string, isOfThisBoot = true): Claim | undefined {
  const file = readIfPresent(path);
  if (file === undefined) return undefined;
  const [identity = "", ending = ""] = file.text.split("\n").slice(0, -1);
  const wrapper = parseStat(identity);
  const [, code, uptime, cause] = /^(\d+)(?: ([\d.]+))?( oom)?$/.exec(ending) ?? [];
  if (wrapper === undefined || code === undefined) return { wrapper };

  // The file's age depends on a clock that can be set, so it serves only where the uptime does not: after a
  // restart of the machine, and for a job that release 0.1 started.
  const fileAge = Math.max(0, Date.now() - file.writtenAtMs) / 1000;
  const now = isOfThisBoot ? readUptime() : undefined;
  const endedAt = uptime === undefined ? now && now - fileAge : Number(uptime);
  return {
    wrapper,
    end: {
      exitCode: Number(code),
      outOfMemory: cause !== undefined,
      ranSeconds: endedAt && endedAt - wrapper.startTicks / TICKS_PER_SECOND,
      secondsAgo: now && endedAt ? now - endedAt : fileAge,
    },
  };
}

function readIfPresent(path: string): { readonly text: string; readonly writtenAtMs: number } | undefined {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    return stat && { text: readFileSync(path, "latin1"), writtenAtMs: stat.mtimeMs };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}
