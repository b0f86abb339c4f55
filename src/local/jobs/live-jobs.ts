import type { JobState } from "../../backend/backend.js";
import type { Steps } from "../../backend/steps.js";
import type { Engine, Reason } from "../../engine/index.js";
import type { Clock } from "../machine/clock.js";
import type { Journal } from "../store/journal.js";
import {
  AWAITS_OTHERS,
  awaitedId,
  Dependencies,
  describeWait,
  failedDependencyNote,
  type Wait,
  waitsOf,
} from "./dependencies.js";
import { describeEnd, isFinished, type Job, type Template, type Terms } from "./job.js";
import { JobArray } from "./job-array.js";
import { type Host, runningSpec, teachRunTime, waitingSpec } from "./job-spec.js";
import { LightJobs, TOO_MANY_LIGHT_JOBS } from "./light-jobs.js";

/** The engine takes in this many changed jobs in about a millisecond. */
export const PREPARED_JOBS = 500;

export interface Ending {
  readonly state: Exclude<JobState, "pending" | "running">;
  readonly exitCode?: number | undefined;
  readonly note?: string | undefined;
  /** Default: now. */
  readonly at?: number;
}

/**
 * The unfinished jobs, in submission order. Decides which are eligible, and keeps the engine told. What one job's
 * change means for others is left to the journal, which has it done before the next pass.
 */
export class LiveJobs {
  private readonly jobs = new Map<string, Job>();
  private readonly arrays = new Map<string, JobArray>();
  private readonly countByUser = new Map<string, number>();
  private readonly dependencies = new Dependencies();
  private readonly lightJobs = new LightJobs();
  /** Places in line for submissions whose recorded time is out of order, because the clock was set back. */
  private readonly correctedTimes = new WeakMap<Template, number>();
  private told = 0;

  constructor(
    private readonly engine: Engine,
    readonly host: Host,
    private readonly journal: Journal,
    private readonly clock: Clock,
  ) {}

  get size(): number {
    return this.jobs.size;
  }

  countOf(user: string): number {
    return this.countByUser.get(user) ?? 0;
  }

  all(): Iterable<Job> {
    return this.jobs.values();
  }

  *submissionIds(): Iterable<number> {
    let last: Template | undefined;
    for (const { template } of this.jobs.values()) {
      if (template !== last) yield template.id;
      last = template;
    }
  }

  get(id: string): Job | undefined {
    return this.jobs.get(id);
  }

  /** The job with this id, or the unfinished jobs of the array with this id. */
  under(id: string): Job[] {
    const job = this.jobs.get(id);
    return job ? [job] : (this.arrays.get(id)?.unfinished() ?? []);
  }

  /** All the jobs of the array with this id, for as long as one of them is unfinished. */
  wholeArray(id: string): readonly Job[] | undefined {
    return this.arrays.get(id)?.jobs;
  }

  /** Takes up the stored jobs, given in submission order and with their arrays whole. */
  *restore(jobs: readonly Job[], doomOf: (template: Template) => string | undefined): Steps {
    const submissions = new Map<Template, Job[]>();
    for (const job of jobs) {
      const siblings = submissions.get(job.template);
      if (siblings) siblings.push(job);
      else submissions.set(job.template, [job]);
    }
    let next = this.clock.now();
    for (const template of [...submissions.keys()].reverse()) {
      if (template.submittedAt > next) this.correctedTimes.set(template, next);
      else next = template.submittedAt;
    }
    for (const [template, siblings] of submissions) yield* this.add(template, siblings, doomOf(template));
  }

  /** Adds the jobs of an unfinished submission. `doom` says why it must not run: what it depends on has failed. */
  *add(template: Template, jobs: readonly Job[], doom: string | undefined): Steps {
    this.dependencies.add(template, this.awaitedBy(template));
    if (jobs[0]?.index !== undefined) {
      const array = new JobArray(template, jobs);
      this.arrays.set(String(template.id), array);
      array.fillSlots();
    }
    for (const job of jobs) {
      if (isFinished(job.state)) continue;
      this.jobs.set(job.id, job);
      this.countByUser.set(template.user, this.countOf(template.user) + 1);
      this.tellEngine(job);
      yield;
    }
    if (doom !== undefined) this.journal.follow(this.cancelWaiting([template], doom));
  }

  /** For a dry run: what `add` would keep each of these jobs waiting for. */
  whyIneligibleIfAdded(template: Template, jobs: readonly Job[]): (Reason | undefined)[] {
    const awaited = new Set(this.awaitedBy(template));
    const dependency = awaited.size > 0 ? describeWait(awaited) : undefined;
    const array = new JobArray(template, jobs);
    array.fillSlots();
    return jobs.map((job) =>
      job.held ? { code: "Held", message: "It would be held." } : (dependency ?? array.whyThrottled(job)),
    );
  }

  /** Adds to the engine's reason which jobs are still awaited. */
  refineReason(id: string, reason: Reason): Reason {
    const job = reason.message === AWAITS_OTHERS.message ? this.jobs.get(id) : undefined;
    return job ? this.dependencies.explain(job.template) : reason;
  }

  /** Call when a job begins to stop. */
  tellEngine(job: Job): void {
    if (!this.jobs.has(job.id)) return;
    // Otherwise a request that reads the engine in the middle of a large change would make it take in all at once.
    if (++this.told % PREPARED_JOBS === 0) this.engine.prepare(PREPARED_JOBS);
    const submittedAt = job.requeuedAt ?? this.correctedTimes.get(job.template) ?? job.template.submittedAt;
    const ineligible = job.startedAt === undefined ? this.whyIneligible(job) : undefined;
    if (ineligible) this.leaveLine(job);
    if (!ineligible && !this.lightJobs.enter(job)) {
      // Without prerequisites, a forecast does not take it for a job whose wait is over.
      this.engine.setJob({ ...waitingSpec(job, submittedAt, TOO_MANY_LIGHT_JOBS), prerequisites: undefined });
    } else if (job.startedAt === undefined) {
      this.engine.setJob(waitingSpec(job, submittedAt, ineligible));
    } else {
      this.engine.setJob(runningSpec(job, submittedAt, this.host, Math.min(job.startedAt, this.clock.now())));
    }
  }

  setHeld(job: Job, held: boolean): void {
    job.held = held;
    const array = this.arrayOf(job);
    if (array?.holdChanged(job)) this.journal.follow(this.tellAll(() => array.fillSlots()));
    this.tellEngine(job);
  }

  setTerms(job: Job, terms: Partial<Terms>): void {
    if (terms.queue !== undefined) this.leaveLine(job);
    this.tellEngine(Object.assign(job, terms));
  }

  /** A job whose run has ended waits again, at its old place unless it goes `toBack`. */
  requeue(job: Job, kind: string, note: string, toBack = false): void {
    if (toBack) job.requeuedAt = this.clock.now();
    job.state = "pending";
    job.startedAt = undefined;
    job.run = undefined;
    job.note = note;
    this.journal.record(job, kind, note);
    if (toBack) this.engine.removeJob(job.id);
    else this.engine.requeue(job.id);
    this.tellEngine(job);
  }

  /** Ends the jobs, and with them all that waited for another outcome. */
  finish(jobs: readonly Job[], ending: Ending): void {
    for (const job of jobs) if (!isFinished(job.state)) this.finishOne(job, ending);
  }

  private finishOne(job: Job, { state, exitCode, note, at = this.clock.now() }: Ending): void {
    const { template } = job;
    job.state = state;
    job.finishedAt = Math.max(at, job.startedAt ?? at);
    job.exitCode = exitCode;
    job.note = note;
    const withCode = exitCode ? ` with exit code ${exitCode}` : "";
    this.journal.record(job, state, note ?? `It ${describeEnd(state)}${withCode}.`);
    this.jobs.delete(job.id);
    this.countByUser.set(template.user, this.countOf(template.user) - 1);
    this.engine.removeJob(job.id);
    teachRunTime(this.engine, job);
    this.leaveLine(job);
    this.settle(job.id, state === "succeeded" ? undefined : job);

    const array = this.arrayOf(job);
    if (array?.jobFinished(job)) this.journal.follow(this.tellAll(() => array.fillSlots()));
    if (array === undefined || array.isDone) this.dependencies.remove(template);
    if (array === undefined) return;
    const arrayId = String(template.id);
    if (state !== "succeeded") this.decide(`${arrayId} succeed`, failedDependencyNote(job.id, state));
    if (!array.isDone) return;
    this.settle(
      arrayId,
      array.jobs.find((each) => each.state !== "succeeded"),
    );
    this.arrays.delete(arrayId);
    this.journal.announce([arrayId]);
  }

  /** The job or array `id` has ended. `failure` is a job of it that did not succeed. */
  private settle(id: string, failure: Job | undefined): void {
    this.decide(`${id} succeed`, failure && failedDependencyNote(failure.id, failure.state));
    this.decide(`${id} end`, undefined);
    this.decide(`${id} fail`, failure ? undefined : failedDependencyNote(id, "succeeded"));
  }

  /** Those who have this wait go on, or with a `doom` are cancelled. */
  private decide(wait: Wait, doom: string | undefined): void {
    const dependants = this.dependencies.takeDependants(wait);
    if (dependants === undefined) return;
    this.journal.follow(
      doom === undefined ? this.meetDependency(dependants, wait) : this.cancelWaiting(dependants, doom),
    );
  }

  private *meetDependency(dependants: Iterable<Template>, wait: Wait): Steps {
    for (const template of dependants) {
      if (this.dependencies.meet(template, wait)) yield* this.tellAll(() => this.under(String(template.id)));
      yield;
    }
  }

  private *cancelWaiting(templates: Iterable<Template>, note: string): Steps {
    for (const { id } of templates) {
      for (const job of this.under(String(id))) {
        if (job.state === "pending") this.finishOne(job, { state: "cancelled", note });
        yield;
      }
    }
  }

  /** The jobs are chosen when the work begins, so that those which the same change has ended are left out. */
  private *tellAll(choose: () => Iterable<Job | undefined>): Steps {
    for (const job of choose()) {
      if (job) this.tellEngine(job);
      yield;
    }
  }

  private leaveLine(job: Job): void {
    if (!this.lightJobs.leave(job)) return;
    // It may be on its way to another queue.
    const asItLeft = { ...job };
    this.journal.follow(this.tellAll(() => this.lightJobs.admitNext(asItLeft)));
  }

  private whyIneligible(job: Job): Reason | undefined {
    if (job.held)
      return { code: "Held", message: `It is held until it is released, as by "headway release ${job.id}".` };
    return this.dependencies.waits(job.template) ? AWAITS_OTHERS : this.arrayOf(job)?.whyThrottled(job);
  }

  private awaitedBy(template: Template): Wait[] {
    return waitsOf(template).filter(
      (wait) => this.jobs.has(awaitedId(wait)) || this.arrays.has(awaitedId(wait)),
    );
  }

  private arrayOf(job: Job): JobArray | undefined {
    return job.index === undefined ? undefined : this.arrays.get(String(job.template.id));
  }
}
