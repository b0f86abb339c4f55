import { GPU } from "../../../src/engine/resources/units";
import type { Node, Timeline, TimelineJob } from "../../../src/server/api";
import type { Tenancy } from "./layout";

export interface NodeRow {
  readonly node: Node;
  readonly capacity: number;
  readonly tenancies: readonly Tenancy<TimelineJob>[];
  /** The numbers of its GPUs, from the top, where the server hands them out. */
  readonly deviceNumbers: readonly number[] | undefined;
}

function tenanciesByNode(timeline: Timeline, resource: string): Map<string, Tenancy<TimelineJob>[]> {
  const now = Date.parse(timeline.now);
  const byNode = new Map<string, Tenancy<TimelineJob>[]>();
  for (const job of timeline.jobs) {
    const each = job.resources[resource] ?? 0;
    if (each === 0) continue;
    const start = Date.parse(job.start);
    const end = job.end === null ? Infinity : Math.max(now, Date.parse(job.end));
    for (const { node, gpus } of job.placement) {
      const tenancies = byNode.get(node) ?? [];
      // A gang's replicas on one node are drawn as one.
      const earlier = tenancies.at(-1)?.job === job ? tenancies.pop() : undefined;
      const devices = resource === GPU ? [...(earlier?.devices ?? []), ...gpus] : [];
      tenancies.push({ job, start, end, amount: each + (earlier?.amount ?? 0), devices });
      byNode.set(node, tenancies);
    }
  }
  return byNode;
}

/** A row for each node that has the resource. Nodes with something to show come first. */
export function nodeRows(timeline: Timeline, resource: string): NodeRow[] {
  const byNode = tenanciesByNode(timeline, resource);
  return timeline.nodes
    .filter((node) => (node.capacity[resource] ?? 0) > 0)
    .map((node): NodeRow => {
      const capacity = node.capacity[resource] ?? 0;
      const tenancies = byNode.get(node.name) ?? [];
      const devices = tenancies.flatMap((tenancy) => tenancy.devices);
      // A server that was given GPUs 4 to 7 has numbers that are not rows.
      if (devices.length > 0 && devices.every((device) => device < capacity)) {
        return {
          node,
          capacity,
          tenancies,
          deviceNumbers: Array.from({ length: capacity }, (_, index) => index),
        };
      }
      const unnumbered = tenancies.map((tenancy) => ({ ...tenancy, devices: [] }));
      return { node, capacity, tenancies: unnumbered, deviceNumbers: undefined };
    })
    .sort((a, b) => Number(b.tenancies.length > 0) - Number(a.tenancies.length > 0));
}
