import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { examples } from "../flags.js";
import { waitForJobs } from "../outcome.js";

export function define(command: Command): void {
  command
    .description(
      "Wait for jobs to end. Returns the first exit code that isn't 0, or 1 for a job that has none",
    )
    .argument("<id...>", "jobs or arrays")
    .addHelpText("after", examples("headway wait 42 43 && echo 'both succeeded'"))
    .action(async (ids: string[]) => {
      // A wrong id should fail now, not after hours of waiting for the ones before it.
      for (const id of ids) await call("GET /jobs/:id/wait", { target: id, query: { timeout: 0 } });
      process.exitCode = await waitForJobs(ids);
    });
}
