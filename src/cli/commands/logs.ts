import type { Command } from "commander";
import { readAll } from "../../caller/http.js";
import { addKubernetesOptions, withClient } from "../client/pick.js";
import { examples, integerFlag, type OutputFormat, outputOption } from "../flags.js";
import { waitForJobs } from "../outcome.js";
import { printBytes, printJson } from "../output.js";

interface Options {
  readonly follow?: boolean;
  readonly replica?: number;
  readonly output?: OutputFormat;
}

export function define(command: Command): void {
  command
    .argument("<id>", "the job")
    .option("-f, --follow", "go on until the job ends, and return its exit code")
    .option("--replica <n>", "which replica's output, from 0", integerFlag(0))
    .addOption(outputOption().conflicts("follow"));
  addKubernetesOptions(command)
    .addHelpText("after", examples("headway logs 42", "headway logs -f 42", "headway logs --replica 3 42"))
    .action(showLog);
}

async function showLog(id: string, options: Options, command: Command): Promise<void> {
  const { follow = false, replica } = options;
  await withClient(command, async (client) => {
    const log = client.log(id, { follow, replica });
    if (options.output === "json") printJson({ id, log: await readAll(log) });
    else for await (const chunk of log) await printBytes(chunk);
  });
  if (follow) process.exitCode = await waitForJobs([id]);
}
