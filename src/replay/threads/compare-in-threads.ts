/** `compare` on all of the machine's cores. */

import { on } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { HeadwayError } from "../../backend/errors.js";
import { type CompareOptions, planComparison, replayInTurn } from "../compare.js";
import type { Comparison } from "../comparison.js";
import type { Schedule } from "../replay.js";
import type { Trace } from "../trace.js";
import type { Message, Setting } from "./worker.js";

/** With fewer, starting a thread and warming it up costs more than it saves. */
const LEAST_JOBS = 10_000;
/** Each thread has its own copy of the jobs, and they may all wait at once. */
const THREAD_BYTES = { fixed: 100e6, perJob: 1000 };

export async function compareInThreads(trace: Trace, options: CompareOptions): Promise<Comparison> {
  const plan = planComparison(trace, options);
  const { workload, variants } = plan;
  const jobs = workload.jobs.length;
  const fitting = Math.floor(process.availableMemory() / (THREAD_BYTES.fixed + THREAD_BYTES.perJob * jobs));
  const threads = Math.min(availableParallelism(), variants.length, fitting);
  if (threads < 2 || jobs < LEAST_JOBS) return replayInTurn(plan, options);

  const workerData: Setting = { workload, legacyBlocking: options.legacyBlocking };
  const schedules: Schedule[] = [];
  const progress = variants.map(() => 0);
  // The strategies that take longest are listed last.
  const left = [...variants.keys()];

  async function keepBusy(worker: Worker): Promise<void> {
    const messages = on(worker, "message");
    for (let index = left.pop(); index !== undefined; index = left.pop()) {
      worker.postMessage(variants[index]);
      while (!schedules[index]) {
        const [message] = (await messages.next()).value as [Message];
        if ("refusal" in message) throw new HeadwayError("invalid", message.refusal);
        if (message.schedule) schedules[index] = message.schedule;
        progress[index] = message.fraction;
        options.onProgress?.(progress.reduce((sum, fraction) => sum + fraction) / variants.length);
      }
    }
  }

  const script = new URL("./worker.js", import.meta.url);
  const workers = Array.from({ length: threads }, () => new Worker(script, { workerData }));
  try {
    await Promise.all(workers.map(keepBusy));
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
  return plan.finish(schedules);
}
