import type { World } from "../jobs/world.js";
import type { Node } from "../nodes/node.js";
import type { TaskShape } from "../nodes/shapes.js";
import { addNeeds, amountIn, amountOf, type Vector } from "../resources/amounts.js";
import type { Rights } from "./rights.js";
import { addVictimsOf, compareImportance, compareVictims, type Victim } from "./victims.js";

/** What it costs to make room for one more task on a node. */
export interface Price {
  readonly node: Node;
  /** The most important victim. Without one, only a rule or a device is in the way. */
  readonly dearest: Victim | undefined;
  readonly tasks: number;
}

/** The most important victim counts first, then how many tasks go, then how young they are. */
export function comparePrices(a: Price, b: Price): number {
  if (!a.dearest || !b.dearest)
    return Number(Boolean(a.dearest)) - Number(Boolean(b.dearest)) || a.node.rank - b.node.rank;
  return (
    compareImportance(a.dearest, b.dearest) ||
    a.tasks - b.tasks ||
    compareVictims(a.dearest, b.dearest) ||
    a.node.rank - b.node.rank
  );
}

/** What could be evicted from one node, as long as its stamp stays the same. */
class Offer {
  /** Those to evict first at the front. */
  readonly victims: Victim[] = [];
  readonly freeable: Vector = [];
  pricedFor: TaskShape | undefined = undefined;
  price: Price | undefined = undefined;

  constructor(readonly stamp: number) {}
}

/** The victims that bids with the same rights could choose from. It looks again only at nodes that have changed. */
export class Offers {
  /** When the first of those that are spared for a time may go. */
  lapsesAt = Infinity;
  private readonly byRank: (Offer | undefined)[];
  private everywhere: { readonly victims: Victim[]; readonly starts: number } | undefined = undefined;

  constructor(
    private readonly world: World,
    private readonly rights: Rights,
  ) {
    this.byRank = new Array(world.cluster.nodes.length).fill(undefined);
  }

  victimsOn(node: Node): readonly Victim[] {
    return this.offerOn(node).victims;
  }

  /** Also from nodes that take nothing new, whose tasks count in quotas. Some may have gone since. */
  allVictims(starts: number): readonly Victim[] {
    if (this.everywhere?.starts !== starts) {
      const victims = [...this.world.running.byNode.keys()].flatMap((node) => this.victimsOn(node));
      this.everywhere = { victims: victims.sort(compareVictims), starts };
    }
    return this.everywhere.victims;
  }

  /** At least as many tasks as could fit on the node if all its victims went. */
  mostSlotsOn(node: Node, { needs }: TaskShape): number {
    const { freeable } = this.offerOn(node);
    let slots = Infinity;
    for (const { resource, amount } of needs) {
      slots = Math.min(slots, Math.floor((node.free(resource) + amountOf(freeable, resource)) / amount));
    }
    return slots;
  }

  /** No more than the real price, by amounts alone. Absent if no eviction there would do. */
  leastPriceOn(node: Node, shape: TaskShape): Price | undefined {
    const offer = this.offerOn(node);
    if (offer.pricedFor !== shape) {
      offer.pricedFor = shape;
      offer.price =
        offer.victims.length > 0 && this.mostSlotsOn(node, shape) > 0
          ? leastPrice(node, offer, shape)
          : undefined;
    }
    return offer.price;
  }

  private offerOn(node: Node): Offer {
    const known = node.rank < 0 ? undefined : this.byRank[node.rank];
    if (known?.stamp === node.stamp) return known;
    const { rights } = this;
    const offer = new Offer(node.stamp);
    const found: Victim[] = [];
    for (const task of this.world.running.on(node)) {
      if (!task.isSeated || !rights.outranks(task)) continue;
      const before = offer.victims.length;
      addVictimsOf(task, rights.lastOldStart, found);
      for (let victim = found.pop(); victim; victim = found.pop()) {
        const hindrance = rights.overlooksHindrances ? undefined : rights.hindranceOf(victim);
        if (!hindrance) offer.victims.push(victim);
        else if ("until" in hindrance) this.lapsesAt = Math.min(this.lapsesAt, hindrance.until);
      }
      if (offer.victims.length > before) addNeeds(offer.freeable, task.shape.needs, 1);
    }
    offer.victims.sort(compareVictims);
    if (node.rank >= 0) this.byRank[node.rank] = offer;
    return offer;
  }
}

function leastPrice(node: Node, { victims }: Offer, { needs }: TaskShape): Price {
  let dearest = -1;
  let tasks = 0;
  for (const { resource, amount } of needs) {
    const lacking = amount - node.free(resource);
    if (lacking <= 0) continue;
    let freed = 0;
    let largest = 0;
    victims.forEach(({ task }, index) => {
      const held = amountIn(task.shape.needs, resource);
      if (freed < lacking) dearest = Math.max(dearest, index);
      freed += held;
      largest = Math.max(largest, held);
    });
    tasks = Math.max(tasks, Math.ceil(lacking / largest));
  }
  return { node, dearest: victims[dearest], tasks };
}
