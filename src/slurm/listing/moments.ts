import { refuse } from "../failure.js";

const UNITS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400, weeks: 7 * 86_400 };
const DAYS_FROM_TODAY = new Map([
  ["today", 0],
  ["midnight", 0],
  ["tomorrow", 1],
]);
const DATE = /^(?:(\d{4})-)?(\d\d?)[-/.]?(\d\d)(?:[/.]?(\d\d))?(?=$|[-T ])[-T ]?/;
const CLOCK = /^(\d\d?)(?::(\d\d)(?::(\d\d))?)?$/;

/** Local time, from "now-3days", "today", "14:30", "2024-05-01T14:30", "05/01/24" or "0501". */
export function parseMoment(text: string, now = new Date()): Date {
  const invalid = (): never =>
    refuse(`Invalid time specification: ${text}. Write it like 2024-05-01T14:30 or now-3days.`);
  const [isRelative, amount = "0", unit = ""] =
    /^now(?:([+-]\d{1,9})([a-z]*))?$/.exec(text.toLowerCase()) ?? [];
  if (isRelative) {
    const [, seconds] = Object.entries(UNITS).find(([name]) => name.startsWith(unit)) ?? invalid();
    const moment = new Date(now.getTime() + Number(amount) * seconds * 1000);
    return Math.abs(moment.getFullYear() - 5000) < 5000 ? moment : invalid();
  }
  const days = DAYS_FROM_TODAY.get(text.toLowerCase());
  if (days !== undefined) return new Date(now.getFullYear(), now.getMonth(), now.getDate() + days);

  const [date = "", fullYear, month = now.getMonth() + 1, day = now.getDate(), shortYear] =
    DATE.exec(text) ?? [];
  const [clock, hours = 0, minutes = 0, seconds = 0] = CLOCK.exec(text.slice(date.length)) ?? [];
  if (date === "" ? !clock?.includes(":") : clock === undefined && date !== text) invalid();
  const year = Number(fullYear ?? (shortYear ? `20${shortYear}` : now.getFullYear()));
  const moment = new Date(
    year,
    Number(month) - 1,
    Number(day),
    Number(hours),
    Number(minutes),
    Number(seconds),
  );
  return moment.getMonth() === Number(month) - 1 && moment.getDate() === Number(day) ? moment : invalid();
}
