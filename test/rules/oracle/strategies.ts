import type { QueueSpec } from "../../../src/engine/index.js";
import { bySubmission, type Job } from "./ledger.js";

/** The priority by which the queue orders the job. */
export function rankOf(queue: QueueSpec, { spec }: Job, now: number): number {
  if (queue.strategy?.startsWith("creationtime")) return 0;
  if (queue.strategy !== "intelligent" || spec.priority >= 7) return spec.priority;
  return Math.min(6, spec.priority + Math.floor((now - spec.submittedAt) / (queue.agingInterval ?? 600)));
}

/** Below 0 if `a` is ahead. Within a priority `adaptive` has an order of its own, which is left open here. */
export function compareInLine(queue: QueueSpec, a: Job, b: Job, now: number): number {
  return (
    rankOf(queue, b, now) - rankOf(queue, a, now) || (queue.strategy === "adaptive" ? 0 : bySubmission(a, b))
  );
}

/** For how long a job holds the line once it has failed. */
export function holdSeconds(queue: QueueSpec, { spec }: Job): number {
  if (queue.strategy?.endsWith("fifo")) return Infinity;
  if (queue.strategy === "intelligent") return spec.priority >= 7 ? Infinity : 0;
  return queue.strategy === "balance" ? (queue.patience ?? 180) : 0;
}

export function reserves({ strategy }: QueueSpec): boolean {
  return strategy === "backfill" || strategy === "adaptive";
}

/** Until 20 jobs have finished, the default is at least a day, which no scenario lasts. */
export function reserveAfter(queue: QueueSpec): number {
  return queue.reserveAfter ?? Infinity;
}
