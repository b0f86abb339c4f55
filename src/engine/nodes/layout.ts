import type { ClaimableSpec, TopologySpec } from "../model.js";

/** What a driver has said, by name, about how its nodes hang together. */
export class Layout {
  readonly pools = new Map<string, ReadonlySet<string>>();
  readonly topologies = new Map<string, TopologySpec>();
  readonly claimables = new Map<string, ClaimableSpec>();
  readonly claimableSets = new Map<string, readonly string[]>();

  copy(other: Pick<Layout, "pools" | "topologies" | "claimables" | "claimableSets">): void {
    for (const [name, nodes] of other.pools) this.pools.set(name, nodes);
    for (const [name, spec] of other.topologies) this.topologies.set(name, spec);
    for (const [id, spec] of other.claimables) this.claimables.set(id, spec);
    for (const [name, ids] of other.claimableSets) this.claimableSets.set(name, ids);
  }

  isInPool(node: string, pool: string | undefined): boolean {
    return pool === undefined || (this.pools.get(pool)?.has(node) ?? false);
  }
}
