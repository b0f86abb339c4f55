import type { Job } from "../jobs/job.js";

/** One job, or the jobs of one array. */
interface Submission {
  /** Those that wait for their prerequisites, last first. */
  readonly gated: Job[];
  unfinished: number;
  /** How many of the jobs and arrays in its `after` have not ended. */
  awaited: number;
  freeSlots: number;
}

/** Foresees when a driver will put dependants and the jobs of throttled arrays in line, if every job succeeds. */
export class Gates {
  private readonly submissions = new Map<string, Submission>();
  private readonly dependants = new Map<string, Submission[]>();

  constructor(jobs: ReadonlyMap<string, Job>) {
    const after = new Map<Submission, readonly string[]>();
    for (const job of jobs.values()) {
      const { id, ineligible, prerequisites } = job.spec;
      if (!prerequisites) continue;
      const submission = this.submissionOf(prerequisites.array ?? id, prerequisites.maxRunning);
      after.set(submission, prerequisites.after);
      submission.unfinished += 1;
      if (isGated(job)) submission.gated.push(job);
      else if (!ineligible) submission.freeSlots -= 1;
    }
    for (const [submission, ids] of after) {
      submission.gated.reverse();
      for (const id of ids) if (jobs.has(id) || this.submissions.has(id)) this.addWait(submission, id);
    }
  }

  /** Gives the jobs that this end lets into line. */
  succeeded(job: Job): Job[] {
    const { id, prerequisites } = job.spec;
    const array = this.arrayOf(job);
    if (array) array.unfinished -= 1;
    const ended = array?.unfinished === 0 ? [id, prerequisites?.array ?? id] : [id];
    return [...this.stopped(job), ...ended.flatMap((each) => this.settle(each)).flatMap(admit)];
  }

  /** As `succeeded`, for a job that frees its array's slot, but whose dependants will never start. */
  stopped(job: Job): Job[] {
    const array = this.arrayOf(job);
    if (!array) return [];
    array.freeSlots += 1;
    return admit(array);
  }

  private arrayOf({ spec }: Job): Submission | undefined {
    const id = spec.prerequisites?.array;
    return id === undefined ? undefined : this.submissions.get(id);
  }

  private submissionOf(id: string, freeSlots = Infinity): Submission {
    const submission = this.submissions.get(id) ?? { gated: [], unfinished: 0, awaited: 0, freeSlots };
    this.submissions.set(id, submission);
    return submission;
  }

  private addWait(submission: Submission, id: string): void {
    submission.awaited += 1;
    const others = this.dependants.get(id);
    if (others) others.push(submission);
    else this.dependants.set(id, [submission]);
  }

  private settle(id: string): readonly Submission[] {
    const dependants = this.dependants.get(id) ?? [];
    for (const submission of dependants) submission.awaited -= 1;
    return dependants;
  }
}

/** It is out of line, but only until other jobs end. */
export function isGated({ spec }: Job): boolean {
  return spec.prerequisites !== undefined && spec.ineligible?.code === "Dependency";
}

function admit(submission: Submission): Job[] {
  const { gated, awaited, freeSlots } = submission;
  const count = awaited > 0 ? 0 : Math.max(0, Math.min(freeSlots, gated.length));
  submission.freeSlots -= count;
  return gated.splice(gated.length - count).reverse();
}
