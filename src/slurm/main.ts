/** What the programs of `headway slurm install` run. */

import { HeadwayError } from "../backend/errors.js";
import { spareSharedOutput } from "../caller/shared-output.js";
import { BadOption, EXIT_BAD_OPTION } from "./failure.js";
import { printLines, say } from "./output.js";

/** The release whose behaviour these commands follow. Tools read it to choose their flags. */
const SLURM_VERSION = "22.05.8";

/** What each file in `commands/` exports. */
interface SlurmCommand {
  /** Gives the exit code. */
  run(args: readonly string[]): Promise<number>;
  usage(): string;
}

export async function main(name: string, args: readonly string[]): Promise<void> {
  spareSharedOutput();
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));
  const command: SlurmCommand = await import(`./commands/${name}.js`);
  try {
    if (args[0] === "-V" || args[0] === "--version") printLines([`slurm ${SLURM_VERSION}`]);
    else if (asksForHelp(name, args[0]))
      printLines([command.usage(), "This is Headway's version of the command. Its docs/slurm.md says more."]);
    else process.exitCode = await command.run(args);
  } catch (error) {
    if (!(error instanceof HeadwayError)) throw error;
    say(name, `error: ${error.message}`);
    const submits = name === "sbatch" || name === "srun";
    process.exitCode = submits && error instanceof BadOption ? EXIT_BAD_OPTION : 1;
  }
}

/** To squeue and sinfo, `-h` means no header. */
function asksForHelp(name: string, first = ""): boolean {
  return ["--help", "--usage"].includes(first) || (first === "-h" && name !== "squeue" && name !== "sinfo");
}
