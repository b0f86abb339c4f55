/** Fills in the patterns of a job's log and variables for one of its replicas. */

import { hostname } from "node:os";
import { resolve } from "node:path";
import type { LogFiles, Recipe } from "../../backend/job-options.js";
import { fillPattern, hasOpenFolder, type Placeholders } from "../../backend/patterns.js";
import type { Job } from "../jobs/job.js";
import type { TaskRequest } from "../launcher/protocol.js";

export function placeholdersOf(job: Job, rank: number, starts: number): Placeholders {
  return {
    j: job.id,
    i: String(job.template.id),
    a: String(job.index ?? ""),
    r: String(rank),
    n: starts > 1 ? String(starts - 1) : "",
    q: job.queue,
    u: job.template.user,
    h: hostname(),
    g: job.run?.gpus[rank]?.map((gpu) => gpu.number).join(",") ?? "",
  };
}

export function logFilesOf(
  { path, errorPath, truncate }: LogFiles,
  cwd: string,
  values: Placeholders,
): NonNullable<TaskRequest["ownLog"]> {
  const [output, errors] = [path, errorPath ?? path].map((each) =>
    resolve(cwd, fillPattern(each, values)),
  ) as [string, string];
  const makesFolders = hasOpenFolder(path) || hasOpenFolder(errorPath ?? "");
  return { path: output, errorPath: errors === output ? undefined : errors, truncate, makesFolders };
}

export function variablesOf({ variables = {} }: Recipe, values: Placeholders): Record<string, string> {
  const filled = Object.entries(variables).map(([name, pattern]) => [name, fillPattern(pattern, values)]);
  return Object.fromEntries(filled.filter(([, value]) => value !== ""));
}
