/** The format strings of squeue and sinfo. */

import { safeText } from "../../caller/safe-text.js";
import { refuse } from "../failure.js";

const DEFAULT_LONG_WIDTH = 20;
const WIDEST = 10_000;

export interface Field<Row> {
  /** Its names in `--format` and in `--Format`. */
  readonly letter?: string;
  readonly names: readonly string[];
  readonly title: string;
  value(row: Row): string | number;
}

export interface Column<Entry> {
  readonly field: Entry;
  /** 0 is as wide as the text. */
  readonly width: number;
  readonly right: boolean;
}

/** Columns, and the text between them. */
export type Format<Entry> = readonly (Column<Entry> | string)[];

export function checkWidth(digits: string): number {
  return Number(digits) <= WIDEST ? Number(digits) : refuse(`A column may be at most ${WIDEST} wide.`);
}

/** "%.18i %9P|%j" */
export function parseFormat<Entry extends Field<never>>(
  text: string,
  fields: readonly Entry[],
): Format<Entry> {
  if (text === "%all")
    return fields
      .filter(({ letter }) => letter)
      .flatMap((field) => ["|", { field, width: 0, right: false }])
      .slice(1);
  return [...text.matchAll(/%(\.?)#?(\d*)(.?)|[^%]+/gs)].map(([whole, dot, width = "", letter]) => {
    if (letter === undefined || whole === "%%") return whole === "%%" ? "%" : whole;
    const field =
      fields.find((each) => each.letter === letter) ?? refuse(`Invalid format specification: ${whole}`);
    return { field, width: checkWidth(width), right: dot === "." };
  });
}

/** "JobID,Name:30,State:.10 |" */
export function parseLongFormat<Entry extends Field<never>>(
  text: string,
  fields: readonly Entry[],
): Format<Entry> {
  return text.split(",").flatMap((item) => {
    const [, name = "", dot, width, suffix = ""] = /^([^:]*)(?::(\.?)(\d*)(.*))?$/s.exec(item) ?? [];
    const field =
      fields.find(({ names }) => names.includes(name.toLowerCase())) ??
      refuse(`Invalid format specification: ${name}`);
    return [
      { field, width: width === undefined ? DEFAULT_LONG_WIDTH : checkWidth(width), right: dot === "." },
      suffix,
    ];
  });
}

export function fieldsIn<Entry>(format: Format<Entry>): Entry[] {
  return format.flatMap((part) => (typeof part === "string" ? [] : [part.field]));
}

export function pad(text: string, { width, right }: Column<unknown>): string {
  return right ? text.padStart(width) : text.padEnd(width);
}

export function formatLines<Row>(
  format: Format<Field<Row>>,
  rows: readonly Row[],
  hasHeader: boolean,
): string[] {
  const line = (textOf: (field: Field<Row>) => string): string =>
    format
      .map((part) =>
        typeof part === "string" ? part : pad(textOf(part.field).slice(0, part.width || undefined), part),
      )
      .join("");
  const lines = rows.map((row) => line((field) => safeText(String(field.value(row)))));
  return hasHeader ? [line(({ title }) => title), ...lines] : lines;
}

/** For "--sort=P,-t": by those fields' letters, and downwards after a minus. */
export function parseSort<Row>(text: string, fields: readonly Field<Row>[]): (a: Row, b: Row) => number {
  const keys = [...text.matchAll(/([+-]?)([^,+-])/g)].map(([, sign, letter]) => ({
    field: fields.find((each) => each.letter === letter) ?? refuse(`Invalid sort specification: ${letter}`),
    direction: sign === "-" ? -1 : 1,
  }));
  // Numbers within text, as in "7_12" and "9:00", are to sort as numbers.
  const sortable = (value: string): string =>
    value.replace(/\d+/g, (digits) => `${digits.length.toString(36)}${digits}`);
  return (a, b) => {
    for (const { field, direction } of keys) {
      const [first, second] = [field.value(a), field.value(b)].map((value) =>
        typeof value === "number" ? value : sortable(value),
      ) as [string, string];
      if (first !== second) return first < second ? -direction : direction;
    }
    return 0;
  };
}

/** From rows of the form `[letter, "name another", title, value]`. */
export function defineFields<Row>(
  table: readonly (readonly [string, string, string, Field<Row>["value"]])[],
): Field<Row>[] {
  return table.map(([letter, names, title, value]) => ({
    letter: letter || undefined,
    names: names.split(" "),
    title,
    value,
  }));
}
