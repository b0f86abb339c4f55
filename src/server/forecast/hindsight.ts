import { existsSync, readFileSync } from "node:fs";
import { z } from "zod";
import type { Backend, Log } from "../../backend/backend.js";
import { replaceFile } from "../../backend/files.js";
import { type Biases, type Prediction, TrackRecord } from "../../engine/index.js";

const SAVE_AFTER_MS = 10_000;

const saved = z.object({
  open: z.array(
    z.object({ job: z.string(), queue: z.string(), madeAt: z.number(), wait: z.number().min(0) }),
  ),
  outcomes: z.array(z.object({ queue: z.string(), ratio: z.number().positive() })),
});

/** Compares forecasts with what happened, and keeps the result in a file. Without that, forecasts only get a little worse. */
export class Hindsight {
  private readonly record: TrackRecord;
  private saveTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly backend: Pick<Backend, "findJob">,
    private readonly path: string,
    private readonly log: Log,
  ) {
    this.record = this.load();
  }

  /** Takes in the jobs that have started since it was last asked. */
  biases(): Biases {
    for (const id of this.record.jobs) {
      const job = this.backend.findJob(id);
      if (job?.state === "pending") continue;
      this.record.settle(id, job?.startedAt);
      this.saveSoon();
    }
    return this.record.biases;
  }

  note(predictions: readonly Prediction[]): void {
    for (const prediction of predictions) if (this.record.note(prediction)) this.saveSoon();
  }

  save(): void {
    if (!this.saveTimer) return;
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    try {
      replaceFile(this.path, JSON.stringify(this.record));
    } catch (error) {
      this.log.warn(`${(error as Error).message}. A restart will forget how forecasts turned out.`);
    }
  }

  private saveSoon(): void {
    this.saveTimer ??= setTimeout(() => this.save(), SAVE_AFTER_MS).unref();
  }

  private load(): TrackRecord {
    try {
      if (existsSync(this.path))
        return new TrackRecord(saved.parse(JSON.parse(readFileSync(this.path, "utf8"))));
    } catch {
      this.log.warn(`Cannot read ${this.path}, so forecasts begin a new record.`);
    }
    return new TrackRecord();
  }
}
