/** What the tables of jobs share: our own CSV, other people's, openb and sacct. */

import type { Column } from "../table/header.js";
import type { Row } from "../table/row.js";
import type { TableFormat } from "../table/table.js";
import type { LineError } from "../text-file.js";
import { type JobRow, NO_DURATION, type TraceBuilder } from "../trace-builder.js";

/** A job, or the cause for which it is left out. */
export type JobOrCause = JobRow | string;

/** A table has `duration`, or `start` and `end`, or all. */
export interface TimeColumns {
  readonly submit: Column;
  readonly start: Column | undefined;
  readonly end: Column | undefined;
  readonly duration: Column | undefined;
  readonly state?: Column | undefined;
}

type Times = Pick<JobRow, "submit" | "duration">;

/** Spreadsheets count days from 1900, so these are the years 1982 to 2064. */
const SERIAL_DATES = { from: 30_000, to: 60_000 };
const UNFINISHED = /^(?:running|suspended)$/i;
const BEGUN_BEFORE = "begun before the trace";
const STILL_RUNNING = "still running";

/** `parseRest` reads what is not a time. `slurm` takes 10:30 for minutes and seconds. */
export function jobTable(
  trace: TraceBuilder,
  columns: TimeColumns,
  parseRest: (row: Row) => Omit<JobRow, keyof Times> | string,
  { slurm = false } = {},
): TableFormat<JobOrCause> & { finish(): void } {
  let allInSerialRange = true;
  let serialFault: LineError | undefined;

  function watchForSerialDates(row: Row, time: number): void {
    const { submit } = columns;
    allInSerialRange &&= submit.scale === undefined && time > SERIAL_DATES.from && time < SERIAL_DATES.to;
    // A time of day is a fraction with many digits, where seconds seldom have more than three.
    if (allInSerialRange && !row.doubt && time !== Number(time.toFixed(3))) {
      serialFault ??= row.fault(
        submit,
        `looks like a spreadsheet's day number. ${trace.advice.setUnit("submit", "d", "s")}`,
      );
    }
  }

  return {
    parse(row) {
      const times = readTimes(row, columns, slurm);
      // A row of units has no submit time either, and its other cells give it away.
      if (times === BEGUN_BEFORE) parseRest(row);
      if (typeof times === "string") return times;
      watchForSerialDates(row, times.submit);
      const rest = parseRest(row);
      return typeof rest === "string" ? rest : Object.assign(rest, times);
    },
    accept(item, line) {
      if (typeof item === "string") trace.skip(item);
      else trace.add(item, line);
    },
    finish() {
      if (allInSerialRange && serialFault) throw serialFault;
    },
  };
}

/** A trace is a window on a cluster's life, so a row may be open at either end. */
function readTimes(row: Row, columns: TimeColumns, slurm: boolean): Times | string {
  const submit = row.time(columns.submit);
  // Some exports write 0, or the first second of 1970, for a time that has not come.
  const laterTime = (column: Column | undefined): number | undefined => {
    const time = row.time(column);
    return time === 0 && submit !== undefined && submit > 0 ? undefined : time;
  };
  const stated = row.duration(columns.duration, { slurm });
  if (stated !== undefined && stated <= 0 && !row.doubt) return NO_DURATION;
  if (submit === undefined) {
    if (columns.start) return BEGUN_BEFORE;
    throw row.fault(columns.submit, "is not a time, and every job needs one.");
  }
  if (UNFINISHED.test(row.text(columns.state) ?? "")) return STILL_RUNNING;
  if (stated !== undefined) return { submit, duration: stated };

  if (!columns.start || !columns.end) return NO_DURATION;
  const start = laterTime(columns.start);
  if (start === undefined) return "that never ran";
  const end = laterTime(columns.end);
  return end === undefined ? STILL_RUNNING : { submit, duration: Number((end - start).toFixed(6)) };
}
