import type { Command } from "commander";
import { existingStateDirectory } from "../../backend/home.js";
import { examples } from "../flags.js";
import { inform, safeText } from "../output.js";

export function define(command: Command): void {
  command
    .argument("<file>", "a new file, which only you can read. The server may be running")
    .addHelpText("after", examples("headway backup headway-$(date +%F).db"))
    .action(async (file: string) => {
      const { backUp } = await import("../../local/store/backup.js");
      const home = existingStateDirectory(process.env);
      backUp(home, file);
      inform(safeText(`Backed up ${home} to ${file}. Jobs' logs are not in it.`));
    });
}
