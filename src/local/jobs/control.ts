import { Readable } from "node:stream";
import type {
  Caller,
  JobControl,
  JobSelection,
  JobsChanged,
  LogPart,
  LogPartRequest,
  LogRequest,
  Submission,
} from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { JobChange, Login, RerunRequest, SignalRequest } from "../../backend/job-options.js";
import { oneStep, ownTurn, runSteps, type Steps } from "../../backend/steps.js";
import type { JobSpec } from "../../engine/index.js";
import type { Home } from "../machine/home.js";
import { lacksFolder, loginOf } from "../machine/login.js";
import { readLogPart, readLogs } from "../runs/logs.js";
import { Attachments } from "./attachments.js";
import { Changes, type ChangesContext } from "./changes.js";
import { Intake } from "./intake.js";
import { type Job, mayRequeue, newJob } from "./job.js";
import type { JobFinder } from "./job-finder.js";
import { waitingSpec } from "./job-spec.js";
import { submissionAgain } from "./rerun.js";
import { type Action, Selector } from "./selection.js";

export interface ControlContext extends ChangesContext {
  readonly finder: JobFinder;
  readonly home: Home;
}

const CANCEL: Action = { verb: "cancel", done: "cancelled" };
const HOLD: Action = { verb: "hold", done: "held", only: "pending" };
const RELEASE: Action = { verb: "release", done: "released", only: "pending" };
const CHANGE: Action = { verb: "change", done: "changed" };
const MOVE: Action = { verb: "move", done: "moved to another queue", only: "pending" };
const REQUEUE: Action = { verb: "requeue", done: "requeued", only: "running" };
const SIGNAL: Action = { verb: "signal", done: "signalled", only: "running" };

/** A dry run tells the fate of an array's first job. The others are behind it, and count only as their queue's demand. */
const MAX_REHEARSED_JOBS = 1000;

/** What users do to jobs. */
export class Control implements JobControl {
  private readonly intake: Intake;
  private readonly selector: Selector;
  private readonly changes: Changes;
  private readonly attachments = new Attachments((id) => this.abandon(id));
  private readonly closing = new AbortController();

  constructor(private readonly context: ControlContext) {
    this.intake = new Intake(context);
    this.changes = new Changes(context);
    this.selector = new Selector(context.live, context.finder);
  }

  async submit(submission: Submission, caller: Caller): Promise<{ id: string }> {
    this.checkOpen();
    const { id } = await this.intake.submit(submission, caller);
    if (submission.attached && !this.closing.signal.aborted) this.attachments.expect(id);
    return { id };
  }

  /** Not for admins: the command of another user would run with their rights. */
  async rerun(id: string, request: RerunRequest, caller: Caller): Promise<{ id: string }> {
    this.checkOpen();
    const { user } = this.selector.requireOwn(id, caller, "rerun").template;
    if (user !== caller.name)
      throw new HeadwayError("forbidden", `Only ${user} can rerun job ${id}: it would run as you.`);
    return this.submit(await runSteps(submissionAgain(id, request, this.context)), caller);
  }

  rehearse(submission: Submission, caller: Caller): JobSpec[] {
    const { admission, live, clock } = this.context;
    const { draft, indexes, priority } = admission.admit(submission, caller, clock.now());
    // No real submission has the id 0.
    const template = { ...draft, id: 0 };
    const doom = admission.findDoom(template);
    if (doom !== undefined) throw new HeadwayError("conflict", `The job would be cancelled at once. ${doom}`);
    const jobs = indexes
      .slice(0, MAX_REHEARSED_JOBS)
      .map((index) => ({ ...newJob(template, index, priority), held: submission.hold ?? false }));
    const reasons = live.whyIneligibleIfAdded(template, jobs);
    return jobs.map((job, place) => waitingSpec(job, template.submittedAt, reasons[place]));
  }

  async cancel(target: string | JobSelection, caller: Caller): Promise<JobsChanged> {
    const { journal } = this.context;
    const changed = await this.act(CANCEL, target, caller, (jobs) =>
      this.cancelAll(jobs, `User ${caller.name} cancelled it.`),
    );
    if (changed.jobs === 0 || !journal.failure || journal.isEmpty) return changed;
    throw new HeadwayError(
      "unavailable",
      `${journal.failure.message} The cancellation took effect, but a restart before that is mended would forget it.`,
    );
  }

  hold(target: string | JobSelection, caller: Caller): Promise<JobsChanged> {
    return this.act(HOLD, target, caller, (jobs) => this.changes.setHeld(jobs, true, caller));
  }

  release(target: string | JobSelection, caller: Caller): Promise<JobsChanged> {
    return this.act(RELEASE, target, caller, (jobs) => this.changes.setHeld(jobs, false, caller));
  }

  async change(id: string, change: JobChange, caller: Caller): Promise<void> {
    const action = change.queue === undefined ? CHANGE : MOVE;
    await this.act(action, id, caller, (jobs) => this.changes.setTerms(jobs, change, caller));
  }

  async requeue(id: string, caller: Caller): Promise<void> {
    await this.actOnRuns(REQUEUE, id, caller, (job) => {
      if (!mayRequeue(job.template))
        throw new HeadwayError("conflict", `Job ${id} was submitted to run only once.`);
      this.context.runs.stop(job, { cause: "requeue", note: `User ${caller.name} requeued it.` });
    });
  }

  async signal(id: string, request: SignalRequest, caller: Caller): Promise<void> {
    await this.actOnRuns(SIGNAL, id, caller, (job) => {
      this.context.runs.signal(job, request, `User ${caller.name} sent it ${request.name}.`);
    });
  }

  attach(id: string, gone: AbortSignal, caller: Caller): void {
    this.checkOpen();
    this.selector.requireOwn(id, caller, "attach to");
    this.attachments.attach(id, gone);
  }

  openLog(id: string, request: LogRequest, caller: Caller): Readable {
    this.requireLog(id, request.replica, caller);
    return Readable.from(this.logsUnder(id, request), { objectMode: false });
  }

  async readLogPart(id: string, request: LogPartRequest, caller: Caller): Promise<LogPart> {
    const job = this.requireLog(id, request.replica, caller);
    if (job.id === id) return readLogPart(this.context.home, job, request);
    throw new HeadwayError("invalid", `${id} is an array. Name one of its jobs, such as ${job.id}.`);
  }

  loginOf({ name }: Caller): Login {
    return loginOf(name);
  }

  lacksFolder({ name }: Caller, path: string): Promise<boolean> {
    return lacksFolder(name, path);
  }

  /** Once the stored jobs have been taken up. */
  open(): void {
    for (const { id, template } of this.context.live.all())
      if (template.attached) this.attachments.expect(id);
  }

  /** Answers the submissions that are under way, and refuses all that comes later. */
  close(): Promise<void> {
    this.closing.abort();
    this.attachments.close();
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

  private actOnRuns(
    action: Action,
    id: string,
    caller: Caller,
    apply: (job: Job) => void,
  ): Promise<JobsChanged> {
    return this.act(action, id, caller, (jobs) => oneStep(() => jobs.map(apply).length));
  }

  private abandon(id: string): void {
    const { live, scheduler } = this.context;
    if (live.get(id)) void scheduler.change(this.cancelAll(live.under(id), "Its client has gone."));
  }

  /** It is made in memory first, so that a job which fills the disk can still be stopped. */
  private *cancelAll(jobs: readonly Job[], note: string): Steps<number> {
    const { live, runs } = this.context;
    for (const job of jobs) {
      if (job.state === "pending") live.finish([job], { state: "cancelled", note });
      else runs.stop(job, { cause: "cancel", note });
      yield;
    }
    return jobs.length;
  }

  private requireLog(id: string, replica: number | undefined, caller: Caller): Job {
    this.checkOpen();
    const job = this.selector.requireOwn(id, caller, "read the log of");
    const { replicas } = job.template;
    if (replica === undefined || replica < replicas) return job;
    throw new HeadwayError("invalid", `Job ${id} has no replica ${replica}: the last is ${replicas - 1}.`);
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
