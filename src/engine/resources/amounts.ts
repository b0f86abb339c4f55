import type { Resources } from "../model.js";
import { isAccelerator, isCountedInBytes } from "./units.js";

/** Integer amounts by resource number. A missing entry is 0. */
export type Vector = number[];

/** One resource of a request. A request lists only what it needs, so checking it costs no more than that. */
export interface Need {
  readonly resource: number;
  readonly amount: number;
}

/** Amounts are kept in thousandths, so that sums of fractions stay exact. Bytes are whole already. */
export const THOUSANDTHS = 1000;

export function amountOf(vector: readonly number[], resource: number): number {
  return resource < vector.length ? (vector[resource] as number) : 0;
}

export function amountIn(needs: readonly Need[], resource: number): number {
  for (const need of needs) {
    if (need.resource === resource) return need.amount;
  }
  return 0;
}

export function addAmount(vector: Vector, resource: number, amount: number): void {
  while (vector.length <= resource) vector.push(0);
  vector[resource] = amountOf(vector, resource) + amount;
}

export function addNeeds(vector: Vector, needs: readonly Need[], times: number): void {
  for (const { resource, amount } of needs) addAmount(vector, resource, amount * times);
}

export function toNeeds(vector: readonly number[]): Need[] {
  return vector.map((amount, resource) => ({ resource, amount })).filter((need) => need.amount > 0);
}

/** Numbers the resources as they are first met, and converts amounts to and from the engine's integers. */
export class ResourceTable {
  readonly names: string[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly accelerators = new Set<number>();

  numberOf(name: string): number {
    let resource = this.numbers.get(name);
    if (resource === undefined) {
      resource = this.names.push(name) - 1;
      this.numbers.set(name, resource);
      if (isAccelerator(name)) this.accelerators.add(resource);
    }
    return resource;
  }

  nameOf(resource: number): string {
    return this.names[resource] ?? "";
  }

  isAccelerator(resource: number): boolean {
    return this.accelerators.has(resource);
  }

  toVector(resources: Resources): Vector {
    const vector: Vector = [];
    for (const [resource, amount] of this.toMap(resources)) addAmount(vector, resource, amount);
    return vector;
  }

  /** For settings in which an unlisted resource does not mean 0. */
  toMap(resources: Resources = {}): Map<number, number> {
    const entries = Object.entries(resources);
    return new Map(
      entries.map(([name, amount]) => [this.numberOf(name), Math.round(amount * scaleOf(name))]),
    );
  }

  toUnits(resource: number, amount: number): number {
    return Math.round(amount) / scaleOf(this.nameOf(resource));
  }

  toResources(vector: readonly number[]): Resources {
    return Object.fromEntries(
      toNeeds(vector).map(({ resource, amount }) => [this.nameOf(resource), this.toUnits(resource, amount)]),
    );
  }
}

function scaleOf(name: string): number {
  return isCountedInBytes(name) ? 1 : THOUSANDTHS;
}
