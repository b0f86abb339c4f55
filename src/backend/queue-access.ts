/** Who may use a queue, and for how long. A user is a Unix user on one machine, and a namespace on Kubernetes. */

import { DEFAULT_QUEUE, ROOT_QUEUE } from "../engine/queues/defaults.js";
import type { QueueDefinition } from "./backend.js";

/** Where a job goes that names no queue: to the leaf that names its user, if there is just one. */
export function homeQueue(queues: readonly QueueDefinition[], user: string): string {
  const parents = new Set([ROOT_QUEUE, ...queues.map(({ parent }) => parent)]);
  const [only, other] = queues.filter(({ name, users }) => users?.includes(user) && !parents.has(name));
  return only && !other ? only.name : DEFAULT_QUEUE;
}

/** A lineage is a queue and those above it. Each of them may bar a user. */
export function whyBarred(lineage: readonly QueueDefinition[], user: string): string | undefined {
  const barring = lineage.find(({ users }) => users && !users.includes(user));
  return barring && `${user} is not among the users of queue ${barring.name}.`;
}

export function highestPriority(lineage: readonly QueueDefinition[]): number {
  return Math.min(...lineage.map(({ maxPriority = Infinity }) => maxPriority));
}

export function longestLimit(lineage: readonly QueueDefinition[]): number {
  return Math.min(...lineage.map(({ maxTime = Infinity }) => maxTime));
}

/** The limit of a job that gives none: the nearest `default-time`, within every `max-time`. */
export function defaultLimit(lineage: readonly QueueDefinition[]): number | undefined {
  const { defaultTime = Infinity } = lineage.find((queue) => queue.defaultTime !== undefined) ?? {};
  const limit = Math.min(defaultTime, longestLimit(lineage));
  return limit === Infinity ? undefined : limit;
}
