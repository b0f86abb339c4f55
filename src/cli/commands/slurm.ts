import { delimiter, resolve } from "node:path";
import type { Command } from "commander";
import { findExecutable } from "../../caller/program.js";
import { installCommands, SLURM_COMMANDS } from "../../slurm/install.js";
import { examples } from "../flags.js";
import { inform, safeText } from "../output.js";

export function define(command: Command): void {
  command
    .addHelpText("after", examples("headway slurm install ~/.local/bin", "sbatch --gres=gpu:1 train.sh"))
    .command("install")
    .description(`Write ${SLURM_COMMANDS.join(", ")} into a folder. A real Slurm is never overwritten`)
    .argument("<folder>", "to be on your PATH")
    .action((given: string) => {
      const folder = resolve(given);
      installCommands(folder);
      inform(safeText(`Wrote ${SLURM_COMMANDS.join(", ")} to ${folder}.`));
      if (findExecutable("sbatch", { cwd: folder, env: process.env }) === resolve(folder, "sbatch")) return;
      inform(safeText(`Put it first on your PATH: export PATH="${folder}${delimiter}$PATH"`));
    });
}
