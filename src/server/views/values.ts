import type { Resources } from "../../engine/index.js";

/** The last second of the year 9999. Limits that add up to more than this tell nothing. */
const LAST_TIME = 253_402_300_799;

const MAX_REMEMBERED_HOURS = 10_000;

/** `toISOString` is a sixth of the work of listing jobs, so it is asked only once for each hour. */
const hours = new Map<number, string>();

export function isoTime(seconds: number): string {
  const ms = Math.trunc(Math.min(seconds, LAST_TIME) * 1000);
  const hour = Math.floor(ms / 3_600_000);
  if (hours.size > MAX_REMEMBERED_HOURS) hours.clear();
  if (!hours.has(hour)) hours.set(hour, new Date(ms).toISOString().slice(0, -"00:00.000Z".length));
  const rest = ms - hour * 3_600_000;
  const digits = (number: number, count: number): string => String(Math.floor(number)).padStart(count, "0");
  return `${hours.get(hour)}${digits(rest / 60_000, 2)}:${digits((rest / 1000) % 60, 2)}.${digits(rest % 1000, 3)}Z`;
}

export function isoTimeOrNull(seconds: number | undefined): string | null {
  return seconds === undefined || seconds > LAST_TIME ? null : isoTime(seconds);
}

/** JSON has no infinity, so a resource without a bound is left out. */
export function finiteAmounts(amounts: Resources): Resources {
  return Object.fromEntries(Object.entries(amounts).filter(([, amount]) => Number.isFinite(amount)));
}

export function sumAmounts(list: readonly Resources[]): Resources {
  const sums = new Map<string, number>();
  for (const amounts of list) {
    for (const [name, amount] of Object.entries(amounts)) sums.set(name, (sums.get(name) ?? 0) + amount);
  }
  return finiteAmounts(Object.fromEntries(sums));
}
