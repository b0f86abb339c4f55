import TinyQueue from "tinyqueue";
import { type Bid, compareUse, compareWork } from "./bid.js";
import type { Shelf } from "./shelf.js";

/** Where a shelf stood when it was put in. */
interface Card {
  readonly shelf: Shelf;
  readonly head: Bid;
  /** Its user's use is no less than this, for as long as the cards are good. */
  readonly use: number;
}

/** The cards are good for this part of a half-life, in which use fades by less than this part. */
const SLACK = 1 / 1000;

/**
 * The users' shelves between walks. Everybody's use changes all the time, but it fades slowly and otherwise only
 * grows. So an old reading is a floor, and a walk takes out only the shelves whose floors are low enough to matter.
 */
export class Rack {
  /** The shelves that are outside it, or have changed since they were put in. */
  readonly loose = new Set<Shelf>();
  private readonly cards = new Map<Shelf, Card>();
  /** Those that have been replaced are dropped as they come up. */
  private inOrder: TinyQueue<Card>;
  private goodUntil = -Infinity;

  constructor(private readonly comparePriority: (a: Bid, b: Bid) => number) {
    this.inOrder = new TinyQueue<Card>([], this.compare);
  }

  get isEmpty(): boolean {
    return this.cards.size === 0;
  }

  /** For when the order rests on something else than before. */
  expire(): void {
    this.goodUntil = -Infinity;
  }

  /** Takes out all shelves if their cards are too old, or lie among too many that have been replaced. */
  advanceTo(now: number, halfLife: number): void {
    if (now < this.goodUntil && this.inOrder.length <= 2 * this.cards.size) return;
    for (const shelf of this.cards.keys()) this.loose.add(shelf);
    this.cards.clear();
    this.inOrder = new TinyQueue<Card>([], this.compare);
    this.goodUntil = now + SLACK * halfLife;
  }

  /** One without a head is dropped. */
  put(shelf: Shelf): void {
    const { head } = shelf;
    this.loose.delete(shelf);
    this.cards.delete(shelf);
    if (!head) return;
    const card = { shelf, head, use: (1 - SLACK) * shelf.use };
    this.cards.set(shelf, card);
    this.inOrder.push(card);
  }

  /** Takes out a shelf that may come before the other one, until there is none. */
  takeBefore(other: Shelf | undefined): Shelf | undefined {
    for (let card = this.inOrder.peek(); card; card = this.inOrder.peek()) {
      if (other?.head && this.compare(card, { head: other.head, use: other.use }) > 0) break;
      this.inOrder.pop();
      if (this.cards.get(card.shelf) !== card) continue;
      this.cards.delete(card.shelf);
      this.loose.add(card.shelf);
      return card.shelf;
    }
    return undefined;
  }

  private readonly compare = (a: Omit<Card, "shelf">, b: Omit<Card, "shelf">): number =>
    this.comparePriority(a.head, b.head) || compareUse(a.use, b.use) || compareWork(a.head, b.head);
}
