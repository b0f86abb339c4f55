/** Finds a table's columns by their usual names, in any spelling, and the units that their names state. */

import { HeadwayError } from "../../../backend/errors.js";
import { parseDuration } from "../../../manifest/duration.js";
import { didYouMean } from "../../../manifest/likely-name.js";
import { parseQuantity } from "../../../manifest/quantity.js";
import { adviceOf } from "../../advice.js";
import type { ColumnUse } from "../../trace.js";
import { eitherOf } from "../../wording.js";
import { type ReadOptions, type TraceField, UNIT_CHOICES } from "../options.js";
import { LineError, quoted } from "../text-file.js";

export interface Column {
  readonly index: number;
  readonly title: string;
  readonly field: string;
  /** What a bare number is multiplied by. Absent when nobody has said. */
  readonly scale: number | undefined;
}

const SMALL_TIME_UNITS = new Map([
  ["us", 1e-6],
  ["microseconds", 1e-6],
  ["ns", 1e-9],
  ["nanoseconds", 1e-9],
  ["utc", 1],
]);

const seconds = (unit: string): number | undefined => SMALL_TIME_UNITS.get(unit) ?? parseDuration(`1${unit}`);
const bytes = (unit: string): number | undefined =>
  parseQuantity(`1${unit.replace(/^bytes$/, "b").toUpperCase()}`);
const count = (unit: string): number | undefined =>
  /^(milli|millicores)$/.test(unit) ? 0.001 : /^(cores|count)$/.test(unit) ? 1 : undefined;

/** For each field that can have a unit: how much one of a unit is. */
const UNITS: Readonly<Record<string, (unit: string) => number | undefined>> = {
  submit: seconds,
  start: seconds,
  end: seconds,
  duration: seconds,
  limit: seconds,
  memory: bytes,
  cpus: count,
  gpus: count,
};

function scaleOf(field: string, unit: string): number | undefined {
  return /^[a-z]+$/.test(unit) ? UNITS[field]?.(unit.replace(/^in/, "")) : undefined;
}

export function wordsOf(title: string): string[] {
  return (
    title
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

/** "Submit Time", "submit_time" and "submitTime" have the same key. */
export function keyOf(title: string): string {
  return wordsOf(title).join("");
}

/** Whether a column holds what its name says, going by its first rows. */
export type Suits = (column: Column) => boolean;

export class Header {
  readonly #keys: readonly string[];
  readonly #used = new Map<number, string>();

  constructor(
    readonly titles: readonly string[],
    readonly line: number,
    readonly options: ReadOptions,
  ) {
    this.#keys = titles.map(keyOf);
  }

  /** What has been asked for so far, and what has not. */
  get use(): ColumnUse {
    const used: Record<string, string[]> = {};
    for (const [index, field] of this.#used) used[field] = [...(used[field] ?? []), this.titles[index] ?? ""];
    return { used, leftOut: this.titles.filter((title, index) => title !== "" && !this.#used.has(index)) };
  }

  /** Whether there is a column for each of `keys`. */
  has(...keys: string[]): boolean {
    return keys.every((key) => this.#keys.includes(key));
  }

  /** Whether the user has named the column for `field`, or said that there is none. */
  isChosen(field: string): boolean {
    return this.options.columns?.[field as TraceField] !== undefined;
  }

  /** Whether there is a column with a name for `field`. */
  knows(field: string, keys: readonly string[]): boolean {
    const chosen = this.options.columns?.[field as TraceField];
    return chosen ? this.has(keyOf(chosen)) : this.#matches(field, keys).length > 0;
  }

  /** The column that the user named for `field`, or else the first that has one of `keys` and suits. */
  find(field: string, keys: readonly string[], suits: Suits = () => true): Column | undefined {
    const chosen = this.options.columns?.[field as TraceField];
    if (chosen === "") return undefined;
    const column = chosen
      ? this.#findChosen(field, chosen)
      : this.#matches(field, keys)
          .map(({ index, scale }) => this.#column(field, index, scale))
          .find(suits);
    if (column) this.#used.set(column.index, field);
    return column;
  }

  /** For a column that was found, and turns out not to be needed. */
  leaveOut(column: Column | undefined): void {
    if (column) this.#used.delete(column.index);
  }

  /** An error for a column that must be there. `advice` is a sentence. */
  missing(what: string, advice: string): LineError {
    const titles = this.titles.filter(Boolean).slice(0, 30).map(quoted).join(", ");
    return new LineError(this.line, `there is no ${what} column among ${titles}. ${advice}`);
  }

  #matches(field: string, keys: readonly string[]): { index: number; scale?: number }[] {
    return keys.flatMap((wanted) => {
      if (this.has(wanted)) return [{ index: this.#keys.indexOf(wanted) }];
      return this.#keys.flatMap((key, index) => {
        const scale = key.startsWith(wanted) ? scaleOf(field, key.slice(wanted.length)) : undefined;
        return scale === undefined ? [] : [{ index, scale }];
      });
    });
  }

  #findChosen(field: string, title: string): Column {
    const index = this.#keys.indexOf(keyOf(title));
    if (index < 0)
      throw this.missing(
        quoted(title),
        `${adviceOf(this.options).checkColumn(field)}${didYouMean(title, this.titles)}`,
      );
    const words = wordsOf(title);
    return this.#column(field, index, words.length > 1 ? scaleOf(field, words.at(-1) ?? "") : undefined);
  }

  #column(field: string, index: number, stated: number | undefined): Column {
    const title = this.titles[index] ?? "";
    if (this.#keys.lastIndexOf(this.#keys[index] ?? "") !== index) {
      throw new LineError(this.line, `two columns are called ${quoted(title)}. Rename one.`);
    }
    const unit = this.options.units?.[field as TraceField];
    if (unit === undefined) return { index, title, field, scale: stated };
    const scale = scaleOf(field, unit.toLowerCase());
    if (scale !== undefined) return { index, title, field, scale };
    const choices = UNIT_CHOICES[field];
    const advice = choices ? `Use ${eitherOf(choices)}.` : "It has no units.";
    throw new HeadwayError("invalid", `${quoted(unit)} is not a unit of ${field}. ${advice}`);
  }
}
