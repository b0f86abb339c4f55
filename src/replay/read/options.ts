/** What a user can say about a trace where its content leaves a doubt. */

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

export const DATE_ORDERS = ["dmy", "mdy"] as const;
export const DECIMAL_MARKS = ["point", "comma"] as const;

export interface ReadOptions {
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
}
