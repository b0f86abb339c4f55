/** Answers questions about the future, each on its own copy of the engine. */

import { type Biases, type Engine, type Forecast, forecast, likelyStarts } from "../../engine/index.js";
import type { Move, Moves, Outlook, Questions, QueueEdit, Rehearsal } from "./protocol.js";
import type { Replica } from "./replica.js";

/** For the forecast by limits, and as much again for the two behind the likely starts. */
const BUDGET_MS = 1000;
/** The scheduling thread has to unpack the answer, so its size is bounded too. */
const MAX_STARTS = 10_000;
/** Clocks and limits are not exact to less than this, so a smaller move is none. */
const LEAST_MOVE_SECONDS = 1;

/** The clock starts after the first pass, which has to sort every line and could use up the whole budget. */
function newBudget(ms: number): () => boolean {
  let deadline: number | undefined;
  return () => {
    deadline ??= performance.now() + ms;
    return performance.now() > deadline;
  };
}

function forecastInBudget(copy: Engine, now: number): Forecast {
  return forecast(copy, { now, shouldStop: newBudget(BUDGET_MS) });
}

function soonest(whole: Forecast): Forecast {
  const runs = whole.runs.slice(0, MAX_STARTS);
  if (whole.starts.size <= MAX_STARTS) return { ...whole, runs };
  const byStart = [...whole.starts].sort(([, a], [, b]) => a.start - b.start);
  return { ...whole, starts: new Map(byStart.slice(0, MAX_STARTS)), runs, stoppedBy: "budget" };
}

function forecastAsIs(replica: Replica, now: number): Forecast {
  return soonest(forecastInBudget(replica.newEngine(), now));
}

function addLikelyStarts(
  byLimits: Forecast,
  newCopy: () => Engine,
  biases: Biases,
  now: number,
  until?: string,
): Outlook {
  const options = { now, byLimits, biases, until, newBudget: () => newBudget(BUDGET_MS / 2) };
  const { starts, predictions } = likelyStarts(newCopy, options);
  const first = new Map([...starts].sort(([, a], [, b]) => a - b).slice(0, MAX_STARTS));
  return { forecast: { ...byLimits, likelyStarts: first }, predictions };
}

export function lookAhead(replica: Replica, biases: Biases, now: number): Outlook {
  return addLikelyStarts(forecastAsIs(replica, now), () => replica.newEngine(), biases, now);
}

export function rehearse(
  replica: Replica,
  { jobs, biases }: Questions["submit"]["input"],
  now: number,
): Rehearsal {
  function withJobs(): Engine {
    const copy = replica.newEngine();
    for (const job of jobs) copy.setJob(job);
    copy.pass(now);
    return copy;
  }
  const copy = withJobs();
  const standing = jobs[0] && copy.standing(jobs[0].id);
  if (!standing?.gangWaits) return undefined;

  const whole = forecast(copy, { now, until: standing.job, shouldStop: newBudget(BUDGET_MS) });
  const entry = whole.starts.get(standing.job);
  const own = { ...whole, starts: new Map(entry ? [[standing.job, entry]] : []), runs: [], ends: new Map() };
  return { standing, forecast: addLikelyStarts(own, withJobs, biases, now, standing.job).forecast };
}

export function previewEdit(replica: Replica, edit: QueueEdit, now: number): Moves {
  const before = forecastAsIs(replica, now);
  const copy = replica.newEngine();
  for (const queue of edit.set) copy.setQueue(queue);
  for (const name of edit.remove) copy.removeQueue(name);
  return compareForecasts(before, soonest(forecastInBudget(copy, now)), now);
}

/** A forecast that ran out of time says of a missing job only that it starts after the last one listed. */
function horizonOf({ starts, stoppedBy }: Forecast): number {
  if (stoppedBy !== "budget") return Infinity;
  return [...starts.values()].reduce((last, entry) => Math.max(last, entry.start), -Infinity);
}

export function compareForecasts(before: Forecast, after: Forecast, now: number): Moves {
  const horizonBefore = horizonOf(before);
  const horizonAfter = horizonOf(after);
  const startNow: Move[] = [];
  const earlier: Move[] = [];
  const later: Move[] = [];
  let unchanged = 0;

  for (const job of new Set([...after.starts.keys(), ...before.starts.keys()])) {
    const move = { job, before: before.starts.get(job)?.start, after: after.starts.get(job)?.start };
    if (move.after !== undefined && move.after <= now) {
      startNow.push(move);
    } else if (move.before === undefined || move.after === undefined) {
      if (move.after !== undefined && move.after < horizonBefore) earlier.push(move);
      if (move.before !== undefined && move.before < horizonAfter) later.push(move);
    } else if (Math.abs(move.after - move.before) < LEAST_MOVE_SECONDS) {
      unchanged += 1;
    } else {
      (move.after < move.before ? earlier : later).push(move);
    }
  }

  const both = [before, after];
  return {
    startNow,
    earlier,
    later,
    unchanged,
    usedHistory: both.some(usesHistory),
    cutShort: both.some(isCutShort),
  };
}

function isCutShort({ stoppedBy }: Forecast): boolean {
  return stoppedBy === "budget";
}

export function usesHistory({ starts }: Forecast): boolean {
  return [...starts.values()].some((entry) => entry.basis === "history");
}
