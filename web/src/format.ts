import { formatSpan } from "../../src/manifest/span";

export { countOf, formatCount } from "../../src/replay/wording";

const clockTimes = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const daysOfAnyYear = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const moments = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});

/** "3m 20s" */
export function spanOf(seconds: number): string {
  return formatSpan(seconds, " ");
}

/** "14:03" today, and with its date, and its year, where those are not today's. */
export function formatClock(timeMs: number, nowMs: number): string {
  const [time, now] = [new Date(timeMs), new Date(nowMs)];
  if (time.toDateString() === now.toDateString()) return clockTimes.format(time);
  const day = (time.getFullYear() === now.getFullYear() ? days : daysOfAnyYear).format(time);
  return `${day}, ${clockTimes.format(time)}`;
}

export function formatMoment(timeMs: number): string {
  return moments.format(timeMs);
}

export function percentOf(part: number, whole: number): string {
  return `${whole > 0 ? Math.min(100, Math.max(0, (100 * part) / whole)) : 0}%`;
}
