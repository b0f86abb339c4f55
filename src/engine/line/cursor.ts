import TinyQueue from "tinyqueue";
import type { Bid } from "./bid.js";
import type { Lane } from "./lane.js";
import type { Line } from "./line.js";

/** Goes along a line once, and passes over the bids that are sure to fail. It opens a lane only when it gets there. */
export class Cursor {
  private readonly number: number;
  /** The next bid of each open lane. One that is no longer its lane's `next` is dropped when it comes up. */
  private readonly fronts: TinyQueue<Bid>;
  /** The first of the sorted lanes that it has not reached. */
  private index = 0;
  private current: Bid | undefined = undefined;
  private isOver = false;
  private left: ((resource: number) => number) | undefined = undefined;
  private passedOver = 0;

  constructor(
    private readonly line: Line,
    private readonly now: number,
  ) {
    this.number = line.beginWalk();
    this.fronts = new TinyQueue([], line.compare);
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
    else if (lane.next && this.line.compare(lane.next, bid) < 0) return;
    else lane.next = bid;
    this.fronts.push(lane.next as Bid);
  }

  /** From now on, passes over the lanes that ask for more than is left, unless they could hold the line. */
  passOverBeyond(left: (resource: number) => number): void {
    this.left = left;
  }

  end(): void {
    this.isOver = true;
    this.current = undefined;
  }

  private findNext(): Bid | undefined {
    while (!this.isOver) {
      const front = this.front();
      const lane = this.nextLane();
      const isEarlier = front && lane && !lane.hasMoved && this.line.compare(front, lane.first as Bid) < 0;
      if (!lane || isEarlier) return front;
      this.open(lane);
      this.fronts.push(lane.next as Bid);
    }
    return undefined;
  }

  private front(): Bid | undefined {
    for (let bid = this.fronts.peek(); bid; bid = this.fronts.peek()) {
      if (bid.inLine && (bid.lane as Lane).next === bid) return bid;
      this.advancePast(bid);
    }
    return undefined;
  }

  private nextLane(): Lane | undefined {
    const { lanes } = this.line;
    const { left, now } = this;
    if (
      left &&
      lanes.latestHold <= now &&
      lanes.floor?.some((least, resource) => least > Math.max(0, left(resource)))
    ) {
      return undefined;
    }
    for (let lane = lanes.sorted[this.index]; lane; lane = lanes.sorted[++this.index]) {
      if (lane.walkNumber === this.number || !lane.first) continue;
      if (!left || lane.latestHold > now || !lanes.isBeyond(lane, left)) return lane;
      this.passedOver += 1;
    }
    // Having looked at most lanes for nothing, it can as well find out what would have spared it that.
    if (this.passedOver > lanes.sorted.length / 2) lanes.tighten();
    this.passedOver = 0;
    return undefined;
  }

  private open(lane: Lane): void {
    lane.walkNumber = this.number;
    lane.rewind(this.now);
    this.line.rerank(lane);
  }
}
