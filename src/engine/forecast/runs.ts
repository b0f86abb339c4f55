import type { Eviction, ForecastRun, Start } from "../model.js";

type Run = { -readonly [Key in keyof ForecastRun]: ForecastRun[Key] };

/** Every start that a forecast makes, and when its tasks give their room back. */
export class Runs {
  readonly all: Run[] = [];
  /** The jobs that have lost their room, and have yet to start again. */
  readonly awaited = new Set<string>();
  private readonly restarted = new Set<string>();
  private readonly byJob = new Map<string, Run[]>();

  noteStart({ job, tasks }: Start, start: number, end: number | undefined): void {
    if (this.awaited.delete(job)) this.restarted.add(job);
    const run = { job, start, end, tasks, isRerun: this.hasRestarted(job) };
    this.all.push(run);
    if (!this.byJob.get(job)?.push(run)) this.byJob.set(job, [run]);
  }

  hasRestarted(job: string): boolean {
    return this.restarted.has(job);
  }

  awaitRerun(job: string): void {
    this.awaited.add(job);
  }

  noteEviction({ job, tasks, wholeJob }: Eviction, now: number): void {
    if (wholeJob) this.awaitRerun(job);
    const evicted = new Set(tasks);
    for (const run of this.byJob.get(job) ?? []) {
      if (run.tasks.every(({ name }) => evicted.has(name))) run.end = Math.min(now, run.end ?? now);
    }
  }
}
