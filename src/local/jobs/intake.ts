import type { Caller, Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { Steps } from "../../backend/steps.js";
import type { Clock } from "../machine/clock.js";
import type { Scheduler } from "../scheduler.js";
import type { JobStore } from "../store/job-store.js";
import type { Journal } from "../store/journal.js";
import type { Admission, Admitted } from "./admission.js";
import { type Job, newJob, type Template } from "./job.js";
import type { LiveJobs } from "./live-jobs.js";

/** Of unfinished jobs. Users who are no admins cannot take the last tenth. */
const MAX_JOBS = 1_000_000;
const MAX_JOBS_OF_USERS = 900_000;
const MAX_JOBS_OF_A_USER = 250_000;

export interface IntakeContext {
  readonly admission: Admission;
  readonly store: JobStore;
  readonly journal: Journal;
  readonly live: LiveJobs;
  readonly scheduler: Scheduler;
  readonly clock: Clock;
}

interface Request {
  readonly submission: Submission;
  readonly caller: Caller;
  readonly resolve: (receipt: { id: string }) => void;
  readonly reject: (error: unknown) => void;
}

interface Stored {
  readonly request: Request;
  readonly template: Template;
  readonly jobs: readonly Job[];
}

/** Takes in submissions. Those that arrive together share one commit, and none is acknowledged before it. */
export class Intake {
  private waiting: Request[] = [];

  constructor(private readonly context: IntakeContext) {}

  submit(submission: Submission, caller: Caller): Promise<{ id: string }> {
    if (this.waiting.length === 0) setImmediate(() => this.drain());
    return new Promise((resolve, reject) => this.waiting.push({ submission, caller, resolve, reject }));
  }

  async drain(): Promise<void> {
    const requests = this.waiting.splice(0);
    if (requests.length === 0) return;
    try {
      for (const { request, template } of await this.context.scheduler.change(this.takeIn(requests))) {
        request.resolve({ id: String(template.id) });
      }
    } catch (error) {
      const refusal =
        error instanceof HeadwayError
          ? new HeadwayError(error.kind, `${error.message} The job was not submitted.`, { cause: error })
          : error;
      for (const request of requests) request.reject(refusal);
    }
  }

  private *takeIn(requests: readonly Request[]): Steps<Stored[]> {
    const { journal, live, admission } = this.context;
    const admitted = yield* this.admitAll(requests);
    if (admitted.size === 0) return [];
    const stored = yield* journal.transaction(this.storeAll(admitted));
    for (const { template, jobs } of stored) {
      // Asked only now, because a job that it depends on may have failed while it was being stored.
      yield* live.add(template, jobs, admission.findDoom(template));
      journal.announce([String(template.id)]);
    }
    return stored;
  }

  private *admitAll(requests: readonly Request[]): Steps<Map<Request, Admitted>> {
    const { admission, live, clock } = this.context;
    const admitted = new Map<Request, Admitted>();
    const addedByUser = new Map<string, number>();
    let added = 0;
    for (const request of requests) {
      const { caller } = request;
      try {
        const job = admission.admit(request.submission, caller, clock.now());
        const own = (addedByUser.get(caller.name) ?? 0) + job.indexes.length;
        checkRoom(caller, live.countOf(caller.name) + own, live.size + added + job.indexes.length);
        addedByUser.set(caller.name, own);
        added += job.indexes.length;
        admitted.set(request, job);
      } catch (error) {
        request.reject(error);
      }
      yield;
    }
    return admitted;
  }

  private *storeAll(admitted: ReadonlyMap<Request, Admitted>): Steps<Stored[]> {
    const { store } = this.context;
    const stored: Stored[] = [];
    for (const [request, { draft, indexes, priority }] of admitted) {
      const template = store.addSubmission(draft, request.submission);
      const { array } = request.submission;
      const lastArguments = new Map(array?.lastArguments?.map((text, place) => [array.indexes[place], text]));
      const jobs: Job[] = [];
      for (const index of indexes) {
        const job = newJob(template, index, priority);
        job.held = request.submission.hold ?? false;
        store.save(job);
        const lastArgument = lastArguments.get(index);
        if (lastArgument !== undefined) store.addLastArgument(job, lastArgument);
        jobs.push(job);
        yield;
      }
      stored.push({ request, template, jobs });
    }
    return stored;
  }
}

/** The counts include the jobs that are being submitted. */
export function checkRoom({ name, admin }: Caller, own: number, all: number): void {
  const count = (jobs: number): string => `${jobs.toLocaleString("en-US")} unfinished jobs`;
  if (!admin && own > MAX_JOBS_OF_A_USER) {
    throw new HeadwayError(
      "conflict",
      `A user may have at most ${count(MAX_JOBS_OF_A_USER)}, and ${name} would have ${count(own)}.`,
    );
  }
  if (all <= (admin ? MAX_JOBS : MAX_JOBS_OF_USERS)) return;
  const kept = admin ? "" : ", and keeps the last tenth of that for admins";
  throw new HeadwayError("conflict", `The server holds at most ${count(MAX_JOBS)}${kept}.`);
}
