import type { JobState } from "../../backend/backend.js";
import type { Engine, Reason } from "../../engine/index.js";
import type { Clock } from "../machine/clock.js";
import type { Journal } from "../store/journal.js";
import { Dependencies, failedDependencyNote } from "./dependencies.js";
import { describeEnd, isFinished, type Job, type Template } from "./job.js";
import { JobArray } from "./job-array.js";
import { runningSpec, teachRunTime, waitingSpec } from "./job-spec.js";

export interface Ending {
  readonly state: JobState;
  readonly exitCode?: number | undefined;
  readonly note?: string | undefined;
  /** Default: now. */
  readonly at?: number;
}

/** The unfinished jobs, in submission order. Decides which are eligible, and keeps the engine told. */
export class LiveJobs {
  private readonly jobs = new Map<string, Job>();
  private readonly arrays = new Map<string, JobArray>();
  private readonly dependencies = new Dependencies();
  /** Places in line for submissions whose recorded time is out of order, because the clock was set back. */
  private readonly correctedTimes = new WeakMap<Template, number>();

  constructor(
    private readonly engine: Engine,
    private readonly node: string,
    private readonly journal: Journal,
    private readonly clock: Clock,
  ) {}

  get size(): number {
    return this.jobs.size;
  }

  all(): Iterable<Job> {
    return this.jobs.values();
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
  restore(jobs: readonly Job[]): void {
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
    for (const [template, siblings] of submissions) this.add(template, siblings);
  }

  /** Adds the jobs of an unfinished submission. Whatever it depends on that has finished must have succeeded. */
  add(template: Template, jobs: readonly Job[]): void {
    this.dependencies.add(template, this.awaitedBy(template));
    if (jobs[0]?.index !== undefined) {
      const array = new JobArray(template, jobs);
      this.arrays.set(String(template.id), array);
      array.fillSlots();
    }
    for (const job of jobs) {
      if (isFinished(job.state)) continue;
      this.jobs.set(job.id, job);
      this.tellEngine(job);
    }
  }

  /** For a dry run: what `add` would keep each of these jobs waiting for. */
  whyIneligibleIfAdded(template: Template, jobs: readonly Job[]): (Reason | undefined)[] {
    const dependencies = new Dependencies();
    dependencies.add(template, this.awaitedBy(template));
    const array = new JobArray(template, jobs);
    array.fillSlots();
    return jobs.map((job) => dependencies.whyWaiting(template) ?? array.whyThrottled(job));
  }

  /** Call after a change to a job's priority, or when it begins to stop. */
  tellEngine(job: Job): void {
    const submittedAt = this.correctedTimes.get(job.template) ?? job.template.submittedAt;
    this.engine.setJob(
      job.startedAt === undefined
        ? waitingSpec(job, submittedAt, this.whyIneligible(job))
        : runningSpec(job, submittedAt, this.node, Math.min(job.startedAt, this.clock.now())),
    );
  }

  setHeld(jobs: readonly Job[], held: boolean): void {
    for (const job of jobs) {
      job.held = held;
      this.arrayOf(job)?.holdChanged(job);
      this.tellEngine(job);
    }
    for (const job of jobs) this.fillSlots(this.arrayOf(job));
  }

  /** A job whose run has ended waits again, at its old place. */
  requeue(job: Job, kind: string, note: string): void {
    job.state = "pending";
    job.startedAt = undefined;
    job.run = undefined;
    job.note = note;
    this.journal.record(job, kind, note);
    this.engine.requeue(job.id);
    this.tellEngine(job);
  }

  /** Ends the jobs, and with them, unless they succeeded, all that depend on them. */
  finish(jobs: readonly Job[], ending: Ending): void {
    const arrays = new Set<JobArray | undefined>();
    // A list that grows while it is walked, because a chain can be longer than the stack is deep.
    const work = jobs.map((job) => ({ job, ending }));
    for (const { job, ending } of work) {
      if (isFinished(job.state)) continue;
      arrays.add(this.arrayOf(job));
      for (const dependant of this.finishOne(job, ending)) {
        if (ending.state === "succeeded") this.tellEngine(dependant);
        else
          work.push({
            job: dependant,
            ending: { state: "cancelled", note: failedDependencyNote(job.id, job.state) },
          });
      }
    }
    for (const array of arrays) this.fillSlots(array);
  }

  /** Returns the jobs that waited for this end. */
  private finishOne(job: Job, { state, exitCode, note, at = this.clock.now() }: Ending): Job[] {
    job.state = state;
    job.finishedAt = Math.max(at, job.startedAt ?? at);
    job.exitCode = exitCode;
    job.note = note;
    const withCode = exitCode ? ` with exit code ${exitCode}` : "";
    this.journal.record(job, state, note ?? `It ${describeEnd(state)}${withCode}.`);
    this.jobs.delete(job.id);
    this.engine.removeJob(job.id);
    teachRunTime(this.engine, job);

    const settled = [job.id];
    const array = this.arrayOf(job);
    if (array) {
      const arrayId = String(job.template.id);
      array.jobFinished(job);
      if (array.isDone) this.arrays.delete(arrayId);
      if (array.isDone || state !== "succeeded") settled.push(arrayId);
    }
    return settled.flatMap((id) => this.dependencies.settle(id)).flatMap(({ id }) => this.under(String(id)));
  }

  private whyIneligible(job: Job): Reason | undefined {
    if (job.held) return { code: "Held", message: `It is held until \`headway release ${job.id}\`.` };
    return this.dependencies.whyWaiting(job.template) ?? this.arrayOf(job)?.whyThrottled(job);
  }

  private awaitedBy(template: Template): string[] {
    return template.after.filter((id) => this.jobs.has(id) || this.arrays.has(id));
  }

  private arrayOf(job: Job): JobArray | undefined {
    return job.index === undefined ? undefined : this.arrays.get(String(job.template.id));
  }

  private fillSlots(array: JobArray | undefined): void {
    for (const job of array?.fillSlots() ?? []) this.tellEngine(job);
  }
}
