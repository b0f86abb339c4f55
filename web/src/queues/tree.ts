import { definitionsIn, lineageOf } from "../../../src/backend/queue-tree";
import type { Queue, QueueList } from "../../../src/server/api";

export type Definition = Queue["definition"];

/** For each queue, its settings and those of the queues above it, nearest first. */
export function lineagesIn(list: QueueList): (queue: string) => Definition[] {
  const byName = new Map(
    definitionsIn(list).map((definition) => [definition.name, definition as Definition]),
  );
  return (queue) =>
    lineageOf(
      queue,
      (name) => byName.get(name),
      ({ parent }) => parent,
    );
}

/** One column of the lines that join a row to the queues above it. */
interface Guide {
  readonly below: string;
  readonly shape: "fork" | "last" | "through" | "blank";
}

export interface TreeRow {
  readonly queue: Queue;
  readonly guides: readonly Guide[];
}

/**
 * The queues in reading order, each followed by those below it. On Kubernetes a tree may be broken, so a queue
 * whose parent is missing or in a cycle is listed at the top level rather than lost.
 */
export function treeRows(queues: readonly Queue[], under?: string): TreeRow[] {
  const unlisted = new Map(queues.map((queue) => [queue.name, queue]));
  const rows: TreeRow[] = [];

  function childrenOf(queue: Queue | undefined): Queue[] {
    return queue?.children.flatMap((name) => unlisted.get(name) ?? []) ?? [];
  }

  function visit(queue: Queue, guides: readonly Guide[]): void {
    if (!unlisted.delete(queue.name)) return;
    rows.push({ queue, guides });
    const inherited = guides.map(({ below, shape }): Guide => {
      return { below, shape: shape === "fork" || shape === "through" ? "through" : "blank" };
    });
    const children = childrenOf(queue);
    for (const child of children) {
      visit(child, [...inherited, { below: queue.name, shape: child === children.at(-1) ? "last" : "fork" }]);
    }
  }

  for (const top of under === undefined ? queues : childrenOf(unlisted.get(under))) visit(top, []);
  return rows;
}
