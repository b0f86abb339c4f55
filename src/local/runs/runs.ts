import { randomUUID } from "node:crypto";
import { unlinkSync } from "node:fs";
import type { Log } from "../../backend/backend.js";
import type { SignalRequest } from "../../backend/job-options.js";
import { CPU, type StartedTask } from "../../engine/index.js";
import { Alarm } from "../alarm.js";
import type { GpuPool } from "../gpus/gpu-pool.js";
import type { Tenant, Tenants } from "../gpus/gpu-use.js";
import { describeEnd, type Job, mayRequeue, type Run, type Stop, type Template } from "../jobs/job.js";
import type { LiveJobs } from "../jobs/live-jobs.js";
import { taskCgroup } from "../launcher/cgroup.js";
import { Launcher, type LauncherListener } from "../launcher/launcher.js";
import { readBootId } from "../launcher/proc.js";
import type { TaskEnd, TaskRequest } from "../launcher/protocol.js";
import { type Clock, steadySeconds } from "../machine/clock.js";
import type { Subtree } from "../machine/delegation.js";
import type { Home } from "../machine/home.js";
import type { JobStore, Program } from "../store/job-store.js";
import type { Journal } from "../store/journal.js";
import { logFilesOf, placeholdersOf, variablesOf } from "./placeholders.js";
import { chooseFreePort } from "./ports.js";
import { findTaskKeys } from "./process-owners.js";
import { inheritedVariables, taskVariables } from "./task-environment.js";
import { isFailure, judge, memoryFailure, replicaFailure, type Verdict } from "./verdict.js";

const GRACE_SECONDS = 10;
const PREEMPTION_GRACE_SECONDS = 30;
/** At most, since it may still be growing. */
const MEMORY_GRACE_SECONDS = 2;
const TASKS_PER_MESSAGE = 1000;
/** The first reason to stop a run stands, unless a later one is higher here. */
const PRECEDENCE: Partial<Record<Stop["cause"], number>> = { requeue: 1, cancel: 2 };

export interface RunsContext {
  readonly live: LiveJobs;
  readonly journal: Journal;
  readonly store: JobStore;
  readonly home: Home;
  readonly clock: Clock;
  readonly log: Log;
  readonly pool: GpuPool;
  /** Resolves once the GPUs have been read anew. Undefined if they cannot be. */
  readonly checkGpus: () => Promise<unknown> | undefined;
  readonly subtree: Subtree | undefined;
  readonly grace: number | undefined;
  /** Something has happened that a pass should see. */
  readonly changed: () => void;
}

interface ActiveRun {
  readonly job: Job;
  readonly run: Run;
  /** By rank. */
  readonly keys: readonly string[];
  readonly ends: Map<string, TaskEnd>;
  /** Rings at the limit, or before that for the job's warning. */
  readonly timeLimit: Alarm;
  /** It was sent to more than one launcher, so a late wrapper may yet try to claim it. */
  resent: boolean;
}

/**
 * The running jobs: their time limits and processes. A change is first recorded in the journal, and what
 * follows from it reaches the launcher in `dispatch`, after the commit.
 */
export class Runs implements LauncherListener, Tenants {
  private readonly launcher: Launcher;
  private readonly bootId = readBootId();
  private readonly byJob = new Map<Job, ActiveRun>();
  private readonly byTask = new Map<string, ActiveRun>();
  private readonly toLaunch = new Set<ActiveRun>();
  private readonly toStop = new Set<ActiveRun>();
  private readonly toSignal: { keys: readonly string[]; signal: SignalRequest }[] = [];
  private readonly toForget = new Set<string>();
  private readonly lateWriters: Job[] = [];

  constructor(private readonly context: RunsContext) {
    this.launcher = new Launcher(this, context.log);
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
    for (const active of this.byJob.values()) this.watchTimeLimit(active);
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
    this.toLaunch.add(this.track(job, job.run));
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
    if (this.toLaunch.delete(active)) this.conclude(active, [{ exitCode: undefined, interrupted: true }]);
    else this.toStop.add(active);
    this.context.changed();
  }

  signal(job: Job, signal: SignalRequest, note: string): void {
    const active = this.byJob.get(job);
    if (active === undefined) return;
    this.context.journal.record(job, "signalled", note);
    this.toSignal.push({ keys: active.keys, signal });
    this.context.changed();
  }

  limitChanged(job: Job): void {
    const active = this.byJob.get(job);
    if (active && !this.toLaunch.has(active)) this.watchTimeLimit(active);
  }

  /**
   * Nothing starts, and no claim file goes, before the journal is `saved`. Signals go out even if it could not
   * be: the job to be stopped may be the one that fills the disk.
   */
  dispatch(saved: boolean): void {
    for (const active of this.toStop) this.sendStop(active);
    this.toStop.clear();
    for (const request of this.toSignal.splice(0)) this.launcher.send({ type: "signal", ...request });
    if (!saved) {
      for (const active of this.toLaunch) this.postpone(active);
      return;
    }
    for (const active of this.toLaunch) {
      active.run.steadyStart = steadySeconds();
      this.watchTimeLimit(active);
    }
    this.sendRuns(this.toLaunch);
    this.toLaunch.clear();
    for (const key of this.toForget) removeClaim(this.context.home.claimOf(key));
    this.toForget.clear();
  }

  launcherStarted(): void {
    const sent = [...this.byJob.values()].filter((active) => !this.toLaunch.has(active));
    for (const active of sent) active.resent = true;
    this.sendRuns(sent);
    for (const active of sent) this.sendStop(active);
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
    const timeLimit = new Alarm(() => this.timeIsUp(active));
    const active: ActiveRun = { job, run, keys, ends: new Map(), timeLimit, resent: false };
    this.byJob.set(job, active);
    for (const key of keys) this.byTask.set(key, active);
    return active;
  }

  /** Time spent waiting for the disk counts neither as run time nor against the limit. */
  private postpone({ job, run }: ActiveRun): void {
    job.startedAt = this.context.clock.now();
    run.steadyStart = steadySeconds();
  }

  private watchTimeLimit({ job, run, timeLimit }: ActiveRun): void {
    const { limit } = job;
    timeLimit.clear();
    if (limit === undefined || run.bootId !== this.bootId) return;
    const { before = 0 } = dueWarning(job, run) ?? {};
    timeLimit.setIn(run.steadyStart + (before < limit ? limit - before : limit / 2) - steadySeconds());
  }

  private timeIsUp(active: ActiveRun): void {
    const { job, run } = active;
    const warning = dueWarning(job, run);
    if (warning === undefined) {
      this.stop(job, { cause: "timeout", note: "It reached its time limit." });
      return;
    }
    run.warnedOf = job.limit;
    this.signal(job, warning, `It was sent ${warning.name}, as its time limit is near.`);
    this.watchTimeLimit(active);
  }

  private conclude(active: ActiveRun, ends: readonly TaskEnd[]): void {
    active.timeLimit.clear();
    this.byJob.delete(active.job);
    this.lateWriters.push(active.job);
    this.toStop.delete(active);
    for (const key of active.keys) {
      this.byTask.delete(key);
      if (!active.resent) this.toForget.add(key);
    }
    const steadyNow = steadySeconds();
    const secondsAgo = steadyNow - Math.max(...ends.map((end) => end.steadyEnd ?? steadyNow));
    const verdict = judge(ends, active.run.stop, active.job.limit);
    const { clock, home, journal } = this.context;
    // The time for which the machine was off is nobody's use.
    const latestEnd = active.run.bootId === this.bootId ? Infinity : home.lastAliveAt;
    const endedAt = Math.min(clock.now() - secondsAgo, latestEnd);
    journal.recordRun(active.job, { ...verdict, at: endedAt });
    this.settle(active.job, verdict, endedAt);
  }

  private settle(job: Job, verdict: Verdict, endedAt: number): void {
    const { live, pool } = this.context;
    const { retries } = job.template;
    const dead =
      isFailure(verdict) && job.run
        ? pool.findAll(job.run.gpus.flat()).find(({ fault }) => fault)
        : undefined;
    const gpuNote = dead && `Its GPU ${dead.number} ${dead.fault}.`;
    if (verdict.state === "preempted") {
      job.preemptedBy = verdict.by;
      if (mayRequeue(job.template)) live.requeue(job, "preempted", verdict.note);
      else live.finish([job], { state: "cancelled", note: verdict.note, at: endedAt });
    } else if (verdict.state === "requeued") {
      // At its old place it would start again at once, and so have no time limit at all.
      live.requeue(job, "requeued", verdict.note, true);
    } else if (gpuNote && mayRequeue(job.template)) {
      live.requeue(job, "gpu-failed", `${gpuNote} It will run again, which uses no retry.`);
    } else if (isFailure(verdict) && job.retriesUsed < retries) {
      job.retriesUsed += 1;
      const withCode = verdict.exitCode ? ` with exit code ${verdict.exitCode}` : "";
      const cause = verdict.note ?? `It ${describeEnd(verdict.state)}${withCode}.`;
      live.requeue(job, "retrying", `${cause} Retry ${job.retriesUsed} of ${retries} follows.`);
    } else {
      live.finish([job], { ...verdict, note: gpuNote ?? verdict.note, at: endedAt });
    }
  }

  /** A message has one submission's program and a bounded number of its tasks, so that none can be too long. */
  private sendRuns(actives: Iterable<ActiveRun>): void {
    const bySubmission = new Map<Template, ActiveRun[]>();
    for (const active of actives) {
      const siblings = bySubmission.get(active.job.template) ?? [];
      bySubmission.set(active.job.template, siblings);
      siblings.push(active);
    }
    for (const [{ id, user }, siblings] of bySubmission) {
      const stored = this.context.store.program(id);
      const { command, cwd, umask, script } = stored;
      const program = { command, cwd, umask, script, user, env: inheritedVariables(stored.env) };
      const tasks = siblings.flatMap((active) => this.unendedTasks(active, stored));
      for (let first = 0; first < tasks.length; first += TASKS_PER_MESSAGE) {
        this.launcher.send({ type: "run", program, tasks: tasks.slice(first, first + TASKS_PER_MESSAGE) });
      }
    }
  }

  private unendedTasks({ job, run, keys, ends }: ActiveRun, program: Program): TaskRequest[] {
    const { home, store, subtree, grace = GRACE_SECONDS } = this.context;
    const lastArgument = store.lastArgument(job);
    const starts = program.log || program.variables ? store.countStarts(job) : 0;
    const tasks = keys.map((key, rank) => {
      const values = placeholdersOf(job, rank, starts);
      return {
        key,
        claimPath: home.claimOf(key),
        logPath: home.logOf(job.id, rank),
        ownLog: program.log && logFilesOf(program.log, program.cwd, values),
        lastArgument,
        variables: { ...variablesOf(program, values), ...taskVariables(job, run, rank) },
        cpus: job.template.resources[CPU] ?? 0,
        memoryLimit: job.template.memoryLimit,
        cgroup: subtree && taskCgroup(subtree.folder, key),
        bootId: run.bootId,
        graceSeconds: grace,
        stopping: run.stop !== undefined,
      };
    });
    return tasks.filter((task) => !ends.has(task.key));
  }

  private sendStop({ run, keys }: ActiveRun): void {
    if (run.stop === undefined) return;
    const usual = run.stop.cause === "preempt" ? PREEMPTION_GRACE_SECONDS : GRACE_SECONDS;
    const most = run.stop.cause === "memory" ? MEMORY_GRACE_SECONDS : Infinity;
    this.launcher.send({ type: "stop", keys, graceSeconds: Math.min(this.context.grace ?? usual, most) });
  }
}

/** A job is warned once of each limit that it is given. */
function dueWarning({ template, limit }: Job, run: Run): Template["signal"] {
  return run.warnedOf === limit || run.stop ? undefined : template.signal;
}

function removeClaim(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    // The task never made it, or it is swept up later.
  }
}
