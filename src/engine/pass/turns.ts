import TinyQueue from "tinyqueue";
import { type Bid, compareSubmission } from "../line/bid.js";
import type { Queue } from "../queues/queue.js";
import { isEntitled, shareOf } from "../queues/shares.js";
import type { State } from "../state.js";
import type { Walk } from "./walk.js";

/** A branch of the tree that has a job to try, and how it ranks among its siblings. */
class Branch {
  readonly children = new TinyQueue<Branch>([], compareBranches);
  /** The leaf whose job comes next in this branch. */
  walk: Walk | undefined = undefined;
  next: Bid | undefined = undefined;
  overdueSince = Infinity;
  /** Its next job is the overdue one itself, and not one ahead of it in line. */
  isOverdueNext = false;
  entitled = false;
  share = 0;

  constructor(readonly queue: Queue) {}
}

/**
 * Best first. A job that is entitled and has failed for `reserve-after` goes before all else. Without that,
 * queues that rank higher could take the room that comes free before its claim or reservation is made.
 */
function compareBranches(a: Branch, b: Branch): number {
  if (a.isOverdueNext !== b.isOverdueNext) return a.isOverdueNext ? -1 : 1;
  if (a.overdueSince !== b.overdueSince) return a.overdueSince < b.overdueSince ? -1 : 1;
  return (
    (b.queue.spec.priority ?? 0) - (a.queue.spec.priority ?? 0) ||
    Number(b.entitled) - Number(a.entitled) ||
    compareShares(a.share, b.share) ||
    (a.next && b.next ? compareSubmission(a.next, b.next) : 0)
  );
}

/** Shares that differ only by rounding are equal. */
function compareShares(a: number, b: number): number {
  return a === b || Math.abs(a - b) < 1e-9 ? 0 : a - b;
}

/** Gives the best queue a turn, compared level by level from the root, until no queue has a job to try. */
export function takeTurns(
  state: State,
  walks: readonly Walk[],
  takeTurn: (walk: Walk, bid: Bid) => void,
): void {
  const [only] = walks;
  if (only && walks.length === 1) {
    for (let bid = only.queue.line.next; bid; bid = only.queue.line.next) takeTurn(only, bid);
    return;
  }

  const root = grow(state, state.tree.root, new Map(walks.map((walk) => [walk.queue, walk])));
  while (root.walk && root.next) {
    takeTurn(root.walk, root.next);
    rerank(state, root);
  }
}

function grow(state: State, queue: Queue, walks: ReadonlyMap<Queue, Walk>): Branch {
  const branch = new Branch(queue);
  branch.walk = walks.get(queue);
  for (const child of queue.children) {
    if (child.children.length === 0 && !walks.has(child)) continue;
    const grown = grow(state, child, walks);
    if (grown.next) branch.children.push(grown);
  }
  rank(state, branch);
  return branch;
}

/** A turn changes only the path from the root to the queue that took it. */
function rerank(state: State, branch: Branch): void {
  const best = branch.children.pop();
  if (best) {
    rerank(state, best);
    if (best.next) branch.children.push(best);
  }
  rank(state, branch);
}

function rank(state: State, branch: Branch): void {
  const { queue } = branch;
  if (queue.children.length > 0) {
    const best = branch.children.peek();
    branch.walk = best?.walk;
    branch.next = best?.next;
    branch.overdueSince = best?.overdueSince ?? Infinity;
    branch.isOverdueNext = best?.isOverdueNext ?? false;
  } else {
    branch.next = branch.walk && queue.line.next;
    branch.overdueSince = branch.next ? overdueSince(state, queue, branch.next) : Infinity;
    branch.isOverdueNext = branch.overdueSince < Infinity && branch.next?.job === queue.claimant;
  }
  const { walk, next } = branch;
  if (!walk || !next || !queue.parent) return;
  const { dominant } = state.cluster.describe(next.shape);
  branch.entitled = !dominant || isEntitled(queue, dominant, walk.mayOvershoot(next));
  branch.share = shareOf(queue);
}

/** The queue goes first until its walk has reached the overdue job. */
function overdueSince(state: State, queue: Queue, next: Bid): number {
  const bid = queue.claimant?.gangBid;
  const failedAt = queue.claimant?.failedAt;
  if (!bid || failedAt === undefined || failedAt + state.reserveAfter(queue) > state.now) return Infinity;
  return queue.line.compare(next, bid) <= 0 ? failedAt : Infinity;
}
