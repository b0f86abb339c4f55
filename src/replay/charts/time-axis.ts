/** Scales of time, with ticks at round numbers of seconds, minutes, hours or days. */

import { scaleLinear, scaleLog } from "d3-scale";

export interface Axis {
  readonly ticks: readonly { readonly seconds: number; readonly label: string }[];
  place(seconds: number): number;
}

type Range = readonly [from: number, to: number];

/** Room for a tick's label. */
const TICK_SPACE = 56;

const UNITS = [
  { name: "s", seconds: 1, counts: [0.1, 0.2, 0.5, 1, 2, 5, 10, 30] },
  { name: "min", seconds: 60, counts: [1, 2, 5, 10, 30] },
  { name: "h", seconds: 3600, counts: [1, 2, 4, 12] },
  { name: "d", seconds: 86_400, counts: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000, 1e6] },
] as const;

const ROUND_TIMES = UNITS.flatMap((unit) =>
  unit.counts.map((count) => ({ seconds: count * unit.seconds, label: `${count} ${unit.name}` })),
);

const mostTicks = ([from, to]: Range): number => Math.min(8, Math.floor(Math.abs(to - from) / TICK_SPACE));

/** A logarithmic axis round `values`. Those below a tenth of a second sit at its start. */
export function logAxis(values: readonly number[], range: Range): Axis {
  const below = ROUND_TIMES.findLastIndex(({ seconds }) => seconds <= Math.min(...values) / 1.1);
  const above = ROUND_TIMES.findIndex(({ seconds }) => seconds >= Math.max(...values) * 1.1);
  const first = Math.max(0, below);
  const times = ROUND_TIMES.slice(first, Math.max(first + 1, above) + 1);
  const every = Math.ceil(times.length / mostTicks(range));
  return {
    ticks: times.filter((_, index) => index % every === 0),
    place: scaleLog([times[0]?.seconds ?? 1, times.at(-1)?.seconds ?? 1], range).clamp(true),
  };
}

/** An even axis from 0 to `span`. */
export function linearAxis(span: number, range: Range): Axis {
  const unit = UNITS.findLast(({ seconds }) => span >= 3 * seconds) ?? UNITS[0];
  const counts = scaleLinear([0, span / unit.seconds], range).ticks(mostTicks(range) - 1);
  return {
    ticks: counts.map((count) => ({
      seconds: count * unit.seconds,
      label: count === 0 ? "0" : `${count} ${unit.name}`,
    })),
    place: scaleLinear([0, span], range),
  };
}
