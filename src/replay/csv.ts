/** Writing CSV that a spreadsheet opens as data, never as formulas. */

import { type Options, stringify } from "csv-stringify/sync";
import type { ScheduledJob } from "./comparison.js";

const ROWS_IN_A_PIECE = 2000;

const PLAIN_NUMBER = /^-?\d+(\.\d+)?$/;

/** Text that a spreadsheet would work out, behind any apostrophes that already guard it. */
const FORMULA = /^'*\s*[=+\-@\uff1d\uff0b\uff0d\uff20]/;

type Cell = string | number | undefined;

const OPTIONS: Options = {
  // Spreadsheets in many countries split at semicolons.
  quoted_match: ";",
  cast: {
    // Microseconds are kept. Digits beyond them are noise from adding floats.
    number: (value) => String(Number.isInteger(value) ? value : Number(value.toFixed(6))),
    string(text) {
      const printable = text.replace(/\p{Cc}/gu, " ");
      return FORMULA.test(printable) && !PLAIN_NUMBER.test(printable) ? `'${printable}` : printable;
    },
  },
};

export function csvLine(cells: readonly Cell[]): string {
  return stringify([cells], OPTIONS);
}

/** Takes off the apostrophe that `csvLine` put before text that looks like a formula. */
export function unguard(text: string): string {
  return text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text;
}

/** A schedule as CSV, in pieces that are worth a write each. */
export function* scheduleCsv(jobs: Iterable<ScheduledJob>): Iterable<string> {
  let rows: Cell[][] = [["job", "queue", "submit", "start", "end"]];
  for (const { job, queue, submit, start, end } of jobs) {
    if (rows.push([job, queue, submit, start, end]) < ROWS_IN_A_PIECE) continue;
    yield stringify(rows, OPTIONS);
    rows = [];
  }
  yield stringify(rows, OPTIONS);
}
