/** Which queue goes next. */

import TinyQueue from "tinyqueue";
import { type Bid, compareSubmission } from "../line/bid.js";
import type { Line } from "../line/line.js";
import { useForWeight } from "../queues/fair-share.js";
import type { Queue } from "../queues/queue.js";
import { isEntitledByName, judgedNeeds, shareOf } from "../queues/shares.js";
import type { State } from "../state.js";
import { isEntitledTo } from "./entitlement.js";
import type { Walk } from "./walk.js";

/** A branch of the tree that has a job to try, and how it ranks among its siblings. */
class Branch {
  /** Absent in a leaf. */
  children: TinyQueue<Branch> | undefined = undefined;
  /** The leaf whose job comes next in this branch. */
  walk: Walk | undefined = undefined;
  next: Bid | undefined = undefined;
  overdueSince = Infinity;
  /** Its next job is the overdue one itself, and not one ahead of it in line. */
  isOverdueNext = false;
  entitled = false;
  /** Its share or, where the parent shares by past use, its use for its weight. */
  share = 0;

  constructor(readonly queue: Queue) {}
}

/**
 * Best first. A job that is entitled and overdue goes before all else. Without that, queues that rank higher
 * could take the room that comes free before its claim or reservation is made.
 */
function compareBranches(a: Branch, b: Branch): number {
  const isOutrankedByUse =
    a.queue.parent?.sharesByUse && a.queue.priority === b.queue.priority && !(a.entitled && b.entitled);
  return (
    (isOutrankedByUse ? 0 : compareOverdue(a, b)) ||
    b.queue.priority - a.queue.priority ||
    Number(b.entitled) - Number(a.entitled) ||
    compareShares(a.share, b.share) ||
    (a.next && b.next ? compareSubmission(a.next, b.next) : 0)
  );
}

function compareOverdue(a: Branch, b: Branch): number {
  if (a.isOverdueNext !== b.isOverdueNext) return a.isOverdueNext ? -1 : 1;
  return Number(a.overdueSince > b.overdueSince) - Number(a.overdueSince < b.overdueSince);
}

/** Shares that differ only by rounding are equal. */
function compareShares(a: number, b: number): number {
  return a === b || Math.abs(a - b) < 1e-9 ? 0 : a - b;
}

export interface Walker {
  readonly walks: readonly Walk[];
  beginWalk(line: Line): Walk;
  tryBid(walk: Walk, bid: Bid): void;
}

/** Gives the best queue a turn, compared level by level from the root, until no queue has a job to try. */
export function takeTurns(state: State, walker: Walker, dormant: readonly Line[]): void {
  if (walker.walks.length > 1 || dormant.length > 0) takeTurnsInOrder(state, walker, dormant);
  for (const walk of walker.walks) walkToEnd(walker, walk);
}

export function walkToEnd(walker: Walker, walk: Walk): void {
  for (let bid = walk.cursor?.next; bid; bid = walk.cursor?.next) walker.tryBid(walk, bid);
}

/** It stops once nothing more can start or evict: the failures that are left come to the same in any order. */
function takeTurnsInOrder(state: State, walker: Walker, dormant: readonly Line[]): void {
  const lines = walker.walks.map(({ line }) => line).concat(dormant);
  let hopeful = 0;
  const orderMatters = (): boolean => {
    for (let looked = 0; looked < lines.length; looked++) {
      if (mightGetRoom(state, lines[hopeful] as Line)) return true;
      hopeful = (hopeful + 1) % lines.length;
    }
    return false;
  };
  if (!orderMatters()) return;

  const walks = new Map(walker.walks.map((walk) => [walk.line.queue, walk]));
  const root = grow(state, state.world.tree.root, walks, standInsFor(state, dormant));
  while (root.next) {
    const best = root.children?.peek() as Branch;
    if (!best.walk) best.walk = walker.beginWalk(state.lines.of(best.queue));
    // A turn in another queue may have taken this bid out of line.
    else if (root.next.inLine) walker.tryBid(best.walk, root.next);
    if (!orderMatters()) break;
    rerank(state, root);
  }
}

function mightGetRoom({ world }: State, { policy, lanes }: Line): boolean {
  return policy.preempts || policy.reclaims || !lanes.areAllBeyond(world.cluster.tallyOf(undefined).free);
}

/** Branches without a walk. Each ranks no lower than its line will once it has come to a job that fits. */
function standInsFor({ world }: State, dormant: readonly Line[]): Branch[] {
  const { free } = world.cluster.tallyOf(undefined);
  const branches: Branch[] = [];
  for (const { queue, lull } of dormant) {
    const next = lull?.oldestWithin(free);
    if (!next) continue;
    const branch = new Branch(queue);
    branch.next = next;
    branch.share = shareOf(queue);
    branches.push(branch);
  }
  return branches;
}

function grow(state: State, queue: Queue, walks: ReadonlyMap<Queue, Walk>, children: Branch[] = []): Branch {
  const branch = new Branch(queue);
  branch.walk = walks.get(queue);
  for (const child of queue.children) {
    const grown = child.children.length > 0 || walks.has(child) ? grow(state, child, walks) : undefined;
    if (grown?.next) children.push(grown);
  }
  if (queue.children.length > 0) branch.children = new TinyQueue(children, compareBranches);
  rank(state, branch);
  return branch;
}

/** A turn changes only the path from the root to the queue that took it. */
function rerank(state: State, branch: Branch): void {
  const best = branch.children?.pop();
  if (best) {
    rerank(state, best);
    if (best.next) branch.children?.push(best);
  }
  rank(state, branch);
}

function rank(state: State, branch: Branch): void {
  const { world } = state;
  const { queue, children } = branch;
  if (children) {
    const best = children.peek();
    branch.walk = best?.walk;
    branch.next = best?.next;
    branch.overdueSince = best?.overdueSince ?? Infinity;
    branch.isOverdueNext = best?.isOverdueNext ?? false;
  } else {
    branch.next = branch.walk?.cursor?.next;
    branch.overdueSince =
      branch.walk && branch.next ? overdueSince(state, branch.walk, branch.next) : Infinity;
    branch.isOverdueNext = branch.overdueSince < Infinity && branch.next?.job === branch.walk?.line.claimant;
  }
  const { walk, next } = branch;
  if (!walk || !next || !queue.parent) return;
  const mayOvershoot = walk.mayOvershoot(next);
  if (queue.parent.sharesByUse) {
    branch.entitled = judgedNeeds(queue, next.charge).some((need) =>
      isEntitledByName(queue, need, mayOvershoot),
    );
    branch.share = useForWeight(world.tree.pastUse, queue, world.now);
  } else {
    branch.entitled = isEntitledTo(world, queue, next, mayOvershoot);
    branch.share = shareOf(queue);
  }
}

/** The queue goes first until its walk has reached the overdue job. */
function overdueSince({ lines }: State, walk: Walk, next: Bid): number {
  const { claimant } = walk.line;
  const bid = claimant && walk.isOverdue(claimant) ? lines.gangBidOf(claimant) : undefined;
  return bid && walk.line.compare(next, bid) <= 0 ? (claimant?.failedAt ?? Infinity) : Infinity;
}
