import type { QueueSpec, TreeProblem } from "../model.js";
import { describeAmount } from "../units.js";
import { DEFAULT_QUEUE, ROOT_QUEUE } from "./queue.js";

/** Cycles, missing parents and promises that a queue can't keep. Give it the whole tree. */
export function checkQueueTree(specs: readonly QueueSpec[]): TreeProblem[] {
  const builtIn: QueueSpec[] = [{ name: ROOT_QUEUE }, { name: DEFAULT_QUEUE }];
  const byName = new Map([...builtIn, ...specs].map((spec) => [spec.name, spec]));
  const problems: TreeProblem[] = [];
  for (const spec of specs) {
    const { ancestors, fault } = findAncestors(spec, byName);
    if (fault) problems.push({ queue: spec.name, field: "parent", message: fault });
    else problems.push(...checkGuarantees(spec, ancestors, specs));
  }
  return problems;
}

export function parentNameOf(spec: QueueSpec): string | undefined {
  return spec.name === ROOT_QUEUE ? undefined : spec.parent || ROOT_QUEUE;
}

/** A fault further up is left for the queue that has it. */
function findAncestors(
  spec: QueueSpec,
  byName: ReadonlyMap<string, QueueSpec>,
): { ancestors: QueueSpec[]; fault?: string } {
  const ancestors: QueueSpec[] = [];
  if (spec.name === ROOT_QUEUE && spec.parent && spec.parent !== ROOT_QUEUE) {
    return { ancestors, fault: `Queue root is the top of the tree, so it cannot be under ${spec.parent}.` };
  }
  let name = parentNameOf(spec);
  while (name !== undefined) {
    const ancestor = byName.get(name);
    if (!ancestor && ancestors.length === 0) {
      return { ancestors, fault: `The parent of queue ${spec.name}, ${name}, does not exist.` };
    }
    if (name === spec.name) {
      const cycle = [spec, ...ancestors, spec].map((member) => member.name).join(" -> ");
      return { ancestors, fault: `The parents of queue ${spec.name} form a cycle: ${cycle}.` };
    }
    if (!ancestor || ancestors.includes(ancestor)) break;
    ancestors.push(ancestor);
    name = parentNameOf(ancestor);
  }
  return { ancestors };
}

function checkGuarantees(
  spec: QueueSpec,
  ancestors: readonly QueueSpec[],
  specs: readonly QueueSpec[],
): TreeProblem[] {
  const messages: string[] = [];
  for (const [resource, amount] of Object.entries(spec.guarantee ?? {})) {
    const capped = [spec, ...ancestors].find((level) => amount > (level.capability?.[resource] ?? Infinity));
    if (!capped) continue;
    const whose = capped === spec ? "its capability" : `the capability of queue ${capped.name}`;
    const capability = describeAmount(resource, capped.capability?.[resource] ?? 0);
    messages.push(
      `The guarantee of queue ${spec.name}, ${describeAmount(resource, amount)}, is above ${whose}, ${capability}.`,
    );
  }

  const children = childrenOf(spec, specs);
  for (const [resource, capability] of Object.entries(spec.capability ?? {})) {
    const sum = guaranteedBelow(spec, resource, specs);
    // A queue that is above it alone has been reported already.
    const isReported = children.some((child) => hasGuaranteeAbove(capability, child, resource, specs));
    if (Math.round((sum - capability) * 1000) <= 0 || isReported) continue;
    messages.push(
      `The guarantees of the queues under ${spec.name} add up to ${describeAmount(resource, sum)}, ` +
        `above its capability, ${describeAmount(resource, capability)}.`,
    );
  }
  return messages.map((message) => ({ queue: spec.name, field: "guarantee", message }));
}

function childrenOf({ name }: QueueSpec, specs: readonly QueueSpec[]): QueueSpec[] {
  return specs.filter((child) => parentNameOf(child) === name);
}

/** At any depth. The queue is on no cycle, so nothing under it is. */
function guaranteedBelow(spec: QueueSpec, resource: string, specs: readonly QueueSpec[]): number {
  const amounts = childrenOf(spec, specs).map((child) =>
    Math.max(child.guarantee?.[resource] ?? 0, guaranteedBelow(child, resource, specs)),
  );
  return amounts.reduce((sum, amount) => sum + amount, 0);
}

function hasGuaranteeAbove(
  limit: number,
  spec: QueueSpec,
  resource: string,
  specs: readonly QueueSpec[],
): boolean {
  if ((spec.guarantee?.[resource] ?? 0) > limit) return true;
  return childrenOf(spec, specs).some((child) => hasGuaranteeAbove(limit, child, resource, specs));
}
