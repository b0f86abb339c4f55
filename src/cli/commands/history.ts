import type { Command } from "commander";
import { call, openStream } from "../../caller/http.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { printBytes, printJson } from "../output.js";
import { INSTANT_HELP, instantFlag, noteKnownSince } from "../period.js";

export function define(command: Command): void {
  command
    .option("--since <when>", `only the runs that ended since ${INSTANT_HELP}`, instantFlag)
    .addOption(outputOption().choices(["csv", "json"]))
    .addHelpText(
      "after",
      examples(
        "headway history --since 30d > history.csv",
        "headway simulate history.csv --gpus 8 --strategy all",
      ),
    )
    .action(async ({ since, output }: { since?: string; output?: OutputFormat | "csv" }) => {
      noteKnownSince("Runs are", (await call("GET /info")).runsKnownSince, since);
      if (output === "json") await printRunsAndUnstarted(since);
      else
        for await (const chunk of await openStream("GET /history", { query: { since } }))
          await printBytes(chunk);
    });
}

/** A job that ended while it waited has no run to show that. */
async function printRunsAndUnstarted(since: string | undefined): Promise<void> {
  const { runs } = await call("GET /runs", { query: { since } });
  const { jobs } = await call("GET /jobs", { query: { state: "cancelled,failed,timeout" } });
  const unstarted = jobs.filter((job) => job.startedAt === null && (job.finishedAt ?? "") >= (since ?? ""));
  printJson([...runs, ...unstarted].sort((a, b) => Date.parse(a.submittedAt) - Date.parse(b.submittedAt)));
}
