import { lstatSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HeadwayError } from "../backend/errors.js";
import { readStart } from "../caller/program.js";

export const SLURM_COMMANDS = ["sbatch", "srun", "squeue", "scancel", "sacct", "sinfo", "scontrol"] as const;

const MARK = "// Written by `headway slurm install`.";

/** Node runs these itself. A shell in between would drop exported functions, such as `module`, from the environment. */
function programText(name: string): string {
  const main = JSON.stringify(new URL("./main.js", import.meta.url).href);
  return `#!/usr/bin/env -S "${process.execPath}"
${MARK}
import(${main}).then(({ main }) => main("${name}", process.argv.slice(2)));
`;
}

/** Writes all the commands, or none if that would replace a file that is not one of them. */
export function installCommands(folder: string): void {
  const isForeign = (path: string): boolean =>
    lstatSync(path, { throwIfNoEntry: false }) !== undefined && readStart(path).split("\n")[1] !== MARK;
  const foreign = SLURM_COMMANDS.map((name) => join(folder, name)).find(isForeign);
  if (foreign) {
    throw new HeadwayError(
      "conflict",
      `${foreign} exists, and is not Headway's. Nothing was written: choose another folder.`,
    );
  }
  mkdirSync(folder, { recursive: true });
  for (const name of SLURM_COMMANDS) {
    // A job may be starting the old one.
    const draft = join(folder, `.${name}.${process.pid}`);
    writeFileSync(draft, programText(name), { mode: 0o755, flag: "wx" });
    renameSync(draft, join(folder, name));
  }
}
