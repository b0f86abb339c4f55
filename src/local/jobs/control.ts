import { Readable } from "node:stream";
import type { Caller, JobControl, LogRequest, Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { JobSpec } from "../../engine/index.js";
import type { Home } from "../machine/home.js";
import { readLogs } from "../runs/logs.js";
import type { Runs } from "../runs/runs.js";
import { Intake, type IntakeContext } from "./intake.js";
import { describeEnd, isFinished, type Job, newJob } from "./job.js";
import type { JobFinder } from "./job-finder.js";
import { waitingSpec } from "./job-spec.js";

export interface ControlContext extends IntakeContext {
  readonly finder: JobFinder;
  readonly runs: Runs;
  readonly home: Home;
}

/** What users do to jobs. */
export class Control implements JobControl {
  private readonly intake: Intake;
  private readonly closing = new AbortController();

  constructor(private readonly context: ControlContext) {
    this.intake = new Intake(context);
  }

  async submit(submission: Submission, caller: Caller): Promise<{ id: string }> {
    this.checkOpen();
    return this.intake.submit(submission, caller);
  }

  rehearse(submission: Submission, caller: Caller): JobSpec[] {
    const { admission, live, clock } = this.context;
    const { draft, indexes, priority, doom } = admission.admit(submission, caller, clock.now());
    if (doom !== undefined) throw new HeadwayError("conflict", `The job would be cancelled at once. ${doom}`);
    // No real submission has the id 0.
    const template = { ...draft, id: 0 };
    const jobs = indexes.map((index) => newJob(template, index, priority));
    const reasons = live.whyIneligibleIfAdded(template, jobs);
    return jobs.map((job, place) => waitingSpec(job, template.submittedAt, reasons[place]));
  }

  async cancel(id: string, caller: Caller): Promise<void> {
    const { live, runs, scheduler, journal } = this.context;
    const jobs = this.findOwn(id, caller, "cancel");
    if (jobs.some((job) => job.state === "cancelled") && jobs.every((job) => isFinished(job.state))) return;
    const unfinished = expectSome(id, jobs, (job) => !isFinished(job.state), "cancelled");
    const note = `User ${caller.name} cancelled it.`;
    const waiting = unfinished.filter((job) => job.state === "pending");
    live.finish(waiting, { state: "cancelled", note });
    for (const job of unfinished) runs.stop(job, { cause: "cancel", note });
    scheduler.run();
    if (journal.failure && !journal.isEmpty) {
      throw new HeadwayError(
        "unavailable",
        `${journal.failure.message} Job ${id} is cancelled, but a restart before that is mended would forget that.`,
      );
    }
  }

  async hold(id: string, caller: Caller): Promise<void> {
    const jobs = expectSome(id, this.findOwn(id, caller, "hold"), isWaiting, "held");
    this.setHeld(jobs, true, caller);
  }

  async release(id: string, caller: Caller): Promise<void> {
    const jobs = expectSome(id, this.findOwn(id, caller, "release"), isWaiting, "released");
    this.setHeld(jobs, false, caller);
  }

  async setPriority(id: string, given: number | string, caller: Caller): Promise<void> {
    const { admission, live, scheduler } = this.context;
    const jobs = expectSome(
      id,
      this.findOwn(id, caller, "change"),
      (job) => !isFinished(job.state),
      "changed",
    );
    const { priority } = admission.resolvePriority(given, jobs[0].template.queue, caller);
    this.storeChange(jobs, { priority }, "priority", `User ${caller.name} set its priority to ${priority}.`);
    for (const job of jobs) {
      job.priority = priority;
      live.tellEngine(job);
    }
    this.announce(jobs);
    scheduler.run();
  }

  openLog(id: string, request: LogRequest, caller: Caller): Readable {
    const jobs = this.findOwn(id, caller, "read the log of");
    const { replicas } = jobs[0].template;
    if (request.replica !== undefined && request.replica >= replicas) {
      throw new HeadwayError(
        "invalid",
        `Job ${id} has no replica ${request.replica}: the last is ${replicas - 1}.`,
      );
    }
    const keepsGoing = (): boolean => !request.signal.aborted && !this.closing.signal.aborted;
    return Readable.from(readLogs(this.context.home, jobs, request, keepsGoing), { objectMode: false });
  }

  /** Answers the submissions that are under way, and refuses all that comes later. */
  close(): void {
    this.intake.drain();
    this.closing.abort();
  }

  private setHeld(candidates: readonly Job[], held: boolean, caller: Caller): void {
    const jobs = candidates.filter((job) => job.held !== held);
    const kind = held ? "held" : "released";
    this.storeChange(jobs, { held }, kind, `User ${caller.name} ${kind} it.`);
    this.context.live.setHeld(jobs, held);
    this.announce(jobs);
    this.context.scheduler.run();
  }

  /** Comes before the change in memory, so that one that cannot be stored is not made at all. */
  private storeChange(jobs: readonly Job[], change: Partial<Job>, kind: string, message: string): void {
    const { journal, store, clock } = this.context;
    const event = { at: clock.now(), kind, message };
    journal.commit(() => {
      for (const job of jobs) {
        store.save({ ...job, ...change });
        store.addEvent(job, event);
      }
    });
  }

  private announce(jobs: readonly Job[]): void {
    for (const { id } of jobs) this.context.publish({ type: "job", id });
  }

  private findOwn(id: string, caller: Caller, action: string): [Job, ...Job[]] {
    this.checkOpen();
    const [first, ...others] = this.context.finder.find(id);
    if (first === undefined) throw new HeadwayError("not-found", `There is no job ${id}.`);
    const owner = first.template.user;
    if (!caller.admin && owner !== caller.name) {
      throw new HeadwayError("forbidden", `Only ${owner} or an admin can ${action} job ${id}.`);
    }
    return [first, ...others];
  }

  private checkOpen(): void {
    if (this.closing.signal.aborted) throw new HeadwayError("unavailable", "The server is stopping.");
  }
}

function isWaiting(job: Job): boolean {
  return job.state === "pending";
}

/** The jobs that an action applies to. It is an error if there are none. */
function expectSome(
  id: string,
  jobs: readonly [Job, ...Job[]],
  applies: (job: Job) => boolean,
  done: string,
): [Job, ...Job[]] {
  const [first, ...others] = jobs.filter(applies);
  if (first) return [first, ...others];
  const [{ state, id: firstId }] = jobs;
  if (firstId !== id) throw new HeadwayError("conflict", `Array ${id} has no job left that can be ${done}.`);
  const situation = state === "running" ? "is running" : `has ended: it ${describeEnd(state)}`;
  throw new HeadwayError("conflict", `Job ${id} cannot be ${done}, because it ${situation}.`);
}
