/** What a queue, and those above it, say about where its pods go. */

import { lineageOf } from "../../backend/queue-tree.js";
import type { QueueSpec } from "../../engine/index.js";
import { inNodeGroups, type NodeGroups, type Queue } from "../objects/queue.js";
import type { NodePools } from "./node-pools.js";
import { Tracked, type Tracker } from "./tracker.js";

interface OwnRules extends Pick<Queue, "nodeGroups" | "groupLimits"> {
  readonly parent: string | undefined;
  readonly limited: readonly string[];
}

export interface InheritedRules extends Pick<Queue, "groupLimits"> {
  readonly nodeGroups: NodeGroups;
  /** The resources that have a capability. */
  readonly limited: readonly string[];
}

const ANY_NODE_GROUP: NodeGroups = { required: [], preferred: undefined, avoided: undefined };

export class QueuePlaces {
  private readonly own: Tracked<OwnRules>;

  constructor(
    tracker: Tracker,
    private readonly pools: NodePools,
  ) {
    this.own = new Tracked(tracker, "Queue");
  }

  set(name: string, queue: Queue | undefined): void {
    const { parent, capability = {} } = queue?.definition ?? {};
    const limited = Object.keys(capability);
    this.own.set(
      name,
      queue && { parent, limited, nodeGroups: queue.nodeGroups, groupLimits: queue.groupLimits },
    );
  }

  of(name: string): InheritedRules {
    const own = this.own.get(name);
    const lineage = lineageOf(
      name,
      (it) => this.own.get(it),
      ({ parent }) => parent,
    );
    return {
      nodeGroups: lineage.find(({ nodeGroups }) => nodeGroups)?.nodeGroups ?? ANY_NODE_GROUP,
      limited: lineage.flatMap(({ limited }) => limited),
      groupLimits: own ? own.groupLimits : {},
    };
  }

  /** What node groups add to the queue's spec. */
  specOf(name: string): Partial<QueueSpec> {
    const { nodeGroups, groupLimits } = this.of(name);
    const poolLimits = Object.entries(groupLimits ?? {}).map(([group, limit]) => {
      const pool = this.pools.nameFor({ selectors: [inNodeGroups("In", [group])] });
      return { pool, limit, description: `node group ${group}` };
    });
    return {
      ...(nodeGroups.required.length > 0 && { pool: this.pools.nameFor({ selectors: nodeGroups.required }) }),
      ...(poolLimits.length > 0 && { poolLimits }),
    };
  }
}
