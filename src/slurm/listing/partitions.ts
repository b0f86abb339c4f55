/** Queues and the machine, as sinfo and scontrol show them. */

import { defaultLimit, homeQueue, longestLimit } from "../../backend/queue-access.js";
import { definitionsIn, lineageIn } from "../../backend/queue-tree.js";
import { call } from "../../caller/http.js";
import { CPU, GPU, MEMORY } from "../../engine/resources/units.js";
import type { Node, Queue } from "../../server/api.js";
import { refuse } from "../failure.js";
import { MEBIBYTE } from "../options/values.js";
import { defineFields } from "./format.js";
import { callersName } from "./rows.js";
import { formatShortSpan } from "./wording.js";

export interface Partition {
  readonly queue: Queue;
  /** The caller's jobs go here when they name none. */
  readonly isDefault: boolean;
  /** Seconds, or null for none. */
  readonly maxTime: number | null;
  readonly defaultTime: number | null;
  readonly node: Node;
}

/** The queues that take jobs. */
export async function listPartitions(): Promise<Partition[]> {
  const [{ queues, root }, { nodes }, user] = await Promise.all([
    call("GET /queues"),
    call("GET /nodes"),
    callersName(),
  ]);
  const leaves = queues.filter(({ children }) => children.length === 0);
  const definitions = definitionsIn({ root, queues });
  const usual = homeQueue(definitions, user);
  return leaves.map((queue) => {
    const lineage = lineageIn(definitions, queue.name);
    const longest = longestLimit(lineage);
    return {
      queue,
      isDefault: queue.name === usual,
      maxTime: longest === Infinity ? null : longest,
      defaultTime: defaultLimit(lineage) ?? null,
      node: nodes[0] ?? refuse("There is no node."),
    };
  });
}

export function nodeState({ capacity, used }: Node): "idle" | "mixed" | "allocated" {
  if (!used[CPU] && !used[GPU]) return "idle";
  return (used[CPU] ?? 0) < (capacity[CPU] ?? 0) ? "mixed" : "allocated";
}

export const count = (amounts: Node["used"], resource: string): number =>
  Math.floor((amounts[resource] ?? 0) / (resource === MEMORY ? MEBIBYTE : 1));

export function gresOf(amounts: Node["used"]): string {
  return amounts[GPU] ? `gpu:${Math.ceil(amounts[GPU])}` : "(null)";
}

const SHORT_STATES = { idle: "idle", mixed: "mix", allocated: "alloc" };

function describeCpus({ node: { capacity, used } }: Partition): string {
  return `${count(used, CPU)}/${count(capacity, CPU) - count(used, CPU)}/0/${count(capacity, CPU)}`;
}

export const PARTITION_FIELDS = defineFields<Partition>([
  ["P", "partition", "PARTITION", ({ queue, isDefault }) => `${queue.name}${isDefault ? "*" : ""}`],
  ["R", "partitionname", "PARTITION", ({ queue }) => queue.name],
  ["a", "available", "AVAIL", ({ queue }) => (queue.closed ? "down" : "up")],
  ["l", "time", "TIMELIMIT", ({ maxTime }) => (maxTime ? formatShortSpan(maxTime) : "infinite")],
  [
    "L",
    "defaulttime",
    "DEFAULTTIME",
    ({ defaultTime }) => (defaultTime ? formatShortSpan(defaultTime) : "n/a"),
  ],
  ["p", "prioritytier", "PRIO_TIER", ({ queue }) => queue.definition.priority ?? 0],
  ["D", "nodes", "NODES", () => 1],
  ["N", "nodelist", "NODELIST", ({ node }) => node.name],
  ["n", "nodehost", "HOSTNAMES", ({ node }) => node.name],
  ["t", "statecompact", "STATE", ({ node }) => SHORT_STATES[nodeState(node)]],
  ["T", "statelong", "STATE", ({ node }) => nodeState(node)],
  ["A", "nodeai", "NODES(A/I)", ({ node }) => (nodeState(node) === "idle" ? "0/1" : "1/0")],
  ["F", "nodeaiot", "NODES(A/I/O/T)", ({ node }) => (nodeState(node) === "idle" ? "0/1/0/1" : "1/0/0/1")],
  ["c", "cpus", "CPUS", ({ node }) => count(node.capacity, CPU)],
  ["C", "cpusstate", "CPUS(A/I/O/T)", describeCpus],
  ["m", "memory", "MEMORY", ({ node }) => count(node.capacity, MEMORY)],
  ["", "allocmem", "ALLOCMEM", ({ node }) => count(node.used, MEMORY)],
  ["e", "freemem", "FREE_MEM", ({ node }) => count(node.capacity, MEMORY) - count(node.used, MEMORY)],
  ["G", "gres", "GRES", ({ node }) => gresOf(node.capacity)],
  ["", "gresused", "GRES_USED", ({ node }) => `gpu:${Math.ceil(node.used[GPU] ?? 0)}`],
  ["f", "features", "AVAIL_FEATURES", () => "(null)"],
  ["E", "reason", "REASON", ({ queue }) => queue.problem ?? "none"],
]);
