/** What both drivers say of a queue's settings, and of a job that goes beyond them. */

import type { QueueDefinition } from "../backend/backend.js";
import { type FailureKind, HeadwayError } from "../backend/errors.js";
import { longestLimit } from "../backend/queue-access.js";
import { childrenOf, lineageIn } from "../backend/queue-tree.js";
import { ROOT_QUEUE } from "../engine/queues/defaults.js";
import { formatDuration } from "./duration.js";
import { didYouMean } from "./likely-name.js";

const MOST_QUEUES_NAMED = 20;

export function noSuchQueue(
  queues: readonly QueueDefinition[],
  name: string,
  kind: FailureKind = "not-found",
): HeadwayError {
  const names = queues.map((queue) => queue.name);
  const all =
    names.length > MOST_QUEUES_NAMED
      ? "`headway queues` lists them."
      : `The queues are: ${names.join(", ")}.`;
  return new HeadwayError(kind, `There is no queue ${name}.${didYouMean(name, names)} ${all}`);
}

/** Refuses a job for a queue that is missing, closed or no leaf. Whoever may be an admin is told how to open it. */
export function checkTakesJobs(queues: readonly QueueDefinition[], name: string, mayBeAdmin = false): void {
  const children = childrenOf(queues, name);
  if (children.length > 0 || name === ROOT_QUEUE) {
    const message = `Queue ${name} holds other queues, not jobs. Choose one of ${children.join(", ")}.`;
    throw new HeadwayError("invalid", message);
  }
  const lineage = lineageIn(queues, name);
  if (lineage[0]?.name !== name) throw noSuchQueue(queues, name, "invalid");
  const closed = lineage.find((queue) => queue.closed)?.name;
  if (closed === undefined) return;
  const subject = closed === name ? `Queue ${name}` : `Queue ${name} is below ${closed}, which`;
  const advice = mayBeAdmin
    ? `Open it with: headway queue open ${closed}`
    : "Use another queue, or ask an admin.";
  throw new HeadwayError("conflict", `${subject} is closed. ${advice}`);
}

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
