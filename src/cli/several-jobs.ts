/** What `cancel`, `hold`, `release` and `wait` share: jobs are named by id, by a filter, or by both. */

import type { Command } from "commander";
import { JOB_STATES, type JobState } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { call } from "../caller/http.js";
import { oneOf } from "../manifest/values.js";
import type { Job, JobSelection } from "../server/api.js";
import type { JobAction } from "./client/client.js";
import { addKubernetesOptions, withClient } from "./client/pick.js";
import { reportFailure } from "./failure.js";
import { listFlag } from "./flags.js";
import { commander } from "./libraries.js";
import { inform, safeText } from "./output.js";

export interface FilterOptions {
  readonly mine?: true;
  readonly user?: string;
  readonly queue?: string;
  readonly state?: JobState[];
}

const DONE: Readonly<Record<JobAction, string>> = { cancel: "Cancelled", hold: "Held", release: "Released" };

export function addSelection(command: Command, aboutIds: string): Command {
  command
    .argument("[id...]", aboutIds)
    .optionsGroup("Filters, which match only your own jobs unless -u is given:")
    .addOption(new commander.Option("--mine", "all of yours").conflicts("user"))
    .option("-u, --user <name>", "this user's, or with 'all' everybody's")
    .option("-q, --queue <name>", "in this queue, and those below it")
    .option("--state <states>", "in these states, such as pending", listFlag(oneOf(JOB_STATES)));
  return addKubernetesOptions(command);
}

export function selectionOf(ids: string[], { mine, user, queue, state }: FilterOptions): JobSelection {
  const isFiltered = [mine, user, queue, state].some((given) => given !== undefined);
  if (ids.length === 0 && !isFiltered) {
    throw new HeadwayError(
      "invalid",
      "Say which jobs: give their ids, or --mine, --user, --queue or --state.",
    );
  }
  // An unset shell variable must not widen a filter.
  if (user === "" || queue === "" || ids.includes("")) {
    throw new HeadwayError("invalid", "An id, user or queue is empty.");
  }
  return {
    ids: ids.length > 0 ? ids : undefined,
    filter: isFiltered ? { user: user === "all" ? null : user, queue, states: state } : undefined,
  };
}

/** Makes `command` one that cancels, holds or releases jobs. */
export function defineChange(command: Command, action: JobAction, aboutIds: string): Command {
  return addSelection(command, aboutIds).action(async (ids: string[], options: FilterOptions) => {
    const selection = selectionOf(ids, options);
    const { jobs, accepted, refused } = await withClient(command, (it) => it.changeJobs(action, selection));
    if (!selection.filter) for (const id of accepted) inform(`${DONE[action]} job ${safeText(id)}.`);
    else inform(jobs === 0 ? `No job to ${action}.` : `${DONE[action]} ${jobs} job${jobs > 1 ? "s" : ""}.`);
    for (const { kind, message } of refused) {
      reportFailure(new HeadwayError(kind === "internal" ? "unavailable" : kind, message));
    }
  });
}

/** Unless the filter names states, only unfinished jobs match. `caller` is the user that it means by default. */
export async function listMatches({ ids, filter = {} }: JobSelection, caller: string): Promise<Job[]> {
  const { user = caller, queue, states = ["pending", "running"] } = filter;
  // A misspelt name must not pass for an empty queue.
  if (queue !== undefined && queue !== "root") await call("GET /queues/:name", { target: queue });
  const lists: Job[][] = [];
  for (const id of ids ?? [undefined]) {
    const query = { id, user: user ?? undefined, queue, state: states.join(",") };
    lists.push((await call("GET /jobs", { query })).jobs);
  }
  return lists.flat();
}
