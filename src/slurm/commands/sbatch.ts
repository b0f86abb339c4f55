import { call } from "../../caller/http.js";
import { interpreterIn, refuseIfSeenHere, whyNotRunnable, whyNotWritable } from "../../caller/program.js";
import { throughRestarts } from "../../caller/restarts.js";
import { readScript, runningCopy, type Script } from "../../caller/script.js";
import { refuse } from "../failure.js";
import { exitOf } from "../listing/wording.js";
import { JobOptions } from "../options/job-options.js";
import { describeOptions, SBATCH } from "../options/vocabulary.js";
import { printLines, say } from "../output.js";
import { logOf, requestOf } from "../submission/request.js";
import { sayExpectedStart, sayNotes } from "../submission/submit.js";

export function usage(): string {
  return `Usage: sbatch [OPTIONS] [SCRIPT [ARGUMENTS...]]\n${describeOptions("sbatch")}`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = SBATCH.parse(args, { stopsAtOperand: true });
  const [path, ...scriptArguments] = flags.operands;
  const script = await scriptOf(path, flags.value("wrap"));
  const options = new JobOptions().addDirectives(script).addVariables(process.env).add(flags.options);
  if (!flags.has("wrap")) options.refuse("wrap", "A script cannot wrap a command.");

  const request = await requestOf(options, path === undefined && !flags.has("wrap") ? "sbatch" : script.name);
  const body = { ...request, ...runningCopy(script, scriptArguments), log: logOf(options, request) };
  if (!options.has("dependency")) {
    await refuseIfSeenHere(whyNotRunnable(body.command[0] ?? "", { cwd: body.cwd, env: process.env }));
    const fault =
      whyNotWritable(body.log.path, body.cwd) ??
      whyNotWritable(body.log.errorPath ?? body.log.path, body.cwd);
    if (fault) say("sbatch", `warning: ${fault} The job will fail unless that is mended before it starts.`);
  }
  sayNotes("sbatch", options);
  if (options.has("test-only")) return sayExpectedStart("sbatch", body);

  const { id } = await call("POST /jobs", { body });
  if (options.has("parsable")) printLines([id]);
  else if (!options.has("quiet")) printLines([`Submitted batch job ${id}`]);
  return options.has("wait") ? waitFor(id) : 0;
}

async function scriptOf(path: string | undefined, wrapped: string | undefined): Promise<Script> {
  if (wrapped !== undefined) {
    if (path !== undefined) refuse("Script arguments not permitted with --wrap option");
    // The command before it keeps a wrapped line from being read as a directive.
    return { name: "wrap", bytes: Buffer.from(`#!/bin/sh\n:\n${wrapped}\n`).toString("latin1") };
  }
  const script = await readScript(path ?? "-");
  if (interpreterIn(script.bytes)) return script;
  return refuse(
    "This does not look like a batch script. The first line must start with #! and an interpreter, like #!/bin/sh",
  );
}

/** The highest exit code. A job that was stopped, or never ran, counts as 1. */
async function waitFor(id: string): Promise<number> {
  while (!(await throughRestarts(() => call("GET /jobs/:id/wait", { target: id }))).done);
  const query = { id, state: "failed,cancelled,timeout,lost" };
  const { jobs } = await throughRestarts(() => call("GET /jobs", { query }));
  return jobs.reduce((highest, job) => Math.max(highest, exitOf(job).code || 1), 0);
}
