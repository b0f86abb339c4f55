/** Which jobs a command is about. */

import type { Caller, JobSelection, Refusal } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { Steps } from "../../backend/steps.js";
import { describeEnd, isFinished, type Job, matches } from "./job.js";
import type { JobFinder } from "./job-finder.js";
import type { LiveJobs } from "./live-jobs.js";

export interface Action {
  /** As in "Only an admin can cancel it" and "It cannot be cancelled". */
  readonly verb: string;
  readonly done: string;
  /** Default: it is for both. */
  readonly only?: "pending" | "running";
}

export interface Selected {
  readonly jobs: ReadonlySet<Job>;
  /** The given ids that were taken. */
  readonly accepted: readonly string[];
  readonly refused: readonly Refusal[];
}

export class Selector {
  constructor(
    private readonly live: LiveJobs,
    private readonly finder: JobFinder,
  ) {}

  /** An id that is refused does not spare the others. A filter passes over what the action is not for. */
  *select({ ids, filter }: JobSelection, action: Action, caller: Caller): Steps<Selected> {
    if (filter && !caller.admin && filter.user !== caller.name) {
      throw new HeadwayError("forbidden", `Only an admin can ${action.verb} other users' jobs.`);
    }
    const jobs = new Set<Job>();
    const accepted: string[] = [];
    const refused: Refusal[] = [];
    function* take(candidates: Iterable<Job>): Steps<number> {
      let taken = 0;
      for (const job of candidates) {
        if (job.state === (action.only ?? job.state) && (!filter || matches(job, filter))) {
          jobs.add(job);
          taken += 1;
        }
        yield;
      }
      return taken;
    }

    if (ids === undefined) yield* take(this.live.all());
    for (const id of new Set(ids)) {
      try {
        const speaker = this.requireOwn(id, caller, action.verb);
        if ((yield* take(this.live.under(id))) > 0) accepted.push(id);
        else if (filter) continue;
        else if (action.verb === "cancel" && speaker.state === "cancelled") accepted.push(id);
        else throw nothingToDo(id, speaker, action);
      } catch (error) {
        if (!(error instanceof HeadwayError)) throw error;
        refused.push({ id, kind: error.kind, message: error.message });
      }
      yield;
    }
    return { jobs, accepted, refused };
  }

  /** The job with this id, or the one that speaks for the array with this id. */
  requireOwn(id: string, caller: Caller, verb: string): Job {
    const job = this.finder.speakerOf(id);
    if (job === undefined) throw new HeadwayError("not-found", `There is no job ${id}.`);
    const owner = job.template.user;
    if (caller.admin || owner === caller.name) return job;
    throw new HeadwayError("forbidden", `Only ${owner} or an admin can ${verb} job ${id}.`);
  }
}

function nothingToDo(id: string, { id: jobId, state }: Job, { done }: Action): HeadwayError {
  if (jobId !== id) return new HeadwayError("conflict", `Array ${id} has no job left that can be ${done}.`);
  const situation = isFinished(state)
    ? `has ended: it ${describeEnd(state)}`
    : state === "running"
      ? "is running"
      : "is waiting";
  return new HeadwayError("conflict", `Job ${id} cannot be ${done}, because it ${situation}.`);
}
