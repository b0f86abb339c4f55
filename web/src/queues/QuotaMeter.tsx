import type { ReactNode } from "react";
import { describeAmount, formatAmount } from "../../../src/engine/resources/units";
import type { Queue } from "../../../src/server/api";
import { percentOf } from "../format";

interface QuotaMeterProps {
  queue: Queue;
  resource: string;
  /** The amount that the whole bar stands for. All queues share one scale. */
  capacity: number;
}

/** Shares by weight come out as 5.333: one decimal is enough to read. */
function roughly(resource: string, amount: number): string {
  return formatAmount(resource, Math.round(amount * 10) / 10);
}

export function describeQuota(queue: Queue, resource: string): string {
  const { capability, guarantee } = queue.definition;
  const amounts = [
    ["deserved", queue.deserved[resource] ?? 0],
    ["borrowed", queue.borrowed[resource] || undefined],
    ["guaranteed", guarantee?.[resource]],
    ["at most", capability?.[resource]],
  ] as const;
  return amounts
    .flatMap(([label, amount]) => (amount === undefined ? [] : `${roughly(resource, amount)} ${label}`))
    .join(" · ");
}

export function QuotaMeter({ queue, resource, capacity }: QuotaMeterProps): ReactNode {
  const used = queue.allocated[resource] ?? 0;
  const deserved = queue.deserved[resource] ?? 0;
  const ceiling = queue.definition.capability?.[resource] ?? capacity;
  const own = Math.min(used, deserved);
  const label = `${describeAmount(resource, used)} in use · ${describeQuota(queue, resource)}`;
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
