/** Use and backlog over time. */

import type { Timeline } from "../comparison.js";
import type { Schedule } from "../replay.js";
import type { Workload } from "../workload.js";

const STEPS = 120;

/** `capacity` is that of the main resource. */
export function measureTimeline(
  workload: Workload,
  schedule: Schedule,
  capacity: number,
  lastEnd: number,
): Timeline {
  const start = workload.jobs[0]?.submit ?? 0;
  const step = (lastEnd - start) / STEPS || 1;
  const use = new StepMeans(start, step);
  const backlog = new StepMeans(start, step);
  const shareOf = (job: number): number => (workload.sizes[job] as number) / capacity;

  workload.jobs.forEach((job, index) => {
    const startedAt = schedule.starts[index] as number;
    use.add(startedAt, startedAt + job.duration, shareOf(index));
    backlog.add(job.submit, startedAt, 1);
  });
  for (const run of schedule.lostRuns) {
    use.add(run.start, run.end, shareOf(run.job));
    backlog.add(run.start, run.end, -1);
  }
  const peakBacklog = measurePeaks(workload, schedule, (time) => (time - start) / step);
  return { start, step, use: use.means(), backlog: backlog.means(), peakBacklog };
}

/** A job that starts at the instant of its submission has not waited. */
function measurePeaks(
  { jobs }: Workload,
  { starts, lostRuns }: Schedule,
  stepOf: (time: number) => number,
): number[] {
  const joins = new Float64Array(jobs.length + lostRuns.length);
  const leaves = new Float64Array(joins.length);
  leaves.set(starts);
  jobs.forEach(({ submit }, index) => {
    joins[index] = submit;
  });
  lostRuns.forEach(({ start, end }, index) => {
    joins[jobs.length + index] = end;
    leaves[jobs.length + index] = start;
  });
  joins.sort();
  leaves.sort();

  const peaks = new Array<number>(STEPS).fill(0);
  for (let joined = 0, left = 0; left < leaves.length; ) {
    const nextChange = (): number => Math.min(joins[joined] ?? Infinity, leaves[left] ?? Infinity);
    const now = nextChange();
    while (joins[joined] === now) joined += 1;
    while (leaves[left] === now) left += 1;
    const until = joined > left ? Math.min(stepOf(nextChange()), STEPS) : 0;
    for (let step = Math.floor(stepOf(now)); step < until; step++) {
      peaks[step] = Math.max(peaks[step] as number, joined - left);
    }
  }
  return peaks;
}

/** The mean level, in each step of a timeline, of amounts that come and go. */
class StepMeans {
  readonly #levels = new Float64Array(STEPS);

  constructor(
    private readonly start: number,
    private readonly step: number,
  ) {}

  add(from: number, to: number, amount: number): void {
    const first = (from - this.start) / this.step;
    const last = Math.min((to - this.start) / this.step, STEPS);
    for (let step = Math.floor(first); step < last; step++) {
      const overlap = Math.min(last, step + 1) - Math.max(first, step);
      this.#levels[step] = (this.#levels[step] as number) + amount * overlap;
    }
  }

  means(): number[] {
    return Array.from(this.#levels, (level) => Math.max(0, Number(level.toFixed(4))));
  }
}
