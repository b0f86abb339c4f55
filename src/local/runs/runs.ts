import { randomUUID } from "node:crypto";
import type { Log } from "../../backend/backend.js";
import type { SignalRequest } from "../../backend/job-options.js";
import type { StartedTask } from "../../engine/index.js";
import type { GpuPool } from "../gpus/gpu-pool.js";
import type { Tenant, Tenants } from "../gpus/gpu-use.js";
import type { Job, Run, Stop } from "../jobs/job.js";
import type { LiveJobs } from "../jobs/live-jobs.js";
import { Launcher, type LauncherListener } from "../launcher/launcher.js";
import { readBootId } from "../launcher/proc.js";
import type { TaskEnd } from "../launcher/protocol.js";
import { type Clock, steadySeconds } from "../machine/clock.js";
import type { Journal } from "../store/journal.js";
import type { ActiveRun } from "./active-run.js";
import { Outbox, type OutboxContext } from "./outbox.js";
import { chooseFreePort } from "./ports.js";
import { findTaskKeys } from "./process-owners.js";
import { settle } from "./settle.js";
import { TimeLimit, type TimeLimitListener } from "./time-limit.js";
import { isFailure, judge, memoryFailure, replicaFailure } from "./verdict.js";

/** The first reason to stop a run stands, unless a later one is higher here. */
const PRECEDENCE: Partial<Record<Stop["cause"], number>> = { requeue: 1, cancel: 2 };

export interface RunsContext extends OutboxContext {
  readonly live: LiveJobs;
  readonly journal: Journal;
  readonly clock: Clock;
  readonly log: Log;
  readonly pool: GpuPool;
  /** Resolves once the GPUs have been read anew. Undefined if they cannot be. */
  readonly checkGpus: () => Promise<unknown> | undefined;
  /** Something has happened that a pass should see. */
  readonly changed: () => void;
}

/**
 * The running jobs, from start to verdict. A change is first recorded in the journal, and what follows from
 * it reaches the launcher in `dispatch`, after the commit.
 */
export class Runs implements LauncherListener, TimeLimitListener, Tenants {
  private readonly launcher: Launcher;
  private readonly outbox: Outbox;
  private readonly bootId = readBootId();
  private readonly byJob = new Map<Job, ActiveRun>();
  private readonly byTask = new Map<string, ActiveRun>();
  private readonly lateWriters: Job[] = [];

  constructor(private readonly context: RunsContext) {
    this.launcher = new Launcher(this, context.log);
    this.outbox = new Outbox(this.launcher, context);
  }

  /** Why no job can be started or stopped now, if that is so. */
  get problem(): string | undefined {
    return this.launcher.problem;
  }

  /** Takes note of the jobs that were running when the last server stopped. Nothing happens to them before `open`. */
  adopt(): void {
    for (const job of this.context.live.all()) if (job.run) this.track(job, job.run);
  }

  open(): Promise<void> {
    for (const { run, timeLimit } of this.byJob.values()) if (run.bootId === this.bootId) timeLimit.watch();
    return this.launcher.open();
  }

  close(): Promise<void> {
    for (const active of this.byJob.values()) active.timeLimit.clear();
    return this.launcher.close();
  }

  jobs(): Job[] {
    return [...this.byJob.keys()];
  }

  tenants(): Tenant[] {
    return [...this.byJob.values()].filter(({ keys, ends }) => ends.size < keys.length);
  }

  ownersOf(pids: readonly number[]): Map<number, Job> {
    const owners = new Map<number, Job>();
    for (const [pid, key] of findTaskKeys(pids, [...this.byTask.keys()], this.context.home)) {
      const job = this.byTask.get(key)?.job;
      if (job) owners.set(pid, job);
    }
    return owners;
  }

  /** The jobs whose logs may have grown since the last call. */
  takeWriters(): Job[] {
    return [...this.lateWriters.splice(0), ...this.jobs()];
  }

  /** Until a task's end is on disk, its claim file is all that keeps the next server from running it again. */
  needsClaim(key: string): boolean {
    return this.byTask.has(key) || !this.context.journal.isEmpty;
  }

  start(job: Job, tasks: readonly StartedTask[]): void {
    const { replicas } = job.template;
    const byRank = [...tasks].sort((a, b) => Number(a.name) - Number(b.name));
    const gpus = byRank.map(({ devices = [] }) => this.context.pool.toGpus(devices));
    job.state = "running";
    job.startedAt = this.context.clock.now();
    job.note = undefined;
    job.run = {
      nonce: randomUUID().slice(-12),
      bootId: this.bootId,
      steadyStart: steadySeconds(),
      gpus,
      masterPort: replicas > 1 ? chooseFreePort(this.jobs().map(({ run }) => run?.masterPort)) : undefined,
      stop: undefined,
    };
    const numbers = [...new Set(gpus.flat().map((gpu) => gpu.number))];
    const where = numbers.length > 0 ? ` on GPU${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}` : "";
    this.context.journal.record(job, "started", `It started${where}.`);
    this.outbox.toLaunch.add(this.track(job, job.run));
  }

  stop(job: Job, stop: Stop): void {
    const active = this.byJob.get(job);
    if (active === undefined) return;
    const earlier = active.run.stop;
    if (earlier && (PRECEDENCE[stop.cause] ?? 0) <= (PRECEDENCE[earlier.cause] ?? 0)) return;
    active.run.stop = stop;
    job.note = `${stop.note} It is being stopped.`;
    this.context.journal.record(job, "stopping", job.note);
    // The engine knows of its own evictions.
    if (stop.cause !== "preempt") this.context.live.tellEngine(job);
    if (this.outbox.toLaunch.delete(active))
      this.conclude(active, [{ exitCode: undefined, interrupted: true }]);
    else this.outbox.toStop.add(active);
    this.context.changed();
  }

  signal(job: Job, signal: SignalRequest, note: string): void {
    const active = this.byJob.get(job);
    if (active === undefined) return;
    this.context.journal.record(job, "signalled", note);
    this.outbox.toSignal.push({ keys: active.keys, signal });
    this.context.changed();
  }

  limitChanged(job: Job): void {
    const active = this.byJob.get(job);
    if (active && !this.outbox.toLaunch.has(active)) active.timeLimit.watch();
  }

  limitIsNear(job: Job, warning: SignalRequest): void {
    this.signal(job, warning, `It was sent ${warning.name}, as its time limit is near.`);
  }

  limitIsReached(job: Job): void {
    this.stop(job, { cause: "timeout", note: "It reached its time limit." });
  }

  dispatch(saved: boolean): void {
    for (const { job, run, timeLimit } of this.outbox.toLaunch) {
      // Time spent waiting for the disk counts neither as run time nor against the limit.
      run.steadyStart = steadySeconds();
      if (saved) timeLimit.watch();
      else job.startedAt = this.context.clock.now();
    }
    this.outbox.send(saved);
  }

  launcherStarted(): void {
    this.outbox.resend(this.byJob.values());
  }

  taskEnded(key: string, end: TaskEnd): void {
    const active = this.byTask.get(key);
    if (active === undefined) return;
    const { job, keys, ends } = active;
    ends.set(key, end);
    if (end.outOfMemory) this.noteMemory(key, job.template.memoryLimit ?? 0, true);
    if (ends.size === keys.length) void this.finish(active);
    else if (end.exitCode !== 0) this.stop(job, replicaFailure(keys.indexOf(key), end));
  }

  memoryRose(key: string, bytes: number): void {
    this.noteMemory(key, bytes, false);
  }

  private noteMemory(key: string, bytes: number, wantedMore: boolean): void {
    const active = this.byTask.get(key);
    if (active === undefined) return;
    const { job, run, keys } = active;
    run.use = { ...run.use, peakMemory: Math.max(run.use?.peakMemory ?? 0, bytes) };
    const { memoryLimit = Infinity } = job.template;
    if (bytes <= memoryLimit && !wantedMore) return;
    this.stop(job, memoryFailure(memoryLimit, bytes, keys.length > 1 ? keys.indexOf(key) : undefined));
  }

  /** A job that failed keeps its GPUs until they have been looked at, lest a dead one fail the whole line. */
  private async finish(active: ActiveRun): Promise<void> {
    const { pool, checkGpus, changed } = this.context;
    const ends = [...active.ends.values()];
    const devices = pool.findAll(active.run.gpus.flat());
    active.timeLimit.clear();
    for (const device of devices) device.releasedAt = steadySeconds();
    if (devices.length > 0 && isFailure(judge(ends, active.run.stop, active.job.limit))) await checkGpus();
    this.conclude(active, ends);
    changed();
  }

  private track(job: Job, run: Run): ActiveRun {
    const keys = run.gpus.map((_, rank) => `${job.id}.${rank}.${run.nonce}`);
    const timeLimit = new TimeLimit(job, run, this);
    const active: ActiveRun = { job, run, keys, ends: new Map(), timeLimit, resent: false };
    this.byJob.set(job, active);
    for (const key of keys) this.byTask.set(key, active);
    return active;
  }

  private conclude(active: ActiveRun, ends: readonly TaskEnd[]): void {
    active.timeLimit.clear();
    this.byJob.delete(active.job);
    this.lateWriters.push(active.job);
    this.outbox.runEnded(active);
    for (const key of active.keys) this.byTask.delete(key);
    const steadyNow = steadySeconds();
    const secondsAgo = steadyNow - Math.max(...ends.map((end) => end.steadyEnd ?? steadyNow));
    const verdict = judge(ends, active.run.stop, active.job.limit);
    const { clock, home, journal } = this.context;
    // The time for which the machine was off is nobody's use.
    const latestEnd = active.run.bootId === this.bootId ? Infinity : home.lastAliveAt;
    const endedAt = Math.min(clock.now() - secondsAgo, latestEnd);
    journal.recordRun(active.job, { ...verdict, at: endedAt });
    settle(active.job, verdict, endedAt, this.context);
  }
}
