/** One row of a table. Reading a cell gives a value, undefined if it is empty, or an error with its place. */

import { crc32 } from "node:zlib";
import { type DurationOptions, parseDuration } from "../../../manifest/duration.js";
import { parseQuantity } from "../../../manifest/quantity.js";
import { unguard } from "../../csv.js";
import { LineError, quoted } from "../text-file.js";
import type { Column } from "./header.js";
import { type Notation, NotationError } from "./notation.js";

/** How exports say that a time is not known, or that there is no limit. */
const NO_TIME =
  /^(?:-|n\/?a|na[nt]|null|none|unknown|unlimited|inf|infinite|infinity|partition_limit|invalid)$/i;

/** Most cells, which read the same in every notation. */
const WHOLE = /^\d{1,15}$/;

/** The year 2286 in seconds, and April 1970 in milliseconds. */
const LATEST_LIKELY_SECOND = 1e10;

export class Row {
  /** Set when a cell could be read in two ways. */
  doubt: LineError | undefined;

  constructor(
    readonly cells: readonly string[],
    readonly line: number,
    private readonly notation: Notation,
  ) {}

  text(column: Column | undefined): string | undefined {
    const text = column && this.cells[column.index];
    return text ? unguard(text) : undefined;
  }

  /** The same for rows that agree in these columns. */
  digest(indexes: readonly number[]): number {
    return crc32(indexes.map((index) => this.cells[index]).join("\0"));
  }

  /** CPUs, GPUs or bytes: a number, or a Kubernetes quantity. */
  amount(column: Column | undefined): number | undefined {
    const text = this.text(column);
    if (!column || !text) return undefined;
    const isMemory = column.field === "memory";
    // Nobody means thousandths of a byte by "512m".
    const amount = this.#number(column, text) ?? parseQuantity(isMemory ? text.replace(/m$/, "M") : text);
    if (amount !== undefined && amount >= 0) return amount;
    throw this.fault(column, `is not an amount like ${isMemory ? "1024 or 16Gi" : "4 or 0.5"}.`);
  }

  integer(column: Column | undefined, least: number): number | undefined {
    const text = this.text(column);
    if (!column || !text) return undefined;
    const value = this.#number(column, text) ?? Number.NaN;
    const most = 2 ** 31 - 1;
    if (this.doubt || (Number.isInteger(value) && value >= least && value <= most)) return value;
    throw this.fault(column, `is not a whole number from ${least} to ${most}.`);
  }

  duration(column: Column | undefined, options?: DurationOptions): number | undefined {
    const text = this.text(column);
    if (!column || !text) return undefined;
    const seconds = this.#number(column, text) ?? parseDuration(text, options);
    if (seconds !== undefined || NO_TIME.test(text)) return seconds;
    const problem = /^\d+:\d\d$/.test(text) ? "could be hours or minutes" : "is not a duration";
    throw this.fault(column, `${problem}. Write it like 5400, 1h30m or 01:30:00.`);
  }

  /** A number of seconds, or a date as seconds since 1970. */
  time(column: Column | undefined): number | undefined {
    const text = this.text(column);
    if (!column || !text) return undefined;
    const seconds = this.#number(column, text);
    if (seconds !== undefined && seconds > LATEST_LIKELY_SECOND && column.scale === undefined) {
      throw this.fault(
        column,
        `is too large for seconds. ${this.notation.advice.setUnit(column.field, "ms")}`,
      );
    }
    const time = seconds ?? this.#inNotation(column, () => this.notation.date(text));
    if (time === undefined) {
      if (NO_TIME.test(text)) return undefined;
      throw this.fault(column, "is not a time. Write seconds, or a date like 2024-01-31T14:05:00Z.");
    }
    this.#inNotation(column, () => this.notation.checkTimeKind(seconds === undefined ? "date" : "number"));
    return time;
  }

  /** `problem` follows the cell's value. */
  fault(column: Column, problem: string): LineError {
    const value = quoted(this.cells[column.index] ?? "");
    return new LineError(this.line, `${value} in column ${quoted(column.title)} ${problem}`);
  }

  #number(column: Column, text: string): number | undefined {
    const value = WHOLE.test(text)
      ? Number(text)
      : this.#inNotation(column, () => this.notation.number(text));
    if (value === undefined || column.scale === undefined) return value;
    // Dividing keeps 700 milli at 0.7, where multiplying by 0.001 does not.
    return column.scale < 1 ? value / Math.round(1 / column.scale) : value * column.scale;
  }

  #inNotation<T>(column: Column, read: () => T): T {
    try {
      this.notation.doubt = undefined;
      const value = read();
      if (this.notation.doubt) this.doubt ??= this.fault(column, this.notation.doubt);
      return value;
    } catch (error) {
      throw error instanceof NotationError ? this.fault(column, error.message) : error;
    }
  }
}
