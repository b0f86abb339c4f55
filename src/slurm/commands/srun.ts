import { constants } from "node:os";
import { fileURLToPath } from "node:url";
import { whyNotRunnable } from "../../caller/program.js";
import { refuse } from "../failure.js";
import { reasonOf } from "../listing/wording.js";
import { JobOptions } from "../options/job-options.js";
import { describeOptions, SRUN } from "../options/vocabulary.js";
import { say } from "../output.js";
import { runStep } from "../step/step.js";
import { requestOf } from "../submission/request.js";
import { sayExpectedStart, sayNotes } from "../submission/submit.js";

const FIRST_STEP = fileURLToPath(new URL("../step/first-step.js", import.meta.url));

export function usage(): string {
  return `Usage: srun [OPTIONS] COMMAND...\n${describeOptions("srun")}`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = SRUN.parse(args, { stopsAtOperand: true });
  const options = new JobOptions().add(flags.options);
  if (!flags.operands[0]) refuse("No command given to execute.");
  options.refuseUnknown();
  options.refuse("mpi", "Headway has no PMI. Start the ranks with mpirun.", (text) => text === "none");
  options.refuse("input", "Redirect srun's own input instead. Task 0 reads it.", (text) => text === "0");
  options.refuse("wait", "Headway waits for every task.", (text) => text === "0");
  options.remove("input", "wait");
  const jobId = process.env.HEADWAY_JOB_ID;
  return jobId ? runStep(jobId, options, flags.operands) : runJob(options, flags.operands[0], args);
}

/** Outside a job it makes one, in which this same command line is a step. */
async function runJob(options: JobOptions, program: string, args: readonly string[]): Promise<number> {
  const request = await requestOf(options, program);
  // The step changes directory itself.
  const body = { ...request, cwd: process.cwd(), command: [process.execPath, FIRST_STEP, ...args] };
  sayNotes("srun", options);
  if (options.has("test-only")) return sayExpectedStart("srun", body);
  const fault = whyNotRunnable(program, { cwd: request.cwd, env: request.env ?? {} });
  if (fault && !options.has("dependency")) {
    say("srun", `error: ${fault}`);
    return constants.errno.ENOENT;
  }

  const { runAttached } = await import("../../caller/terminal/session.js");
  const tell = (message: string): void => void (options.has("quiet") || say("srun", message));
  let hasWaited = false;
  const job = await runAttached(body, {
    terminal: options.has("pty"),
    onWait(waiting) {
      hasWaited = true;
      tell(
        `job ${waiting.id} queued and waiting for resources (${reasonOf(waiting)}): ${waiting.reason?.message}`,
      );
    },
    onStart: (id) => hasWaited && tell(`job ${id} has been allocated resources`),
  });
  if (job.state === "timeout") say("srun", `error: job ${job.id} was cancelled at its time limit`);
  else if (job.note) say("srun", `error: job ${job.id}: ${job.note}`);
  return job.state === "succeeded" ? 0 : job.exitCode || 1;
}
