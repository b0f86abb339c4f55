import { randomUUID } from "node:crypto";
import type { Log } from "../../backend/backend.js";
import { GPU } from "../../engine/index.js";
import { Alarm } from "../alarm.js";
import { describeEnd, type Job, type Run, type Stop } from "../jobs/job.js";
import type { LiveJobs } from "../jobs/live-jobs.js";
import { Launcher, type LauncherListener } from "../launcher/launcher.js";
import { readBootId } from "../launcher/proc.js";
import type { TaskEnd, ToLauncher } from "../launcher/protocol.js";
import { type Clock, steadySeconds } from "../machine/clock.js";
import { type Gpu, isSameGpu } from "../machine/gpus.js";
import type { Home } from "../machine/home.js";
import type { JobStore } from "../store/job-store.js";
import type { Journal } from "../store/journal.js";
import { chooseFreePort } from "./ports.js";
import { taskEnvironment } from "./task-environment.js";
import { judge, replicaFailure, type Verdict } from "./verdict.js";

const GRACE_SECONDS = 10;
const PREEMPTION_GRACE_SECONDS = 30;

export interface RunsContext {
  readonly live: LiveJobs;
  readonly journal: Journal;
  readonly store: JobStore;
  readonly home: Home;
  readonly clock: Clock;
  readonly log: Log;
  readonly gpus: readonly Gpu[];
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
  readonly timeLimit: Alarm;
  /** It was sent to more than one launcher, so a late wrapper may yet try to claim it. */
  resent: boolean;
}

/**
 * The running jobs: their GPUs, time limits and processes. A change is first recorded in the journal, and what
 * follows from it reaches the launcher in `dispatch`, after the commit.
 */
export class Runs implements LauncherListener {
  private readonly launcher: Launcher;
  private readonly bootId = readBootId();
  private readonly byJob = new Map<Job, ActiveRun>();
  private readonly byTask = new Map<string, ActiveRun>();
  private readonly toLaunch = new Set<ActiveRun>();
  private readonly toStop = new Set<ActiveRun>();
  private readonly toForget = new Set<string>();

  constructor(private readonly context: RunsContext) {
    this.launcher = new Launcher(this, context.log);
  }

  /** Adopts the jobs that were running when the last server stopped. */
  open(): Promise<void> {
    for (const job of this.context.live.all()) {
      if (job.run) this.watchTimeLimit(this.track(job, job.run));
    }
    return this.launcher.open();
  }

  close(): Promise<void> {
    for (const active of this.byJob.values()) active.timeLimit.clear();
    return this.launcher.close();
  }

  jobs(): Job[] {
    return [...this.byJob.keys()];
  }

  /** Until a task's end is on disk, its claim file is all that keeps the next server from running it again. */
  needsClaim(key: string): boolean {
    return this.byTask.has(key) || !this.context.journal.isEmpty;
  }

  start(job: Job): void {
    const { replicas, resources } = job.template;
    const gpusEach = resources[GPU] ?? 0;
    const free = gpusEach > 0 ? this.freeGpus() : [];
    const gpus = Array.from({ length: replicas }, () => free.splice(0, gpusEach));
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
    const numbers = gpus.flat().map((gpu) => gpu.number);
    const where = numbers.length > 0 ? ` on GPU${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}` : "";
    this.context.journal.record(job, "started", `It started${where}.`);
    this.toLaunch.add(this.track(job, job.run));
  }

  /** The first reason to stop a run stands, except that a cancellation overrules the others. */
  stop(job: Job, stop: Stop): void {
    const active = this.byJob.get(job);
    if (active === undefined) return;
    const earlier = active.run.stop;
    if (earlier && (stop.cause !== "cancel" || earlier.cause === "cancel")) return;
    active.run.stop = stop;
    job.note = `${stop.note} It is being stopped.`;
    this.context.journal.record(job, "stopping", job.note);
    // The engine knows of its own evictions.
    if (stop.cause !== "preempt") this.context.live.tellEngine(job);
    if (this.toLaunch.delete(active)) this.conclude(active, [{ exitCode: undefined, interrupted: true }]);
    else this.toStop.add(active);
    this.context.changed();
  }

  /**
   * Nothing starts, and no claim file goes, before the journal is `saved`. Signals go out even if it could not
   * be: the job to be stopped may be the one that fills the disk.
   */
  dispatch(saved: boolean): void {
    const messages = [...this.toStop].flatMap((active) => this.stopMessages(active));
    this.toStop.clear();
    if (saved) {
      for (const active of this.toLaunch) {
        active.run.steadyStart = steadySeconds();
        this.watchTimeLimit(active);
        messages.push(...this.runMessages(active));
      }
      for (const key of this.toForget) {
        messages.push({ type: "remove-claim", claimPath: this.context.home.claimOf(key) });
      }
      this.toLaunch.clear();
      this.toForget.clear();
    } else {
      for (const active of this.toLaunch) this.postpone(active);
    }
    this.launcher.send(messages);
  }

  launcherStarted(): void {
    for (const active of this.byJob.values()) {
      if (this.toLaunch.has(active)) continue;
      active.resent = true;
      this.launcher.send([...this.runMessages(active), ...this.stopMessages(active)]);
    }
  }

  taskEnded(key: string, end: TaskEnd): void {
    const active = this.byTask.get(key);
    if (active === undefined) return;
    const { job, keys, ends } = active;
    ends.set(key, end);
    if (ends.size === keys.length) this.conclude(active, [...ends.values()]);
    else if (end.exitCode !== 0) this.stop(job, replicaFailure(keys.indexOf(key), end));
    this.context.changed();
  }

  private track(job: Job, run: Run): ActiveRun {
    const keys = run.gpus.map((_, rank) => `${job.id}.${rank}.${run.nonce}`);
    const timeLimit = new Alarm(() =>
      this.stop(job, { cause: "timeout", note: "It reached its time limit." }),
    );
    const active = { job, run, keys, ends: new Map(), timeLimit, resent: false };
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
    const { limit } = job.template;
    if (limit === undefined || run.bootId !== this.bootId) return;
    timeLimit.setIn(run.steadyStart + limit - steadySeconds());
  }

  private freeGpus(): Gpu[] {
    const busy = [...this.byJob.values()].flatMap(({ run }) => run.gpus.flat());
    return this.context.gpus.filter((gpu) => !busy.some((other) => isSameGpu(gpu, other)));
  }

  private conclude(active: ActiveRun, ends: readonly TaskEnd[]): void {
    active.timeLimit.clear();
    this.byJob.delete(active.job);
    this.toStop.delete(active);
    for (const key of active.keys) {
      this.byTask.delete(key);
      if (!active.resent) this.toForget.add(key);
    }
    const steadyNow = steadySeconds();
    const secondsAgo = steadyNow - Math.max(...ends.map((end) => end.steadyEnd ?? steadyNow));
    this.settle(active.job, judge(ends, active.run.stop), this.context.clock.now() - secondsAgo);
  }

  private settle(job: Job, verdict: Verdict, endedAt: number): void {
    const { live } = this.context;
    const { retries } = job.template;
    if (verdict.state === "preempted") {
      job.preemptedBy = verdict.by;
      live.requeue(job, "preempted", verdict.note);
    } else if ((verdict.state === "failed" || verdict.state === "lost") && job.retriesUsed < retries) {
      job.retriesUsed += 1;
      const withCode = verdict.exitCode ? ` with exit code ${verdict.exitCode}` : "";
      const cause = verdict.note ?? `It ${describeEnd(verdict.state)}${withCode}.`;
      live.requeue(job, "retrying", `${cause} Retry ${job.retriesUsed} of ${retries} follows.`);
    } else {
      live.finish([job], { ...verdict, at: endedAt });
    }
  }

  private runMessages({ job, run, keys, ends }: ActiveRun): ToLauncher[] {
    const { store, home, grace = GRACE_SECONDS } = this.context;
    const { command, cwd, umask, env } = store.program(job.template.id);
    const tasks = keys.map((key, rank) => ({
      key,
      claimPath: home.claimOf(key),
      logPath: home.logOf(job.id, rank),
      user: job.template.user,
      command,
      cwd,
      umask,
      env: taskEnvironment(env, job, run, rank),
      bootId: run.bootId,
      graceSeconds: grace,
      stopping: run.stop !== undefined,
    }));
    return tasks.filter((task) => !ends.has(task.key)).map((task) => ({ type: "run", task }));
  }

  private stopMessages({ run, keys }: ActiveRun): ToLauncher[] {
    if (run.stop === undefined) return [];
    const usual = run.stop.cause === "preempt" ? PREEMPTION_GRACE_SECONDS : GRACE_SECONDS;
    return keys.map((key) => ({ type: "stop", key, graceSeconds: this.context.grace ?? usual }));
  }
}
