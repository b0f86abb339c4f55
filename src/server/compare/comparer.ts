import { Worker } from "node:worker_threads";
import type { Backend } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { CPU, GPU, type Resources } from "../../engine/index.js";
import type { Comparison } from "../../replay/comparison.js";
import { historyCsv } from "../../replay/history.js";
import type { Context } from "../context.js";
import type { CompareAnswer, CompareTask } from "./worker.js";

const MAX_HEAP_MB = 1024;
const MAX_MINUTES = 10;
const USE_SIMULATE = 'Run "headway simulate" on it instead.';

interface CompareOptions {
  readonly name?: string;
  readonly cpus?: number;
  readonly gpus?: number;
}

function pooledCapacity({ cpus, gpus }: CompareOptions): Resources | undefined {
  if (cpus === undefined && gpus === undefined) return undefined;
  return { ...(cpus !== undefined && { [CPU]: cpus }), ...(gpus !== undefined && { [GPU]: gpus }) };
}

/** Replays traces in a thread of their own, one at a time. */
export class Comparer {
  private busy = false;

  constructor(private readonly context: Context) {}

  /** Returns the function that ends the turn. */
  takeTurn(): () => void {
    if (this.busy)
      throw new HeadwayError("unavailable", "Another comparison is running. Try again when it ends.");
    this.busy = true;
    return () => {
      this.busy = false;
    };
  }

  compareUpload(file: Uint8Array, options: CompareOptions, signal: AbortSignal): Promise<Comparison> {
    const setting = { capacity: pooledCapacity(options) };
    return this.run({ name: options.name ?? "the uploaded trace", chunks: [file], setting }, signal);
  }

  async compareHistory(backend: Backend, options: CompareOptions, signal: AbortSignal): Promise<Comparison> {
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    for await (const text of historyCsv(backend.ledger.runs(0))) chunks.push(new TextEncoder().encode(text));
    if (chunks.length === 1) {
      throw new HeadwayError(
        "invalid",
        "No job has finished on this server yet, so there is no history to replay.",
      );
    }

    const capacity = pooledCapacity(options);
    const nodes = backend.engine.nodes().map(({ name, capacity }) => ({ name, capacity }));
    // A queue that is closed today was open when its jobs ran.
    const queues = backend.listQueues().map((queue) => ({ ...queue, closed: false }));
    const setting = capacity ? { capacity, queues } : { nodes, queues };
    const handedOver = chunks.map(({ buffer }) => buffer);
    return this.run({ name: "this server's history", chunks, setting }, signal, handedOver);
  }

  /** What is in `transferList` is not copied, which for a long history would hold up the server. */
  private run(task: CompareTask, signal: AbortSignal, transferList: ArrayBuffer[] = []): Promise<Comparison> {
    const { legacyBlocking } = this.context.settings;
    const worker = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: { ...task, setting: { ...task.setting, legacyBlocking } } satisfies CompareTask,
      transferList,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    let timer: NodeJS.Timeout | undefined;

    return new Promise<Comparison>((resolve, reject) => {
      const refuse = (message: string): void => reject(new HeadwayError("invalid", message));
      const abandon = (): void => refuse("The comparison was abandoned.");
      if (signal.aborted) abandon();
      signal.addEventListener("abort", abandon);
      timer = setTimeout(
        () => refuse(`Replaying ${task.name} takes more than ${MAX_MINUTES} minutes. ${USE_SIMULATE}`),
        MAX_MINUTES * 60_000,
      );
      worker.once("message", (answer: CompareAnswer) => {
        if ("refusal" in answer) refuse(answer.refusal);
        else resolve(answer.comparison);
      });
      worker.once("error", (error: NodeJS.ErrnoException) => {
        if (error.code !== "ERR_WORKER_OUT_OF_MEMORY") reject(error);
        else refuse(`Replaying ${task.name} needs more than ${MAX_HEAP_MB} MB of memory. ${USE_SIMULATE}`);
      });
    }).finally(() => {
      clearTimeout(timer);
      void worker.terminate();
    });
  }
}
