/** How the terminal, the report and the console write a comparison's figures. No Node imports. */

import { CPU, GPU, MEMORY } from "../engine/resources/units.js";
import type { Comparison, Setup } from "./comparison.js";
import type { ColumnUse } from "./trace.js";

const TIME_UNITS = [
  { name: "d", seconds: 86_400, from: 2 * 86_400 },
  { name: "h", seconds: 3600, from: 2 * 3600 },
  { name: "min", seconds: 60, from: 120 },
  { name: "s", seconds: 1, from: 0 },
] as const;

/** One decimal below 100, and none above. */
function formatFigure(value: number): string {
  const digits = value > 0 && value < 99.95 ? 1 : 0;
  return value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** "45 s", "12.5 min", "4.2 h", "79.5 d". */
export function formatWait(seconds: number): string {
  const unit = TIME_UNITS.find(({ from }) => seconds >= from) ?? TIME_UNITS[3];
  if (unit.seconds === 1 && seconds >= 9.95) return `${Math.round(seconds)} s`;
  return `${formatFigure(seconds / unit.seconds)} ${unit.name}`;
}

export function formatSlowdown(slowdown: number): string {
  return formatFigure(slowdown);
}

export function formatPercent(fraction: number): string {
  return `${(fraction * 100).toFixed(1)}%`;
}

export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

/** "1 job", "1,200 jobs". */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "s, min or h". */
export function eitherOf(choices: readonly string[]): string {
  return [choices.slice(0, -1).join(", "), ...choices.slice(-1)].filter(Boolean).join(" or ");
}

/** "9 without a positive duration, 2 oversized". */
export function describeSkipped(skipped: Readonly<Record<string, number>>): string {
  return Object.entries(skipped)
    .map(([cause, count]) => `${formatCount(count)} ${cause}`)
    .join(", ");
}

export function setupOf({ strategy, fairShare }: Setup): Setup {
  return { strategy, ...(fairShare && { fairShare }) };
}

/** What a replay is called in tables and charts. */
export function nameOf({ strategy, fairShare }: Setup): string {
  return fairShare === "past-use" ? `${strategy} + fair share` : strategy;
}

export function isRecommended({ recommendation }: Comparison, result: Setup): boolean {
  return recommendation !== undefined && nameOf(recommendation) === nameOf(result);
}

/** "id, submit from 'Submit Time', gpus from 'gpu_num'. Left out: 'state'." */
export function describeColumns({ used, leftOut }: ColumnUse): string {
  const list = (titles: readonly string[], joint: string): string =>
    titles.map((title) => `'${title}'`).join(joint);
  const read = Object.entries(used).map(([field, titles]) =>
    titles.join().toLowerCase() === field ? field : `${field} from ${list(titles, " or ")}`,
  );
  return `${read.join(", ")}.${leftOut.length > 0 ? ` Left out: ${list(leftOut, ", ")}.` : ""}`;
}

export function resourceNoun(resource: string): string {
  if (resource === GPU) return "GPU";
  return resource === CPU ? "CPU" : "Memory";
}

/** Seconds x amount of a resource, as "12.5 GPU-hours". */
export function formatWork(work: number, resource: string): string {
  if (resource === MEMORY) return `${formatFigure(work / 3600 / 2 ** 30)} Gi-hours`;
  return `${formatFigure(work / 3600)} ${resourceNoun(resource)}-hours`;
}
