/** The real driver, with real processes and SQLite, in a temporary folder and without the HTTP server. */

import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import type { Caller, JobState, LogRequest, QueueDefinition, Submission } from "../../src/backend/backend.js";
import { GPU } from "../../src/engine/index.js";
import { type LocalOptions, openLocalBackend, serverOwner } from "../../src/local/index.js";
import { isOrdinaryPid, readProcess } from "../../src/local/launcher/proc.js";

export const ADMIN = serverOwner();

type JobOptions = Partial<Submission> & { cpus?: number; gpus?: number; as?: Caller };

/** Asks until `check` gives something truthy. The deadline only catches hangs. */
export async function until<T>(check: () => T | Promise<T>, what = String(check)) {
  for (const deadline = performance.now() + 45_000; performance.now() < deadline; await sleep(10)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** For every pid that comes from a file or a search: an empty line would read as 0, the whole process group. */
export function asPid(found: string | number | undefined) {
  const pid = Number(found);
  if (!isOrdinaryPid(pid)) throw new Error(`Not the pid of a job's process: "${found}"`);
  return pid;
}

export function isAlive(pid: number) {
  return readProcess(asPid(pid))?.alive === true;
}

export function sendSignal(pid: number, signal: NodeJS.Signals) {
  process.kill(asPid(pid), signal);
}

/** Ends a wrapper and its command at once, as a power cut would. */
export function killGroup(leader: number) {
  process.kill(-asPid(leader), "SIGKILL");
}

/** Shell code that waits until the test calls `touch(name)`. */
export function waitFor(name: string) {
  return `until [ -e ${name} ]; do sleep 0.02; done`;
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "headway-local-"));
  chmodSync(folder, 0o755);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export class Machine {
  /** Where jobs run. */
  readonly dir = temporaryFolder();
  readonly home: string;
  readonly logged: string[] = [];
  debug = false;
  backend!: Awaited<ReturnType<typeof openLocalBackend>>;
  private isOpen = false;

  constructor(private options: Partial<LocalOptions> = {}) {
    this.home = options.home ?? join(this.dir, "home");
    onTestFinished(() => this.dispose());
  }

  get control() {
    return this.backend.control;
  }

  async start(changes: Partial<LocalOptions> = {}) {
    this.options = { ...this.options, ...changes };
    const write = (line: string) => void this.logged.push(line);
    const log = { debug: write, info: write, warn: write, error: write, isLevelEnabled: () => this.debug };
    this.backend = await openLocalBackend({ home: this.home, log, cpus: 4, gpus: 0, ...this.options });
    this.isOpen = true;
    return this;
  }

  async stop() {
    this.isOpen = false;
    await this.backend.close();
  }

  async restart(changes: Partial<LocalOptions> = {}) {
    await this.stop();
    return this.start(changes);
  }

  /** A string runs in `sh`. */
  submission(command: string | string[], { cpus = 1, gpus, as: _, ...options }: JobOptions = {}): Submission {
    return {
      command: typeof command === "string" ? ["sh", "-c", command] : command,
      cwd: this.dir,
      env: { PATH: process.env.PATH ?? "" },
      queue: "default",
      resources: { cpu: cpus, ...(gpus && { [GPU]: gpus }) },
      replicas: 1,
      after: [],
      retries: 0,
      ...options,
    };
  }

  async submit(command: string | string[], options: JobOptions = {}) {
    return (await this.control.submit(this.submission(command, options), options.as ?? ADMIN)).id;
  }

  /** Runs a job to its end. */
  async run(command: string | string[], options: JobOptions = {}) {
    const id = await this.submit(command, options);
    return { ...(await this.ended(id)), output: await this.output(id, { replica: undefined }) };
  }

  queues(...queues: QueueDefinition[]) {
    return this.backend.apply(queues, []);
  }

  /** The job with this id, or all those of the array. */
  jobs(id: string) {
    return this.backend.listJobs({ id }).jobs;
  }

  job(id: string) {
    const [job] = this.jobs(id);
    if (job === undefined) throw new Error(`No job ${id}`);
    return job;
  }

  /** The ledger's. */
  async runs() {
    const runs = [];
    for await (const batch of this.backend.ledger.runs(0)) runs.push(...batch);
    return runs;
  }

  states(id: string) {
    return this.jobs(id).map((job) => job.state);
  }

  why(id: string) {
    const reason = this.backend.engine.standing(id)?.reason;
    return reason && this.backend.refineReason?.(id, reason);
  }

  history(id: string) {
    return this.backend.jobHistory(id).map((event) => event.kind);
  }

  async reaches(id: string, state: JobState) {
    await until(() => this.job(id).state === state, `job ${id} to be ${state}`);
    return this.job(id);
  }

  async ended(id: string) {
    await until(() => this.backend.findJob(id)?.finishedAt, `job ${id} to end`);
    return this.job(id);
  }

  output(id: string, request: Partial<LogRequest> = {}, caller = ADMIN) {
    const { signal } = new AbortController();
    return text(this.control.openLog(id, { follow: false, signal, ...request }, caller));
  }

  touch(name: string) {
    writeFileSync(join(this.dir, name), "");
  }

  read(name: string) {
    return existsSync(join(this.dir, name)) ? readFileSync(join(this.dir, name), "utf8") : "";
  }

  /** The whole lines of a file that jobs write, once there are `count` of them. */
  async lines(name: string, count = 1) {
    const lines = () => this.read(name).split("\n").slice(0, -1);
    await until(() => lines().length >= count, `${count} lines in ${name}`);
    return lines();
  }

  async pids(name: string, count = 1) {
    return (await this.lines(name, count)).map(asPid) as [number, ...number[]];
  }

  private async dispose() {
    if (!this.isOpen) return;
    const unfinished = () =>
      this.backend.listJobs({ states: ["pending", "running"], newestFirst: true }).jobs;
    for (const id of new Set(unfinished().map((job) => job.array?.id ?? job.id))) {
      await this.control.cancel(id, ADMIN).catch(() => {});
    }
    await until(() => unfinished().length === 0, "the jobs that are left to end");
    await this.stop();
  }
}

/** It has 4 CPUs and no GPUs unless told, and is cleared up when the test ends. */
export function startMachine(options: Partial<LocalOptions> = {}) {
  return new Machine(options).start();
}
