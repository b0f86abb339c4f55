import type { Command } from "commander";
import { existingStateDirectory } from "../../backend/home.js";
import { examples } from "../flags.js";
import { inform, safeText, warn } from "../output.js";

export function define(command: Command): void {
  command
    .argument("<file>", "from 'headway backup'. Stop the server first")
    .addHelpText("after", examples("headway restore headway-backup.db"))
    .action(async (file: string) => {
      const { restore } = await import("../../local/store/backup.js");
      const home = existingStateDirectory(process.env);
      const { held, keptTokens, replaced } = restore(home, file, warn);
      inform(safeText(`Restored ${file} to ${home}.`));
      if (replaced)
        inform(safeText(`The database that was there is now ${replaced}. Delete it when all is well.`));
      if (held > 0) {
        inform(
          `Unfinished jobs are held, as they may have run since: ${held} in all. Release or cancel them.`,
        );
      }
      if (!keptTokens)
        inform(
          "Nothing tells which users' tokens were revoked since, so all are. 'headway user add' gives new ones.",
        );
    });
}
