/** Guesses run times from finished jobs like them. */

import type { Job } from "../jobs/job.js";
import { type Kind, type Run, type RunTimes, sizeOf } from "../jobs/run-times.js";

/** A run time that a job could have, and how much speaks for it. */
type Chance = readonly [seconds: number, weight: number];

/** How many of a user's runs of the very same size are looked at. Each counts as much as all the others together. */
const CLOSEST_RUNS = 10;
/** Its multiples spread evenly between 0 and 1, so that any few jobs in a row draw both short and long. */
const GOLDEN_RATIO = 0.618_033_988_75;

export class Guesser {
  private readonly chancesByKind = new Map<string, readonly Chance[]>();

  constructor(private readonly history: RunTimes) {}

  /** Halfway between the median, which most jobs are near, and the mean, which a long line adds up to. */
  typical(job: Job, elapsed: number, limit: number | undefined): number | undefined {
    return this.guess(job, elapsed, limit, (chances) => (quantile(chances, 0.5) + meanOf(chances)) / 2);
  }

  /** As varied as real run times are: the first of ten jobs ends long before a typical one. Always the same for one job. */
  drawn(job: Job, elapsed: number, limit: number | undefined): number | undefined {
    return this.guess(job, elapsed, limit, (chances) =>
      quantile(chances, (0.5 + job.sequence * GOLDEN_RATIO) % 1),
    );
  }

  /** `limit` is absent for a job that has outstayed it. */
  private guess(
    job: Job,
    elapsed: number,
    limit: number | undefined,
    pick: (chances: readonly Chance[]) => number,
  ): number | undefined {
    const chances = this.chancesOf(job).filter(([seconds]) => seconds > elapsed);
    if (chances.length > 0) return Math.min(pick(chances), limit ?? Infinity);
    if (limit !== undefined) return limit;
    // It is taken to be halfway, unless it is already unlike anything that has ever finished.
    const { longestRun, meanRun } = this.history.pace;
    return elapsed < 2 * longestRun ? elapsed + Math.max(elapsed, meanRun) : undefined;
  }

  /** Shortest first. */
  private chancesOf({ spec: { user, limit, tasks } }: Job): readonly Chance[] {
    const kind: Kind = { user, limit, request: tasks[0]?.request ?? {}, tasks: tasks.length };
    const size = sizeOf(kind);
    const key = `${limit} ${size} ${user}`;
    const known = this.chancesByKind.get(key);
    if (known) return known;

    const { own, others } = this.history.runsLike(kind);
    const closest = own.filter((run) => run.size === size).slice(-CLOSEST_RUNS);
    const weigh = (runs: readonly Run[], total: number): Chance[] =>
      runs.map((run) => [
        limit && run.limit ? (run.seconds / run.limit) * limit : run.seconds,
        total / runs.length,
      ]);
    const chances = [
      ...weigh(closest, closest.length),
      ...weigh(own.slice(-CLOSEST_RUNS), 1),
      ...weigh(others, 1),
    ];
    this.chancesByKind.set(
      key,
      chances.sort(([a], [b]) => a - b),
    );
    return chances;
  }
}

function weightOf(chances: readonly Chance[]): number {
  return chances.reduce((sum, [, weight]) => sum + weight, 0);
}

function meanOf(chances: readonly Chance[]): number {
  return chances.reduce((sum, [seconds, weight]) => sum + seconds * weight, 0) / weightOf(chances);
}

function quantile(chances: readonly Chance[], part: number): number {
  let left = part * weightOf(chances);
  for (const [seconds, weight] of chances) {
    left -= weight;
    if (left <= 0) return seconds;
  }
  return (chances.at(-1) as Chance)[0];
}
