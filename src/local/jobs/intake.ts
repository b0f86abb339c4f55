import type { Caller, Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { Clock } from "../machine/clock.js";
import type { Scheduler } from "../scheduler.js";
import type { JobStore } from "../store/job-store.js";
import type { Journal, Publish } from "../store/journal.js";
import type { Admission, Admitted } from "./admission.js";
import { type Job, newJob, type Template } from "./job.js";
import type { LiveJobs } from "./live-jobs.js";

const MAX_UNFINISHED_JOBS = 1_000_000;

export interface IntakeContext {
  readonly admission: Admission;
  readonly store: JobStore;
  readonly journal: Journal;
  readonly live: LiveJobs;
  readonly scheduler: Scheduler;
  readonly clock: Clock;
  readonly publish: Publish;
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
  readonly unfinished: readonly Job[];
}

/** Takes in submissions. Those that arrive together share one commit, and none is acknowledged before it. */
export class Intake {
  private waiting: Request[] = [];

  constructor(private readonly context: IntakeContext) {}

  submit(submission: Submission, caller: Caller): Promise<{ id: string }> {
    if (this.waiting.length === 0) setImmediate(() => this.drain());
    return new Promise((resolve, reject) => this.waiting.push({ submission, caller, resolve, reject }));
  }

  drain(): void {
    const { journal, live, scheduler, publish } = this.context;
    const admitted = this.admitAll(this.waiting.splice(0));
    if (admitted.size === 0) return;

    let stored: Stored[] = [];
    try {
      stored = journal.commit(() => [...admitted].map(([request, job]) => this.store(request, job)));
    } catch (error) {
      const refusal =
        error instanceof HeadwayError
          ? new HeadwayError(error.kind, `${error.message} The job was not submitted.`, { cause: error })
          : error;
      for (const request of admitted.keys()) request.reject(refusal);
    }
    for (const { template, unfinished } of stored) if (unfinished.length > 0) live.add(template, unfinished);
    scheduler.run();
    for (const { request, template } of stored) {
      const id = String(template.id);
      publish({ type: "job", id });
      request.resolve({ id });
    }
  }

  private admitAll(requests: readonly Request[]): Map<Request, Admitted> {
    const { admission, live, clock } = this.context;
    const admitted = new Map<Request, Admitted>();
    let room = MAX_UNFINISHED_JOBS - live.size;
    for (const request of requests) {
      try {
        const job = admission.admit(request.submission, request.caller, clock.now());
        if (job.indexes.length > room) {
          throw new HeadwayError("unavailable", "The server holds at most 1,000,000 unfinished jobs.");
        }
        room -= job.indexes.length;
        admitted.set(request, job);
      } catch (error) {
        request.reject(error);
      }
    }
    return admitted;
  }

  private store(request: Request, { draft, indexes, priority, doom }: Admitted): Stored {
    const { store } = this.context;
    const template = store.addSubmission(draft, request.submission);
    const jobs = indexes.map((index) => newJob(template, index, priority));
    for (const job of jobs) {
      if (doom !== undefined) {
        job.state = "cancelled";
        job.finishedAt = template.submittedAt;
        job.note = doom;
        store.addEvent(job, { at: job.finishedAt, kind: job.state, message: doom });
      }
      store.save(job);
    }
    return { request, template, unfinished: doom === undefined ? jobs : [] };
  }
}
