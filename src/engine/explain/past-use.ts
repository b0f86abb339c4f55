/** What the users or queues that share by past use have used, and whose turn it is. */

import type { World } from "../jobs/world.js";
import type { Line } from "../line/line.js";
import type { PastUseStatus, Sharer } from "../model.js";
import type { Account } from "../queues/past-use.js";
import type { Queue } from "../queues/queue.js";
import type { State } from "../state.js";

export function describePastUse(state: State, queue: Queue, now: number): PastUseStatus | undefined {
  const line = state.lines.of(queue);
  const isLeaf = queue.children.length === 0;
  if (!(isLeaf ? line.policy.ordersByUse : queue.sharesByUse)) return undefined;
  const { sharers, next } = isLeaf ? amongUsers(state.world, line, now) : amongQueues(state, queue, now);
  return { halfLife: queue.accounts.halfLife, sharers, next };
}

/** The resource of which it has used the largest part of the cluster, and how much, in its units times seconds. */
export function dominantUse(
  { cluster, resources }: World,
  account: Account,
  now: number,
): Pick<Sharer, "resource" | "seconds"> {
  const faded = account.fadedAt(Math.max(now, account.since));
  const partOf = (resource: number): number =>
    account.usedAfter(resource, faded) / (cluster.total(resource) || Infinity);
  const resource = resources.names.reduce((best, _, each) => (partOf(each) > partOf(best) ? each : best), 0);
  if (partOf(resource) === 0) return { resource: undefined, seconds: 0 };
  const seconds = (resources.toUnits(resource, 1000) * account.usedAfter(resource, faded)) / 1000;
  return { resource: resources.nameOf(resource), seconds };
}

type Turns = Pick<PastUseStatus, "sharers" | "next">;

function amongUsers(world: World, line: Line, now: number): Turns {
  const firsts = line.firstBids().sort(line.compare);
  const waiting = new Set(firsts.map(({ job }) => job.spec.user));
  const sharers = Array.from(line.queue.accounts.byUser, ([user, account]) => ({
    name: user ?? "",
    weight: 1,
    waits: waiting.has(user),
    ...measure(world, account, now, 1),
  }));
  return {
    sharers: sharers.filter(({ waits, use }) => waits || use > 0).sort(leastFirst),
    next: firsts[0] && (firsts[0].job.spec.user ?? ""),
  };
}

function amongQueues({ world, lines }: State, parent: Queue, now: number): Turns {
  const waits = (queue: Queue): boolean =>
    queue.children.some(waits) || (!queue.stopped && lines.of(queue).size > 0);
  const children = parent.children
    .filter(({ defined }) => defined)
    .map((queue) => {
      const { name, weight, accounts, priority } = queue;
      const sharer = { name, weight, waits: waits(queue), ...measure(world, accounts.total, now, weight) };
      return { sharer, priority };
    })
    .sort((a, b) => leastFirst(a.sharer, b.sharer));
  const [first] = children.filter(({ sharer }) => sharer.waits).sort((a, b) => b.priority - a.priority);
  return { sharers: children.map(({ sharer }) => sharer), next: first?.sharer.name };
}

function measure(
  world: World,
  account: Account,
  now: number,
  weight: number,
): Pick<Sharer, "resource" | "seconds" | "use"> {
  return { ...dominantUse(world, account, now), use: world.tree.pastUse.shareOf(account, now) / weight };
}

function leastFirst(a: Sharer, b: Sharer): number {
  return a.use - b.use;
}
