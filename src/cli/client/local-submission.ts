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

/** A file with `#SBATCH` lines in a command: its program, or the script of a shell. */
interface BatchCommand {
  readonly path: string;
  readonly shell?: readonly string[];
  readonly args: readonly string[];
}

type Request = Omit<SubmitRequest, "command">;

export async function submissionOf(job: JobRequest): Promise<SubmitRequest> {
  const here = surroundings();
  const isCommand = !job.script && !job.lines;
  const batch = isCommand
    ? batchCommandIn(job.command, { ...here, env: { ...here.env, ...job.env } })
    : undefined;
  const script = batch ? await readScript(batch.path) : job.script;
  const request = {
    ...withFlags(script ? await askedBy(script, job, here) : here, job),
    ...(script ? runningCopy(script, batch?.args ?? job.command, batch?.shell) : plainCommand(job)),
  };
  await checkFiles(request);
  return request;
}

export function batchCommandIn(
  [program = "", ...args]: readonly string[],
  place: Place,
): BatchCommand | undefined {
  const candidate = SHELLS.includes(basename(program))
    ? { path: args[0] ?? "", shell: [program], args: args.slice(1) }
    : { path: program.includes("/") ? program : (findExecutable(program, place) ?? program), args };
  // A file with a byte-order mark is refused later, which beats running it without its directives.
  const start = readStart(resolve(place.cwd, candidate.path)).replace(/^\xef\xbb\xbf/, "");
  return directivesIn(start).length > 0 ? candidate : undefined;
}

async function askedBy(script: Script, job: JobRequest, here: Request): Promise<Request> {
  if (directivesIn(script.bytes).length === 0)
    return { ...here, name: basename(script.name).slice(0, MAX_NAME_LENGTH) };
  const { readDirectives } = await import("../../slurm/submission/from-script.js");
  const { request, note } = await readDirectives(script, job);
  if (note) inform(`note: ${safeText(note)}`);
  return request;
}

/** Flags replace what a script asks for, and add to its resources, dependencies and environment. */
function withFlags(asked: Request, job: JobRequest): Request {
  const { queue, priority, name, replicas, limit, retries, array, hold, signal } = job;
  const log = job.log === undefined ? undefined : { path: job.log };
  const given = Object.entries({ queue, priority, name, replicas, limit, retries, array, hold, signal, log });
  return {
    ...asked,
    ...Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    resources: { ...asked.resources, ...job.resources },
    after: [...(asked.after ?? []), ...(job.after ?? [])],
    afterAny: [...(asked.afterAny ?? []), ...(job.afterAny ?? [])],
    env: { ...asked.env, ...job.env },
  };
}

function plainCommand({ command, lines, array }: JobRequest): Pick<SubmitRequest, "command" | "array"> {
  if (!lines || !array) return { command };
  const lastArguments = array.indexes.map((index) => lines[index] ?? "");
  return { command: ["/bin/sh", "-c"], array: { ...array, lastArguments } };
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
