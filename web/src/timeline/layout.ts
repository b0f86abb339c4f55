/** Lays jobs out on one node, with time across and the node's capacity down. */

export interface Tenancy<Job> {
  readonly job: Job;
  readonly start: number;
  /** `Infinity` when it is unknown. */
  readonly end: number;
  readonly amount: number;
  /** The rows of its devices, where they are known. Each entry holds an equal part of `amount`. */
  readonly devices: readonly number[];
}

interface Band {
  readonly from: number;
  readonly to: number;
}

export interface Block<Job> extends Band {
  readonly tenancy: Tenancy<Job>;
}

/** Amounts such as 0.1 do not add up exactly. */
const SLIVER = 1e-6;

function gapsBetween(taken: readonly Band[], capacity: number): Band[] {
  const gaps: Band[] = [];
  let from = 0;
  for (const band of taken.toSorted((a, b) => a.from - b.from)) {
    if (band.from - from > SLIVER) gaps.push({ from, to: band.from });
    from = Math.max(from, band.to);
  }
  return capacity - from > SLIVER ? [...gaps, { from, to: capacity }] : gaps;
}

/** One band where a gap is big enough, else as many as it takes. */
function take(gaps: readonly Band[], amount: number): Band[] {
  const whole = gaps.find((gap) => gap.to - gap.from >= amount - SLIVER);
  const bands: Band[] = [];
  let left = amount;
  for (const { from, to } of whole ? [whole] : gaps) {
    if (left <= SLIVER) break;
    bands.push({ from, to: Math.min(to, from + left) });
    left -= to - from;
  }
  return bands;
}

function takeOnDevices(gaps: readonly Band[], { amount, devices }: Tenancy<unknown>): Band[] {
  const bands: Band[] = [];
  for (const device of [...new Set(devices)].sort((a, b) => a - b)) {
    const usable = gaps
      .map(({ from, to }) => ({ from: Math.max(from, device), to: Math.min(to, device + 1) }))
      .filter(({ from, to }) => to - from > SLIVER);
    const part = (amount * devices.filter((each) => each === device).length) / devices.length;
    for (const band of take(usable, part)) {
      const touching = bands.at(-1)?.to === band.from ? bands.pop() : undefined;
      bands.push({ from: touching?.from ?? band.from, to: band.to });
    }
  }
  return bands;
}

/** No two blocks overlap, and a job whose devices are known is drawn on them. One that has no room gets no block. */
export function layOut<Job>(tenancies: readonly Tenancy<Job>[], capacity: number): Block<Job>[] {
  const blocks: Block<Job>[] = [];
  let active: Block<Job>[] = [];
  for (const tenancy of tenancies.toSorted((a, b) => a.start - b.start)) {
    active = active.filter((block) => block.tenancy.end > tenancy.start);
    const gaps = gapsBetween(active, capacity);
    const bands = tenancy.devices.length > 0 ? takeOnDevices(gaps, tenancy) : take(gaps, tenancy.amount);
    const taken = bands.reduce((sum, { from, to }) => sum + to - from, 0);
    if (taken < tenancy.amount * (1 - SLIVER) - SLIVER) continue;
    const placed = bands.map((band) => ({ ...band, tenancy }));
    active.push(...placed);
    blocks.push(...placed);
  }
  return blocks;
}
