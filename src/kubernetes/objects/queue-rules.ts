/** On Kubernetes anybody can write any queue's name on a pod, so the scheduler applies the queue's rules. */

import type { QueueDefinition } from "../../backend/backend.js";
import { highestPriority, whyBarred } from "../../backend/queue-access.js";
import { whyTooLong } from "../../manifest/queue-rules.js";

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
