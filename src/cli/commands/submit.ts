import type { Command } from "commander";
import { call } from "../../caller/http.js";
import type { SubmitPreview } from "../../server/api.js";
import { withClient } from "../client/pick.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { addJobOptions, type JobOptions, jobRequestOf } from "../job-flags.js";
import { describeEstimate, describeReason } from "../job-wording.js";
import { waitForJobs } from "../outcome.js";
import { print, printJson, safeText, warn } from "../output.js";
import { ordinal } from "../wording.js";

interface Options extends JobOptions {
  readonly wait?: boolean;
  readonly dryRun?: boolean;
  readonly output?: OutputFormat;
}

export function define(command: Command): void {
  addJobOptions(command)
    .usage("[options] -- command...")
    .argument("[command...]", "runs with exactly these arguments, in your directory and environment")
    .passThroughOptions()
    .option("--wait", "wait for it to end, and return its exit code")
    .option("--dry-run", "say when it would start, and submit nothing")
    .addOption(outputOption())
    .addHelpText(
      "after",
      examples(
        "headway submit --gpus 2 --time 4h -- python train.py --lr 3e-4",
        "headway submit -q research --array 0-99%4 -- sh -c 'python sweep.py $HEADWAY_ARRAY_INDEX'",
        "headway submit --gpus 1 --each commands.txt --log 'logs/%j.out'",
        "headway submit --after 42 --wait -- python evaluate.py",
        "headway submit --image pytorch/pytorch --replicas 4 --gpus 8 -- python train.py",
      ),
    )
    .action(submit);
}

async function submit(command: string[], options: Options, definition: Command): Promise<void> {
  const job = await jobRequestOf(command, options);
  const strayFlag = findStrayFlag(command, definition);
  if (strayFlag) {
    warn(
      `${strayFlag} comes after the command, so the command gets it. Put Headway's flags first, and -- before the command.`,
    );
  }
  if (!job.script && looksLikeShellLine(command)) {
    warn("The command is run as one program's name, with no shell. For a shell, write: -- sh -c 'COMMAND'");
  }
  if (options.dryRun) {
    printPreview(await withClient(definition, (client) => client.preview(job)), options);
    return;
  }
  // Only the server can tell when a job has ended, though a cluster would take the job without it.
  if (options.wait) await call("GET /info");
  const id = await withClient(definition, (client) => client.submit(job));
  if (options.output === "json") printJson({ id });
  else print(id);
  if (options.wait) process.exitCode = await waitForJobs([id]);
}

/** A path may hold spaces, but then it has a slash before the first. */
function looksLikeShellLine([program = "", ...args]: readonly string[]): boolean {
  return args.length === 0 && /^[^/]*\s|\s[-|&<>]/.test(program);
}

/** One of our own flags among the command's arguments. After `--`, that is surely meant. */
function findStrayFlag(command: readonly string[], definition: Command): string | undefined {
  if (definition.parent?.args.at(-command.length - 1) === "--") return undefined;
  return definition.options
    .map(({ long }) => long)
    .find((long) => command.some((word) => word.split("=")[0] === long));
}

function printPreview(preview: SubmitPreview, options: Options): void {
  if (options.output === "json") {
    printJson(preview);
    return;
  }
  const { jobs, startsNow, position, reason, estimate } = preview;
  const subject = jobs > 1 ? `The first of its ${jobs} jobs` : "It";
  const place = startsNow ? "start now" : position === null ? "wait" : `be ${ordinal(position)}`;
  print(`${subject} would ${place} in queue ${safeText(preview.queue)} (${preview.strategy}).`);
  if (startsNow) return;
  if (reason) print(describeReason(reason));
  print(describeEstimate(estimate));
}
