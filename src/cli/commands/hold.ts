import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { changeEachJob } from "../each-job.js";
import { examples } from "../flags.js";

export function define(command: Command): void {
  command
    .argument("<id...>", "waiting jobs or arrays. A held job blocks nobody")
    .addHelpText("after", examples("headway hold 42"))
    .action((ids: string[]) =>
      changeEachJob(ids, "Held", (target) => call("POST /jobs/:id/hold", { target })),
    );
}
