/** Points in time on the command line. */

import { HeadwayError } from "../backend/errors.js";
import { parseDuration } from "../manifest/duration.js";
import { flag } from "./flags.js";
import { inform } from "./output.js";
import { formatClock } from "./wording.js";

const DATE = /^(\d{4})-(\d\d)(?:-(\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?)?$/i;
const DAYS_BACK = new Map([
  ["today", 0],
  ["yesterday", 1],
]);

export const INSTANT_HELP = "a date or time, like 2026-03-01 or '2026-03-01 14:00', or how long ago, like 7d";

/** Gives ISO 8601. A date means its first moment, and without a zone it is local. */
export function parseInstant(typed: string, now = new Date()): string {
  const text = typed.trim().toLowerCase();
  const time = fromWord(text, now) ?? fromDate(text) ?? fromAge(text, now);
  if (time !== undefined && time >= 0) return new Date(time).toISOString();
  throw new HeadwayError("invalid", `Give ${INSTANT_HELP}.`);
}

export const instantFlag = flag(parseInstant);

/** Says so, if the period may reach back to before the server knows. */
export function noteKnownSince(what: string, knownSince: string | null, since = ""): void {
  if (knownSince !== null && since < knownSince) inform(`${what} known from ${formatClock(knownSince)} on.`);
}

function fromWord(text: string, now: Date): number | undefined {
  if (text === "now") return now.getTime();
  const back = DAYS_BACK.get(text);
  return back === undefined
    ? undefined
    : new Date(now.getFullYear(), now.getMonth(), now.getDate() - back).getTime();
}

function fromDate(text: string): number | undefined {
  const [, year, month, day = "01", clock = "00:00", zone = ""] = DATE.exec(text) ?? [];
  if (year === undefined) return undefined;
  // `Date` would take 30 February for a day in March.
  const exists = new Date(`${year}-${month}-${day}`).getUTCDate() === Number(day);
  return exists ? Date.parse(`${year}-${month}-${day}T${clock}${zone.toUpperCase()}`) : Number.NaN;
}

/** It needs a unit: "2026" and "14:00:00" are no ages. */
function fromAge(text: string, now: Date): number | undefined {
  const seconds = /[a-z]/.test(text) ? parseDuration(text.replace(/^-| ago$/g, "")) : undefined;
  return seconds === undefined ? undefined : now.getTime() - seconds * 1000;
}
