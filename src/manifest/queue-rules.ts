/** What both drivers say of a queue's settings, and of a job that goes beyond them. */

import type { QueueDefinition } from "../backend/backend.js";
import { longestLimit } from "../backend/queue-access.js";
import { formatDuration } from "./duration.js";

/** Settings of one queue that cannot both hold. */
export function findClash(queue: QueueDefinition): string | undefined {
  const { name, strategy, fairShare, defaultTime = 0, maxTime = Infinity } = queue;
  if (fairShare === "past-use" && strategy?.startsWith("creationtime-")) {
    return `Queue ${name} cannot share by past use, because its strategy, ${strategy}, keeps to submission order. Choose another strategy, or fair-share none.`;
  }
  if (defaultTime <= maxTime) return undefined;
  return `The default-time of queue ${name}, ${formatDuration(defaultTime)}, is longer than its max-time, ${formatDuration(maxTime)}.`;
}

export function whyTooLong(
  lineage: readonly QueueDefinition[],
  queue: string,
  limit = 0,
): string | undefined {
  const longest = longestLimit(lineage);
  if (limit <= longest) return undefined;
  const asked = limit === Infinity ? "It has no time limit" : `Its time limit is ${formatDuration(limit)}`;
  return `${asked}, and the longest in queue ${queue} is ${formatDuration(longest)}.`;
}

/** A slip in `users` locks its user out, but the user may also be yet to come. */
export function describeUnknownUsers(
  queues: readonly QueueDefinition[],
  unknown: ReadonlySet<string>,
  lack: (user: string) => string,
): string[] {
  return queues.flatMap(({ name, users = [] }) =>
    users.filter((user) => unknown.has(user)).map((user) => `Queue ${name} names ${user}, but ${lack(user)}`),
  );
}
