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

/** What the gang lacks at present, its dominant resource first. Empty if amounts are not what keeps it out. */
export function findShortages(cluster: Cluster, gang: GangShape): Shortage[] {
  const found = separateShortages(cluster, gang, usableNodes);
  return found.length > 0 ? found : jointShortages(cluster, gang);
}

/** The resources of `findShortages`, without the figures, which take a look at every node. */
export function findLacked(cluster: Cluster, gang: GangShape): Pick<Shortage, "resource">[] {
  const lacked = gang.groups.flatMap((group) =>
    group.shape.needs.filter((need) => !hasSlots(cluster, group, need)),
  );
  return lacked.length > 0 ? lacked : jointShortages(cluster, gang);
}

function hasSlots(cluster: Cluster, { shape, count }: TaskGroup, need: Need): boolean {
  if (amountOf(cluster.tallyOf(shape.pool).free, need.resource) < need.amount * count) return false;
  let slots = 0;
  for (const node of cluster.nodesIn(shape.pool)) {
    if (node.free(need.resource) < need.amount || !node.isBigEnough(shape.needs)) continue;
    slots += node.slotsFor(need, node.transit);
    if (slots >= count) return true;
  }
  return false;
}

/** What the gang lacks on an empty cluster, where a node that is too small still shows by how much. */
export function findShortagesWhenEmpty(empty: Cluster, gang: GangShape): Shortage[] {
  return separateShortages(empty, gang, (cluster, { shape }) => cluster.nodesIn(shape.pool));
}

function separateShortages(
  cluster: Cluster,
  gang: GangShape,
  nodesOf: (cluster: Cluster, group: TaskGroup) => readonly Node[],
): Shortage[] {
  const shortages = gang.groups.flatMap((group) => {
    const nodes = nodesOf(cluster, group);
    return group.shape.needs.flatMap((need) => shortageOf(need, group.count, nodes) ?? []);
  });
  const part = ({ resource, needed }: Shortage): number => cluster.partOfTotal({ resource, amount: needed });
  return shortages.sort((a, b) => part(b) - part(a) || 0);
}

function shortageOf(need: Need, count: number, nodes: readonly Node[]): Shortage | undefined {
  let slots = 0;
  let sum = 0;
  let most = 0;
  for (const node of nodes) {
    slots += node.slotsFor(need, node.transit);
    if (slots >= count) return undefined;
    const room = node.freeBeside(need.resource, node.transit);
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
    const slots = nodes.reduce((sum, node) => sum + node.slots(shape.needs, node.transit), 0);
    if (slots >= count) continue;
    const slotsWhenEmpty = ({ capacity }: Node): number =>
      Math.min(
        count,
        ...shape.needs.map(({ resource, amount }) => Math.floor(amountOf(capacity, resource) / amount)),
      );
    for (const need of shape.needs) {
      if (!nodes.some((node) => node.slotsFor(need, node.transit) < slotsWhenEmpty(node))) continue;
      const others = shape.needs.filter((other) => other !== need);
      const otherwiseFit = nodes.filter((node) => node.hasRoom(others, node.transit));
      const available = shortageOf(need, count, otherwiseFit)?.available ?? slots * need.amount;
      shortages.push({ resource: need.resource, needed: need.amount * count, available, scattered: true });
    }
  }
  if (shortages.length > 0) return shortages;
  const nodes = [...new Set(gang.groups.flatMap((group) => usableNodes(cluster, group)))];
  return gang.total.flatMap(({ resource, amount: needed }) => {
    const available = nodes.reduce((sum, node) => sum + node.freeBeside(resource, node.transit), 0);
    return needed > available ? { resource, needed, available, scattered: false } : [];
  });
}

function usableNodes(cluster: Cluster, { shape }: TaskGroup): Node[] {
  return cluster.nodesIn(shape.pool).filter((node) => node.isBigEnough(shape.needs));
}
