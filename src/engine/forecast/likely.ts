/** The best guess at each start, where `forecast` gives the start if all jobs use their limits. */

import type { Engine } from "../engine.js";
import type { Job } from "../jobs/job.js";
import { SHORTEST_WAIT_SECONDS, type Wait } from "../jobs/run-times.js";
import type { Forecast } from "../model.js";
import { Future } from "./forecast.js";
import { Guesser } from "./guesser.js";
import { type Biases, median, type Prediction } from "./track-record.js";

export interface LikelyOptions {
  readonly now: number;
  /** The forecast by limits, which no likely start is after. */
  readonly byLimits: Forecast;
  readonly biases: Biases;
  /** Gives `ForecastOptions.shouldStop` for each run into the future. */
  readonly newBudget?: () => () => boolean;
  /** The only job that is asked about. */
  readonly until?: string;
}

export interface LikelyStarts {
  /** By job id. Nothing tells when a job that is missing will start. */
  readonly starts: ReadonlyMap<string, number>;
  /** For the newest job of each queue, to be compared with what happens. */
  readonly predictions: readonly Prediction[];
}

const RECENT_WAITS = 20;
/** How far a wait moves towards the recent ones, on a logarithmic scale, and within what distance they are relevant. */
const PULL = 0.4;
const REACH = 0.5;
/** Two futures that differ by less than this part had little to guess, and are corrected in proportion. */
const USUAL_DOUBT = 0.02;

/** Runs two copies forward, one with typical run times and one with varied ones, and corrects their mean by experience. */
export function likelyStarts(
  newCopy: () => Engine,
  { now, byLimits, biases, newBudget, until }: LikelyOptions,
): LikelyStarts {
  const first = newCopy();
  if (first.state.runTimes.pace.longestRun === 0) {
    // With no finished job to go by, the limits are the best guess.
    return {
      starts: new Map(Array.from(byLimits.starts, ([id, { start }]) => [id, start])),
      predictions: [],
    };
  }
  const guesser = new Guesser(first.state.runTimes.copy());
  const jobs = new Map(first.state.jobs);
  const usualWaits = usualWaitsIn(first);
  const [typical, drawn] = [
    new Future(first, now, guesser.typical.bind(guesser)).run({ until, shouldStop: newBudget?.() }).starts,
    new Future(newCopy(), now, guesser.drawn.bind(guesser)).run({ until, shouldStop: newBudget?.() }).starts,
  ];

  const starts = new Map<string, number>();
  const newest = new Map<string, Prediction & { readonly sequence: number }>();
  for (const [id, { start }] of typical) {
    const other = drawn.get(id)?.start;
    if (other === undefined || (until !== undefined && id !== until)) continue;
    const { spec, sequence } = jobs.get(id) as Job;
    const { queue } = spec;
    const wait = Math.sqrt(Math.max(0, start - now) * Math.max(0, other - now));
    const doubt = wait > 0 ? Math.min(1, Math.abs(start - other) / wait / USUAL_DOUBT) : 0;
    const unbiased = wait * (biases.get(queue) ?? 1) ** doubt;
    const likely =
      unbiased * pullOf(Math.max(0, now - spec.submittedAt), unbiased, usualWaits.get(queue)) ** doubt;
    const latest = byLimits.starts.get(id);
    starts.set(id, Math.min(now + likely, latest && latest.basis !== "history" ? latest.start : Infinity));
    if (doubt > 0 && sequence > (newest.get(queue)?.sequence ?? -1)) {
      newest.set(queue, { job: id, queue, madeAt: now, wait, sequence });
    }
  }
  return { starts, predictions: Array.from(newest.values(), ({ sequence, ...prediction }) => prediction) };
}

/**
 * Behind a long line, the waits of the last jobs are a second opinion, about as good as the first and with other errors.
 * Where the two are far apart, this job is unlike those. The longer it has waited, the less is left to correct.
 */
function pullOf(waited: number, left: number, usual: number | undefined): number {
  if (usual === undefined || left <= 0) return 1;
  const distance = Math.log(usual / (waited + left));
  return Math.exp(PULL * distance * Math.exp(-((distance / REACH) ** 2) / 2));
}

/** By queue, the median wait of the last jobs to start that had to wait. */
function usualWaitsIn({ state }: Engine): Map<string, number> {
  const waits = new Map<string, Wait[]>();
  for (const { spec, startedAt } of state.jobs.values()) {
    const own = waits.get(spec.queue) ?? [...state.runTimes.waitsIn(spec.queue)];
    waits.set(spec.queue, own);
    const seconds = startedAt - spec.submittedAt;
    if (seconds >= SHORTEST_WAIT_SECONDS && seconds < Infinity) own.push({ startedAt, seconds });
  }
  const usual = new Map<string, number>();
  for (const [queue, own] of waits) {
    const recent = own.sort((a, b) => a.startedAt - b.startedAt).slice(-RECENT_WAITS);
    if (recent.length > 0) usual.set(queue, median(recent.map(({ seconds }) => seconds)));
  }
  return usual;
}
