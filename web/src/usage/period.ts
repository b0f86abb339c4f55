import { scaleTime } from "d3-scale";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** The steps are whole minutes, hours, days, weeks or months of local time, and about this many. */
const STEPS = 36;

export const PERIODS = [
  { value: "1h", label: "The last hour", ms: HOUR_MS },
  { value: "24h", label: "The last 24 hours", ms: DAY_MS },
  { value: "7d", label: "The last 7 days", ms: 7 * DAY_MS },
  { value: "30d", label: "The last 30 days", ms: 30 * DAY_MS },
  { value: "90d", label: "The last 90 days", ms: 90 * DAY_MS },
  { value: "365d", label: "The last 365 days", ms: 365 * DAY_MS },
  { value: "dates", label: "Between two dates", ms: undefined },
] as const;

export const DEFAULT_PERIOD = PERIODS[2];

/** `from` and `to` are the first and the last day, as a date control gives them. */
export interface PeriodChoice {
  readonly period: (typeof PERIODS)[number];
  readonly from: string;
  readonly to: string;
}

/** A day in local time, as a date control takes it. */
export function dayOf(timeMs: number): string {
  return new Date(timeMs - new Date(timeMs).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

function startOfDay(day: string, daysLater = 0): number {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + daysLater);
}

/** The times at which the period's steps begin and end. */
export function edgesOf({ period, from, to }: PeriodChoice, nowMs: number): number[] {
  const since = period.ms ? nowMs - period.ms : startOfDay(from);
  const until = period.ms ? nowMs : Math.min(nowMs, startOfDay(to, 1));
  if (!(since >= 0 && since < until)) {
    throw new Error("Choose a From date that has begun, and a To date that is not before it.");
  }
  const ticks = scaleTime([since, until], [0, 1]).ticks(STEPS).map(Number);
  return [since, ...ticks.filter((tick) => tick > since && tick < until), until];
}
