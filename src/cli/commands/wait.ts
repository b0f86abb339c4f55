import type { Command } from "commander";
import { call } from "../../caller/http.js";
import type { JobSelection } from "../../server/api.js";
import { withClient } from "../client/pick.js";
import { examples } from "../flags.js";
import { waitForJobs } from "../outcome.js";
import { addSelection, type FilterOptions, listMatches, selectionOf } from "../several-jobs.js";

export function define(command: Command): void {
  addSelection(command, "jobs or arrays")
    .description(
      "Wait for jobs to end. Returns the first exit code that isn't 0, or 1 for a job that has none",
    )
    .addHelpText("after", examples("headway wait 42 43 && echo 'both succeeded'", "headway wait --mine"))
    .action(async (ids: string[], options: FilterOptions) => {
      const selection = selectionOf(ids, options);
      // A wrong id should fail now, not after hours of waiting for the ones before it.
      for (const id of ids) await call("GET /jobs/:id/wait", { target: id, query: { timeout: 0 } });
      process.exitCode = await waitForJobs(selection.filter ? await matchingIds(command, selection) : ids);
    });
}

/** Those that match now. An array that matches whole is waited for as one. */
async function matchingIds(command: Command, selection: JobSelection): Promise<string[]> {
  const jobs = await listMatches(selection, await withClient(command, (client) => client.user()));
  const takesWholeArrays = selection.ids === undefined && selection.filter?.states === undefined;
  return [...new Set(jobs.map((job) => (takesWholeArrays && job.array?.id) || job.id))];
}
