import type { Reason } from "../../engine/index.js";
import { isFinished, type Job, type Template } from "./job.js";

/** An array with unfinished jobs. Under a throttle, only the jobs that hold one of its slots are in line. */
export class JobArray {
  private readonly slots = new Set<Job>();
  private readonly throttled: Reason;
  private readonly maxRunning: number | undefined;
  private unfinishedCount: number;
  /** No job before this place in `jobs` wants a slot. */
  private cursor = 0;

  constructor(
    { id, maxRunning }: Template,
    /** All of them, by index, those that have finished too. */
    readonly jobs: readonly Job[],
  ) {
    this.maxRunning = maxRunning;
    this.unfinishedCount = this.unfinished().length;
    this.throttled = {
      code: "Dependency",
      message: `It waits for its turn: array ${id} runs at most ${maxRunning} at a time.`,
    };
    if (maxRunning === undefined) return;
    for (const job of jobs) if (job.state === "running") this.slots.add(job);
  }

  get isDone(): boolean {
    return this.unfinishedCount === 0;
  }

  unfinished(): Job[] {
    return this.jobs.filter((job) => !isFinished(job.state));
  }

  whyThrottled(job: Job): Reason | undefined {
    return this.maxRunning === undefined || this.slots.has(job) ? undefined : this.throttled;
  }

  /** True if `fillSlots` may now have work to do. */
  jobFinished(job: Job): boolean {
    this.unfinishedCount -= 1;
    return this.slots.delete(job);
  }

  /** True if `fillSlots` may now have work to do. */
  holdChanged(job: Job): boolean {
    if (job.held) return this.slots.delete(job);
    this.cursor = 0;
    return this.slots.size < (this.maxRunning ?? 0);
  }

  /** Gives free slots to the lowest indexes that want one, and returns those jobs. */
  fillSlots(): Job[] {
    const admitted: Job[] = [];
    while (this.slots.size < (this.maxRunning ?? 0) && this.cursor < this.jobs.length) {
      const job = this.jobs[this.cursor++];
      if (job?.state !== "pending" || job.held || this.slots.has(job)) continue;
      this.slots.add(job);
      admitted.push(job);
    }
    return admitted;
  }
}
