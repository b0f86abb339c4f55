/** The ways in which one workload is replayed, and which of them must give the same schedule. */

import { QUEUE_DEFAULTS, type QueueSpec, type StrategyName } from "../engine/index.js";
import type { Workload } from "./workload.js";

/** What one replay sets on all queues. Each keeps its own setting where none is given. */
export type Variant = Pick<QueueSpec, "strategy" | "fairShare" | "halfLife">;

const LEGACY_MEANING: Partial<Record<StrategyName, StrategyName>> = {
  "creationtime-based-traverse": "creationtime-based-fifo",
  "priority-based-fifo": "priority-based-traverse",
};

/** Gives equal keys to variants that can't differ. Most traces have no priorities, which is all that some differ by. */
export function scheduleKeys(
  { jobs, queues }: Workload,
  legacyBlocking: boolean,
): (variant: Variant) => string {
  const priorities = new Map<string, number | "several">();
  for (const { queue, priority } of jobs) {
    priorities.set(queue, (priorities.get(queue) ?? priority) === priority ? priority : "several");
  }

  function behaviourOf({
    name,
    strategy: given,
    fairShare,
    fifoPriority = QUEUE_DEFAULTS.fifoPriority,
  }: QueueSpec): unknown {
    const strategy = (legacyBlocking && given && LEGACY_MEANING[given]) || given;
    const priority = priorities.get(name);
    if (priority === undefined) return undefined;
    // Past use reorders a priority, and so tells apart those that have one from those that have none.
    if (fairShare === "past-use") return `${given} by use`;
    if (priority === "several") return strategy;
    // Among jobs of one priority, the oldest has aged most.
    if (strategy === "intelligent") return priority >= fifoPriority ? "fifo" : "traverse";
    return strategy?.replace(/^\w+-based-/, "");
  }
  return (variant) =>
    JSON.stringify([variant.fairShare, queues.map((queue) => behaviourOf({ ...queue, ...variant }))]);
}
