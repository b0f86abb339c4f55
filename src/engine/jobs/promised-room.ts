import { addNeeds, amountOf, type Need, toNeeds, type Vector } from "../resources/amounts.js";

export const DEFAULT_PROMISE_SECONDS = 300;

/** The part of a job's `minResources` that its tasks do not use yet, which is kept for its later ones. */
export class PromisedRoom {
  kept: readonly Need[] = [];
  private readonly held: Vector = [];
  private seated = 0;
  private since = Infinity;

  constructor(
    readonly minimum: readonly Need[],
    private readonly seconds: number,
  ) {}

  get lapsesAt(): number {
    return this.since + this.seconds;
  }

  count(needs: readonly Need[], startedAt: number, sign: 1 | -1): void {
    addNeeds(this.held, needs, sign);
    if (sign > 0) this.since = this.seated === 0 ? startedAt : Math.min(this.since, startedAt);
    this.seated += sign;
  }

  /** What should be kept at this time. */
  due(now: number): readonly Need[] {
    if (this.seated === 0 || now >= this.lapsesAt) return [];
    return this.minimum
      .map(({ resource, amount }) => ({ resource, amount: amount - amountOf(this.held, resource) }))
      .filter(({ amount }) => amount > 0);
  }

  /** By how much the job's allocation grows if tasks with these needs start. */
  chargeFor(needs: readonly Need[]): readonly Need[] {
    const charge: Vector = [];
    addNeeds(charge, needs, 1);
    if (this.seated > 0) addNeeds(charge, this.kept, -1);
    for (const { resource, amount } of this.seated > 0 ? [] : this.minimum) {
      addNeeds(charge, [{ resource, amount: Math.max(0, amount - amountOf(charge, resource)) }], 1);
    }
    return toNeeds(charge);
  }

  /** Whether some is still kept of each promised resource that these needs name. */
  isMeantFor(needs: readonly Need[]): boolean {
    const promised = needs.filter((need) => this.minimum.some(({ resource }) => resource === need.resource));
    return (
      promised.length > 0 &&
      promised.every((need) => this.kept.some(({ resource }) => resource === need.resource))
    );
  }
}
