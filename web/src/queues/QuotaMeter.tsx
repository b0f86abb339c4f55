import type { ReactNode } from "react";
import { describeAmount, formatAmount } from "../../../src/engine/resources/units";
import type { Queue } from "../../../src/server/api";
import { percentOf } from "../format";
import type { Definition } from "./tree";

export interface QuotaProps {
  queue: Queue;
  /** The queue and those above it. */
  lineage: readonly Definition[];
  resource: string;
}

/** Shares by weight come out as 5.333: two decimals are enough to read. */
function roughly(resource: string, amount: number): string {
  return formatAmount(resource, Math.round(amount * 100) / 100);
}

/** The lowest capability on the way to the root, and whose it is. */
function ceilingOf({ lineage, resource }: QuotaProps): { amount: number; of: string } | undefined {
  return lineage
    .map(({ name, capability }) => ({ amount: capability?.[resource] ?? Infinity, of: name }))
    .filter(({ amount }) => amount < Infinity)
    .sort((a, b) => a.amount - b.amount)[0];
}

export function describeQuota(props: QuotaProps): string {
  const { queue, resource } = props;
  const ceiling = ceilingOf(props);
  const amounts = [
    ["deserved", queue.deserved[resource] ?? 0],
    ["borrowed", queue.borrowed[resource] || undefined],
    ["guaranteed", queue.definition.guarantee?.[resource]],
    [ceiling?.of === queue.name ? "at most" : `at most in ${ceiling?.of}`, ceiling?.amount],
  ] as const;
  return amounts
    .flatMap(([label, amount]) => (amount === undefined ? [] : `${roughly(resource, amount)} ${label}`))
    .join(" · ");
}

/** The whole bar stands for `capacity`, so all queues share one scale. */
export function QuotaMeter({ capacity, ...props }: QuotaProps & { capacity: number }): ReactNode {
  const { queue, resource } = props;
  const used = queue.allocated[resource] ?? 0;
  const deserved = queue.deserved[resource] ?? 0;
  const ceiling = ceilingOf(props)?.amount ?? capacity;
  const own = Math.min(used, deserved);
  const label = `${describeAmount(resource, used)} in use · ${describeQuota(props)}`;
  return (
    <div className="meter" role="img" aria-label={label} title={label}>
      <span className="meter-track" style={{ width: percentOf(ceiling, capacity) }} />
      <span className="meter-borrowed" style={{ width: percentOf(used, capacity) }} />
      <span className="meter-used" style={{ width: percentOf(own, capacity) }} />
      {deserved > 0 && <span className="meter-mark" style={{ left: percentOf(deserved, capacity) }} />}
    </div>
  );
}

export function QuotaLegend(): ReactNode {
  return (
    <ul className="legend" aria-label="Legend">
      <li>
        <span className="swatch meter-used" /> In use
      </li>
      <li>
        <span className="swatch meter-borrowed" /> Borrowed
      </li>
      <li>
        <span className="meter-mark" /> Deserved
      </li>
      <li>
        <span className="swatch meter-track" /> Up to capability
      </li>
    </ul>
  );
}
