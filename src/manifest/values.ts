/** Parsers for single values, in manifests and in flags alike. Each throws a `HeadwayError`. */

import { HeadwayError } from "../backend/errors.js";

const INT32_MIN = -(2 ** 31);
export const INT32_MAX = 2 ** 31 - 1;

/** Kubernetes itself also refuses capitals and "_". */
export const OBJECT_NAME = /^[A-Za-z0-9](?:[\w.-]{0,251}[A-Za-z0-9])?$/;

/** `String` alone throws on a mapping that has a key named toString. */
export function textOf(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value).trim();
}

function refuse(value: unknown, expected: string): never {
  throw new HeadwayError("invalid", `'${textOf(value)}' is not ${expected}.`);
}

export function objectName(value: unknown): string {
  const text = textOf(value);
  if (OBJECT_NAME.test(text)) return text;
  return refuse(value, "a valid name. Use up to 253 letters and digits, with '-', '_' or '.' between them");
}

export function integerBetween(min: number, max: number): (value: unknown) => number {
  return (value) => {
    const number = /^[+-]?\d+(?:\.0+)?(?:e\+?\d+)?$/i.test(textOf(value)) ? Number(value) : Number.NaN;
    if (number >= min && number <= max) return number || 0;
    return refuse(value, `a whole number from ${min} to ${max}`);
  };
}

export const int32 = integerBetween(INT32_MIN, INT32_MAX);

/** kubectl reads YAML 1.1, where yes and no are booleans too. */
export function trueOrFalse(value: unknown): boolean {
  if (/^(?:true|yes|on)$/i.test(textOf(value))) return true;
  if (/^(?:false|no|off)$/i.test(textOf(value))) return false;
  return refuse(value, "true or false");
}

export function oneOf<const T extends string>(choices: readonly T[]): (value: unknown) => T {
  return (value) =>
    choices.find((choice) => choice.toLowerCase() === textOf(value).toLowerCase()) ??
    refuse(value, `one of ${choices.join(", ")}`);
}

/** "analyst, intern", or a YAML list. */
export function nameList(value: unknown): string[] {
  const names = (Array.isArray(value) ? value.map(textOf).join(",") : textOf(value)).split(/[,;\s]+/);
  if (!names.every((name) => /^[\w.@$\\-]*$/.test(name)))
    refuse(value, "a list of names, like 'analyst,intern'");
  return [...new Set(names.filter((name) => name !== ""))];
}
