import { amountIn, amountOf, type Need, type Vector } from "../resources/amounts.js";
import type { Bid } from "./bid.js";
import type { Lane } from "./lane.js";

/** So many can be moved one by one, or all be looked at, in no time. */
const FEW_LANES = 16;

/** A line's lanes, in the order of their first bids. */
export class Lanes {
  readonly byKey = new Map<string, Lane>();
  /** In order as of the last `sort`. It is not touched in between, so a walk can go along it. */
  sorted: Lane[] = [];
  /** No bid is charged less than `floor`, or holds the line after `latestHold`. `tighten` makes both exact. */
  floor: Vector | undefined = undefined;
  latestHold = -Infinity;
  private moved: Lane[] = [];

  constructor(
    private readonly compare: (a: Bid, b: Bid) => number,
    readonly memory: number,
  ) {}

  noteMoved(lane: Lane): void {
    if (!lane.hasMoved) this.moved.push(lane);
    lane.hasMoved = true;
  }

  noteBid(lane: Lane): void {
    this.latestHold = Math.max(this.latestHold, lane.latestHold);
    const least = (resource: number): number =>
      resource === this.memory ? this.leastMemoryOf(lane) : amountIn(lane.floor, resource);
    const length = Math.max(this.memory, lane.floor.at(-1)?.resource ?? 0) + 1;
    this.floor ??= new Array<number>(length).fill(Infinity);
    for (let resource = 0; resource < this.floor.length; resource++) {
      this.floor[resource] = Math.min(this.floor[resource] as number, least(resource));
    }
  }

  tighten(): void {
    this.floor = undefined;
    this.latestHold = -Infinity;
    for (const lane of this.byKey.values()) if (lane.first) this.noteBid(lane);
  }

  /** Whether every bid asks for more of one resource than is free. */
  areAllBeyond(free: Vector): boolean {
    const { floor = [] } = this;
    for (let resource = 0; resource < floor.length; resource++) {
      if (amountOf(floor, resource) > amountOf(free, resource)) return true;
    }
    return false;
  }

  /** Whether every bid of the lane asks for more of something than is left. */
  isBeyond(lane: Lane, left: (resource: number) => number): boolean {
    const isShort = ({ resource, amount }: Need): boolean => amount > left(resource);
    const memory = this.leastMemoryOf(lane);
    return lane.floor.some(isShort) || (memory > 0 && memory > left(this.memory));
  }

  sort(all: boolean): void {
    const { moved } = this;
    if (moved.length === 0 && !all) return;
    const compareLanes = (a: Lane, b: Lane): number => this.compare(a.first as Bid, b.first as Bid);
    const { size } = this.byKey;
    for (const lane of moved) if (!lane.first) this.byKey.delete(lane.key);
    if (all || moved.length > FEW_LANES) {
      const stayed = this.sorted.filter((lane) => !lane.hasMoved);
      this.sorted = [...stayed, ...moved.filter((lane) => lane.first)].sort(compareLanes);
    } else {
      for (const lane of moved) remove(this.sorted, lane);
      for (const lane of moved) if (lane.first) insert(this.sorted, lane, compareLanes);
    }
    for (let lane = moved.pop(); lane; lane = moved.pop()) lane.hasMoved = false;
    if (this.byKey.size < size && size <= FEW_LANES) this.tighten();
  }

  /** A lane without a floor is charged in a way of its own. */
  private leastMemoryOf(lane: Lane): number {
    return lane.floor.length > 0 ? lane.leastSize : 0;
  }
}

function remove(lanes: Lane[], lane: Lane): void {
  const index = lanes.indexOf(lane);
  if (index === 0) lanes.shift();
  else if (index > 0) lanes.splice(index, 1);
}

function insert(lanes: Lane[], lane: Lane, compare: (a: Lane, b: Lane) => number): void {
  let low = 0;
  let high = lanes.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compare(lanes[middle] as Lane, lane) < 0) low = middle + 1;
    else high = middle;
  }
  if (low === lanes.length) lanes.push(lane);
  else lanes.splice(low, 0, lane);
}
