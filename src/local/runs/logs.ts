/** A job's wrapper writes its log file, so the server holds none of the output and can stop at any time. */

import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { type FileHandle, open, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { LogPart, LogPartRequest, LogRequest } from "../../backend/backend.js";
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
    if (!hasRun(job) && (!follow || isFinished(job.state))) continue;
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

export async function readLogPart(home: Home, job: Job, request: LogPartRequest): Promise<LogPart> {
  if (!hasRun(job)) return { bytes: Buffer.alloc(0), from: request.from, to: request.from };
  const path = home.logOf(job.id, request.replica);
  const size = await sizeOf(path);
  const from = Math.max(request.from > size ? 0 : request.from, size - request.tailBytes);
  const reader = new LogReader(path, undefined, from);
  const chunks: Buffer[] = [];
  for await (const chunk of reader.readNew(false)) chunks.push(chunk);
  return { bytes: Buffer.concat(chunks), from, to: reader.position ?? from };
}

function hasRun({ startedAt, retriesUsed, preemptedBy, requeuedAt }: Job): boolean {
  return (startedAt ?? preemptedBy ?? requeuedAt) !== undefined || retriesUsed > 0;
}

class LogReader {
  constructor(
    private readonly path: string,
    private readonly tailBytes = Infinity,
    public position?: number,
  ) {}

  /** What the file has gained since the last call. With `wholeLines`, a line that is still growing is left. */
  async *readNew(wholeLines: boolean): AsyncGenerator<Buffer> {
    const size = await sizeOf(this.path);
    this.position ??= Math.max(0, size - this.tailBytes);
    // Its owner has emptied it.
    if (size < this.position) this.position = 0;
    if (size === this.position) return;

    const file = await open(this.path, "r");
    try {
      while (this.position < size) {
        let chunk = await readChunk(file, this.position, size);
        // What `trimLog` has cut out reads as zeros.
        const cut = chunk.includes(0) ? await readCut(this.path) : undefined;
        if (cut && this.position < cut.to && this.position + chunk.length > cut.from) {
          const before = chunk.subarray(0, Math.max(0, cut.from - this.position));
          const missed = formatAmount(MEMORY, cut.to - this.position - before.length);
          this.position = cut.to;
          yield Buffer.concat([
            before,
            Buffer.from(`\n[headway: ${missed} of this log were dropped here]\n`),
          ]);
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

/** The bytes of a log that have been dropped. */
interface Cut {
  readonly from: number;
  readonly to: number;
}

/** By path. While a trim is under way, the hole is larger than its record says. */
const trims = new Map<string, Promise<void>>();

/**
 * Of a log that holds more than `maxBytes`, keeps a quarter of that at the beginning and half of it at the end, and
 * gives back the disk space in between. A hole moves nothing, so the job and its readers go on undisturbed.
 */
export async function trimLog(path: string, maxBytes: number): Promise<void> {
  // This runs for every job, and costs a tenth of the asynchronous call.
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (size <= maxBytes) return;
  const earlier = await readCut(path);
  if (earlier && size - (earlier.to - earlier.from) <= maxBytes) return;
  const head = Math.floor(maxBytes / 4);
  const cut = { from: Math.min(head, earlier?.from ?? head), to: size - Math.ceil(maxBytes / 2) };
  const trim = punch(path, cut).finally(() => trims.delete(path));
  trims.set(
    path,
    trim.catch(() => {}),
  );
  await trim;
}

/** The hole comes first: on a full disk, it makes the room for its record. */
async function punch(path: string, { from, to }: Cut): Promise<void> {
  await promisify(execFile)("fallocate", ["--punch-hole", `--offset=${from}`, `--length=${to - from}`, path]);
  await writeFile(`${path}.dropping`, `${to} ${from}`, { mode: 0o600 });
  await rename(`${path}.dropping`, `${path}.dropped`);
}

/** A record without a beginning is of a log whose start was dropped. One beyond the end is of a log since emptied. */
async function readCut(path: string): Promise<Cut | undefined> {
  await trims.get(path);
  const [to = 0, from = 0] = (await readFile(`${path}.dropped`, "utf8").catch(() => ""))
    .split(" ")
    .map(Number);
  return to > from && to <= (await sizeOf(path)) ? { from, to } : undefined;
}

export async function removeLog(path: string): Promise<void> {
  await rm(path, { force: true });
  await rm(`${path}.dropped`, { force: true });
}

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}
