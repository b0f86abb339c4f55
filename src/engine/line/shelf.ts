import type { Account } from "../queues/past-use.js";
import type { Bid } from "./bid.js";
import type { Lane } from "./lane.js";

/** With more lanes out of place than this, sorting them all is quicker than moving each. */
const MOST_TO_MOVE = 16;

/** Reads past use. A reading stands for a whole round, so that no order changes while it is being followed. */
export interface Gauge {
  readonly round: number;
  read(account: Account): number;
}

/**
 * Lanes in the order of their first bids. A line has one shelf or, under fair share, one for each user: past use
 * changes all the time, and reorders only whole shelves.
 */
export class Shelf {
  readonly byKey = new Map<string, Lane>();
  /** In order as of the last `sort`. It is not touched in between, so a walk can go along it. */
  sorted: Lane[] = [];
  /** The first lane that the current walk has not reached, and that lane's first bid. */
  index = 0;
  head: Bid | undefined = undefined;
  private readonly moved: Lane[] = [];
  private reading = 0;
  private readInRound = -1;

  constructor(
    /** The account that orders it, or the fixed place that it has instead. */
    readonly place: Account | number,
    private readonly gauge: Gauge,
    /** Where it is listed once it needs sorting. */
    private readonly loose: Set<Shelf>,
  ) {}

  /** The less, the earlier. */
  get use(): number {
    const { place, gauge } = this;
    if (typeof place === "number") return place;
    if (this.readInRound !== gauge.round) this.reading = gauge.read(place);
    this.readInRound = gauge.round;
    return this.reading;
  }

  noteMoved(lane: Lane): void {
    if (this.moved.length === 0 && typeof this.place !== "number") this.loose.add(this);
    if (!lane.hasMoved) this.moved.push(lane);
    lane.hasMoved = true;
  }

  /** It gives the lanes that have run empty to `drop`. */
  sort(compare: (a: Lane, b: Lane) => number, all: boolean, drop: (lane: Lane) => void): void {
    const { moved } = this;
    if (moved.length === 0 && !all) return;
    if (all || moved.length > MOST_TO_MOVE) {
      const stayed = this.sorted.filter((lane) => !lane.hasMoved);
      this.sorted = [...stayed, ...moved.filter((lane) => lane.first)].sort(compare);
    } else {
      for (const lane of moved) remove(this.sorted, lane);
      for (const lane of moved) if (lane.first) insert(this.sorted, lane, compare);
    }
    for (let lane = moved.pop(); lane; lane = moved.pop()) {
      lane.hasMoved = false;
      if (lane.first) continue;
      this.byKey.delete(lane.key);
      drop(lane);
    }
  }

  rewind(): void {
    this.index = 0;
    this.head = this.sorted[0]?.first;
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
