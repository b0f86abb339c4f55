import { amountOf } from "../resources/amounts.js";
import type { Cluster } from "./cluster.js";
import { domainOf } from "./neighbours.js";
import type { Node, Occupant } from "./node.js";
import type { GangShape, TaskGroup, TaskShape } from "./shapes.js";

/** Narrows the nodes that a task may take, beyond their having room. */
export type NodeFilter = (node: Node, shape: TaskShape) => boolean;

export interface Gang {
  readonly tasks: readonly Occupant[];
  readonly shape: GangShape;
}

/** Whether amounts alone let the gang in. If they do, only neighbour rules or mixed tasks can keep it out. */
export function hasRoomFor(cluster: Cluster, gang: GangShape): boolean {
  for (const group of gang.groups) {
    if (!hasRoomForGroup(cluster, group)) return false;
  }
  return true;
}

/** A node for each task, in order, or nothing if they don't all fit. It leaves the cluster as it was. */
export function findPlacement(cluster: Cluster, gang: Gang, filter?: NodeFilter): Node[] | undefined {
  if (!hasRoomFor(cluster, gang.shape)) return undefined;
  const dominant = cluster.describe(gang.shape).dominant?.resource ?? 0;
  const [first] = gang.tasks;
  if (first && gang.tasks.length === 1) {
    const node = fullestNode(cluster, first, dominant, filter);
    return node && [node];
  }

  // Where the first task lands settles the zone of a gang that keeps together, so each zone gets a try.
  const together = first?.spec.rules?.find((rule) => rule.kind === "near");
  const triedDomains = new Set<string | undefined>();
  const allowed: NodeFilter | undefined = together
    ? (node, shape) => !triedDomains.has(domainOf(node, together)) && (filter?.(node, shape) ?? true)
    : filter;
  for (;;) {
    const nodes = placeInTurn(cluster, gang.tasks, (task) => fullestNode(cluster, task, dominant, allowed));
    if (nodes.length === gang.tasks.length) return nodes;
    if (!together || !nodes[0]) return undefined;
    triedDomains.add(domainOf(nodes[0], together));
  }
}

/** The named nodes, one for each task in order, if the gang fits on just those. */
export function checkPlacement(cluster: Cluster, gang: Gang, names: readonly string[]): Node[] | undefined {
  const nodes = placeInTurn(cluster, gang.tasks, (task, index) => {
    const node = cluster.nodesWithRoom(task.shape).find(({ name }) => name === names[index]);
    return node && !cluster.neighbours.checkFor(task)?.(node) ? node : undefined;
  });
  return nodes.length === gang.tasks.length ? nodes : undefined;
}

/** Packing keeps whole machines free for gangs. Fullness is measured in the job's dominant resource. */
export function fullestNode(
  cluster: Cluster,
  task: Occupant,
  dominant: number,
  filter?: NodeFilter,
): Node | undefined {
  const brokenRule = cluster.neighbours.checkFor(task);
  let best: Node | undefined;
  let bestFullness = -1;
  for (const node of cluster.nodesWithRoom(task.shape)) {
    const fullness = amountOf(node.used, dominant) / amountOf(node.capacity, dominant) || 0;
    if (best && (fullness < bestFullness || (fullness === bestFullness && node.rank > best.rank))) continue;
    if (filter?.(node, task.shape) === false || brokenRule?.(node)) continue;
    best = node;
    bestFullness = fullness;
  }
  return best;
}

/** The nodes of as many tasks as fit, each seeing those before it. */
export function placeInTurn<T extends Occupant>(
  cluster: Cluster,
  tasks: readonly T[],
  choose: (task: T, index: number) => Node | undefined,
): Node[] {
  const placed: [Occupant, Node][] = [];
  for (const task of tasks) {
    const node = choose(task, placed.length);
    if (!node) break;
    cluster.occupy(task, node);
    placed.push([task, node]);
  }
  for (const [task, node] of placed) {
    cluster.vacate(task, node);
    task.devices = undefined;
  }
  return placed.map(([, node]) => node);
}

function hasRoomForGroup(cluster: Cluster, { shape, count }: TaskGroup): boolean {
  const nodes = cluster.nodesWithRoom(shape);
  if (nodes.length >= count) return true;
  let slots = 0;
  for (const node of nodes) {
    slots += Math.min(...shape.needs.map((need) => node.slots(need)));
    if (slots >= count) return true;
  }
  return false;
}
