/**
 * The record of each run, as lines of JSON. Every process writes what it sees to files of its own, one for each month,
 * so replicas can share a volume without locks. A reader takes each run once.
 */

import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { appendFile, mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Log } from "../../backend/backend.js";
import { ownTurn } from "../../backend/steps.js";
import type { KeyedRun } from "./meter.js";

const BATCH = 250;
/** Room for clocks that differ, and for a run that was recorded late. */
const MARGIN_SECONDS = 600;
const MAX_UNWRITTEN = 100_000;

export class RunFiles {
  /** When the first process began to write here. */
  since = Date.now() / 1000;
  private readonly writer = randomUUID().slice(0, 8);
  private unwritten: KeyedRun[] = [];
  private writing: Promise<void> = Promise.resolve();
  /** Runs that ended before this were recorded by an earlier process. */
  private recordedThrough = 0;
  private isFailing = false;

  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  async open(): Promise<void> {
    try {
      await mkdir(this.folder, { recursive: true });
      const path = join(this.folder, "since");
      await writeFile(path, `${new Date().toISOString()}\n`, { flag: "wx" }).catch(() => {});
      this.since = Date.parse((await readFile(path, "utf8")).trim()) / 1000 || this.since;
      for (const name of await this.files()) {
        const { mtimeMs } = await stat(join(this.folder, name));
        this.recordedThrough = Math.max(this.recordedThrough, mtimeMs / 1000 - MARGIN_SECONDS);
      }
    } catch (error) {
      this.noteFailure(error);
    }
  }

  add(run: KeyedRun): void {
    if (run.finishedAt < this.recordedThrough || this.unwritten.length >= MAX_UNWRITTEN) return;
    if (this.unwritten.push(run) === 1) void this.flush();
  }

  /** What cannot be written is kept for the next call. */
  flush(): Promise<void> {
    this.writing = this.writing.then(() => this.write().catch((error) => this.noteFailure(error)));
    return this.writing;
  }

  /** Month by month. */
  async *read(since: number): AsyncGenerator<KeyedRun[]> {
    await this.flush();
    const given = new Set<string>();
    const isWanted = ({ key, finishedAt }: KeyedRun): boolean =>
      finishedAt >= since && given.size < given.add(key).size;
    for (const name of (await this.files()).filter((it) => it >= monthOf(since))) {
      let batch: KeyedRun[] = [];
      for await (const line of createInterface({ input: createReadStream(join(this.folder, name)) })) {
        const run = parseLine(line);
        if (!run || !isWanted(run) || batch.push(run) < BATCH) continue;
        yield batch;
        batch = [];
        await ownTurn();
      }
      yield batch;
    }
    yield this.unwritten.filter(isWanted);
  }

  private async files(): Promise<string[]> {
    return (await readdir(this.folder).catch(() => [])).filter((name) => name.endsWith(".jsonl")).sort();
  }

  private async write(): Promise<void> {
    for (let first = this.unwritten[0]; first; first = this.unwritten[0]) {
      const month = monthOf(first.finishedAt);
      const runs = new Set(this.unwritten.filter((run) => monthOf(run.finishedAt) === month));
      // The newline comes first, so that a write that was cut short spoils no other.
      const text = [...runs].map((run) => `\n${JSON.stringify(run)}`).join("");
      await appendFile(join(this.folder, `${month}.${this.writer}.jsonl`), text);
      this.unwritten = this.unwritten.filter((run) => !runs.has(run));
      this.isFailing = false;
    }
  }

  private noteFailure(error: unknown): void {
    if (!this.isFailing) this.log.warn(`Cannot record runs in ${this.folder}: ${(error as Error).message}`);
    this.isFailing = true;
  }
}

function monthOf(time: number): string {
  return new Date(Math.max(0, time) * 1000).toISOString().slice(0, 7);
}

function parseLine(line: string): KeyedRun | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
