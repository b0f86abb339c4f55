import type { QueueSpec, TreeProblem } from "../model.js";
import { describeAmount } from "../resources/units.js";
import { DEFAULT_QUEUE, MAX_QUEUE_DEPTH, ROOT_QUEUE } from "./defaults.js";

type Children = ReadonlyMap<string | undefined, readonly QueueSpec[]>;

/** Cycles, missing parents, too deep a branch, and promises that a queue can't keep. Give it the whole tree. */
export function checkQueueTree(specs: readonly QueueSpec[]): TreeProblem[] {
  const builtIn: QueueSpec[] = [{ name: ROOT_QUEUE }, { name: DEFAULT_QUEUE }];
  const byName = new Map([...builtIn, ...specs].map((spec) => [spec.name, spec]));
  const lineages = specs.map((spec) => ({ spec, ...findAncestors(spec, byName) }));
  const children = new Map<string | undefined, QueueSpec[]>();
  for (const { spec, fault } of lineages) {
    const parent = parentNameOf(spec);
    if (!fault && !children.get(parent)?.push(spec)) children.set(parent, [spec]);
  }
  return lineages.flatMap(({ spec, ancestors, fault }) =>
    fault
      ? [{ queue: spec.name, field: "parent", message: fault }]
      : checkGuarantees(spec, ancestors, children),
  );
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
    if (ancestors.push(ancestor) > MAX_QUEUE_DEPTH) {
      const fault = `Queue ${spec.name} is more than ${MAX_QUEUE_DEPTH} levels below the root, which is the limit.`;
      return { ancestors, fault };
    }
    name = parentNameOf(ancestor);
  }
  return { ancestors };
}

function checkGuarantees(
  spec: QueueSpec,
  ancestors: readonly QueueSpec[],
  children: Children,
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

  for (const [resource, capability] of Object.entries(spec.capability ?? {})) {
    const { sum, largest } = guaranteedBelow(spec, resource, children);
    // A queue that is above it alone has been reported already.
    if (Math.round((sum - capability) * 1000) <= 0 || largest > capability) continue;
    messages.push(
      `The guarantees of the queues under ${spec.name} add up to ${describeAmount(resource, sum)}, ` +
        `above its capability, ${describeAmount(resource, capability)}.`,
    );
  }
  return messages.map((message) => ({ queue: spec.name, field: "guarantee", message }));
}

/** At any depth. The queue is on no cycle, so nothing under it is. */
function guaranteedBelow(
  { name }: QueueSpec,
  resource: string,
  children: Children,
): { sum: number; largest: number } {
  let sum = 0;
  let largest = 0;
  for (const child of children.get(name) ?? []) {
    const own = child.guarantee?.[resource] ?? 0;
    const below = guaranteedBelow(child, resource, children);
    sum += Math.max(own, below.sum);
    largest = Math.max(largest, own, below.largest);
  }
  return { sum, largest };
}
