import { amountOf, type Need } from "../resources/amounts.js";
import type { Cluster } from "./cluster.js";
import type { Node } from "./node.js";
import type { GangShape, TaskGroup } from "./shapes.js";

/** A resource of which the nodes have too little for a gang. */
export interface Shortage {
  readonly resource: number;
  readonly needed: number;
  readonly available: number;
  /** Enough in all, but not in the right pieces. Then `available` is what the gang's tasks could use of it. */
  readonly scattered: boolean;
}

/** What the gang lacks now, its dominant resource first. Empty if amounts are not what keeps it out. */
export function findShortages(cluster: Cluster, gang: GangShape): Shortage[] {
  const found = shortagesOf(cluster, gang, NOW);
  return found.length > 0 ? found : jointShortages(cluster, gang);
}

/** What the gang would lack even with nothing running. */
export function findShortagesWhenEmpty(cluster: Cluster, gang: GangShape): Shortage[] {
  return shortagesOf(cluster, gang, WHEN_EMPTY);
}

interface Measure {
  room(node: Node, resource: number): number;
  slots(node: Node, need: Need): number;
}

const NOW: Measure = {
  room: (node, resource) => Math.max(0, node.free(resource)),
  slots: (node, need) => node.slots(need),
};

const WHEN_EMPTY: Measure = {
  room: (node, resource) => amountOf(node.capacity, resource),
  slots: (node, need) => node.slotsWhenEmpty(need),
};

function shortagesOf(cluster: Cluster, gang: GangShape, measure: Measure): Shortage[] {
  const shortages: Shortage[] = [];
  for (const group of gang.groups) {
    const nodes = measure === NOW ? usableNodes(cluster, group) : cluster.nodesFor(group.shape);
    for (const need of group.shape.needs) {
      const shortage = shortageOf(need, group.count, nodes, measure);
      if (shortage) shortages.push(shortage);
    }
  }
  const part = ({ resource, needed }: Shortage): number => cluster.partOfTotal({ resource, amount: needed });
  return shortages.sort((a, b) => part(b) - part(a) || 0);
}

function shortageOf(
  need: Need,
  count: number,
  nodes: readonly Node[],
  measure: Measure,
): Shortage | undefined {
  let slots = 0;
  let sum = 0;
  let most = 0;
  for (const node of nodes) {
    slots += measure.slots(node, need);
    if (slots >= count) return undefined;
    const room = measure.room(node, need.resource);
    sum += room;
    most = Math.max(most, room);
  }
  const { resource } = need;
  const needed = need.amount * count;
  const usable = count === 1 && most < needed ? most : slots * need.amount;
  const scattered = count === 1 ? sum > usable : sum >= needed;
  return { resource, needed, available: scattered ? usable : sum, scattered };
}

/** Each resource is there, but no node has them all: one has the CPUs and another the GPUs. */
function jointShortages(cluster: Cluster, gang: GangShape): Shortage[] {
  const shortages: Shortage[] = [];
  for (const group of gang.groups) {
    const { shape, count } = group;
    const nodes = usableNodes(cluster, group);
    const slotsOn = (node: Node, measure: Measure): number =>
      Math.min(...shape.needs.map((need) => measure.slots(node, need)));
    const slots = nodes.reduce((sum, node) => sum + slotsOn(node, NOW), 0);
    if (slots >= count) continue;
    for (const need of shape.needs) {
      if (!nodes.some((node) => node.slots(need) < Math.min(count, slotsOn(node, WHEN_EMPTY)))) continue;
      const others = shape.needs.filter((other) => other !== need);
      const otherwiseFit = nodes.filter((node) => node.hasRoom(others));
      const available = shortageOf(need, count, otherwiseFit, NOW)?.available ?? slots * need.amount;
      shortages.push({ resource: need.resource, needed: need.amount * count, available, scattered: true });
    }
  }
  if (shortages.length > 0) return shortages;
  return gang.total
    .map(({ resource, amount }) => ({ resource, needed: amount, available: cluster.free(resource) }))
    .filter(({ needed, available }) => needed > available)
    .map((shortage) => ({ ...shortage, scattered: false }));
}

function usableNodes(cluster: Cluster, { shape }: TaskGroup): Node[] {
  return cluster.nodesFor(shape).filter((node) => node.isBigEnough(shape.needs));
}
