import type { Labels, NeighbourRule, NodeSpec } from "../model.js";
import { amountOf, type Need, THOUSANDTHS, type Vector } from "../resources/amounts.js";
import type { TaskShape } from "./shapes.js";

/** Anything that takes room on a node: a job's task or a foreign one. */
export interface Occupant {
  readonly shape: TaskShape;
  readonly spec: { readonly labels?: Labels; readonly rules?: readonly NeighbourRule[] };
  /** Which of the node's devices it is on, where the node has separate ones. */
  devices: readonly number[] | undefined;
}

export class Node {
  /** Absent while tasks name a node that the engine has not been told of, or that has gone. */
  spec: NodeSpec | undefined = undefined;
  capacity: Vector = [];
  readonly used: Vector = [];
  occupants = 0;
  /** Breaks ties in placement: plainer and smaller nodes come first. */
  rank = 0;

  /** The resource that comes as separate devices, or -1, and what is used of each. */
  deviceResource = -1;
  readonly deviceUse: Vector = [];

  /** The cluster's version when room last appeared here, and the links of its list in that order. */
  freedAt = 0;
  freedEarlier: Node | undefined = undefined;
  freedLater: Node | undefined = undefined;

  constructor(readonly name: string) {}

  free(resource: number): number {
    return amountOf(this.capacity, resource) - amountOf(this.used, resource);
  }

  hasRoom(needs: readonly Need[]): boolean {
    for (const need of needs) {
      if (this.free(need.resource) < need.amount) return false;
      if (need.resource === this.deviceResource && this.slots(need) === 0) return false;
    }
    return true;
  }

  /** Whether it would have room with nothing running. */
  isBigEnough(needs: readonly Need[]): boolean {
    return needs.every(({ resource, amount }) => amountOf(this.capacity, resource) >= amount);
  }

  /** How many times one need fits now. */
  slots({ resource, amount }: Need): number {
    if (resource !== this.deviceResource) return Math.max(0, Math.floor(this.free(resource) / amount));
    if (amount >= THOUSANDTHS) return Math.floor(this.idleDevices().length / Math.ceil(amount / THOUSANDTHS));
    return this.deviceRoom().reduce((slots, room) => slots + Math.max(0, Math.floor(room / amount)), 0);
  }

  /** How many times one need would fit with nothing running. */
  slotsWhenEmpty({ resource, amount }: Need): number {
    const capacity = amountOf(this.capacity, resource);
    if (resource !== this.deviceResource) return Math.floor(capacity / amount);
    const devices = Math.floor(capacity / THOUSANDTHS);
    if (amount >= THOUSANDTHS) return Math.floor(devices / Math.ceil(amount / THOUSANDTHS));
    return devices * Math.floor(THOUSANDTHS / amount);
  }

  /** Whole devices are idle ones. A fraction goes on the fullest device that has room for it. */
  chooseDevices(amount: number): number[] {
    if (amount >= THOUSANDTHS) return this.idleDevices().slice(0, Math.ceil(amount / THOUSANDTHS));
    const room = this.deviceRoom();
    const tightest = Math.min(...room.filter((left) => left >= amount));
    return [Math.max(0, room.indexOf(tightest))];
  }

  idleDevices(): number[] {
    return this.deviceRoom().flatMap((room, device) => (room === THOUSANDTHS ? [device] : []));
  }

  private deviceRoom(): number[] {
    const room: number[] = [];
    const count = Math.floor(amountOf(this.capacity, this.deviceResource) / THOUSANDTHS);
    for (let device = 0; device < count; device++) room.push(THOUSANDTHS - amountOf(this.deviceUse, device));
    return room;
  }
}
