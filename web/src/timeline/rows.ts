import { GPU } from "../../../src/engine/resources/units";
import type { Node, Timeline, TimelineJob } from "../../../src/server/api";
import { type Block, layOut, type Tenancy } from "./layout";

export interface NodeRow {
  readonly node: Node;
  readonly capacity: number;
  readonly blocks: readonly Block<TimelineJob>[];
  /** From the top, where the server hands them out and they are what is drawn. */
  readonly gpus: Timeline["gpus"];
}

/** A gang's replicas on one node are drawn as one. */
function tenanciesByNode(
  jobs: readonly TimelineJob[],
  resource: string,
  gpus: Timeline["gpus"],
): Map<string, Tenancy<TimelineJob>[]> {
  const rowOf = new Map(gpus.map(({ index }, row) => [index, row]));
  const byNode = new Map<string, Tenancy<TimelineJob>[]>();
  for (const job of jobs) {
    const each = job.resources[resource] ?? 0;
    if (each === 0) continue;
    const start = Date.parse(job.start);
    const end = job.end === null ? Infinity : Date.parse(job.end);
    for (const node of new Set(job.placement.map((replica) => replica.node))) {
      const replicas = job.placement.filter((replica) => replica.node === node);
      // After a restart it may hold GPUs that are no longer the server's, and so have no row.
      const held = gpus.length > 0 ? replicas.flatMap((replica) => replica.gpus) : [];
      const devices = held.flatMap((index) => rowOf.get(index) ?? []);
      const amount = each * replicas.length * (held.length > 0 ? devices.length / held.length : 1);
      const tenancies = byNode.get(node) ?? [];
      tenancies.push({ job, start, end, amount, devices });
      byNode.set(node, tenancies);
    }
  }
  return byNode;
}

/** A row for each node that has the resource. Nodes with something to show come first. */
export function nodeRows(timeline: Timeline, resource: string): NodeRow[] {
  const gpus = resource === GPU ? timeline.gpus : [];
  const byNode = tenanciesByNode(timeline.jobs, resource, gpus);
  return timeline.nodes
    .filter((node) => (node.capacity[resource] ?? 0) > 0)
    .map((node): NodeRow => {
      const capacity = node.capacity[resource] ?? 0;
      return { node, capacity, gpus, blocks: layOut(byNode.get(node.name) ?? [], capacity) };
    })
    .sort((a, b) => Number(b.blocks.length > 0) - Number(a.blocks.length > 0));
}
