/** Which changes to the queues are allowed, and what they do, whoever makes them and on either driver. */

import type { QueueDefinition } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { childrenOf, lineageIn, withChanges } from "../backend/queue-tree.js";
import { checkQueueTree } from "../engine/queues/check-tree.js";
import { DEFAULT_QUEUE, ROOT_QUEUE } from "../engine/queues/defaults.js";
import { findClash, noSuchQueue } from "./queue-rules.js";

type Queues = readonly QueueDefinition[];

export const DEFAULT_AS_PARENT =
  "Queue default takes no jobs while it has queues below it. A job that names no queue then does not run, " +
  "unless just one queue names its user.";

export function withoutUnset<Value extends object>(value: Value): Value {
  const entries = Object.entries(value).filter(([, setting]) => setting !== undefined && setting !== null);
  return Object.fromEntries(entries) as Value;
}

/** Null gives a setting its default again. */
export function applyChange(current: QueueDefinition, change: object): QueueDefinition {
  return withoutUnset({ ...current, ...change, name: current.name });
}

/** The root exists even where nobody has given it settings. */
export function requireDefinition(present: Queues, name: string): QueueDefinition {
  const queue = present.find((each) => each.name === name);
  if (queue) return queue;
  if (name === ROOT_QUEUE) return { name };
  throw noSuchQueue(present, name);
}

export function checkIsNew(present: Queues, name: string): void {
  if (name === ROOT_QUEUE) {
    throw new HeadwayError(
      "conflict",
      "Queue root exists already, as the top of the tree: its settings bind all queues together. Choose another name.",
    );
  }
  if (present.some((queue) => queue.name === name))
    throw new HeadwayError("conflict", `Queue ${name} exists already. \`headway queue set\` changes it.`);
}

/** Refuses a change that breaks the tree. A branch that is broken already does not stand in the way. */
export function checkChange(present: Queues, changed: Queues, alsoWrong: readonly string[] = []): void {
  const known = new Set(checkQueueTree(present).map(({ message }) => message));
  const problems = [
    ...checkQueueTree(withChanges(present, changed)).flatMap(({ message }) =>
      known.has(message) ? [] : message,
    ),
    ...changed.flatMap((queue) => findClash(queue) ?? []),
    ...alsoWrong,
  ];
  if (problems.length > 0) throw new HeadwayError("invalid", problems.join("\n"));
}

/** What an allowed change brings about that its author may not expect. */
export function warnOfChange(present: Queues, changed: Queues): string[] {
  const after = withChanges(present, changed);
  const isParent = (queues: Queues): boolean => childrenOf(queues, DEFAULT_QUEUE).length > 0;
  const opened = changed.filter(({ closed }) => closed === false);
  return [
    ...(isParent(after) && !isParent(present) ? [DEFAULT_AS_PARENT] : []),
    ...opened.flatMap(({ name }) =>
      lineageIn(after, name)
        .filter(({ closed }) => closed)
        .map((above) => `Queue ${name} stays closed while ${above.name}, above it, is closed.`),
    ),
  ];
}

export function checkDeletion(present: Queues, name: string): void {
  if (!present.some((queue) => queue.name === name)) throw noSuchQueue(present, name);
  if (name === DEFAULT_QUEUE)
    throw new HeadwayError(
      "invalid",
      "Queue default always exists. `headway queue close default` closes it.",
    );
  // The root loses only its settings.
  const children = name === ROOT_QUEUE ? [] : childrenOf(present, name);
  if (children.length === 0) return;
  throw new HeadwayError(
    "conflict",
    `Queue ${name} has queues below it: ${children.join(", ")}. Move or delete them first.`,
  );
}

export function checkIsEmpty(name: string, unfinishedJobs: number): void {
  if (unfinishedJobs === 0) return;
  throw new HeadwayError("conflict", `Queue ${name} has unfinished jobs. Cancel them, or wait for them.`);
}
