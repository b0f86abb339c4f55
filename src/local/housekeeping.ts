import { readdir, rm, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../backend/backend.js";
import type { Steps } from "../backend/steps.js";
import type { Job } from "./jobs/job.js";
import type { LiveJobs } from "./jobs/live-jobs.js";
import type { Clock } from "./machine/clock.js";
import type { Home } from "./machine/home.js";
import { logPaths, removeLog, trimLog } from "./runs/logs.js";
import type { Runs } from "./runs/runs.js";
import type { JobStore } from "./store/job-store.js";
import type { Journal } from "./store/journal.js";

export interface Retention {
  /** Seconds for which a finished job and its logs are kept. Default: for ever. */
  readonly keepFor?: number | undefined;
  /** How many finished jobs are kept. Default: all. */
  readonly keepJobs?: number | undefined;
  /** Bytes of disk space for one log, beyond which its middle is dropped. Default: 10 GiB. */
  readonly maxLogSize?: number | undefined;
}

export interface HousekeepingContext {
  readonly store: JobStore;
  readonly journal: Journal;
  readonly live: LiveJobs;
  readonly runs: Runs;
  readonly home: Home;
  readonly clock: Clock;
  readonly log: Log;
}

const MAX_LOG_BYTES = 10 * 1024 ** 3;

const PRUNE_EVERY_MS = 60_000;
const TRIM_EVERY_MS = 3000;
const PRUNE_BATCH = 500;
/** Far longer than a wrapper can take to get to its claim. */
const STALE_CLAIM_MS = 10 * 60_000;

/** Removes from the state folder what is no longer needed, and the finished jobs that the admin does not want kept. */
export class Housekeeping {
  private readonly closing = new AbortController();
  private chores: Promise<void>[] = [];

  constructor(
    private readonly context: HousekeepingContext,
    private readonly retention: Retention,
  ) {}

  start(): void {
    this.chores = [
      this.repeat("prune old jobs", PRUNE_EVERY_MS, () => this.pruneJobs()),
      this.repeat("erase old environments", PRUNE_EVERY_MS, () =>
        this.context.journal.change(this.eraseEnvironments()),
      ),
      this.repeat("note the time", PRUNE_EVERY_MS, () => this.context.home.showAlive()),
      this.repeat("remove old task files", PRUNE_EVERY_MS, () => this.sweepClaims()),
      this.repeat("record what jobs use", PRUNE_EVERY_MS, () => this.recordUse()),
      this.repeat("trim a long log", TRIM_EVERY_MS, () => this.trimLogs()),
    ];
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.chores);
  }

  private async repeat(what: string, everyMs: number, chore: () => Promise<void>): Promise<void> {
    const { signal } = this.closing;
    let failing = false;
    while (!signal.aborted) {
      try {
        await chore();
        failing = false;
      } catch (error) {
        if (!failing) this.context.log.warn(`Could not ${what}: ${(error as Error).message}`);
        failing = true;
      }
      await sleep(everyMs, undefined, { signal }).catch(() => {});
    }
  }

  /** An array goes as a whole, so that its result never changes. */
  private async pruneJobs(): Promise<void> {
    const { store, journal, home, clock } = this.context;
    const { keepFor = Infinity, keepJobs } = this.retention;
    const lastBeyondCount = keepJobs === undefined ? undefined : store.finishTimeBehind(keepJobs);
    const cutoff = Math.max(clock.withoutJumps() - keepFor, lastBeyondCount ?? -Infinity);
    while (!this.closing.signal.aborted) {
      const submissions = store.finishedBy(cutoff, PRUNE_BATCH);
      if (submissions.length === 0) break;
      // Logs go first: on a full disk, that makes the room to delete the rows.
      for (const id of submissions) {
        for (const jobs of store.scan({}, id)) {
          for (const job of jobs) await Promise.all(logPaths(home, job).map(removeLog));
        }
      }
      await journal.change(journal.transaction(store.deleteSubmissions(submissions)));
    }
  }

  /** They may hold secrets. */
  private *eraseEnvironments(): Steps {
    const { store, journal, live } = this.context;
    const unused = yield* store.unusedEnvironments(live.submissionIds());
    if (unused.size === 0) return;
    yield* journal.transaction(store.deleteEnvironments(unused));
    store.emptyWriteAheadLog();
  }

  private async sweepClaims(): Promise<void> {
    const { home, runs } = this.context;
    for (const key of await readdir(home.claims)) {
      if (runs.needsClaim(key)) continue;
      const claim = await stat(home.claimOf(key)).catch(() => undefined);
      if (claim && Date.now() - claim.mtimeMs > STALE_CLAIM_MS) await rm(home.claimOf(key), { force: true });
    }
  }

  /** It changes with every measurement, and is otherwise stored only when something happens to the job. */
  private async recordUse(): Promise<void> {
    const { store, journal, runs } = this.context;
    const measured = (): Job[] => runs.jobs().filter(({ run }) => run?.use);
    if (measured().length > 0) await journal.commit(() => measured().map((job) => store.save(job)));
  }

  private async trimLogs(): Promise<void> {
    const { home, runs } = this.context;
    const { maxLogSize = MAX_LOG_BYTES } = this.retention;
    for (const path of runs.takeWriters().flatMap((job) => logPaths(home, job)))
      await trimLog(path, maxLogSize);
  }
}
