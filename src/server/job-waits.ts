import { EventEmitter } from "node:events";
import type { Backend } from "../backend/backend.js";
import { isFinished } from "./job-lookup.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Lets requests wait for jobs to end. A job's change costs nothing to those who wait for another. */
export class JobWaits {
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(backend: Backend) {
    backend.subscribe((event) => {
      if (event.type === "job") this.changes.emit(`job ${event.id}`);
    });
  }

  /** Resolves when the job or the whole array has ended or is gone, or when time is up, or when `signal` fires. */
  async untilEnded(among: Backend, id: string, timeoutMs: number, signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    for (let job = among.findJob(id); job && !isFinished(job.state); job = among.findJob(id)) {
      const leftMs = deadline - performance.now();
      if (leftMs <= 0 || signal.aborted) return;
      await this.nextChange(job.array?.id === id ? id : job.id, Math.min(leftMs, LONGEST_TIMER_MS), signal);
    }
  }

  private nextChange(id: string, timeoutMs: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const settle = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", settle);
        this.changes.off(`job ${id}`, settle);
        resolve();
      };
      const timer = setTimeout(settle, timeoutMs);
      signal.addEventListener("abort", settle);
      this.changes.on(`job ${id}`, settle);
    });
  }
}
