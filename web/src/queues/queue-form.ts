/** Turns a queue's settings into the text of a form, and what was typed into a change. */

import type { Resources } from "../../../src/engine/model";
import { DEFAULT_STRATEGY } from "../../../src/engine/strategy-names";
import { formatDuration, requireDuration } from "../../../src/manifest/duration";
import { formatQuantity, parseAmount } from "../../../src/manifest/quantity";
import { ANNOTATION_SETTINGS, formatCeiling } from "../../../src/manifest/queue-settings";
import type { Queue, QueueChange } from "../../../src/server/api";
import { resourceLabel } from "../resources";

type Definition = Partial<Queue["definition"]>;

export const QUOTAS = ["guarantee", "deserved", "capability"] as const;
type Quota = (typeof QUOTAS)[number];
export type Setting = Exclude<keyof QueueChange, Quota>;

interface Codec {
  read(text: string): unknown;
  write(value: unknown): string;
}

const word: Codec = { read: (text) => text, write: String };
const number: Codec = { read: Number, write: String };
const yesOrNo: Codec = { read: (text) => text === "true", write: String };
const duration: Codec = { read: requireDuration, write: formatDuration };
const names: Codec = {
  read: (text) => text.split(/[\s,]+/).filter(Boolean),
  write: (users: readonly string[]) => users.join(", "),
};

/** `unset` is what a choice shows while its setting is absent. */
export const SETTINGS: Readonly<Record<Setting, Codec & { label: string; unset?: string }>> = {
  parent: { ...word, label: "Parent", unset: "root" },
  strategy: { ...word, label: "Strategy", unset: DEFAULT_STRATEGY },
  weight: { ...number, label: "Weight" },
  priority: { ...number, label: "Priority" },
  closed: { ...yesOrNo, label: "State", unset: "false" },
  preemption: { ...word, label: "Preemption", unset: "none" },
  reclaimable: { ...yesOrNo, label: "Its loans", unset: "true" },
  patience: { ...duration, label: "Patience" },
  agingInterval: { ...duration, label: "Ageing interval" },
  fifoPriority: { ...number, label: "Urgent from priority" },
  reserveAfter: { ...duration, label: "Reserve after" },
  block: { ...word, label: "A held line stops", unset: "all" },
  oversized: { ...word, label: "An oversized job", unset: "block" },
  minRuntime: { ...duration, label: "Minimum run time" },
  fairShare: { ...word, label: "Fair share", unset: "none" },
  halfLife: { ...duration, label: "Half-life" },
  userCapability: {
    read: ANNOTATION_SETTINGS.userCapability.parse,
    write: formatCeiling,
    label: "Ceiling for each user",
  },
  users: { ...names, label: "Who may submit" },
  gangTimeout: {
    read: ANNOTATION_SETTINGS.gangTimeout.parse,
    write: (timeout: number | "never") => (timeout === "never" ? timeout : formatDuration(timeout)),
    label: "Gang timeout",
  },
  defaultTime: { ...duration, label: "Default time limit" },
  maxTime: { ...duration, label: "Longest time limit" },
  maxPriority: { ...number, label: "Highest job priority" },
};

export function settingText(definition: Definition, setting: Setting): string {
  const value = definition[setting];
  return value === undefined ? (SETTINGS[setting].unset ?? "") : SETTINGS[setting].write(value);
}

export function quotaField(quota: Quota, resource: string): string {
  return `${quota} of ${resourceLabel(resource)}`;
}

export function quotaText(definition: Definition, quota: Quota, resource: string): string {
  const amount = definition[quota]?.[resource];
  return amount === undefined ? "" : formatQuantity(resource, amount);
}

function naming<Value>(field: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw new Error(`${field.replace(/^./, (first) => first.toUpperCase())}: ${(error as Error).message}`);
  }
}

function typed(form: FormData, field: string): string | undefined {
  return form.get(field)?.toString().trim();
}

function readQuota(form: FormData, quota: Quota, resources: readonly string[]): Resources | null {
  const amounts = resources.flatMap((resource) => {
    const field = quotaField(quota, resource);
    const text = typed(form, field);
    return text ? [[resource, naming(field, () => parseAmount(resource, text))]] : [];
  });
  return amounts.length > 0 ? Object.fromEntries(amounts) : null;
}

/** Only what was edited, so that saving never undoes what somebody else changed meanwhile. */
export function readChange(form: FormData, before: Definition, resources: readonly string[]): QueueChange {
  const change: Record<string, unknown> = {};
  for (const setting of Object.keys(SETTINGS) as Setting[]) {
    const { label, read, unset } = SETTINGS[setting];
    const text = typed(form, setting);
    if (text === undefined || text === settingText(before, setting)) continue;
    change[setting] = text === (unset ?? "") ? null : naming(label, () => read(text));
  }
  for (const quota of QUOTAS) {
    const isEdited = (resource: string): boolean =>
      typed(form, quotaField(quota, resource)) !== quotaText(before, quota, resource);
    if (resources.some(isEdited)) change[quota] = readQuota(form, quota, resources);
  }
  return change;
}
