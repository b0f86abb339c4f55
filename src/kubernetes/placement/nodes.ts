/** Tells the engine of each node, with what other objects add to its capacity. */

import { isDeepStrictEqual } from "node:util";
import type { Engine, NodeSpec, Resources } from "../../engine/index.js";
import type { Node } from "../objects/node.js";
import type { NodePools } from "./node-pools.js";
import { Tracked, type Tracker } from "./tracker.js";

/** Every node carries it, so that a rule can span the whole cluster. No real label has a colon. */
export const WHOLE_CLUSTER = "headway:cluster";

export class Nodes {
  /** The nodes with a `PreferNoSchedule` taint. */
  readonly shunned: Tracked<true>;
  private readonly specs = new Map<string, NodeSpec>();
  /** Those that are cordoned or dead. */
  private readonly closed = new Map<string, NodeSpec>();
  private readonly wantedPools = new Set<string>();

  constructor(
    private readonly tracker: Tracker,
    private readonly engine: Engine,
    private readonly pools: NodePools,
    private readonly extraCapacity: (node: Node) => Resources,
  ) {
    this.shunned = new Tracked(tracker, "shunned nodes");
  }

  /** `node` is undefined for one that was deleted. Heartbeats change the object often, and mean nothing here. */
  set(name: string, node: Node | undefined): void {
    if (isDeepStrictEqual(node, this.pools.items.get(name))) return;
    this.pools.setItem(name, node);
    this.shunned.set(name, node?.softTaints.length ? true : undefined);
    this.closed.delete(name);
    if (node) {
      this.tracker.keepUp(`Node ${name}`, () => this.describe(node));
    } else {
      this.tracker.forget(`Node ${name}`);
      this.specs.delete(name);
      this.engine.removeNode(name);
    }
  }

  /** Call while translating a pod that waits. */
  noteWanted(pool: string): void {
    this.wantedPools.add(pool);
    this.tracker.read(`wish for ${pool}`);
  }

  /** To Kubernetes a cordon is a taint, so the node stays open while a pod waits that tolerates it. */
  flush(): void {
    for (const pool of this.wantedPools) {
      if (!this.tracker.isRead(`wish for ${pool}`)) this.wantedPools.delete(pool);
    }
    const pools = [...this.wantedPools];
    for (const [name, spec] of this.closed) {
      this.publish({ ...spec, cordoned: !pools.some((pool) => this.pools.allows(pool, name)) });
    }
  }

  private describe(node: Node): void {
    const { name, capacity, labels, isClosed } = node;
    const spec = {
      name,
      capacity: { ...capacity, ...this.extraCapacity(node) },
      labels: { ...labels, [WHOLE_CLUSTER]: "" },
    };
    if (isClosed) this.closed.set(name, spec);
    else this.publish(spec);
  }

  private publish(spec: NodeSpec): void {
    if (isDeepStrictEqual(spec, this.specs.get(spec.name))) return;
    this.specs.set(spec.name, spec);
    this.engine.setNode(spec);
  }
}
