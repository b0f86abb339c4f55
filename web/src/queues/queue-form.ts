/** Turns what was typed into a queue's form into a change. */

import { formatQuantity } from "../../../src/manifest/quantity";
import { AMOUNT_SETTINGS, withoutZeroLimits } from "../../../src/manifest/queue-settings";
import { typedAmount } from "../../../src/manifest/typed";
import type { QueueChange } from "../../../src/server/api";
import { readField } from "../ui/form";
import { parserOf, type Quota, SETTINGS, type Setting, settingText, unsetText } from "./settings";
import type { Definition } from "./tree";

/** As the server names it in an error. */
export function quotaField(quota: Quota, resource: string): string {
  return `${quota}.${resource}`;
}

export function quotaText(definition: Partial<Definition>, quota: Quota, resource: string): string {
  const amount = definition[quota]?.[resource];
  return amount === undefined ? "" : formatQuantity(resource, amount);
}

function isEdited(form: FormData, field: string, before: string): boolean {
  return form.has(field) && String(form.get(field)).trim() !== before;
}

function readAmount(form: FormData, quota: Quota, resource: string): number | null {
  const amount = readField(form, quotaField(quota, resource), (text) => typedAmount(resource, text));
  const isCeiling = quota === "capability" || quota === "userCapability";
  if (amount === undefined || !isCeiling) return amount ?? null;
  return withoutZeroLimits({ [resource]: amount })[resource] ?? null;
}

/**
 * Only the fields that were edited, down to one resource of one quota, so that saving never undoes what somebody
 * else changed meanwhile. The server must `merge` it.
 */
export function readChange(
  form: FormData,
  before: Partial<Definition>,
  resources: readonly string[],
): QueueChange {
  const change: Record<string, unknown> = {};
  for (const setting of Object.keys(SETTINGS) as Setting[]) {
    if (!isEdited(form, setting, settingText(before, setting))) continue;
    change[setting] = isEdited(form, setting, unsetText(setting))
      ? readField(form, setting, parserOf(setting))
      : null;
  }
  for (const quota of AMOUNT_SETTINGS) {
    const amounts = resources
      .filter((resource) => isEdited(form, quotaField(quota, resource), quotaText(before, quota, resource)))
      .map((resource) => [resource, readAmount(form, quota, resource)] as const)
      .filter(([resource, amount]) => amount !== null || before[quota]?.[resource] !== undefined);
    if (amounts.length > 0) change[quota] = Object.fromEntries(amounts);
  }
  return change;
}
