import type { Allocation, DeviceClaim } from "../model.js";
import type { Layout } from "./layout.js";
import type { Node, Occupant, Seat } from "./node.js";

/**
 * Who holds which claimables. Several occupants hold one through a claim that they share, or for a moment when a
 * victim comes back to room that is held for its preemptor.
 */
export class Holdings {
  /** How many hold it through each shared claim, and how many through claims of their own. */
  private readonly byId = new Map<string, Map<string | undefined, number>>();

  count({ spec }: Occupant, { allocations = [] }: Seat, sign: 1 | -1): void {
    allocations.forEach((allocation, index) => {
      const claim = spec.claims?.[index]?.id;
      for (const id of allocation.flatMap(({ ids }) => ids)) {
        const byClaim = this.byId.get(id) ?? new Map<string | undefined, number>();
        const holders = (byClaim.get(claim) ?? 0) + sign;
        if (holders > 0) byClaim.set(claim, holders);
        else byClaim.delete(claim);
        if (byClaim.size > 0) this.byId.set(id, byClaim);
        else this.byId.delete(id);
      }
    });
  }

  leaves(id: string, claim: DeviceClaim): boolean {
    const byClaim = this.byId.get(id);
    return !byClaim || (claim.id !== undefined && byClaim.size === 1 && byClaim.has(claim.id));
  }
}

/** The claimables that each node can reach, and what shared claims were given. */
export class Claimables {
  readonly holdings = new Holdings();
  private readonly shared = new Map<string, { readonly allocation: Allocation; users: number }>();
  private readonly reachable = new Map<string, Map<string, readonly string[]>>();
  private readonly indexes = new Map<string, SetIndex>();

  constructor(readonly layout: Layout) {}

  /** For when the layout has changed. */
  forget(): void {
    this.reachable.clear();
    this.indexes.clear();
  }

  countSharing({ spec }: Occupant, { allocations = [] }: Seat, sign: 1 | -1): void {
    allocations.forEach((allocation, index) => {
      const id = spec.claims?.[index]?.id;
      if (id === undefined) return;
      const entry = this.shared.get(id) ?? { allocation, users: 0 };
      entry.users += sign;
      if (entry.users > 0) this.shared.set(id, entry);
      else this.shared.delete(id);
    });
  }

  allocationOf({ id }: DeviceClaim): Allocation | undefined {
    return id === undefined ? undefined : this.shared.get(id)?.allocation;
  }

  reaches(node: Node, id: string): boolean {
    const spec = this.layout.claimables.get(id);
    return (
      spec !== undefined &&
      (spec.node ?? node.name) === node.name &&
      this.layout.isInPool(node.name, spec.pool)
    );
  }

  /** In the set's order, whether or not they are free. */
  within(set: string, node: Node): readonly string[] {
    const { byNode, remote, places } = this.indexOf(set);
    const local = byNode.get(node.name) ?? [];
    if (remote.length === 0) return local;
    const known = this.reachable.get(set) ?? new Map<string, readonly string[]>();
    this.reachable.set(set, known);
    let ids = known.get(node.name);
    if (!ids) {
      ids = [...local, ...remote.filter((id) => this.reaches(node, id))].sort(
        (a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0),
      );
      known.set(node.name, ids);
    }
    return ids;
  }

  isInSet(id: string, set: string): boolean {
    return this.indexOf(set).places.has(id);
  }

  /** Whether each of the set belongs to one node. */
  isLocal(set: string): boolean {
    return this.indexOf(set).remote.length === 0;
  }

  private indexOf(set: string): SetIndex {
    let index = this.indexes.get(set);
    if (index) return index;
    index = { byNode: new Map(), remote: [], places: new Map() };
    for (const id of new Set(this.layout.claimableSets.get(set))) {
      const spec = this.layout.claimables.get(id);
      if (!spec) continue;
      index.places.set(id, index.places.size);
      if (spec.node === undefined) index.remote.push(id);
      else if (!index.byNode.get(spec.node)?.push(id)) index.byNode.set(spec.node, [id]);
    }
    this.indexes.set(set, index);
    return index;
  }
}

interface SetIndex {
  readonly byNode: Map<string, string[]>;
  readonly remote: string[];
  readonly places: Map<string, number>;
}
