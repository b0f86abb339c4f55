/** Placement for gangs of like tasks without rules, where "does it fit?" is a matter of counting. */

import { CPU, GPU, MEMORY, type NodeSpec, type TaskSpec } from "../../../src/engine/index.js";
import {
  type Job,
  type Ledger,
  requestOf,
  resourcesOf,
  type Seat,
  type Setup,
  sum,
} from "../oracle/ledger.js";
import { mayUse } from "../oracle/placement.js";
import { fitsQuotas, freeOn, fullLevel } from "../oracle/quotas.js";
import { emptied, totalOf } from "../oracle/room.js";

export const RESOURCES = [MEMORY, CPU, GPU];

/** A job's gang, or one of its elastic tasks. */
export interface Ask {
  readonly job: Job;
  readonly tasks: readonly TaskSpec[];
  readonly isElastic: boolean;
}

/** Whether a node may take the next task, given where the gang's earlier ones went. */
export type NodeTest = (node: NodeSpec, placed: readonly Seat[]) => boolean;

/** How many such tasks fit on the node, going by these resources. */
function slots(ledger: Ledger, node: NodeSpec, task: TaskSpec, resources = resourcesOf([task])): number {
  return Math.floor(
    Math.min(...resources.map((resource) => freeOn(ledger, node, resource) / requestOf([task], resource))),
  );
}

export function hasRoom(ledger: Ledger, task: TaskSpec): NodeTest {
  return (node, placed) =>
    slots(ledger, node, task) > placed.filter((seat) => seat.node === node.name).length;
}

/** The nodes that would take one of the job's tasks if they were empty. */
export function usableNodes(setup: Setup, { tasks }: Ask): NodeSpec[] {
  const [empty, task] = [emptied(setup), tasks[0] as TaskSpec];
  return [...setup.nodes.values()].filter(
    (node) => mayUse(empty, task, node) && slots(empty, node, task) > 0,
  );
}

/** Each task where it strands no GPU, and then on the fullest node. Of two as full, the smaller goes first. */
export function place(ledger: Ledger, ask: Ask, tests: readonly NodeTest[] = []): Seat[] | undefined {
  const { setup, now } = ledger;
  const { job, tasks } = ask;
  if (!fitsQuotas(ledger, job, tasks)) return undefined;
  const part = (resource: string): number => requestOf(tasks, resource) / totalOf(setup, resource);
  const dominant = RESOURCES.reduce((best, resource) =>
    part(resource) > (part(best) || 0) ? resource : best,
  );
  const size = ({ capacity }: NodeSpec): number =>
    sum(RESOURCES, (resource) => (capacity[resource] ?? 0) / totalOf(setup, resource) || 0);

  const placed: Seat[] = [];
  for (const task of tasks) {
    const soFar = ledger.plus(placed);
    const fullness = (node: NodeSpec): number => soFar.used(node, dominant) / (node.capacity[dominant] ?? 0);
    const stranding = (node: NodeSpec): number => Number(strands(soFar, node, task));
    const [node] = usableNodes(setup, ask)
      .filter((candidate) => [hasRoom(ledger, task), ...tests].every((test) => test(candidate, placed)))
      .sort(
        (a, b) =>
          stranding(a) - stranding(b) ||
          fullness(b) - fullness(a) ||
          size(a) - size(b) ||
          a.name.localeCompare(b.name),
      );
    if (!node) return undefined;
    placed.push({ job, task, node: node.name, devices: undefined, allocations: undefined, since: now });
  }
  return placed;
}

/** A task without GPUs would leave the node's free GPUs less than their proportion of CPUs or memory. */
function strands(ledger: Ledger, node: NodeSpec, { request }: TaskSpec): boolean {
  if (request[GPU] || !node.capacity[GPU]) return false;
  const freePart = (resource: string): number =>
    (freeOn(ledger, node, resource) - (request[resource] ?? 0)) / (node.capacity[resource] ?? 0);
  return [CPU, MEMORY].some((resource) => request[resource] && freePart(resource) < freePart(GPU));
}

/** The resources that keep it out: in a quota, or on the nodes. */
export function lacking(ledger: Ledger, ask: Ask): string[] {
  const { job, tasks } = ask;
  const task = tasks[0] as TaskSpec;
  const nodes = usableNodes(ledger.setup, ask);
  const all = resourcesOf(tasks);
  const isShort = (resources: string[]): boolean =>
    sum(nodes, (node) => slots(ledger, node, task, resources)) < tasks.length;

  let short = all.filter((resource) => isShort([resource]));
  if (short.length === 0 && isShort(all)) {
    // Each is there, but not on the same nodes: those count that hold some node back.
    const holdsBack = (resource: string, node: NodeSpec): boolean =>
      slots(ledger, node, task, [resource]) <
      Math.min(tasks.length, slots(emptied(ledger.setup), node, task));
    short = all.filter((resource) => nodes.some((node) => holdsBack(resource, node)));
  }
  return all.filter((resource) => short.includes(resource) || fullLevel(ledger, job, tasks, resource));
}
