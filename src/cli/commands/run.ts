import type { Command } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import { withClient } from "../client/pick.js";
import { examples } from "../flags.js";
import { addJobOptions, type JobOptions, jobRequestOf } from "../job-flags.js";
import { describeEnd } from "../job-wording.js";
import { exitCodeOfJob } from "../outcome.js";
import { inform } from "../output.js";

/** A terminal takes one process, once. */
const ONLY_FOR_SUBMIT = ["replicas", "retries", "array", "each", "script", "log"];

export function define(command: Command): void {
  addJobOptions(command)
    .description(
      "Wait in a queue, run a command on this terminal, and return its exit code. The job ends if you leave",
    )
    .usage("[options] -- command...")
    .argument("<command...>", "runs with exactly these arguments, in your directory and environment")
    .passThroughOptions()
    .addHelpText(
      "after",
      examples(
        "headway run --gpus 1 --time 2h -- bash",
        "headway run --gpus 1 -- python -m pdb train.py",
        "headway run --gpus 1 --time 8h -- jupyter lab --no-browser",
      ),
    )
    .action(run);
  for (const option of command.options) if (ONLY_FOR_SUBMIT.includes(option.name())) option.hideHelp();
}

async function run(words: string[], options: JobOptions, command: Command): Promise<void> {
  const stray = ONLY_FOR_SUBMIT.find((name) => command.getOptionValueSource(name) === "cli");
  if (stray)
    throw new HeadwayError(
      "invalid",
      `--${stray} is for 'headway submit'. A terminal takes one command, once.`,
    );
  const request = await jobRequestOf(words, options);
  const job = await withClient(command, (client) => client.run(request));
  // A command's own failure has been seen already.
  if (job.note || (job.state !== "succeeded" && job.state !== "failed")) inform(describeEnd(job));
  process.exitCode = exitCodeOfJob(job);
}
