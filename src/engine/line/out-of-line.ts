import type { Job } from "../jobs/job.js";

/** A queue's ineligible jobs. They are put in order only when somebody asks for a position. */
export class OutOfLine {
  private readonly jobs = new Set<Job>();
  private sorted: { readonly jobs: Job[]; readonly indexes: Map<Job, number> } | undefined = undefined;

  add(job: Job): void {
    this.jobs.add(job);
    this.sorted = undefined;
  }

  delete(job: Job): void {
    if (this.jobs.delete(job)) this.sorted = undefined;
  }

  has(job: Job): boolean {
    return this.jobs.has(job);
  }

  get inOrder(): readonly Job[] {
    return this.sort().jobs;
  }

  /** -1 if it is not here. */
  indexOf(job: Job): number {
    return this.sort().indexes.get(job) ?? -1;
  }

  private sort(): { readonly jobs: Job[]; readonly indexes: Map<Job, number> } {
    if (!this.sorted) {
      const jobs = [...this.jobs].sort(
        (a, b) => a.spec.submittedAt - b.spec.submittedAt || a.sequence - b.sequence,
      );
      this.sorted = { jobs, indexes: new Map(jobs.map((job, index) => [job, index])) };
    }
    return this.sorted;
  }
}
