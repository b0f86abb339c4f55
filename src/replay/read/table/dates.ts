/** Dates as databases, spreadsheets and people write them. Those without a zone are read as UTC. */

import { DateTime, type TokenParser } from "luxon";
import type { ReadOptions } from "../options.js";

type DateOrder = NonNullable<ReadOptions["dateOrder"]>;

const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
/** As `date` and C's `ctime` print it: "Wed Jan 31 07:15:12 2024". */
const YEAR_LAST = /^(.*\d) (\d\d:\d\d:\d\d(?: UTC| GMT)?) (\d{4})$/;
const DAY_AND_CLOCK = /^(.*?\d)(?:(?:[T_:@-]|,? (?:at )?)(\d\d?:\d\d.*))?$/;
/** Written with "/" or "-", these begin with the day in some countries and with the month in others. */
const EITHER_ORDER = /^(\d\d?)[-/ ](\d\d?)[-/ ](\d\d|\d{4})$/;
const LONGEST_DATE = 60;
const MOST_REMEMBERED = 100_000;
const IN_UTC = { locale: "en-US", zone: "utc" };

const combine = (heads: readonly string[], tails: readonly string[]): string[] =>
  heads.flatMap((head) => tails.map((tail) => head + tail));
const withYear = (...heads: string[]): string[] => combine(heads, [" yyyy", " yy"]);

const readDay = reader([
  "yyyy M d",
  "yyyy MMM d",
  "yyyyMMdd",
  ...withYear("d M", "d MMM", "d MMMM", "MMM d", "MMMM d"),
]);
const CLOCKS = ["H:mm:ss", "H:mm:ss.u", "H:mm", "h:mm:ssa", "h:mm:ss.ua", "h:mma"];
const readClock = reader(combine(combine(["yyyy "], CLOCKS), ["", "ZZ", "ZZZ"]));

/**
 * Seconds since 1970, or undefined if `text` is not a date. `orderOf` is asked about dates like 01/02/2024,
 * and is told the order that the date itself proves, if it proves one.
 */
export function parseDate(
  text: string,
  orderOf: (proven: DateOrder | undefined) => DateOrder,
): number | undefined {
  if (text.length > LONGEST_DATE) return undefined;
  const plain = text.replace(/\s+/g, " ").replace(WEEKDAY, "").replace(YEAR_LAST, "$1 $3 $2");
  const [, dayText = "", clockText = "0:00"] = DAY_AND_CLOCK.exec(plain) ?? [];
  const day = readDay(dayFirst(dayText, orderOf).replace(/[-/., ]+/g, " "));
  const clock = readClock(`1970 ${clockText.replace(/ |Z$|UTC|GMT/gi, "").replace(",", ".")}`);
  return day === undefined || clock === undefined ? undefined : (day + clock) / 1000;
}

function dayFirst(text: string, orderOf: (proven: DateOrder | undefined) => DateOrder): string {
  const [, first, second, year] = EITHER_ORDER.exec(text) ?? [];
  if (!year) return text;
  const proven = Number(first) > 12 ? "dmy" : Number(second) > 12 ? "mdy" : undefined;
  // With a short year, 24/01/31 proves nothing: it could as well begin with the year.
  return orderOf(year.length === 4 ? proven : undefined) === "dmy" ? text : `${second} ${first} ${year}`;
}

/** Gives milliseconds since 1970. A trace has few days and few seconds in a day, so answers are remembered. */
function reader(formats: readonly string[]): (text: string) => number | undefined {
  const known = new Map<string, number | undefined>();
  const parsers: TokenParser[] = [];
  function read(text: string): number | undefined {
    for (const [index, format] of formats.entries()) {
      parsers[index] ??= DateTime.buildFormatParser(format, IN_UTC);
      const time = DateTime.fromFormatParser(text, parsers[index], IN_UTC);
      if (time.isValid) return time.toMillis();
    }
    return undefined;
  }
  return (text) => {
    if (known.size >= MOST_REMEMBERED) known.clear();
    if (!known.has(text)) known.set(text, read(text));
    return known.get(text);
  };
}
