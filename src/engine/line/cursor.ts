import TinyQueue from "tinyqueue";
import { amountOf, type Vector } from "../resources/amounts.js";
import type { Bid } from "./bid.js";
import type { Kind } from "./kind.js";
import type { Lane } from "./lane.js";
import type { Line } from "./line.js";
import type { Shelf } from "./shelf.js";

/** Goes along a line once, and passes over the bids that are sure to fail. It opens a lane only when it gets there. */
export class Cursor {
  private readonly number: number;
  /** The next bid of each open lane. One that is no longer its lane's `next` is dropped when it comes up. */
  private readonly fronts: TinyQueue<Bid>;
  /** Those with lanes that it has not reached, but for the ones still in the rack. */
  private readonly shelves: TinyQueue<Shelf>;
  private current: Bid | undefined = undefined;
  private isOver = false;
  private left: Vector | undefined = undefined;
  private passedOver = 0;

  constructor(
    private readonly line: Line,
    private readonly now: number,
  ) {
    const { number, shelves } = line.beginWalk();
    this.number = number;
    this.fronts = new TinyQueue([], line.compare);
    this.shelves = new TinyQueue(shelves, (a, b) => line.compare(a.head as Bid, b.head as Bid));
  }

  get next(): Bid | undefined {
    if (!this.current?.inLine) this.current = this.findNext();
    return this.current;
  }

  /** Goes on from the bid that was `next`, which may have left the line since. */
  advancePast(bid: Bid): void {
    const lane = bid.lane as Lane;
    this.current = undefined;
    if (this.fronts.peek() === bid) this.fronts.pop();
    if (lane.next !== bid) return;
    lane.advancePast(bid);
    if (lane.next) this.fronts.push(lane.next);
  }

  /** Lets it reach a bid that has been added meanwhile, somewhere behind the bids tried so far. */
  include(bid: Bid): void {
    const lane = bid.lane as Lane;
    this.current = undefined;
    if (lane.walkNumber !== this.number) this.open(lane);
    if (lane.next && this.line.compare(lane.next, bid) <= 0) return;
    lane.next = bid;
    this.fronts.push(bid);
  }

  /** From now on, passes over the lanes that ask for more than is left, unless they could hold the line. */
  passOverBeyond(left: Vector): void {
    this.left = left;
  }

  end(): void {
    this.isOver = true;
    this.current = undefined;
  }

  private findNext(): Bid | undefined {
    while (!this.isOver) {
      const front = this.front();
      const shelf = this.firstShelf();
      if (!shelf?.head || (front && this.line.compare(front, shelf.head) < 0) || this.isRestHopeless())
        return front;
      this.shelves.pop();
      this.openNextLane(shelf);
      if (shelf.head) this.shelves.push(shelf);
      else if (this.shelves.length === 0 && this.line.rack.isEmpty) this.learnFromWaste();
    }
    return undefined;
  }

  private firstShelf(): Shelf | undefined {
    const { shelves, line } = this;
    while (!line.rack.isEmpty) {
      const shelf = line.rack.takeBefore(shelves.peek());
      if (!shelf) break;
      shelves.push(shelf);
    }
    return shelves.peek();
  }

  /** Lanes of one kind are opened apart, so what one's failure has taught may spare a bid that is waiting here. */
  private front(): Bid | undefined {
    for (let bid = this.fronts.peek(); bid; bid = this.fronts.peek()) {
      const lane = bid.lane as Lane;
      const isSpared =
        lane.kind.lanes > 1 && !lane.kind.isWorthTrying(bid.shape.size, bid.limit, bid.holdsUntil);
      if (bid.inLine && lane.next === bid && !isSpared) return bid;
      this.advancePast(bid);
    }
    return undefined;
  }

  /** It stops before the next lane that is still in its place, whose first bid is the shelf's new head. */
  private openNextLane(shelf: Shelf): void {
    let hasOpened = false;
    for (let lane = shelf.sorted[shelf.index]; lane; lane = shelf.sorted[++shelf.index]) {
      if (lane.walkNumber === this.number || !lane.first) continue;
      if (this.isExhausted(lane.kind)) continue;
      if (hasOpened && !lane.hasMoved) break;
      if (this.isHopeless(lane.kind, lane)) {
        this.passedOver += 1;
      } else {
        this.open(lane);
        hasOpened = true;
      }
    }
    shelf.head = shelf.sorted[shelf.index]?.first;
  }

  private open(lane: Lane): void {
    lane.open(this.number, this.now);
    if (lane.next) this.fronts.push(lane.next);
  }

  private isHopeless(kind: Kind, { leastSize, leastLimit, latestHold }: Lane | Kind): boolean {
    const { left, now } = this;
    kind.join(this.number, now);
    if (!kind.isWorthTrying(leastSize, leastLimit, latestHold)) return true;
    return left !== undefined && latestHold <= now && this.line.lanes.isBeyond(kind, leastSize, left);
  }

  /** A walk only learns to skip more, so this is worked out until it is true, and no longer. */
  private isExhausted(kind: Kind): boolean {
    if (kind.lanes > 1 && kind.exhaustedIn !== this.number && this.isHopeless(kind, kind))
      kind.exhaustedIn = this.number;
    return kind.exhaustedIn === this.number;
  }

  private isRestHopeless(): boolean {
    const { lanes } = this.line;
    const { left, now } = this;
    if (
      left &&
      lanes.latestHold <= now &&
      lanes.floor?.some((least, resource) => least > Math.max(0, amountOf(left, resource)))
    ) {
      return true;
    }
    if (lanes.count === lanes.kinds.size) return false;
    for (const kind of lanes.kinds.values())
      if (!this.isExhausted(kind) && !this.isHopeless(kind, kind)) return false;
    return true;
  }

  /** Having looked at most lanes for nothing, it can as well work out the bounds that would have spared it that. */
  private learnFromWaste(): void {
    const { lanes } = this.line;
    if (this.passedOver > lanes.count / 2) lanes.tighten();
  }
}
