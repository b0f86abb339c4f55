/** A job as the server of one machine takes it. */

import { basename, resolve } from "node:path";
import { MAX_NAME_LENGTH } from "../../backend/limits.js";
import {
  findExecutable,
  type Place,
  readStart,
  refuseIfSeenHere,
  whyNotRunnable,
  whyNotWritable,
} from "../../caller/program.js";
import { readScript, runningCopy, type Script } from "../../caller/script.js";
import { surroundings } from "../../caller/surroundings.js";
import type { SubmitRequest } from "../../server/api.js";
import { directivesIn } from "../../slurm/options/directives.js";
import type { JobRequest } from "../job-flags.js";
import { inform, safeText } from "../output.js";

const SHELLS = ["sh", "bash", "zsh", "ksh", "dash"];

export async function submissionOf({
  pod: _,
  script: given,
  lines,
  env,
  log,
  ...job
}: JobRequest): Promise<SubmitRequest> {
  const here = surroundings();
  const place = { cwd: here.cwd, env: { ...here.env, ...env } };
  const word = given || lines ? undefined : batchScriptIn(job.command, place);
  const script = word === undefined ? given : await readScript(word.path);
  const asked = script && (await askedBy(script, job));
  const request: SubmitRequest = {
    ...here,
    ...asked,
    ...Object.fromEntries(Object.entries(job).filter(([, value]) => value !== undefined)),
    command: lines ? ["/bin/sh", "-c"] : job.command,
    ...(script &&
      runningCopy(
        script,
        job.command.slice(word ? word.place + 1 : 0),
        word?.place ? job.command.slice(0, 1) : undefined,
      )),
    name: job.name ?? asked?.name ?? (script && basename(script.name).slice(0, MAX_NAME_LENGTH)),
    resources: asked?.resources ?? job.resources,
    after: [...(asked?.after ?? []), ...(job.after ?? [])],
    afterAny: [...(asked?.afterAny ?? []), ...(job.afterAny ?? [])],
    env: { ...(asked ?? here).env, ...env },
    log: log === undefined ? asked?.log : { path: log },
    ...(lines &&
      job.array && {
        array: { ...job.array, lastArguments: job.array.indexes.map((index) => lines[index] ?? "") },
      }),
  };
  await checkFiles(request);
  return request;
}

/** The word of a command that names a file with `#SBATCH` lines: the program, or the script of a shell. */
export function batchScriptIn(
  [program = "", first = ""]: readonly string[],
  place: Place,
): { place: number; path: string } | undefined {
  const candidate = SHELLS.includes(basename(program))
    ? { place: 1, path: first }
    : { place: 0, path: program.includes("/") ? program : (findExecutable(program, place) ?? program) };
  return directivesIn(readStart(resolve(place.cwd, candidate.path)).replace(/^\xef\xbb\xbf/, "")).length > 0
    ? candidate
    : undefined;
}

async function askedBy(
  script: Script,
  job: Pick<JobRequest, "name" | "resources" | "array" | "replicas">,
): Promise<Omit<SubmitRequest, "command"> | undefined> {
  if (directivesIn(script.bytes).length === 0) return undefined;
  const { readDirectives } = await import("../../slurm/submission/from-script.js");
  const { request, note } = await readDirectives(script, job);
  if (note) inform(`note: ${safeText(note)}`);
  return request;
}

/** What would fail after the wait is refused now, unless a job that it waits for may mend it. */
export async function checkFiles({
  command,
  cwd,
  env = {},
  log,
  after,
  afterAny,
  afterFailure,
}: SubmitRequest): Promise<void> {
  if ([after, afterAny, afterFailure].some((ids) => ids?.length)) return;
  const logs = [log?.path, log?.errorPath].flatMap((path) => (path ? (whyNotWritable(path, cwd) ?? []) : []));
  await refuseIfSeenHere(whyNotRunnable(command[0] ?? "", { cwd, env }) ?? logs[0]);
}
