import type { Forecast, Standing } from "../../engine/index.js";
import type { Estimate } from "../api.js";
import { isoTimeOrNull } from "./values.js";

export function describeAssumption(usedHistory: boolean): string {
  return usedHistory
    ? "if jobs use their limits, those without one run as long as finished jobs like them, and nothing else arrives"
    : "if running jobs use their limits and nothing else arrives";
}

export const STARTS_NOW = "if nothing else arrives first";

function whyUnknown(standing: Standing | undefined, forecast: Forecast | undefined): string {
  switch (standing?.reason.code) {
    case "Held":
      return "because it is held";
    case "Oversized":
      return "because it would not fit even with nothing running";
    case "QueueClosed":
      return "because its queue is closed";
    case "QueueNotFound":
    case "GangIncomplete":
    case "Forbidden":
    case "Unsupported":
      return "because it cannot be scheduled as it is";
  }
  const ranToItsEnd = forecast !== undefined && forecast.stoppedBy !== "budget";
  if (standing?.reason.code === "Dependency" && ranToItsEnd)
    return "because nothing tells when that wait will end";
  switch (forecast?.stoppedBy) {
    case undefined:
      return "because the forecast is not ready yet";
    case "budget":
      return "because it lies beyond what could be forecast in the time allowed";
    case "unknown-run-time":
      if (forecast.overrun) return `because job ${forecast.overrun} has run past its time limit`;
      return "because a job in its way has no time limit, and finished jobs don't tell how long it will run";
    case "done":
      return "because, as things stand, no job's end would let it start";
  }
}

/** A forecast may be a few seconds old: it does not speak for a job that has left the line since, or of the past. */
function stillToCome(
  standing: Standing | undefined,
  startOf: (job: string) => number | undefined,
  now: number,
): number | undefined {
  if (!standing?.inLine && standing?.reason.code !== "Dependency") return undefined;
  const start = startOf(standing.job);
  return start === undefined ? undefined : Math.max(start, now);
}

export function expectedStart(
  standing: Standing | undefined,
  forecast: Forecast | undefined,
  now: number,
): number | undefined {
  return stillToCome(standing, (job) => forecast?.starts.get(job)?.start, now);
}

export function likelyStart(
  standing: Standing | undefined,
  forecast: Forecast | undefined,
  now: number,
): number | undefined {
  return stillToCome(standing, (job) => forecast?.likelyStarts?.get(job), now);
}

export function viewEstimate(
  standing: Standing | undefined,
  forecast: Forecast | undefined,
  now: number,
): Estimate {
  const start = expectedStart(standing, forecast, now);
  const entry = standing && forecast?.starts.get(standing.job);
  const likely = isoTimeOrNull(likelyStart(standing, forecast, now));
  if (start === undefined || !entry) {
    return {
      likelyStart: likely,
      start: null,
      end: null,
      basis: null,
      assumption: whyUnknown(standing, forecast),
    };
  }
  return {
    likelyStart: likely,
    start: isoTimeOrNull(start),
    end: isoTimeOrNull(entry.end),
    basis: entry.basis,
    assumption: entry.basis === "now" ? STARTS_NOW : describeAssumption(entry.basis === "history"),
  };
}
