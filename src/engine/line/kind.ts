import type { Need } from "../resources/amounts.js";

/**
 * What bids have in common when the failure of one speaks for the others, and what the current walk has learnt of
 * them. It has one lane, or one for each user.
 */
export class Kind {
  lanes = 0;
  /** No bid of it is smaller or shorter, or holds the line for longer. They may be out of date, on the safe side. */
  leastSize = Infinity;
  leastLimit = Infinity;
  latestHold = -Infinity;

  /** The last walk that found none of its bids worth trying. */
  exhaustedIn = 0;
  private walkNumber = 0;
  /** Bids this large fail, and so do those this large with a longer limit. */
  private failingSize = Infinity;
  private failingSizeIfLong = Infinity;
  private longestShortLimit = Infinity;
  /** A bid that holds the line after this time must be tried even so, since its failure matters. */
  private holdsMatterAfter = Infinity;

  constructor(
    readonly key: string,
    /** What each of its bids is charged at least, memory aside. Empty where that is not plain. */
    readonly floor: readonly Need[],
  ) {}

  /** Forgets what earlier walks have learnt. */
  join(walkNumber: number, now: number): void {
    if (this.walkNumber === walkNumber) return;
    this.walkNumber = walkNumber;
    this.failingSize = Infinity;
    this.failingSizeIfLong = Infinity;
    this.holdsMatterAfter = now;
  }

  skipFrom(size: number): void {
    this.failingSize = Math.min(this.failingSize, size);
  }

  skipLongFrom(size: number, longestShortLimit: number): void {
    this.failingSizeIfLong = size;
    this.longestShortLimit = longestShortLimit;
  }

  /** For when its bids are held up, so that they aren't tried and can hold up nobody in turn. */
  skipHolders(): void {
    this.holdsMatterAfter = Infinity;
  }

  isWorthTrying(size: number, limit: number, holdsUntil: number): boolean {
    if (holdsUntil > this.holdsMatterAfter) return true;
    return size < this.failingSize && (size < this.failingSizeIfLong || limit <= this.longestShortLimit);
  }
}
