import type { Job } from "../jobs/job.js";
import type { Transaction } from "../transaction.js";

const NOBODY: ReadonlySet<Job> = new Set();

/**
 * Who has taken room from whom. A job never takes it from one that has done so to it, directly or through others.
 * That is why evictions end: the relation has no circle, so some jobs are never evicted and win their room only
 * once, the jobs below them are evicted only so often, and so on down.
 */
export class Precedence {
  private readonly winnersOver = new Map<Job, Set<Job>>();
  private readonly losersTo = new Map<Job, Set<Job>>();

  constructor(private readonly transaction: Transaction) {}

  get pairs(): [winner: Job, loser: Job][] {
    return [...this.losersTo].flatMap(([winner, losers]) =>
      Array.from(losers, (loser): [Job, Job] => [winner, loser]),
    );
  }

  note(winner: Job, loser: Job): void {
    if (this.losersTo.get(winner)?.has(loser)) return;
    this.losersTo.set(winner, (this.losersTo.get(winner) ?? new Set<Job>()).add(loser));
    this.winnersOver.set(loser, (this.winnersOver.get(loser) ?? new Set<Job>()).add(winner));
    this.transaction.record(() => this.unlink(winner, loser));
  }

  superiorsOf(job: Job): ReadonlySet<Job> {
    const direct = this.winnersOver.get(job);
    if (!direct) return NOBODY;
    const all = new Set(direct);
    for (const superior of all) for (const winner of this.winnersOver.get(superior) ?? []) all.add(winner);
    return all;
  }

  /** For when a job has ended, or somebody has changed what it is owed. */
  forget(job: Job): void {
    if (this.losersTo.size === 0) return;
    for (const winner of this.winnersOver.get(job) ?? []) this.unlink(winner, job);
    for (const loser of this.losersTo.get(job) ?? []) this.unlink(job, loser);
  }

  clear(): void {
    this.winnersOver.clear();
    this.losersTo.clear();
  }

  private unlink(winner: Job, loser: Job): void {
    if (this.losersTo.get(winner)?.delete(loser) && this.losersTo.get(winner)?.size === 0)
      this.losersTo.delete(winner);
    if (this.winnersOver.get(loser)?.delete(winner) && this.winnersOver.get(loser)?.size === 0)
      this.winnersOver.delete(loser);
  }
}
