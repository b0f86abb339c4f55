import type { Job, Task } from "./jobs/job.js";
import { WhatIf } from "./jobs/running.js";
import type { Bid } from "./line/bid.js";
import type { Node } from "./nodes/node.js";
import { fullestNode, placeInTurn } from "./nodes/search.js";
import { amountIn, compareImportance, listVictims, mayEvict, type Victim } from "./preemption/victims.js";
import type { State } from "./state.js";

/**
 * The least to evict so that the whole bid fits, or nothing if no eviction would do.
 * An empty list means that tasks that are leaving already make enough room.
 */
export function chooseVictims(state: State, bid: Bid): Victim[] | undefined {
  const future = WhatIf.afterDepartures(state.running);
  const victims = state.running.leaving.size > 0 && state.fit(bid) ? [] : new Search(state, bid).run();
  future.undo();
  return victims;
}

/** Takes victims off the real nodes while it looks, and puts them all back. */
class Search {
  private readonly candidates: Victim[];
  private readonly order = new Map<Victim, number>();
  private readonly byNode = new Map<Node, Victim[]>();
  private readonly chosen = new Set<Victim>();
  private readonly chosenGangs = new Set<Job>();

  constructor(
    private readonly state: State,
    private readonly bid: Bid,
  ) {
    this.candidates = listVictims(state, bid);
    this.candidates.forEach((victim, index) => {
      this.order.set(victim, index);
      for (const node of new Set(victim.tasks.flatMap((task) => task.node ?? []))) {
        const onNode = this.byNode.get(node) ?? [];
        onNode.push(victim);
        this.byNode.set(node, onNode);
      }
    });
  }

  run(): Victim[] | undefined {
    if (this.candidates.length === 0) return undefined;
    const fits = (): boolean => this.state.fit(this.bid) !== undefined;
    const found = this.makeRoomOnNodes() && this.makeRoomInQuotas() && fits();
    if (found) this.spareNeedless([...this.chosen], fits);
    const victims = [...this.chosen];
    for (const victim of victims) this.spare(victim);
    return found ? victims : undefined;
  }

  private makeRoomOnNodes(): boolean {
    const { cluster } = this.state;
    const dominant = cluster.describe(this.bid.shape).dominant?.resource ?? 0;
    const choose = (task: Task): Node | undefined =>
      fullestNode(cluster, task, dominant) ?? this.clearCheapestNode(task);
    return placeInTurn(cluster, this.bid.tasks, choose).length === this.bid.tasks.length;
  }

  private clearCheapestNode(task: Task): Node | undefined {
    let best: { node: Node; victims: Victim[] } | undefined;
    for (const node of this.state.cluster.nodesFor(task.shape)) {
      const victims = node.isBigEnough(task.shape.needs) ? this.victimsToClear(node, task) : undefined;
      if (victims && (!best || this.compareCost(victims, best.victims) < 0)) best = { node, victims };
    }
    for (const victim of best?.victims ?? []) this.evict(victim);
    return best?.node;
  }

  /** Sorted as the candidates are. It leaves them running. */
  private victimsToClear(node: Node, task: Task): Victim[] | undefined {
    const fits = (): boolean =>
      node.hasRoom(task.shape.needs) && !this.state.cluster.neighbours.checkFor(task)?.(node);
    const taken: Victim[] = [];
    for (const victim of this.byNode.get(node) ?? []) {
      taken.push(...this.evictIfAllowed(victim));
      if (fits()) break;
    }
    const cleared = taken.length > 0 && fits();
    if (cleared) this.spareNeedless(taken, fits);
    const needed = taken.filter((victim) => this.chosen.has(victim));
    for (const victim of needed) this.spare(victim);
    return cleared ? needed.sort((a, b) => this.indexOf(a) - this.indexOf(b)) : undefined;
  }

  private makeRoomInQuotas(): boolean {
    const { queue } = this.bid.job;
    for (const victim of this.candidates) {
      const need = queue.findOverQuota(this.bid.shape.total);
      if (!need) return true;
      const holdsSome = victim.tasks.some((task) => amountIn(task.shape.needs, need.resource) > 0);
      if (holdsSome && victim.job.queue.isWithin(queue.tightestLevel(need.resource)))
        this.evictIfAllowed(victim);
    }
    return !queue.findOverQuota(this.bid.shape.total);
  }

  /** Gives each victim its place back, the most important first, unless that stops `fits` from holding. */
  private spareNeedless(victims: readonly Victim[], fits: () => boolean): void {
    for (const victim of victims.toSorted((a, b) => this.indexOf(b) - this.indexOf(a))) {
      if (!victim.isGang && this.chosenGangs.has(victim.job)) continue;
      this.spare(victim);
      if (!fits()) this.evict(victim);
    }
  }

  /** The most important victim counts first, then how many tasks go, then how young they are. */
  private compareCost(a: readonly Victim[], b: readonly Victim[]): number {
    const [lastOfA, lastOfB] = [a.at(-1), b.at(-1)];
    if (!lastOfA || !lastOfB) return a.length - b.length;
    const taskCount = (victims: readonly Victim[]): number =>
      victims.reduce((count, { tasks }) => count + tasks.length, 0);
    return (
      compareImportance(lastOfA, lastOfB) ||
      taskCount(a) - taskCount(b) ||
      this.indexOf(lastOfA) - this.indexOf(lastOfB)
    );
  }

  /** Gives those that were newly evicted. */
  private evictIfAllowed(victim: Victim): Victim[] {
    if (this.chosen.has(victim)) return [];
    const extras = victim.extras.filter((extra) => !this.chosen.has(extra));
    for (const extra of extras) this.evict(extra);
    if (mayEvict(this.bid, victim)) {
      this.evict(victim);
      return [...extras, victim];
    }
    for (const extra of extras) this.spare(extra);
    return [];
  }

  private evict(victim: Victim): void {
    this.chosen.add(victim);
    if (victim.isGang) this.chosenGangs.add(victim.job);
    for (const task of victim.tasks) this.state.running.giveBack(task, task.node as Node);
  }

  private spare(victim: Victim): void {
    this.chosen.delete(victim);
    if (victim.isGang) this.chosenGangs.delete(victim.job);
    for (const task of victim.tasks) this.state.running.take(task, task.node as Node);
  }

  private indexOf(victim: Victim): number {
    return this.order.get(victim) ?? 0;
  }
}
