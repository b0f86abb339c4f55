/** The pace of a workload: how long its jobs run and how busy they keep the cluster, and from that `reserve-after`. */

interface Run {
  readonly seconds: number;
  readonly logSeconds: number;
  readonly limit: number | undefined;
  readonly size: number;
}

/** Sums in which old jobs fade. */
export interface PaceSnapshot {
  finished: number;
  jobs: number;
  logSeconds: number;
  /** The jobs without a limit that needed the whole cluster, after one that did not. */
  drains: number;
  lastWasWhole: boolean;
  longestRun: number;
  /** In these, each job counts by its work. */
  work: number;
  workWithoutLimit: number;
  workLogSeconds: number;
  workWaits: number;
  /** Seconds of the whole cluster: those used, and all. */
  used: number;
  elapsed: number;
  lastEnd: number | undefined;
}

/** The means follow about the last thousand jobs, and the load the last 200 typical runs. */
const FADING = 0.999;
const RUNS_IN_LOAD = 200;
const FIRST_GUESS_SECONDS = 3600;
/** The first jobs to finish are the short ones, so it takes this many to tell what is typical. */
const JOBS_TO_TELL = 20;
const FIRST_RESERVE_AFTER_SECONDS = 24 * 3600;

/** In typical runs. Sooner raises the mean wait, and later the worst. */
const RESERVE_AFTER = { withLimits: 6, withoutLimits: 3, perIdlePart: 1.25, most: 25 };
const WAITS_BEFORE_RESERVING = 2;
/** With more drains than this for each job, holding back the jobs that need them costs more than the others gain. */
const MOST_DRAINS = 1 / 250;

export class Pace {
  private sums: PaceSnapshot = {
    finished: 0,
    jobs: 0,
    logSeconds: 0,
    drains: 0,
    lastWasWhole: true,
    longestRun: 0,
    work: 0,
    workWithoutLimit: 0,
    workLogSeconds: 0,
    workWaits: 0,
    used: 0,
    elapsed: 0,
    lastEnd: undefined,
  };
  /** How long the jobs that fill the machine run. Means of run times are geometric: they spread over many powers of ten. */
  private typicalRun = 0;

  learn(
    { seconds, logSeconds, limit, size }: Run,
    share: number,
    waited: number,
    endedAt: number | undefined,
  ): void {
    const { sums } = this;
    const work = size * seconds;
    const isWhole = share >= 1;
    sums.finished += 1;
    sums.jobs = FADING * sums.jobs + 1;
    sums.logSeconds = FADING * sums.logSeconds + logSeconds;
    sums.drains = FADING * sums.drains + Number(limit === undefined && isWhole && !sums.lastWasWhole);
    sums.lastWasWhole = isWhole;
    sums.longestRun = Math.max(sums.longestRun, seconds);
    sums.work = FADING * sums.work + work;
    sums.workWithoutLimit = FADING * sums.workWithoutLimit + (limit === undefined ? work : 0);
    sums.workLogSeconds = FADING * sums.workLogSeconds + work * logSeconds;
    sums.workWaits = FADING * sums.workWaits + work * waited;
    this.typicalRun = typicalRunOf(sums);
    if (endedAt === undefined) return;

    const memory = RUNS_IN_LOAD * this.typicalRun;
    const kept = Math.exp(-Math.max(0, endedAt - (sums.lastEnd ?? endedAt - seconds)) / memory);
    sums.used = kept * sums.used + Math.min(1, share) * seconds;
    sums.elapsed = kept * sums.elapsed + (1 - kept) * memory;
    sums.lastEnd = Math.max(endedAt, sums.lastEnd ?? endedAt);
  }

  get meanRun(): number {
    const { jobs, logSeconds } = this.sums;
    return jobs > 0 ? Math.exp(logSeconds / jobs) : FIRST_GUESS_SECONDS;
  }

  get longestRun(): number {
    return this.sums.longestRun;
  }

  /** Absent until enough jobs have finished. */
  get knownTypicalRun(): number | undefined {
    return this.sums.finished >= JOBS_TO_TELL ? this.typicalRun : undefined;
  }

  /** The default, in whole seconds. It has a ceiling, or later jobs could put it off for ever. */
  get reserveAfter(): number {
    const { work, workWithoutLimit } = this.sums;
    const part = work > 0 ? workWithoutLimit / work : 0;
    const runs = work > 0 ? (1 - part) * this.runsWithLimits + part * this.runsWithoutLimits : 0;
    const seconds = Math.ceil(Math.min(runs, RESERVE_AFTER.most) * this.typicalRun);
    return this.knownTypicalRun === undefined ? Math.max(seconds, FIRST_RESERVE_AFTER_SECONDS) : seconds;
  }

  snapshot(): PaceSnapshot {
    return { ...this.sums };
  }

  restore(snapshot: PaceSnapshot): void {
    this.sums = { ...snapshot };
    this.typicalRun = typicalRunOf(snapshot);
  }

  /** In any queue, waits grow as 1 / (1 - load). */
  private get runsWithLimits(): number {
    const { used, elapsed } = this.sums;
    const idle = elapsed > 0 ? 1 - used / elapsed : 1;
    const { withLimits, perIdlePart, most } = RESERVE_AFTER;
    return Math.max(withLimits, perIdlePart / Math.max(idle, perIdlePart / most));
  }

  /** The drain begins only then, so it is sooner. Drains idle the cluster, which shows in waits and not in the load. */
  private get runsWithoutLimits(): number {
    const { drains, jobs, work, workWaits } = this.sums;
    if (drains > MOST_DRAINS * jobs) return 0;
    return Math.max(
      RESERVE_AFTER.withoutLimits,
      (WAITS_BEFORE_RESERVING * workWaits) / work / this.typicalRun,
    );
  }
}

function typicalRunOf({ work, workLogSeconds }: PaceSnapshot): number {
  return work > 0 ? Math.exp(workLogSeconds / work) : 0;
}
