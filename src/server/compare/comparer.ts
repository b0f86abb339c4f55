import { Worker } from "node:worker_threads";
import type { Backend } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { Comparison } from "../../replay/comparison.js";
import { MORE_HEAP_ADVICE } from "../../replay/heap.js";
import { historyCsv } from "../../replay/history.js";
import type { CompareNews } from "../api.js";
import type { CompareSettings } from "../schemas/compare.js";
import type { CompareTask } from "./worker.js";

const MAX_HEAP_MB = 1024;
const MAX_MINUTES = 10;
const USE_SIMULATE = 'Run "headway simulate" on it instead.';

export interface CompareRequest {
  readonly settings: CompareSettings;
  readonly nodesFile: Uint8Array | undefined;
  /** Ends the work. */
  readonly signal: AbortSignal;
  /** Hears all but the outcome. */
  readonly onNews?: ((news: CompareNews) => void) | undefined;
}

/** Replays traces in a thread of their own, one at a time. */
export class Comparer {
  private busy = false;

  constructor(private readonly legacyBlocking: boolean) {}

  /** Returns the function that ends the turn. */
  takeTurn(): () => void {
    if (this.busy)
      throw new HeadwayError("unavailable", "Another comparison is running. Try again when it ends.");
    this.busy = true;
    return () => {
      this.busy = false;
    };
  }

  compareUpload(file: Uint8Array, request: CompareRequest): Promise<Comparison> {
    return this.run({ name: request.settings.name ?? "the uploaded trace", chunks: [file] }, request);
  }

  async compareHistory(backend: Backend, request: CompareRequest): Promise<Comparison> {
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    for await (const text of historyCsv(backend.ledger.runs(0))) {
      if (request.signal.aborted) throw abandoned();
      chunks.push(new TextEncoder().encode(text));
    }
    if (chunks.length === 1) {
      throw new HeadwayError(
        "invalid",
        "No job has finished on this server yet, so there is no history to replay.",
      );
    }

    const nodes = backend.engine.nodes().map(({ name, capacity }) => ({ name, capacity }));
    // A queue that is closed today was open when its jobs ran.
    const queues = backend.listQueues().map((queue) => ({ ...queue, closed: false }));
    const handedOver = chunks.map(({ buffer }) => buffer);
    return this.run({ name: "this server's history", chunks, nodes, queues }, request, handedOver);
  }

  /** What is in `transferList` is not copied, which for a long history would hold up the server. */
  private run(
    trace: Pick<CompareTask, "name" | "chunks" | "nodes" | "queues">,
    { settings, nodesFile, signal, onNews }: CompareRequest,
    transferList: ArrayBuffer[] = [],
  ): Promise<Comparison> {
    const worker = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: {
        ...trace,
        settings,
        nodesFile,
        legacyBlocking: this.legacyBlocking,
      } satisfies CompareTask,
      transferList,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    let timer: NodeJS.Timeout | undefined;

    return new Promise<Comparison>((resolve, reject) => {
      const refuse = (message: string): void => reject(new HeadwayError("invalid", message));
      if (signal.aborted) reject(abandoned());
      signal.addEventListener("abort", () => reject(abandoned()));
      timer = setTimeout(
        () => refuse(`Replaying ${trace.name} takes more than ${MAX_MINUTES} minutes. ${USE_SIMULATE}`),
        MAX_MINUTES * 60_000,
      );
      worker.on("message", (news: CompareNews) => {
        if ("comparison" in news) resolve(news.comparison);
        else if ("refusal" in news) refuse(news.refusal.replace(MORE_HEAP_ADVICE, USE_SIMULATE));
        else onNews?.(news);
      });
      worker.once("error", (error: NodeJS.ErrnoException) => {
        if (error.code !== "ERR_WORKER_OUT_OF_MEMORY") reject(error);
        else refuse(`Replaying ${trace.name} needs more than ${MAX_HEAP_MB} MB of memory. ${USE_SIMULATE}`);
      });
    }).finally(() => {
      clearTimeout(timer);
      void worker.removeAllListeners("message").terminate();
    });
  }
}

function abandoned(): HeadwayError {
  return new HeadwayError("invalid", "The comparison was abandoned.");
}
