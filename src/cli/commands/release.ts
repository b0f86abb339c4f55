import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { changeEachJob } from "../each-job.js";
import { examples } from "../flags.js";

export function define(command: Command): void {
  command
    .argument("<id...>", "held jobs or arrays. Each gets its old place back")
    .addHelpText("after", examples("headway release 42"))
    .action((ids: string[]) =>
      changeEachJob(ids, "Released", (target) => call("POST /jobs/:id/release", { target })),
    );
}
