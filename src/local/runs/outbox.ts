import { unlinkSync } from "node:fs";
import type { SignalRequest } from "../../backend/job-options.js";
import { CPU } from "../../engine/index.js";
import type { Template } from "../jobs/job.js";
import { taskCgroup } from "../launcher/cgroup.js";
import type { Launcher } from "../launcher/launcher.js";
import type { TaskRequest } from "../launcher/protocol.js";
import type { Subtree } from "../machine/delegation.js";
import type { Home } from "../machine/home.js";
import type { JobStore, Program } from "../store/job-store.js";
import type { ActiveRun } from "./active-run.js";
import { logFilesOf, placeholdersOf, variablesOf } from "./placeholders.js";
import { inheritedVariables, taskVariables } from "./task-environment.js";

const GRACE_SECONDS = 10;
const PREEMPTION_GRACE_SECONDS = 30;
/** At most, since it may still be growing. */
const MEMORY_GRACE_SECONDS = 2;
const TASKS_PER_MESSAGE = 1000;

export interface OutboxContext {
  readonly store: JobStore;
  readonly home: Home;
  readonly subtree: Subtree | undefined;
  readonly grace: number | undefined;
}

/** What the launcher has yet to be told. */
export class Outbox {
  readonly toLaunch = new Set<ActiveRun>();
  readonly toStop = new Set<ActiveRun>();
  readonly toSignal: { keys: readonly string[]; signal: SignalRequest }[] = [];
  private readonly toForget: string[] = [];

  constructor(
    private readonly launcher: Launcher,
    private readonly context: OutboxContext,
  ) {}

  runEnded(active: ActiveRun): void {
    this.toStop.delete(active);
    if (!active.resent) this.toForget.push(...active.keys);
  }

  /**
   * Nothing starts, and no claim file goes, before the journal is `saved`. Signals go out even if it could not
   * be: the job to be stopped may be the one that fills the disk.
   */
  send(saved: boolean): void {
    for (const active of this.toStop) this.sendStop(active);
    this.toStop.clear();
    for (const request of this.toSignal.splice(0)) this.launcher.send({ type: "signal", ...request });
    if (!saved) return;
    this.sendRuns(this.toLaunch);
    this.toLaunch.clear();
    for (const key of this.toForget.splice(0)) removeClaim(this.context.home.claimOf(key));
  }

  /** Tells a new launcher what the last one was told of these runs. */
  resend(actives: Iterable<ActiveRun>): void {
    const sent = [...actives].filter((active) => !this.toLaunch.has(active));
    for (const active of sent) active.resent = true;
    this.sendRuns(sent);
    for (const active of sent) this.sendStop(active);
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

function removeClaim(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    // The task never made it, or it is swept up later.
  }
}
