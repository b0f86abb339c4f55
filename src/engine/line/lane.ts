import { type Bid, compareBids, type LaneRank } from "./bid.js";
import type { Kind } from "./kind.js";

/** What a lane knows of its shelf. */
interface Place {
  readonly use: number;
  noteMoved(lane: Lane): void;
}

/**
 * Bids of one kind, in order. When one fails, the pass skips all those that must fail too, in logarithmic time.
 * The tree is a treap whose weights are hashes, so it needs no randomness.
 */
export class Lane implements LaneRank {
  first: Bid | undefined = undefined;
  private root: Bid | undefined = undefined;
  /** It may be out of place on its shelf. */
  hasMoved = false;

  /** The last walk that reached it, and the bid that this walk will try next here. */
  walkNumber = 0;
  next: Bid | undefined = undefined;
  /** In this walk, bids this large are over their user's ceiling. */
  cappedSize = Infinity;

  constructor(
    readonly key: string,
    readonly kind: Kind,
    private readonly shelf: Place,
  ) {}

  get use(): number {
    return this.shelf.use;
  }

  get leastSize(): number {
    return this.root?.leastSize ?? Infinity;
  }

  get latestHold(): number {
    return this.root?.latestHold ?? -Infinity;
  }

  get leastLimit(): number {
    return this.root?.leastLimit ?? Infinity;
  }

  get earliestSubmission(): number {
    return this.root?.earliestSubmission ?? Infinity;
  }

  add(bid: Bid): void {
    bid.lane = this;
    bid.inLine = true;
    bid.left = undefined;
    bid.right = undefined;
    this.root = insert(this.root, bid);
    if (this.first && compareBids(bid, this.first) > 0) return;
    this.first = bid;
    this.shelf.noteMoved(this);
  }

  delete(bid: Bid): void {
    this.root = remove(this.root, bid);
    bid.inLine = false;
    bid.left = undefined;
    bid.right = undefined;
    if (bid !== this.first) return;
    this.shelf.noteMoved(this);
    this.first = this.root;
    while (this.first?.left) this.first = this.first.left;
  }

  /** Goes to its first bid that the walk has not learnt to skip. */
  open(walkNumber: number, now: number): void {
    const { first } = this;
    this.walkNumber = walkNumber;
    this.cappedSize = Infinity;
    this.kind.join(walkNumber, now);
    const isFirstWorthIt = first && this.isWorthTrying(first.shape.size, first.limit, first.holdsUntil);
    this.next = isFirstWorthIt ? first : this.findWorthTrying(this.root, undefined);
  }

  advancePast(bid: Bid): void {
    this.next = this.findWorthTrying(this.root, bid);
  }

  countBefore(bid: Bid, compare: (a: Bid, b: Bid) => number): number {
    let count = 0;
    let node = this.root;
    while (node) {
      const isBefore = compare(node, bid) < 0;
      if (isBefore) count += 1 + (node.left?.count ?? 0);
      node = isBefore ? node.right : node.left;
    }
    return count;
  }

  after(bid: Bid): Bid | undefined {
    let found: Bid | undefined;
    let node = this.root;
    while (node) {
      const isAfter = compareBids(node, bid) > 0;
      if (isAfter) found = node;
      node = isAfter ? node.left : node.right;
    }
    return found;
  }

  private findWorthTrying(node: Bid | undefined, after: Bid | undefined): Bid | undefined {
    if (!node || !this.isWorthTrying(node.leastSize, node.leastLimit, node.latestHold)) return undefined;
    if (!after || compareBids(node, after) > 0) {
      const earlier = this.findWorthTrying(node.left, after);
      if (earlier) return earlier;
      if (this.isWorthTrying(node.shape.size, node.limit, node.holdsUntil)) return node;
    }
    return this.findWorthTrying(node.right, after);
  }

  private isWorthTrying(size: number, limit: number, holdsUntil: number): boolean {
    return size < this.cappedSize && this.kind.isWorthTrying(size, limit, holdsUntil);
  }
}

function insert(node: Bid | undefined, bid: Bid): Bid {
  if (!node) return summarise(bid);
  if (compareBids(bid, node) < 0) {
    const child = insert(node.left, bid);
    node.left = child;
    if (child === bid && weightOf(child) > weightOf(node)) {
      node.left = child.right;
      child.right = summarise(node);
      return summarise(child);
    }
  } else {
    const child = insert(node.right, bid);
    node.right = child;
    if (child === bid && weightOf(child) > weightOf(node)) {
      node.right = child.left;
      child.left = summarise(node);
      return summarise(child);
    }
  }
  return summarise(node);
}

function remove(node: Bid | undefined, bid: Bid): Bid | undefined {
  if (!node) return undefined;
  if (node === bid) return join(node.left, node.right);
  if (compareBids(bid, node) < 0) node.left = remove(node.left, bid);
  else node.right = remove(node.right, bid);
  return summarise(node);
}

function join(earlier: Bid | undefined, later: Bid | undefined): Bid | undefined {
  if (!earlier || !later) return earlier ?? later;
  if (weightOf(earlier) > weightOf(later)) {
    earlier.right = join(earlier.right, later);
    return summarise(earlier);
  }
  later.left = join(earlier, later.left);
  return summarise(later);
}

function summarise(node: Bid): Bid {
  node.count = 1;
  node.leastSize = node.shape.size;
  node.leastLimit = node.limit;
  node.latestHold = node.holdsUntil;
  node.earliestSubmission = node.submittedAt;
  if (node.left) include(node, node.left);
  if (node.right) include(node, node.right);
  return node;
}

function include(node: Bid, child: Bid): void {
  node.count += child.count;
  if (child.leastSize < node.leastSize) node.leastSize = child.leastSize;
  if (child.leastLimit < node.leastLimit) node.leastLimit = child.leastLimit;
  if (child.latestHold > node.latestHold) node.latestHold = child.latestHold;
  if (child.earliestSubmission < node.earliestSubmission) node.earliestSubmission = child.earliestSubmission;
}

function weightOf({ sequence, elasticNumber }: Bid): number {
  let hash = Math.imul(sequence + 1, 0x9e3779b1) ^ Math.imul(elasticNumber, 0x7feb352d);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
}
