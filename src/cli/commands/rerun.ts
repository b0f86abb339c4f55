import type { Command } from "commander";
import type { RerunOptions } from "../client/client.js";
import { addKubernetesOptions, withClient } from "../client/pick.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { envOption } from "../job-flags.js";
import { print, printJson } from "../output.js";

export function define(command: Command): void {
  command
    .description(
      "Submit an ended job or array again, in its own directory and your present environment. Prints the new id",
    )
    .argument("<id>", "a job or an array of yours")
    .option("--failed", "only the jobs that did not succeed")
    .addOption(envOption())
    .addOption(outputOption());
  addKubernetesOptions(command)
    .addHelpText("after", examples("headway rerun 42", "headway rerun 43 --failed"))
    .action(async (old: string, options: RerunOptions & { output?: OutputFormat }) => {
      const id = await withClient(command, (client) => client.rerun(old, options));
      if (options.output === "json") printJson({ id });
      else print(id);
    });
}
