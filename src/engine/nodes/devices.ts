/** Which of a node's devices a task gets. */

import type { NodeSpec } from "../model.js";
import { amountOf, THOUSANDTHS, type Vector } from "../resources/amounts.js";
import type { Load, Node } from "./node.js";

export function describeDevices(node: Node, spec: NodeSpec | undefined): void {
  const count =
    node.deviceResource < 0 ? 0 : Math.floor(amountOf(node.capacity, node.deviceResource) / THOUSANDTHS);
  const names = spec?.deviceNames?.slice(0, count) ?? Array.from({ length: count }, (_, n) => String(n));
  const outOfService = new Set(spec?.outOfService);
  const known = new Map(node.deviceNames.map((name, number) => [name, number]));
  const numbers = new Set<number>();
  for (const name of names) {
    const number = known.get(name) ?? node.deviceNames.push(name) - 1;
    if (!outOfService.has(name)) numbers.add(number);
  }
  node.inService = node.deviceNames.map((_, number) => numbers.has(number));
}

/**
 * The choices that differ, the best first. Whole devices are idle ones, and a fraction goes on the fullest device
 * with room. A start that lies in the future takes those that are `busy` now, and leaves the idle ones to others.
 */
export function deviceChoices(node: Node, amount: number, withheld?: Load, busy?: Vector): number[][] {
  const piece = Math.min(amount, THOUSANDTHS);
  const roomy: number[] = [];
  for (let device = 0; device < node.inService.length; device++) {
    if (node.roomOn(device, withheld) >= piece) roomy.push(device);
  }
  if (busy) roomy.sort((a, b) => amountOf(busy, b) - amountOf(busy, a));
  if (amount >= THOUSANDTHS) {
    const count = Math.ceil(amount / THOUSANDTHS);
    return roomy.length < count ? [] : [roomy.slice(0, count)];
  }
  const firstByRoom = new Map(roomy.reverse().map((device) => [node.roomOn(device, withheld), device]));
  return [...firstByRoom].sort(([a], [b]) => a - b).map(([, device]) => [device]);
}

/** For a task that runs already and names no devices. Where none has room, it shares the emptiest. */
export function guessDevices(node: Node, amount: number): number[] {
  const [choice] = deviceChoices(node, amount, node.transit);
  if (choice) return choice;
  const emptiestFirst = node.deviceNames.map((_, device) => device);
  emptiestFirst.sort((a, b) => amountOf(node.load.devices, a) - amountOf(node.load.devices, b));
  return emptiestFirst.slice(0, Math.ceil(amount / THOUSANDTHS));
}
