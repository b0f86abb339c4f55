/** Amounts and times as people type them, into a flag or a form. Unlike in a manifest, a unit may not go without saying. */

import { HeadwayError } from "../backend/errors.js";
import { isCountedInBytes } from "../engine/resources/units.js";
import { parseAmount } from "./quantity.js";

const SMALLEST_BARE_SIZE = 2 ** 20;

function hasNoUnit(text: string): boolean {
  return /^\+?[\d.,]+(?:e[+-]?\d+)?$/i.test(text.trim());
}

export function typedAmount(resource: string, text: string): number {
  const amount = parseAmount(resource, text);
  if (isCountedInBytes(resource) && amount > 0 && amount < SMALLEST_BARE_SIZE && hasNoUnit(text)) {
    const number = text.trim();
    throw new HeadwayError(
      "invalid",
      `Without a unit it would be bytes. Write ${number}Mi, as Slurm reads it, or ${number}Gi.`,
    );
  }
  return amount;
}

/** Makes `parse` refuse a bare number, as Slurm's users mean minutes by it, and others seconds. */
export function typedTime<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    const seconds = parse(text);
    if (seconds === 0 || !hasNoUnit(text)) return seconds;
    throw new HeadwayError(
      "invalid",
      `It needs a unit. Write ${seconds}m for minutes, or ${seconds}s for seconds.`,
    );
  };
}
