/** What makes a placement valid, and a search that tries every one. */

import type { NodeSpec, TaskSpec } from "../../../src/engine/index.js";
import { allocationsFor, areSameAllocations } from "./claims.js";
import { type Job, type Ledger, type Seat, sum } from "./ledger.js";
import { canArriveInTurn, isApart, isWithinTopology } from "./neighbours.js";

/** The rule that these new seats would break, if any. Quotas are another matter. */
export function brokenRule(ledger: Ledger, arriving: readonly Seat[]): string | undefined {
  const { setup } = ledger;
  for (const [index, seat] of arriving.entries()) {
    const soFar = ledger.plus(arriving.slice(0, index));
    const { task, allocations = [] } = seat;
    const node = setup.nodes.get(seat.node);
    const where = `${task.name} on ${seat.node}`;
    if (!node || !mayUse(ledger, task, node)) return `${where} may not use that node`;
    if (!hasRoom(soFar, task, node)) return `${where} overfills it`;
    if (!hasItsDevices(soFar, seat, node)) return `${where} may not have devices [${seat.devices}]`;
    if (!isApart(setup, soFar.seats, seat)) return `${where} breaks an "apart" rule`;
    if (!isWithinTopology(setup, soFar.seats, seat)) return `${where} leaves its domain`;
    const ways = task.claims && allocationsFor(setup, soFar.seats, task, node.name);
    if (ways && !ways.some((way) => areSameAllocations(way, allocations))) {
      return `${where} may not have ${JSON.stringify(allocations)}`;
    }
  }
  return canArriveInTurn(setup, ledger.seats, arriving) ? undefined : 'a "near" or spread rule is broken';
}

/** Brute force: the first valid placement that `accepts` likes, trying each task on each node and each device. */
export function findPlacement(
  ledger: Ledger,
  job: Job,
  tasks: readonly TaskSpec[],
  accepts: (seats: readonly Seat[]) => boolean = () => true,
): readonly Seat[] | undefined {
  const extend = (placed: readonly Seat[]): readonly Seat[] | undefined => {
    const task = tasks[placed.length];
    if (!task)
      return canArriveInTurn(ledger.setup, ledger.seats, placed) && accepts(placed) ? placed : undefined;
    for (const seat of seatsFor(ledger.plus(placed), job, task)) {
      const found = extend([...placed, seat]);
      if (found) return found;
    }
    return undefined;
  };
  return extend([]);
}

/** Every seat that one more task could take, but for the rules that depend on the order of arrival. */
export function seatsFor(ledger: Ledger, job: Job, task: TaskSpec): Seat[] {
  const { setup, seats, now } = ledger;
  const found: Seat[] = [];
  for (const node of setup.nodes.values()) {
    if (!mayUse(ledger, task, node) || !hasRoom(ledger, task, node)) continue;
    for (const devices of deviceChoices(ledger, task, node)) {
      for (const allocations of task.claims ? allocationsFor(setup, seats, task, node.name) : [undefined]) {
        const seat = { job, task, node: node.name, devices, allocations, since: now };
        if (isApart(setup, seats, seat) && isWithinTopology(setup, seats, seat)) found.push(seat);
      }
    }
  }
  return found;
}

export function mayUse({ setup }: Ledger, task: TaskSpec, node: NodeSpec): boolean {
  return !node.cordoned && setup.isInPool(node.name, task.pool);
}

/** Devices are counted one by one, elsewhere. */
function hasRoom(ledger: Ledger, { request }: TaskSpec, node: NodeSpec): boolean {
  for (const resource in request) {
    if (resource === node.devices) continue;
    if (ledger.used(node, resource) + (request[resource] as number) > (node.capacity[resource] ?? 0))
      return false;
  }
  return true;
}

/** What is free of each device that is in service. */
export function freeDevices(ledger: Ledger, node: NodeSpec): Map<string, number> {
  const resource = node.devices as string;
  const names = node.deviceNames ?? Array.from({ length: node.capacity[resource] ?? 0 }, (_, n) => String(n));
  const here = ledger.seats.filter((seat) => seat.node === node.name);
  const usedOf = (name: string): number =>
    sum(here, ({ task, devices }) =>
      devices?.includes(name) ? Math.min(1, task.request[resource] ?? 0) : 0,
    );
  return new Map(
    names.filter((name) => !node.outOfService?.includes(name)).map((name) => [name, 1 - usedOf(name)]),
  );
}

function deviceChoices(ledger: Ledger, task: TaskSpec, node: NodeSpec): (string[] | undefined)[] {
  const amount = node.devices && task.request[node.devices];
  if (!amount) return [undefined];
  const free = [...freeDevices(ledger, node)].filter(([, left]) => left >= Math.min(1, amount));
  if (amount < 1) return free.map(([name]) => [name]);
  // Wholly free devices are all alike, so one choice stands for the others.
  return free.length >= amount ? [free.slice(0, amount).map(([name]) => name)] : [];
}

function hasItsDevices(ledger: Ledger, { task, devices = [] }: Seat, node: NodeSpec): boolean {
  const amount = (node.devices && task.request[node.devices]) || 0;
  if (new Set(devices).size !== Math.ceil(amount) || devices.length !== Math.ceil(amount)) return false;
  const free = amount > 0 ? freeDevices(ledger, node) : undefined;
  return devices.every((name) => (free?.get(name) ?? 0) >= Math.min(1, amount));
}
