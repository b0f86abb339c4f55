/** On Kubernetes anybody can write any queue's name on a pod, so the scheduler applies the queue's rules. */

import type { QueueDefinition } from "../../backend/backend.js";
import { highestPriority, whyBarred } from "../../backend/queue-access.js";
import { ROOT_QUEUE } from "../../engine/index.js";
import { whyTooLong } from "../../manifest/queue-rules.js";

/** The queue and those above it, as far as they exist. */
export function lineageOf<T>(
  name: string,
  find: (name: string) => T | undefined,
  parentOf: (queue: T) => string | undefined,
): T[] {
  const lineage: T[] = [];
  let queue = find(name) ?? find(ROOT_QUEUE);
  while (queue && !lineage.includes(queue)) {
    lineage.push(queue);
    queue = find(parentOf(queue) ?? ROOT_QUEUE);
  }
  return lineage;
}

export function whyForbidden(
  lineage: readonly QueueDefinition[],
  job: {
    readonly namespace: string;
    readonly queue: string;
    readonly priority: number;
    readonly limit?: number | undefined;
  },
): string | undefined {
  const barred = whyBarred(lineage, job.namespace);
  if (barred) return `Namespace ${barred}`;
  const highest = highestPriority(lineage);
  if (job.priority <= highest) return whyTooLong(lineage, job.queue, job.limit);
  return `Its priority is ${job.priority}, and the highest in queue ${job.queue} is ${highest}.`;
}
