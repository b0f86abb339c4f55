import type { Allocation, NodeSpec, TaskSpec } from "../model.js";
import { addAmount, addNeeds, amountOf, type Need, THOUSANDTHS, type Vector } from "../resources/amounts.js";

/** Anything that takes room on a node: a job's task or a foreign one. */
export interface Occupant {
  readonly shape: { readonly needs: readonly Need[] };
  readonly spec: Pick<TaskSpec, "labels" | "rules" | "spread" | "preferences" | "claims" | "subgroup">;
}

/** Where one occupant is, or would be. */
export interface Seat {
  readonly node: Node;
  /** The numbers of the node's devices that it is on. */
  readonly devices?: readonly number[];
  readonly allocations?: readonly Allocation[];
}

export function deviceNamesOf({ node, devices }: Seat): string[] | undefined {
  return devices?.toSorted((a, b) => a - b).map((device) => node.deviceNames[device] as string);
}

/** What some occupants take of one node: amounts by resource, and thousandths by device. */
export class Load {
  readonly amounts: Vector = [];
  readonly devices: Vector = [];

  add(needs: readonly Need[], { node, devices }: Seat, sign: 1 | -1): void {
    addNeeds(this.amounts, needs, sign);
    if (!devices) return;
    const need = needs.find(({ resource }) => resource === node.deviceResource);
    const each = sign * Math.min(need?.amount ?? 0, THOUSANDTHS);
    for (const device of devices) addAmount(this.devices, device, each);
  }

  /** The larger of the two in each respect. */
  static max(a: Load, b: Load): Load {
    const load = new Load();
    for (const part of ["amounts", "devices"] as const) {
      const length = Math.max(a[part].length, b[part].length);
      for (let n = 0; n < length; n++) load[part].push(Math.max(amountOf(a[part], n), amountOf(b[part], n)));
    }
    return load;
  }
}

/** The free room of some nodes, kept up to date as occupants come and go. */
export class Tally {
  readonly capacity: Vector = [];
  readonly free: Vector = [];
  /** How much less is free at present, while tasks are leaving. Negative where held room is still idle. */
  readonly lag: Vector = [];

  include(node: Node): void {
    node.tallies.push(this);
    this.count(node, 1);
  }

  exclude(node: Node): void {
    node.tallies.splice(node.tallies.indexOf(this), 1);
    this.count(node, -1);
  }

  private count(node: Node, sign: 1 | -1): void {
    node.capacity.forEach((capacity, resource) => {
      // Infinity cannot be taken away again, and needn't be: nobody lacks such a resource.
      const times = capacity === Infinity ? 1 : sign;
      addAmount(this.capacity, resource, times * capacity);
      addAmount(this.free, resource, times * node.free(resource));
      addAmount(this.lag, resource, sign * amountOf(node.lag, resource));
    });
  }
}

/** A node as it will be once the tasks that are leaving have left, and those with held room have started. */
export class Node {
  /** Absent while tasks name a node that the engine has not been told of, or that has gone. */
  spec: NodeSpec | undefined = undefined;
  capacity: Vector = [];
  readonly load = new Load();
  /** How the present differs from `load`: what is leaving, less what is held. */
  transit: Load | undefined = undefined;
  readonly lag: Vector = [];
  occupants = 0;
  tallies: Tally[] = [];
  readonly plainSeat: Seat = { node: this };

  /** Its place among the open nodes, or -1. It breaks ties in placement: plainer and smaller nodes come first. */
  rank = -1;
  /** The same for as long as the same occupants are on it. */
  stamp = 0;
  /** The resource that other tasks should not strand here, or -1. */
  accelerator = -1;

  /** The resource that comes as separate devices, or -1. A device keeps its number, even after it has gone. */
  deviceResource = -1;
  readonly deviceNames: string[] = [];
  inService: boolean[] = [];

  /** The cluster's version when room last appeared here, and the links of its list in that order. */
  freedAt = 0;
  freedEarlier: Node | undefined = undefined;
  freedLater: Node | undefined = undefined;

  private readonly room: Vector = [];

  constructor(readonly name: string) {}

  free(resource: number): number {
    return amountOf(this.room, resource);
  }

  /** What is free without what is `withheld`. */
  freeBeside(resource: number, withheld: Load | undefined): number {
    if (!withheld) return this.free(resource);
    if (resource === this.deviceResource)
      return this.sumOverDevices((device) => this.roomOn(device, withheld));
    return Math.max(0, this.free(resource) - Math.max(0, amountOf(withheld.amounts, resource)));
  }

  hasRoom(needs: readonly Need[], withheld?: Load): boolean {
    for (const need of needs) {
      if (this.freeBeside(need.resource, withheld) < need.amount) return false;
      if (need.resource === this.deviceResource && this.slotsFor(need, withheld) === 0) return false;
    }
    return true;
  }

  /** Whether it would have room with nothing running. */
  isBigEnough(needs: readonly Need[]): boolean {
    return needs.every(({ resource, amount }) => amountOf(this.capacity, resource) >= amount);
  }

  /** How many tasks with these needs fit. */
  slots(needs: readonly Need[], withheld?: Load): number {
    let slots = Infinity;
    for (const need of needs) slots = Math.min(slots, this.slotsFor(need, withheld));
    return slots;
  }

  slotsFor({ resource, amount }: Need, withheld?: Load): number {
    if (resource !== this.deviceResource) return Math.floor(this.freeBeside(resource, withheld) / amount);
    const piece = Math.min(amount, THOUSANDTHS);
    const pieces = this.sumOverDevices((device) => Math.floor(this.roomOn(device, withheld) / piece));
    return Math.floor(pieces / Math.ceil(amount / THOUSANDTHS));
  }

  roomOn(device: number, withheld?: Load): number {
    if (!this.inService[device]) return 0;
    const taken = amountOf(this.load.devices, device) + Math.max(0, withheld?.devices[device] ?? 0);
    return Math.max(0, THOUSANDTHS - taken);
  }

  deviceNumber(name: string): number {
    const number = this.deviceNames.indexOf(name);
    return number < 0 ? this.deviceNames.push(name) - 1 : number;
  }

  /** Call it after a change to the load, the transit or the capacity. */
  recount(resource: number): void {
    const free = this.measureFree(resource, undefined);
    const lag = this.transit && free < Infinity ? free - this.measureFree(resource, this.transit) : 0;
    const freed = free === this.free(resource) ? 0 : free - this.free(resource);
    const lagged = lag - amountOf(this.lag, resource);
    while (this.room.length <= resource) this.room.push(0);
    this.room[resource] = free;
    if (lagged !== 0) addAmount(this.lag, resource, lagged);
    for (const tally of this.tallies) {
      if (freed !== 0) addAmount(tally.free, resource, freed);
      if (lagged !== 0) addAmount(tally.lag, resource, lagged);
    }
  }

  /** Never below 0, so that one overfilled node hides no room on others. */
  private measureFree(resource: number, transit: Load | undefined): number {
    const { amounts, devices } = this.load;
    if (resource !== this.deviceResource) {
      const used = amountOf(amounts, resource) + (transit ? amountOf(transit.amounts, resource) : 0);
      return Math.max(0, amountOf(this.capacity, resource) - used);
    }
    return this.sumOverDevices((device) => {
      const used = amountOf(devices, device) + (transit ? amountOf(transit.devices, device) : 0);
      return this.inService[device] ? Math.max(0, THOUSANDTHS - used) : 0;
    });
  }

  private sumOverDevices(measure: (device: number) => number): number {
    let sum = 0;
    for (let device = 0; device < this.inService.length; device++) sum += measure(device);
    return sum;
  }
}
