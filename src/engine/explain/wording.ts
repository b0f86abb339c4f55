import type { Job } from "../jobs/job.js";
import type { World } from "../jobs/world.js";
import type { Reason } from "../model.js";
import type { Shortage } from "../nodes/shortage.js";
import { describeAmount, formatAmount, isCountedInBytes } from "../resources/units.js";

export type Figures = Required<Pick<Reason, "resource" | "needed" | "available">>;

export function figuresOf({ resources }: World, lack: Omit<Shortage, "scattered">): Figures {
  return {
    resource: resources.nameOf(lack.resource),
    needed: resources.toUnits(lack.resource, lack.needed),
    available: resources.toUnits(lack.resource, Math.max(0, lack.available)),
  };
}

export function needed(figures: Figures): string {
  return describeAmount(figures.resource, figures.needed);
}

export function available(figures: Figures): string {
  return formatAmount(figures.resource, figures.available);
}

export function describeFree(figures: Figures): string {
  const isSingular = figures.available === 1 || isCountedInBytes(figures.resource);
  return `${available(figures)} ${isSingular ? "is" : "are"} free`;
}

export function nameOf({ spec }: Job): string {
  return spec.name && !spec.id.endsWith(spec.name) ? `${spec.id} (${spec.name})` : spec.id;
}

const SPANS = [
  [86_400, "d"],
  [3600, "h"],
  [60, "m"],
] as const;

/** As a setting would be written: "7d", "90s". */
export function describeSetting(seconds: number): string {
  const [size, unit] = SPANS.find(([span]) => seconds >= span && seconds % span === 0) ?? [1, "s"];
  return `${seconds / size}${unit}`;
}

export function withSentence(reason: Reason, sentence: string | undefined): Reason {
  return sentence ? { ...reason, message: `${reason.message} ${sentence}` } : reason;
}
