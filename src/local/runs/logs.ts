/** Jobs write straight to their log files, so the server holds none of their output and can stop at any time. */

import { execFile } from "node:child_process";
import { type FileHandle, open, readFile, rm, stat, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { LogRequest } from "../../backend/backend.js";
import { formatAmount, MEMORY } from "../../engine/index.js";
import { isFinished, type Job } from "../jobs/job.js";
import type { Home } from "../machine/home.js";

const CHUNK_BYTES = 256 * 1024;
const POLL_MS = 50;
const NEWLINE = 0x0a;

export function logPaths(home: Home, job: Job): string[] {
  return Array.from({ length: job.template.replicas }, (_, rank) => home.logOf(job.id, rank));
}

/** Job after job. Without `replica`, all of a job's replicas take turns. */
export async function* readLogs(
  home: Home,
  jobs: readonly Job[],
  { replica, tailBytes, follow }: LogRequest,
  keepsGoing: () => boolean,
): AsyncGenerator<Buffer> {
  for (const job of jobs) {
    const hasRun = job.startedAt !== undefined || job.retriesUsed > 0 || job.preemptedBy !== undefined;
    if (!hasRun && (!follow || isFinished(job.state))) continue;
    const paths = replica === undefined ? logPaths(home, job) : [home.logOf(job.id, replica)];
    const readers = paths.map((path) => new LogReader(path, tailBytes));
    for (;;) {
      if (!keepsGoing()) return;
      // Decided before reading, so that the last round sees all that the job wrote.
      const isLastRound = !follow || isFinished(job.state);
      const wholeLines = !isLastRound && readers.length > 1;
      for (const reader of readers) yield* reader.readNew(wholeLines);
      if (isLastRound) break;
      await sleep(POLL_MS);
    }
  }
}

class LogReader {
  private position: number | undefined;

  constructor(
    private readonly path: string,
    private readonly tailBytes = Infinity,
  ) {}

  /** What the file has gained since the last call. With `wholeLines`, a line that is still growing is left. */
  async *readNew(wholeLines: boolean): AsyncGenerator<Buffer> {
    const size = await sizeOf(this.path);
    this.position ??= Math.max(0, size - this.tailBytes);
    // The job has emptied it, as `> /dev/stdout` does.
    if (size < this.position) this.position = 0;
    if (size === this.position) return;

    const file = await open(this.path, "r");
    try {
      while (this.position < size) {
        let chunk = await readChunk(file, this.position, size);
        // What `trimLog` has dropped reads as zeros.
        const dropped = chunk.includes(0) ? await droppedBytes(this.path) : 0;
        if (this.position < dropped && dropped <= (await sizeOf(this.path))) {
          this.position = dropped;
          yield Buffer.from(
            `[headway: the first ${formatAmount(MEMORY, dropped)} of this log were dropped]\n`,
          );
          continue;
        }
        const linesEnd = chunk.lastIndexOf(NEWLINE) + 1;
        if (wholeLines && (linesEnd > 0 || chunk.length < CHUNK_BYTES)) chunk = chunk.subarray(0, linesEnd);
        if (chunk.length === 0) return;
        this.position += chunk.length;
        yield chunk;
      }
    } finally {
      await file.close();
    }
  }
}

async function readChunk(file: FileHandle, position: number, end: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
  const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
  return buffer.subarray(0, bytesRead);
}

/**
 * Gives back the disk space of the start of a log that holds more than `maxBytes`, and keeps the last half of that.
 * A hole moves nothing, so the job and its readers go on undisturbed.
 */
export async function trimLog(path: string, maxBytes: number): Promise<void> {
  const size = await sizeOf(path);
  if (size <= maxBytes || size - (await droppedBytes(path)) <= maxBytes) return;
  const length = String(size - Math.ceil(maxBytes / 2));
  await promisify(execFile)("fallocate", ["--punch-hole", "--length", length, path]);
  await writeFile(`${path}.dropped`, length, { mode: 0o600 });
}

export async function removeLog(path: string): Promise<void> {
  await rm(path, { force: true });
  await rm(`${path}.dropped`, { force: true });
}

async function droppedBytes(path: string): Promise<number> {
  return Number(await readFile(`${path}.dropped`, "utf8").catch(() => 0));
}

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}
