import { Readable } from "node:stream";
import type {
  Caller,
  JobControl,
  JobSelection,
  JobsChanged,
  LogRequest,
  Submission,
} from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { ownTurn, type Steps } from "../../backend/steps.js";
import type { JobSpec } from "../../engine/index.js";
import type { Home } from "../machine/home.js";
import { readLogs } from "../runs/logs.js";
import type { Runs } from "../runs/runs.js";
import { Intake, type IntakeContext } from "./intake.js";
import { type Job, newJob } from "./job.js";
import type { JobFinder } from "./job-finder.js";
import { waitingSpec } from "./job-spec.js";
import { type Action, Selector } from "./selection.js";

export interface ControlContext extends IntakeContext {
  readonly finder: JobFinder;
  readonly runs: Runs;
  readonly home: Home;
}

const CANCEL: Action = { verb: "cancel", done: "cancelled", takesRunning: true };
const HOLD: Action = { verb: "hold", done: "held", takesRunning: false };
const RELEASE: Action = { verb: "release", done: "released", takesRunning: false };
const CHANGE: Action = { verb: "change", done: "changed", takesRunning: true };

/** A dry run tells the fate of an array's first job. The others are behind it, and count only as their queue's demand. */
const MAX_REHEARSED_JOBS = 1000;

/** What users do to jobs. */
export class Control implements JobControl {
  private readonly intake: Intake;
  private readonly selector: Selector;
  private readonly closing = new AbortController();

  constructor(private readonly context: ControlContext) {
    this.intake = new Intake(context);
    this.selector = new Selector(context.live, context.finder);
  }

  async submit(submission: Submission, caller: Caller): Promise<{ id: string }> {
    this.checkOpen();
    return this.intake.submit(submission, caller);
  }

  rehearse(submission: Submission, caller: Caller): JobSpec[] {
    const { admission, live, clock } = this.context;
    const { draft, indexes, priority } = admission.admit(submission, caller, clock.now());
    // No real submission has the id 0.
    const template = { ...draft, id: 0 };
    const doom = admission.findDoom(template);
    if (doom !== undefined) throw new HeadwayError("conflict", `The job would be cancelled at once. ${doom}`);
    const jobs = indexes.slice(0, MAX_REHEARSED_JOBS).map((index) => newJob(template, index, priority));
    const reasons = live.whyIneligibleIfAdded(template, jobs);
    return jobs.map((job, place) => waitingSpec(job, template.submittedAt, reasons[place]));
  }

  async cancel(target: string | JobSelection, caller: Caller): Promise<JobsChanged> {
    const { journal } = this.context;
    const changed = await this.act(CANCEL, target, caller, (jobs) => this.cancelAll(jobs, caller));
    if (changed.jobs === 0 || !journal.failure || journal.isEmpty) return changed;
    throw new HeadwayError(
      "unavailable",
      `${journal.failure.message} The cancellation took effect, but a restart before that is mended would forget it.`,
    );
  }

  hold(target: string | JobSelection, caller: Caller): Promise<JobsChanged> {
    return this.act(HOLD, target, caller, (jobs) => this.setHeld(jobs, true, caller));
  }

  release(target: string | JobSelection, caller: Caller): Promise<JobsChanged> {
    return this.act(RELEASE, target, caller, (jobs) => this.setHeld(jobs, false, caller));
  }

  async setPriority(id: string, given: number | string, caller: Caller): Promise<void> {
    await this.act(CHANGE, id, caller, (jobs) => this.reprioritize(jobs, given, caller));
  }

  openLog(id: string, request: LogRequest, caller: Caller): Readable {
    this.checkOpen();
    const { replicas } = this.selector.requireOwn(id, caller, "read the log of").template;
    if (request.replica !== undefined && request.replica >= replicas) {
      throw new HeadwayError(
        "invalid",
        `Job ${id} has no replica ${request.replica}: the last is ${replicas - 1}.`,
      );
    }
    return Readable.from(this.logsUnder(id, request), { objectMode: false });
  }

  /** Answers the submissions that are under way, and refuses all that comes later. */
  close(): Promise<void> {
    this.closing.abort();
    return this.intake.drain();
  }

  /** One change and one pass, however many jobs it is about. `apply` gives the number that it changed. */
  private async act(
    action: Action,
    target: string | JobSelection,
    caller: Caller,
    apply: (jobs: readonly Job[]) => Steps<number>,
  ): Promise<JobsChanged> {
    this.checkOpen();
    const { selector } = this;
    const selection = typeof target === "string" ? { ids: [target] } : target;
    function* steps(): Steps<JobsChanged> {
      const { jobs, accepted, refused } = yield* selector.select(selection, action, caller);
      const [refusal] = refused;
      if (refusal && typeof target === "string") throw new HeadwayError(refusal.kind, refusal.message);
      return { jobs: yield* apply([...jobs]), accepted, refused };
    }
    return this.context.scheduler.change(steps());
  }

  /** It is made in memory first, so that a job which fills the disk can still be stopped. */
  private *cancelAll(jobs: readonly Job[], caller: Caller): Steps<number> {
    const { live, runs } = this.context;
    const note = `User ${caller.name} cancelled it.`;
    for (const job of jobs) {
      if (job.state === "pending") live.finish([job], { state: "cancelled", note });
      else runs.stop(job, { cause: "cancel", note });
      yield;
    }
    return jobs.length;
  }

  private *setHeld(candidates: readonly Job[], held: boolean, caller: Caller): Steps<number> {
    const jobs = candidates.filter((job) => job.held !== held);
    const kind = held ? "held" : "released";
    yield* this.storeChange(jobs, { held }, kind, `User ${caller.name} ${kind} it.`);
    for (const job of jobs) {
      this.context.live.setHeld(job, held);
      yield;
    }
    return jobs.length;
  }

  private *reprioritize(jobs: readonly Job[], given: number | string, caller: Caller): Steps<number> {
    const { admission, live } = this.context;
    const { priority } = admission.resolvePriority(given, jobs[0]?.template.queue ?? "", caller);
    const message = `User ${caller.name} set its priority to ${priority}.`;
    yield* this.storeChange(jobs, { priority }, "priority", message);
    for (const job of jobs) {
      job.priority = priority;
      live.tellEngine(job);
      yield;
    }
    return jobs.length;
  }

  /** Comes before the change in memory, so that one that cannot be stored is not made at all. */
  private *storeChange(jobs: readonly Job[], change: Partial<Job>, kind: string, message: string): Steps {
    const { journal, store, clock } = this.context;
    const event = { at: clock.now(), kind, message };
    function* write(): Steps {
      for (const job of jobs) {
        store.save({ ...job, ...change });
        store.addEvent(job, event);
        yield;
      }
    }
    yield* journal.transaction(write());
    journal.announce(jobs.map((job) => job.id));
  }

  private async *logsUnder(id: string, request: LogRequest): AsyncGenerator<Buffer> {
    const { finder, home } = this.context;
    const keepsGoing = (): boolean => !request.signal.aborted && !this.closing.signal.aborted;
    for (const jobs of finder.scan({ id })) {
      yield* readLogs(home, jobs, request, keepsGoing);
      await ownTurn();
      if (!keepsGoing()) return;
    }
  }

  private checkOpen(): void {
    if (this.closing.signal.aborted) throw new HeadwayError("unavailable", "The server is stopping.");
  }
}
