/**
 * Which pods an autoscaler should add nodes for. The engine tells that of a job's gang. Its further pods, such as
 * the rest of an array, count only as far as the queues' capabilities go.
 */

import type { QueueStatus, Resources, Standing } from "../../engine/index.js";
import type { Group, Member } from "../cluster/group.js";
import type { Policies } from "../cluster/policies.js";

const ROUNDING_ERROR = 1e-6;

/** For one review, in which it is asked in the order of each line. */
export class NodeDemand {
  /** By queue: what it would hold if the pods counted so far had nodes. */
  private readonly held: Map<string, Record<string, number>>;

  constructor(
    private readonly policies: Policies,
    queues: readonly QueueStatus[],
  ) {
    this.held = new Map(queues.map(({ name, allocated }) => [name, { ...allocated }]));
    const root: Record<string, number> = {};
    for (const { parent, allocated } of queues) if (parent === undefined) addTo(root, allocated);
    this.held.set("root", root);
  }

  /** The pods of a job that lacks nodes which could not use them, each with the queue that stops it. */
  beyondCapability(
    { spec, members, summary }: Group,
    { lacksNodes, gangWaits }: Standing,
  ): Map<Member, string> {
    const stopped = new Map<Member, string>();
    if (!lacksNodes || !spec) return stopped;
    const capped = this.policies.rulesOf(summary.queue).filter(({ capability }) => capability);
    if (capped.length === 0) return stopped;
    let gangLeft = gangWaits ? (spec.minTasks ?? Infinity) : 0;
    for (const { name, request } of spec.tasks) {
      const member = members.get(name);
      if (!member?.isWaiting) continue;
      const full = capped.find(({ name, capability = {} }) =>
        Object.entries(request).some(
          ([resource, amount]) =>
            amount > 0 &&
            (this.held.get(name)?.[resource] ?? 0) + amount >
              (capability[resource] ?? Infinity) + ROUNDING_ERROR,
        ),
      );
      if (full && gangLeft <= 0) stopped.set(member, full.name);
      else for (const queue of capped) addTo(this.held.get(queue.name) ?? {}, request);
      gangLeft -= 1;
    }
    return stopped;
  }
}

function addTo(total: Record<string, number>, amounts: Resources): void {
  for (const [resource, amount] of Object.entries(amounts)) total[resource] = (total[resource] ?? 0) + amount;
}
