/** Which claimables a task's claims may be given. */

import { isDeepStrictEqual } from "node:util";
import type { Allocation, DeviceClaim, DeviceOption, TaskSpec } from "../../../src/engine/index.js";
import { combinationsOf, type Seat, type Setup, subsetsOf } from "./ledger.js";

/** Every way to meet the task's claims on a node, beside these seats. */
export function allocationsFor(
  setup: Setup,
  seats: readonly Seat[],
  task: TaskSpec,
  node: string,
): Allocation[][] {
  const held = [
    ...seats.flatMap((seat) => seat.allocations?.flatMap(idsOf) ?? []),
    ...[...setup.foreignTasks.values()].flatMap((foreign) => foreign.holds ?? []),
  ];
  const ways = (task.claims ?? []).map((claim) => {
    const shared = sharedAllocation(seats, claim);
    if (shared) return idsOf(shared).every((id) => isUsable(setup, id, node)) ? [shared] : [];
    return waysToMeet(setup, claim, node).filter((way) => !idsOf(way).some((id) => held.includes(id)));
  });
  return combinationsOf(ways).filter((way) => {
    const ids = way.flatMap(idsOf);
    return new Set(ids).size === ids.length;
  });
}

export function areSameAllocations(a: readonly Allocation[], b: readonly Allocation[]): boolean {
  const sorted = (allocations: readonly Allocation[]): unknown =>
    allocations.map((allocation) => allocation.map(({ option, ids }) => [option, ids.toSorted()]));
  return isDeepStrictEqual(sorted(a), sorted(b));
}

function sharedAllocation(seats: readonly Seat[], { id }: DeviceClaim): Allocation | undefined {
  for (const { task, allocations } of id === undefined ? [] : seats) {
    const index = task.claims?.findIndex((claim) => claim.id === id) ?? -1;
    if (index >= 0) return allocations?.[index];
  }
  return undefined;
}

function waysToMeet(setup: Setup, { requests, matching = [] }: DeviceClaim, node: string): Allocation[] {
  const waysByRequest = requests.map((options) =>
    options.flatMap((option, index) => choicesOf(setup, option, node).map((ids) => ({ option: index, ids }))),
  );
  return combinationsOf(waysByRequest).filter((way) =>
    matching.every(({ attribute, requests: listed }) => {
      const ids = idsOf(way.filter((_, index) => listed?.includes(index) ?? true));
      const values = ids.map((id) => setup.claimables.get(id)?.attributes?.[attribute]);
      return values.every((value) => value !== undefined && value === values[0]);
    }),
  );
}

function choicesOf(setup: Setup, { set, count }: DeviceOption, node: string): string[][] {
  const usable = (setup.claimableSets.get(set) ?? []).filter((id) => isUsable(setup, id, node));
  if (count === "all") return usable.length > 0 ? [usable] : [];
  return subsetsOf(usable).filter((ids) => ids.length === count);
}

function isUsable(setup: Setup, id: string, node: string): boolean {
  const claimable = setup.claimables.get(id);
  return claimable !== undefined && (claimable.node ?? node) === node && setup.isInPool(node, claimable.pool);
}

function idsOf(allocation: Allocation): string[] {
  return allocation.flatMap(({ ids }) => ids);
}
