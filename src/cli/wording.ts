/** How times and amounts read in a terminal. `Intl` is left alone, as it is slow to start. */

import type { Resources } from "../engine/model.js";
import { CPU, describeAmount, GPU, MEMORY } from "../engine/resources/units.js";
import { formatSpan } from "../manifest/span.js";

const USUAL_ORDER = [GPU, CPU, MEMORY];

function twoDigits(number: number): string {
  return String(number).padStart(2, "0");
}

function dayOf(date: Date): string {
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

/** Local time: "14:03", with the date before it unless that is today's. */
export function formatClock(time: string, now = new Date()): string {
  const date = new Date(time);
  const clock = `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
  const isToday = date.getDate() === now.getDate() && dayOf(date) === dayOf(now);
  return isToday ? clock : `${dayOf(date)} ${clock}`;
}

/** Up to now, without an `end`. */
export function formatElapsed(start: string, end?: string | null): string {
  return formatSpan(((end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000);
}

export function ordinal(number: number): string {
  const isTeen = Math.floor(number / 10) % 10 === 1;
  return `${number}${(!isTeen && ["th", "st", "nd", "rd"][number % 10]) || "th"}`;
}

/** GPUs, CPUs and memory, then the rest by name. */
export function sortResources(names: Iterable<string>): string[] {
  const all = new Set(names);
  const others = [...all].filter((name) => !USUAL_ORDER.includes(name)).sort();
  return [...USUAL_ORDER.filter((name) => all.has(name)), ...others];
}

/** "2 GPUs, 8 CPUs, 16Gi of memory". Every pod takes a pod slot, so those go unsaid. */
export function describeResources(resources: Resources): string {
  return sortResources(Object.keys(resources))
    .filter((name) => name !== "pods" && resources[name])
    .map((name) => describeAmount(name, resources[name] ?? 0))
    .join(", ");
}
