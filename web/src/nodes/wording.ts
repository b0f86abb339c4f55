import { formatAmount, isCountedInBytes } from "../../../src/engine/resources/units";
import type { PlacedNode } from "../../../src/server/api";
import type { Tone } from "../ui/Badge";

export const NODE_STATES: Readonly<Record<PlacedNode["state"], { text: string; tone: Tone }>> = {
  ready: { text: "Ready", tone: "good" },
  cordoned: { text: "Cordoned", tone: "warn" },
  "not-ready": { text: "Not ready", tone: "stop" },
};

/** A whole cluster's amounts run into thousands. */
export function formatLoad(resource: string, amount: number): string {
  if (isCountedInBytes(resource)) return formatAmount(resource, amount);
  return amount.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

export function describeLoad(
  resource: string,
  { used, capacity }: { used: number; capacity: number },
): string {
  return `${formatLoad(resource, used)} of ${formatLoad(resource, capacity)}`;
}
