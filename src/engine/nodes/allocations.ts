import type { Allocation, DeviceClaim } from "../model.js";
import type { Budget } from "./budget.js";
import type { Claimables, Holdings } from "./claimables.js";
import type { Node } from "./node.js";

/** Lists the ways to meet one task's claims on one node, the best first. */
export class Allocator {
  private readonly taken = new Set<string>();

  constructor(
    private readonly claimables: Claimables,
    private readonly node: Node,
    private readonly holdings: readonly Holdings[],
    /** All the claims of the gang. Claimables that none of them can tell apart are tried only once. */
    private readonly gangClaims: readonly DeviceClaim[],
    private readonly budget: Budget,
  ) {}

  *ways(claims: readonly DeviceClaim[], done: readonly Allocation[] = []): Generator<readonly Allocation[]> {
    const claim = claims[done.length];
    if (!claim) {
      yield done;
      return;
    }
    const given = this.claimables.allocationOf(claim);
    if (!given) {
      for (const allocation of this.meet(claim, [])) yield* this.ways(claims, [...done, allocation]);
      return;
    }
    const isUsable = (id: string): boolean =>
      this.claimables.reaches(this.node, id) && this.isFree(id, claim);
    if (given.every(({ ids }) => ids.every(isUsable))) yield* this.ways(claims, [...done, given]);
  }

  private *meet(claim: DeviceClaim, met: Allocation): Generator<Allocation> {
    const options = claim.requests[met.length];
    if (!options) {
      yield met;
      return;
    }
    for (const [option, { set, count }] of options.entries()) {
      const all = this.claimables.within(set, this.node);
      const free = all.filter((id) => this.isFree(id, claim));
      const wanted = count === "all" ? Math.max(1, all.length) : count;
      for (const ids of this.pick(free, wanted, [], (picked) => this.matches(claim, met, picked))) {
        yield* this.meet(claim, [...met, { option, ids }]);
      }
    }
  }

  private *pick(
    free: readonly string[],
    count: number,
    picked: readonly string[],
    isValid: (picked: readonly string[]) => boolean,
  ): Generator<readonly string[]> {
    if (picked.length === count) {
      yield picked;
      return;
    }
    const triedKinds = new Set<string>();
    for (let index = 0; free.length - index >= count - picked.length; index++) {
      const id = free[index] as string;
      if (!isValid([...picked, id])) continue;
      if (triedKinds.size > 0 && (triedKinds.has(this.kindOf(id)) || !this.budget.spend(free.length)))
        continue;
      this.taken.add(id);
      yield* this.pick(free.slice(index + 1), count, [...picked, id], isValid);
      this.taken.delete(id);
      triedKinds.add(this.kindOf(id));
    }
  }

  private matches({ matching = [] }: DeviceClaim, met: Allocation, picked: readonly string[]): boolean {
    return matching.every(({ attribute, requests }) => {
      const byRequest = [...met.map(({ ids }) => ids), picked];
      const ids = byRequest.filter((_, request) => requests?.includes(request) ?? true).flat();
      const values = new Set(ids.map((id) => this.attributeOf(id, attribute)));
      return values.size <= 1 && !values.has(undefined);
    });
  }

  private isFree(id: string, claim: DeviceClaim): boolean {
    return !this.taken.has(id) && this.holdings.every((holdings) => holdings.leaves(id, claim));
  }

  private kindOf(id: string): string {
    const { node, pool } = this.claimables.layout.claimables.get(id) ?? {};
    const traits = this.gangClaims.map(({ requests, matching = [] }) => [
      requests.flat().map(({ set }) => this.claimables.isInSet(id, set)),
      matching.map(({ attribute }) => this.attributeOf(id, attribute)),
    ]);
    return JSON.stringify([node, pool, traits]);
  }

  private attributeOf(id: string, attribute: string): string | undefined {
    const attributes = this.claimables.layout.claimables.get(id)?.attributes;
    return attributes && Object.hasOwn(attributes, attribute) ? attributes[attribute] : undefined;
  }
}
