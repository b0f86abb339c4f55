/** What a user can say about a trace where its content leaves a doubt. */

import type { Advised } from "../advice.js";
import type { ColumnUse } from "../trace.js";

/** The columns of our own CSV. A trace without `duration` may have `start` and `end`. */
export const TRACE_FIELDS = [
  "id",
  "submit",
  "duration",
  "start",
  "end",
  "cpus",
  "memory",
  "gpus",
  "replicas",
  "nodes",
  "model",
  "priority",
  "queue",
  "user",
  "limit",
  "state",
] as const;

export type TraceField = (typeof TRACE_FIELDS)[number];

const TIME_UNITS = ["s", "ms", "us", "min", "h", "d"];
const COUNT_UNITS = ["count", "milli"];

/** The usual units of the fields that can have one. */
export const UNIT_CHOICES: Readonly<Partial<Record<string, readonly string[]>>> = {
  submit: TIME_UNITS,
  start: TIME_UNITS,
  end: TIME_UNITS,
  duration: TIME_UNITS,
  limit: TIME_UNITS,
  memory: ["B", "MB", "MiB", "GB", "GiB"],
  cpus: COUNT_UNITS,
  gpus: COUNT_UNITS,
};

export const DATE_ORDERS = ["dmy", "mdy"] as const;
export const DECIMAL_MARKS = ["point", "comma"] as const;

export interface ReadOptions extends Advised {
  /** Names the trace in messages and reports. */
  readonly name?: string | undefined;
  /** The column that holds a field, where its name is not a usual one. An empty name means none. */
  readonly columns?: Readonly<Partial<Record<TraceField, string>>> | undefined;
  /** The unit of a field's bare numbers, such as `min` or `GiB`. Default: seconds and bytes. */
  readonly units?: Readonly<Partial<Record<TraceField, string>>> | undefined;
  /** How to read 01/02/2024, if no other date in the file shows it. */
  readonly dateOrder?: (typeof DATE_ORDERS)[number] | undefined;
  /** How to read 1,234 and 1.234, if no other number in the file shows it. */
  readonly decimal?: (typeof DECIMAL_MARKS)[number] | undefined;
  /** Told of a table's columns, and what each was taken for, also if the table then cannot be read. */
  readonly onColumns?: ((columns: ColumnUse) => void) | undefined;
}
