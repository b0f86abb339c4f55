import { CPU, GPU, MEMORY, type NodeSpec, type Resources } from "../../engine/index.js";
import type { ClusterOptions } from "../../replay/cluster.js";
import { sumAmounts } from "../views/values.js";

/** The machine that the jobs ran on: a server's nodes, or as much as a trace says. */
export type Machine = Pick<ClusterOptions, "nodes" | "capacity">;

/** The machine with `amounts` in place of its own, and the rest as it was. Nodes that change become one pool. */
export function resize(machine: Machine, amounts: Resources = {}): Machine {
  const own = machine.nodes ? totalOf(machine.nodes) : machine.capacity;
  const differs = Object.entries(amounts).some(([resource, amount]) => own?.[resource] !== amount);
  return differs ? { capacity: { ...own, ...amounts } } : machine;
}

function totalOf(nodes: readonly NodeSpec[]): Resources {
  const total = Object.entries(sumAmounts(nodes.map(({ capacity }) => capacity)));
  return Object.fromEntries(
    total.filter(([name, amount]) => [CPU, MEMORY, GPU].includes(name) && amount > 0),
  );
}
