/** Counts waiting jobs by queue and reason. The engine works each reason out on request, so this takes its time. */

import type { Backend, JobRecord } from "../backend/backend.js";
import { runSteps, type Steps } from "../backend/steps.js";
import type { ReasonCode } from "../engine/index.js";

/** Users write these names, so they must not become labels. */
export const UNKNOWN_QUEUE = "(unknown)";

const PAGE_SIZE = 200;
/** A count is used again for this many times as long as it took, so that scrapes cannot crowd out scheduling. */
const REST_FACTOR = 20;
const QUICK_MS = 100;

export type WaitingCounts = ReadonlyMap<string, ReadonlyMap<ReasonCode, number>>;

export class WaitingCensus {
  private last: Promise<WaitingCounts> | undefined;
  private goodUntil = 0;

  constructor(private readonly backend: Backend) {}

  /** `jobs` are those that may name a queue which does not exist. */
  take(jobs: readonly JobRecord[]): Promise<WaitingCounts> {
    const startedAt = performance.now();
    if (this.last && startedAt < this.goodUntil) return this.last;
    this.goodUntil = Infinity;
    this.last = runSteps(this.count(jobs)).finally(() => {
      const tookMs = performance.now() - startedAt;
      this.goodUntil = tookMs < QUICK_MS ? 0 : startedAt + REST_FACTOR * tookMs;
    });
    return this.last;
  }

  private *count(jobs: readonly JobRecord[]): Steps<WaitingCounts> {
    const { engine } = this.backend;
    const counts = new Map<string, Map<ReasonCode, number>>();
    const add = (queue: string, code: ReasonCode): void => {
      const byReason = counts.get(queue) ?? new Map<ReasonCode, number>();
      counts.set(queue, byReason.set(code, (byReason.get(code) ?? 0) + 1));
    };
    const queues = new Set(engine.queues().map(({ name }) => name));
    for (const queue of queues) {
      for (let offset = 0, isLast = false; !isLast; offset += PAGE_SIZE) {
        const page = engine.line(queue, { offset, limit: PAGE_SIZE });
        for (const { reason } of page) add(queue, reason.code);
        isLast = page.length < PAGE_SIZE;
        yield;
      }
    }
    for (const { queue, state } of jobs) {
      if (state === "pending" && !queues.has(queue)) add(UNKNOWN_QUEUE, "QueueNotFound");
    }
    return counts;
  }
}
