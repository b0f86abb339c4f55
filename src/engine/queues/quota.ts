import { addAmount, amountOf, type Vector } from "../resources/amounts.js";

/** One level of the tree's hard limits: its capability, and the guarantees that it must keep free. */
export class Quota {
  /** What is allocated here, plus the unused guarantees of the levels below. */
  private committed: Vector = [];
  /** By resource. A missing entry means no ceiling. */
  private readonly ceilings: Vector = [];

  constructor(
    readonly parent: Quota | undefined,
    capability: ReadonlyMap<number, number>,
    readonly guarantee: Vector,
    /** What is allocated here. A frozen copy does not know. */
    private readonly allocated?: (resource: number) => number,
    /** At the root: how much the nodes can give to queues in all. */
    private readonly supply?: (resource: number) => number,
  ) {
    for (const [resource, amount] of capability) {
      while (this.ceilings.length < resource) this.ceilings.push(Infinity);
      this.ceilings[resource] = amount;
    }
  }

  /** Call once, to have the levels above keep the guarantee free. */
  claimGuarantee(): void {
    this.guarantee.forEach((amount, resource) => {
      this.parent?.add(resource, amount);
    });
  }

  add(resource: number, amount: number): void {
    const unusedBefore = this.unusedGuarantee(resource);
    addAmount(this.committed, resource, amount);
    this.parent?.add(resource, amount + this.unusedGuarantee(resource) - unusedBefore);
  }

  unusedGuarantee(resource: number): number {
    if (resource >= this.guarantee.length) return 0;
    return Math.max(0, amountOf(this.guarantee, resource) - amountOf(this.committed, resource));
  }

  /** How much more may be allocated here. */
  headroom(resource: number): number {
    const own = this.ownHeadroom(resource);
    if (!this.parent) return own;
    const above = Math.max(0, this.parent.headroom(resource));
    const unused = this.unusedGuarantee(resource);
    if (unused === 0) return Math.min(own, above);
    return Math.min(own, above + unused, this.parent.leftUnderCapabilities(resource));
  }

  /** The level that sets `headroom`. */
  tightestLevel(resource: number): Quota {
    if (!this.parent || this.ownHeadroom(resource) <= this.headroom(resource)) return this;
    return this.parent.tightestLevel(resource);
  }

  capability(resource: number): number {
    return resource < this.ceilings.length ? amountOf(this.ceilings, resource) : Infinity;
  }

  ceiling(resource: number): number {
    return this.supply
      ? Math.min(this.capability(resource), this.supply(resource))
      : this.capability(resource);
  }

  /** A copy of this level and those above it that no longer follows the cluster, by the level it copies. */
  freeze(resourceCount: number, copies = new Map<Quota, Quota>()): Map<Quota, Quota> {
    if (copies.has(this)) return copies;
    const parent = this.parent?.freeze(resourceCount, copies).get(this.parent);
    const copy = new Quota(parent, NO_CAPABILITY, this.guarantee);
    for (let resource = 0; resource < resourceCount; resource++) copy.ceilings.push(this.ceiling(resource));
    copy.committed = this.committed.slice();
    return copies.set(this, copy);
  }

  /** A guarantee gives no right to exceed a capability that was lowered below what runs under it. */
  private leftUnderCapabilities(resource: number): number {
    const left = this.capability(resource) - (this.allocated?.(resource) ?? 0);
    return Math.min(left, this.parent?.leftUnderCapabilities(resource) ?? Infinity);
  }

  private ownHeadroom(resource: number): number {
    return this.ceiling(resource) - amountOf(this.committed, resource);
  }
}

const NO_CAPABILITY: ReadonlyMap<number, number> = new Map();
