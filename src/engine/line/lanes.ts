import type { Account } from "../queues/past-use.js";
import { amountIn, amountOf, type Need, type Vector } from "../resources/amounts.js";
import type { Bid } from "./bid.js";
import { Kind } from "./kind.js";
import { Lane } from "./lane.js";
import type { Rack } from "./rack.js";
import { type Gauge, Shelf } from "./shelf.js";

/** So many can all be looked at in no time. */
const FEW_LANES = 16;

/** A line's lanes, by shelf and by kind, and bounds on what their bids ask for. */
export class Lanes {
  private readonly shelves = new Map<Account | number, Shelf>();
  /** The shelves that are no user's, and so are never in the rack. */
  private readonly fixed: Shelf[] = [];
  readonly kinds = new Map<string, Kind>();
  count = 0;
  /** No bid is charged less than `floor`, or holds the line after `latestHold`. `tighten` makes both exact. */
  floor: Vector | undefined = undefined;
  latestHold = -Infinity;

  constructor(
    private readonly compare: (a: Bid, b: Bid) => number,
    readonly memory: number,
    private readonly gauge: Gauge,
    private readonly rack: Rack,
  ) {}

  *[Symbol.iterator](): Generator<Lane> {
    for (const shelf of this.shelves.values()) yield* shelf.byKey.values();
  }

  find(place: Account | number, key: string): Lane | undefined {
    return this.shelves.get(place)?.byKey.get(key);
  }

  create(place: Account | number, key: string, kindKey: string, floor: readonly Need[]): Lane {
    const shelf = this.shelves.get(place) ?? this.addShelf(place);
    const kind = this.kinds.get(kindKey) ?? new Kind(kindKey, floor);
    const lane = new Lane(key, kind, shelf);
    this.kinds.set(kindKey, kind);
    shelf.byKey.set(key, lane);
    kind.lanes += 1;
    this.count += 1;
    return lane;
  }

  noteBid(lane: Lane): void {
    const { kind, leastSize, leastLimit, latestHold } = lane;
    kind.leastSize = Math.min(kind.leastSize, leastSize);
    kind.leastLimit = Math.min(kind.leastLimit, leastLimit);
    kind.latestHold = Math.max(kind.latestHold, latestHold);
    this.latestHold = Math.max(this.latestHold, latestHold);
    this.floor ??= new Array<number>(Math.max(this.memory, kind.floor.at(-1)?.resource ?? 0) + 1).fill(
      Infinity,
    );
    for (let resource = 0; resource < this.floor.length; resource++) {
      const least =
        resource === this.memory && kind.floor.length > 0 ? leastSize : amountIn(kind.floor, resource);
      this.floor[resource] = Math.min(this.floor[resource] as number, least);
    }
  }

  tighten(): void {
    this.floor = undefined;
    this.latestHold = -Infinity;
    for (const kind of this.kinds.values()) {
      kind.leastSize = Infinity;
      kind.leastLimit = Infinity;
      kind.latestHold = -Infinity;
    }
    for (const { byKey } of this.shelves.values()) {
      for (const lane of byKey.values()) if (lane.first) this.noteBid(lane);
    }
  }

  /** Whether every bid asks for more of one resource than is free. */
  areAllBeyond(free: Vector): boolean {
    const { floor = [] } = this;
    for (let resource = 0; resource < floor.length; resource++) {
      if (amountOf(floor, resource) > amountOf(free, resource)) return true;
    }
    return false;
  }

  /** Whether every bid of this kind and at least this size asks for more of something than is left. */
  isBeyond({ floor }: Kind, size: number, left: Vector): boolean {
    for (const { resource, amount } of floor) if (amount > amountOf(left, resource)) return true;
    return floor.length > 0 && size > 0 && size > amountOf(left, this.memory);
  }

  /** Readies the shelves for a walk. It gives those with bids that are not in the rack. */
  sort(all: boolean): Shelf[] {
    const { count, rack, fixed } = this;
    for (const shelf of fixed) this.ready(shelf, all);
    if (rack.loose.size > 0) {
      for (const shelf of rack.loose) {
        this.ready(shelf, all);
        rack.put(shelf);
        if (!shelf.head) this.shelves.delete(shelf.place);
      }
    }
    if (this.count < count && count <= FEW_LANES) this.tighten();
    return fixed.filter(({ head }) => head);
  }

  private ready(shelf: Shelf, all: boolean): void {
    shelf.sort(this.compareLanes, all, this.drop);
    shelf.rewind();
  }

  private addShelf(place: Account | number): Shelf {
    const shelf = new Shelf(place, this.gauge, this.rack.loose);
    this.shelves.set(place, shelf);
    if (typeof place === "number") this.fixed.push(shelf);
    return shelf;
  }

  private readonly compareLanes = (a: Lane, b: Lane): number => this.compare(a.first as Bid, b.first as Bid);

  private readonly drop = ({ kind }: Lane): void => {
    this.count -= 1;
    if (--kind.lanes === 0) this.kinds.delete(kind.key);
  };
}
