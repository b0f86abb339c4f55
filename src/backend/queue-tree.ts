/** Finding one's way in a list of queues. On Kubernetes its tree may be broken. */

import { DEFAULT_QUEUE, ROOT_QUEUE } from "../engine/queues/defaults.js";
import type { QueueDefinition } from "./backend.js";

/** The queue and those above it, nearest first, as far as they exist. */
export function lineageOf<Queue>(
  name: string,
  find: (name: string) => Queue | undefined,
  parentOf: (queue: Queue) => string | undefined,
): Queue[] {
  const lineage: Queue[] = [];
  let queue = find(name) ?? find(ROOT_QUEUE);
  while (queue && !lineage.includes(queue)) {
    lineage.push(queue);
    queue = find(parentOf(queue) ?? ROOT_QUEUE);
  }
  return lineage;
}

export function lineageIn(queues: readonly QueueDefinition[], name: string): QueueDefinition[] {
  return lineageOf(
    name,
    (each) => queues.find((queue) => queue.name === each),
    ({ parent }) => parent,
  );
}

export function childrenOf(queues: readonly QueueDefinition[], name: string): string[] {
  return queues
    .filter((queue) => queue.name !== ROOT_QUEUE && (queue.parent ?? ROOT_QUEUE) === name)
    .map((queue) => queue.name);
}

/** Parents before children, as the API lists them. */
export function definitionsIn(list: {
  readonly root: QueueDefinition | null;
  readonly queues: readonly { readonly definition: QueueDefinition }[];
}): QueueDefinition[] {
  return [...(list.root ? [list.root] : []), ...list.queues.map(({ definition }) => definition)];
}

export function withDefaultQueue(queues: readonly QueueDefinition[]): QueueDefinition[] {
  return withChanges([{ name: DEFAULT_QUEUE }], queues);
}

/** Of two with one name, the changed one stays, in the other's place. */
export function withChanges<Item extends { readonly name: string }>(
  present: Iterable<Item>,
  changed: readonly Item[],
): Item[] {
  return [...new Map([...present, ...changed].map((item) => [item.name, item])).values()];
}
