import type { Command } from "commander";
import { JOB_STATES } from "../../backend/backend.js";
import { call, openStream } from "../../caller/http.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { printBytes, printJson } from "../output.js";

export function define(command: Command): void {
  command
    .addOption(outputOption().choices(["csv", "json"]))
    .addHelpText(
      "after",
      examples("headway history > history.csv", "headway simulate history.csv --gpus 8 --strategy all"),
    )
    .action(async (options: { output?: OutputFormat | "csv" }) => {
      if (options.output === "json") {
        const state = JOB_STATES.filter((it) => it !== "pending" && it !== "running").join(",");
        printJson((await call("GET /jobs", { query: { state } })).jobs);
      } else {
        for await (const chunk of await openStream("GET /history")) await printBytes(chunk);
      }
    });
}
