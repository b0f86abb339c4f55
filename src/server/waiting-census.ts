/** Counts waiting jobs by queue and reason. The engine works each reason out on request, so this takes its time. */

import type { Backend } from "../backend/backend.js";
import { runSteps, type Steps } from "../backend/steps.js";
import type { ReasonCode } from "../engine/index.js";

/** Users write these names, so they must not become labels. */
export const UNKNOWN_QUEUE = "(unknown)";

/** A count is used again for this many times as long as it took, so that scrapes cannot crowd out scheduling. */
const REST_FACTOR = 20;
const QUICK_MS = 100;

export type WaitingCounts = ReadonlyMap<string, ReadonlyMap<ReasonCode, number>>;

export class WaitingCensus {
  private last: Promise<WaitingCounts> | undefined;
  private goodUntil = 0;

  constructor(private readonly backend: Backend) {}

  take(): Promise<WaitingCounts> {
    const startedAt = performance.now();
    if (this.last && startedAt < this.goodUntil) return this.last;
    this.goodUntil = Infinity;
    this.last = runSteps(this.count()).finally(() => {
      const tookMs = performance.now() - startedAt;
      this.goodUntil = tookMs < QUICK_MS ? 0 : startedAt + REST_FACTOR * tookMs;
    });
    return this.last;
  }

  private *count(): Steps<WaitingCounts> {
    const { engine } = this.backend;
    const counts = new Map<string, Map<ReasonCode, number>>();
    const queues = new Set(engine.queues().map(({ name }) => name));
    for (const { queue, reason } of engine.reasons()) {
      const label = queues.has(queue) ? queue : UNKNOWN_QUEUE;
      const byReason = counts.get(label) ?? new Map<ReasonCode, number>();
      counts.set(label, byReason.set(reason.code, (byReason.get(reason.code) ?? 0) + 1));
      yield;
    }
    return counts;
  }
}
