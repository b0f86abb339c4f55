import type { Job } from "../jobs/job.js";
import { amountIn, amountOf, type Need, toNeeds, type Vector } from "../resources/amounts.js";
import { type Bid, compareSubmission } from "./bid.js";
import type { Lane } from "./lane.js";
import type { Lanes } from "./lanes.js";

interface Outline {
  readonly first: Bid;
  /** No bid of its lane is charged less. Empty where that is not plain. */
  readonly least: readonly Need[];
}

/** What is known of a line that has not changed since a walk of it began. */
export class Lull {
  /** When the first of the jobs failed that its last walk tried and did not find overdue. */
  failingSince = Infinity;
  private knownOutlines: readonly Outline[] | undefined = undefined;
  private knownLeast: readonly Need[] | null | undefined = undefined;

  constructor(private readonly lanes: Lanes) {}

  /** Of each resource, the least that any bid is charged that asks for some. Null if that can't be told. */
  get least(): readonly Need[] | null {
    if (this.knownLeast === undefined) this.knownLeast = leastOf(this.outlines);
    return this.knownLeast;
  }

  noteFailure({ failedAt }: Job): void {
    this.failingSince = Math.min(this.failingSince, failedAt ?? Infinity);
  }

  /** The oldest of the bids that lead a lane for which these amounts might do. */
  oldestWithin(free: Vector): Bid | undefined {
    for (const { first, least } of this.outlines) if (isWithin(least, free)) return first;
    return undefined;
  }

  private get outlines(): readonly Outline[] {
    this.knownOutlines ??= [...this.lanes]
      .flatMap((lane) => outlineOf(lane, this.lanes.memory) ?? [])
      .sort((a, b) => compareSubmission(a.first, b.first));
    return this.knownOutlines;
  }
}

function isWithin(needs: readonly Need[], free: Vector): boolean {
  for (const { resource, amount } of needs) if (amount > amountOf(free, resource)) return false;
  return true;
}

function outlineOf({ first, kind: { floor }, leastSize }: Lane, memory: number): Outline | undefined {
  if (!first) return undefined;
  const amount = floor.length > 0 ? leastSize || amountIn(first.charge, memory) : 0;
  return { first, least: amount > 0 ? [...floor, { resource: memory, amount }] : floor };
}

function leastOf(outlines: readonly Outline[]): Need[] | null {
  const amounts: Vector = [];
  for (const { least } of outlines) {
    if (least.length === 0) return null;
    for (const { resource, amount } of least)
      amounts[resource] = Math.min(amounts[resource] ?? Infinity, amount);
  }
  return toNeeds(amounts);
}
