/** Which of the nodes that fit is the best for a task. */

import { amountIn, amountOf } from "../resources/amounts.js";
import { CPU, MEMORY } from "../resources/units.js";
import type { Cluster } from "./cluster.js";
import type { Node, Seat, Tally } from "./node.js";
import type { Placeable } from "./shapes.js";
import type { Usher } from "./usher.js";

/** Higher is better. */
export type Merit = (node: Node) => number;

/** What a task cares for wherever it goes: its own preferences, and then to strand no accelerator. */
export function wishesOf(cluster: Cluster, task: Placeable): Merit[] {
  const wishes = task.spec.preferences ? [preferenceOf(cluster, task)] : [];
  const { needs } = task.shape;
  const { resources } = cluster;
  if (needs.some(({ resource }) => resources.isAccelerator(resource))) return wishes;
  const companions = needs.filter(({ resource }) => [CPU, MEMORY].includes(resources.nameOf(resource)));
  const strands = (node: Node): boolean => {
    if (node.accelerator < 0) return false;
    const idlePart = node.free(node.accelerator) / amountOf(node.capacity, node.accelerator);
    return companions.some(
      ({ resource }) =>
        node.free(resource) - amountIn(needs, resource) < idlePart * amountOf(node.capacity, resource),
    );
  };
  return [...wishes, (node) => -Number(strands(node))];
}

/** Fullness is measured in the gang's dominant resource. */
export function fullnessOf({ capacity, free }: Tally, dominant: number): number {
  return 1 - amountOf(free, dominant) / amountOf(capacity, dominant) || 0;
}

/** For tasks that ask for no topology. A node in no domain breaks up none, so it counts as the fullest. */
export function packingOf({ topologies }: Cluster, dominant: number): Merit[] {
  const { packing } = topologies;
  if (!packing) return [];
  const merit = (node: Node): number => {
    const domain = packing.domainOf.get(node.name);
    return domain ? fullnessOf(domain.tally, dominant) : 1;
  };
  return [merit];
}

/** By each merit in turn, then the fullest node: packing keeps whole machines free for gangs. */
export function bestSeat(
  usher: Usher,
  task: Placeable,
  nodes: readonly Node[],
  merits: readonly Merit[],
  dominant: number,
  skipped?: ReadonlySet<Node>,
): Seat | undefined {
  const checks = usher.checksFor(task);
  let best: Seat | undefined;
  let bestMerits: number[] = [];
  let bestFullness = 0;
  for (const node of nodes) {
    const fullness = amountOf(node.load.amounts, dominant) / amountOf(node.capacity, dominant) || 0;
    if (best) {
      let lead = 0;
      for (let n = 0; n < merits.length && lead === 0; n++) {
        lead = (merits[n] as Merit)(node) - (bestMerits[n] as number);
      }
      if ((lead || fullness - bestFullness || best.node.rank - node.rank) < 0) continue;
    }
    const seat = skipped?.has(node) ? undefined : usher.seatOn(node, task, checks);
    if (!seat) continue;
    best = seat;
    bestFullness = fullness;
    if (merits.length > 0) bestMerits = merits.map((merit) => merit(node));
  }
  return best;
}

function preferenceOf({ layout, neighbours }: Cluster, { spec }: Placeable): Merit {
  const scores = (spec.preferences ?? []).map((preference): Merit => {
    const { weight } = preference;
    if ("pool" in preference) return (node) => (layout.isInPool(node.name, preference.pool) ? weight : 0);
    const around = neighbours.counterOf(preference.rule);
    const each = preference.rule.kind === "near" ? weight : -weight;
    return (node) => each * around(node);
  });
  return (node) => scores.reduce((sum, score) => sum + score(node), 0);
}
