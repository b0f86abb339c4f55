import { rmSync } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { SignalRequest } from "../../backend/job-options.js";
import { steadySeconds } from "../machine/clock.js";
import { accountToRunAs } from "../machine/unix-users.js";
import { prepareCgroup, removeCgroup } from "./cgroup.js";
import { readClaim } from "./claim.js";
import { type Families, type Family, parentsFirst } from "./family.js";
import { MemoryGauge } from "./memory.js";
import { isStillRunning, type ProcessInfo, readBootId, readVariable, trySignal } from "./proc.js";
import type { TaskEnd, TaskProgram, TaskRequest } from "./protocol.js";
import { Shell } from "./shell.js";
import { prepareInvocation } from "./wrapper.js";

type Outcome = Omit<TaskEnd, "interrupted">;

const FIRST_LOOK_MS = 50;
const WATCH_MS = 1000;
const CLEAR_MS = 100;
const RETRY_MS = 1000;
/** Only a pipe that was handed to a stranger, or a disk that hangs, keeps the log's copier this long. */
const COPIER_PATIENCE_MS = 3000;
const UNKILLABLE_AFTER_MS = 30_000;
const CANNOT_EXECUTE = 126;

/** Shortages that pass, and a directory of users that is slow. The task waits for them rather than fail. */
const SHORTAGES = new Set(["ENOSPC", "EDQUOT", "EAGAIN", "ENOMEM", "EMFILE", "ENFILE", "ETIMEDOUT"]);

const BOOT_ID = readBootId();

let lastInLine = Promise.resolve();

/** Tasks are started one at a time, in order, so that the launcher goes on answering however many there are. */
function takeTurn(): Promise<void> {
  lastInLine = lastInLine.then(() => nextTurn());
  return lastInLine;
}

/** Sees one task through: starts or adopts it, waits for its end, and clears what it leaves behind. */
export class Task {
  readonly memory: MemoryGauge;
  private readonly family: Family;
  private commandEnded = false;
  private interrupted: boolean;
  private readonly gotTerm = new Set<string>();
  private killAtMs = Infinity;
  private wake: (() => void) | undefined;
  private hasWarned = false;

  constructor(
    private readonly program: TaskProgram,
    private readonly request: TaskRequest,
    private readonly families: Families,
    private readonly warn: (message: string) => void,
  ) {
    this.family = families.open(request.key);
    this.memory = new MemoryGauge(this.family, request.memoryLimit);
    this.interrupted = request.stopping;
  }

  private get isStopping(): boolean {
    return this.killAtMs < Infinity;
  }

  async supervise(): Promise<TaskEnd> {
    const outcome =
      this.request.bootId === BOOT_ID
        ? await this.runCommand().catch((error: Error) => ({
            exitCode: CANNOT_EXECUTE,
            problem: `It could not be started: ${error.message}.`,
          }))
        : this.recordedOutcome("The machine restarted while it ran.");
    this.families.close(this.family);
    if (this.request.cgroup) removeCgroup(this.request.cgroup);
    return { ...outcome, interrupted: this.interrupted };
  }

  /** TERM now, and KILL for whatever is left after the grace period. */
  stop(graceSeconds: number): void {
    this.killAtMs = Math.min(this.killAtMs, performance.now() + graceSeconds * 1000);
    this.wake?.();
  }

  /** Passes on a signal that does not mean to stop it. */
  pass({ name, to }: SignalRequest): void {
    const wrapper = readClaim(this.request.claimPath)?.wrapper;
    this.families.census(this.family);
    const isMeant = ({ pid, parent }: ProcessInfo): boolean =>
      to === "all" ||
      (to === "command" ? parent === wrapper?.pid : readVariable(pid, to.variable) !== undefined);
    for (const { pid } of [...this.family.members.values()].filter(isMeant)) trySignal(pid, name);
  }

  private async runCommand(): Promise<Outcome> {
    for (;;) {
      const claim = readClaim(this.request.claimPath);
      if (claim) this.families.forgetStrangers();
      if (claim?.wrapper) return this.adopt(claim.wrapper);
      if (claim) {
        await this.settleEmptyClaim();
        continue;
      }
      await takeTurn();
      if (this.request.stopping || this.isStopping) {
        this.interrupted = true;
        return { exitCode: undefined };
      }
      const outcome = await this.launch().catch((error) => this.waitOutShortage(error));
      if (outcome) return outcome;
    }
  }

  /** Undefined when this wrapper did not get to run the command. */
  private async launch(): Promise<Outcome | undefined> {
    const invocation = prepareInvocation(this.program, this.request, accountToRunAs(this.program.user));
    const shell = await Shell.take();
    this.confine();
    this.families.setSession(this.family, shell.pid);
    shell.run(invocation, () => this.wake?.());
    const outcome = await this.follow(shell);
    this.families.setSession(this.family, undefined);
    shell.release();
    return outcome;
  }

  private async follow(shell: Shell): Promise<Outcome | undefined> {
    const { claimPath } = this.request;
    // Most short jobs are over by the first look.
    await this.pause(FIRST_LOOK_MS);
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, CLEAR_MS)) {
      const claim = readClaim(claimPath);
      if (claim?.wrapper?.session === shell.pid) return this.seeThrough(claim.wrapper);
      if (shell.status !== undefined) {
        if (claim === undefined && shell.status === 0)
          return { exitCode: undefined, problem: "Its claim file was removed." };
        if (!claim?.wrapper) await this.waitToRetry(`cannot write ${claimPath}`);
        return undefined;
      }
      await this.pause(pauseMs);
    }
  }

  private adopt(wrapper: ProcessInfo): Promise<Outcome> {
    if (isStillRunning(wrapper)) {
      this.families.setSession(this.family, wrapper.session);
      this.confine();
    }
    return this.seeThrough(wrapper);
  }

  private confine(): void {
    try {
      if (this.request.cgroup) prepareCgroup(this.request.cgroup, this.request);
    } catch (error) {
      this.warn(
        `Task ${this.request.key} is only measured, as its cgroup failed: ${(error as Error).message}`,
      );
    }
  }

  private async seeThrough(wrapper: ProcessInfo): Promise<Outcome> {
    for (let pauseMs = FIRST_LOOK_MS; !this.isStopping && isStillRunning(wrapper); pauseMs *= 2) {
      // All tasks that have run for a while look at the same moment, which costs one wake-up.
      await this.pause(pauseMs < WATCH_MS ? pauseMs : WATCH_MS - (performance.now() % WATCH_MS) + 1);
    }
    await this.clear(wrapper);
    return this.recordedOutcome("The process that watched it was killed.");
  }

  private recordedOutcome(whyMissing: string): Outcome {
    const end = readClaim(this.request.claimPath, this.request.bootId === BOOT_ID)?.end;
    if (end === undefined) return { exitCode: undefined, problem: whyMissing };
    const { exitCode, ranSeconds, secondsAgo, outOfMemory } = end;
    return { exitCode, ranSeconds, outOfMemory, steadyEnd: steadySeconds() - secondsAgo };
  }

  /** Its wrapper is about to fill it in, or failed to and so never ran the command. */
  private async settleEmptyClaim(): Promise<void> {
    const { claimPath } = this.request;
    this.families.census(this.family);
    if (!this.family.isEmpty) await sleep(CLEAR_MS);
    else if (readClaim(claimPath)?.wrapper === undefined) rmSync(claimPath, { force: true });
  }

  private async waitOutShortage(error: NodeJS.ErrnoException): Promise<undefined> {
    if (!SHORTAGES.has(error.code ?? "")) throw error;
    await this.waitToRetry(error.message);
    return undefined;
  }

  private async waitToRetry(cause: string): Promise<void> {
    this.warnOnce(`Task ${this.request.key} cannot start yet and will be tried again: ${cause}.`);
    await sleep(RETRY_MS);
  }

  /** Returns when the wrapper has ended, none of the command's processes is left, and the log is whole. */
  private async clear(wrapper: ProcessInfo): Promise<void> {
    let emptyAtMs = Infinity;
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, CLEAR_MS)) {
      if (!this.commandEnded && !isStillRunning(wrapper)) {
        this.commandEnded = true;
        if (!this.isStopping) this.stop(this.request.graceSeconds);
      }
      this.families.census(this.family);
      const members = [...this.family.members.values()].sort(parentsFirst);
      if (this.commandEnded && members.length === 0) {
        emptyAtMs = Math.min(emptyAtMs, performance.now());
        if (this.family.isEmpty || performance.now() - emptyAtMs > COPIER_PATIENCE_MS) return;
      }

      const overdueMs = performance.now() - this.killAtMs;
      if (overdueMs >= 0) this.signal(members, "SIGKILL");
      else this.signal(this.takeDueForTerm(members), "SIGTERM");
      if (overdueMs > UNKILLABLE_AFTER_MS && members.length > 0) {
        const pids = members.map((member) => member.pid).join(", ");
        this.warnOnce(`Task ${this.request.key} keeps its resources until these processes end: ${pids}.`);
      }
      await this.pause(pauseMs);
    }
  }

  /**
   * Everybody gets TERM once, together. What a process starts after that may be saving its checkpoint, and is left
   * alone unless it outlives both its parent and the command.
   */
  private takeDueForTerm(members: readonly ProcessInfo[]): readonly ProcessInfo[] {
    // Between fork and exec a process has its parent's handlers, which may swallow the signal. So the command
    // must have begun, and a process that has since called exec counts as a new one.
    const nameOf = (member: ProcessInfo): string => `${member.pid} ${member.hasExeced}`;
    if (!this.commandEnded && (this.gotTerm.size > 0 || !members.some((member) => member.hasExeced)))
      return [];
    const due: ProcessInfo[] = [];
    const sheltering = new Set<number>();
    for (const member of members) {
      if (this.gotTerm.has(nameOf(member)) || sheltering.has(member.parent)) sheltering.add(member.pid);
      else due.push(member);
    }
    for (const member of due) this.gotTerm.add(nameOf(member));
    return due;
  }

  /** A stopped process is woken to hear, and a stopped helper to record the end. */
  private signal(members: readonly ProcessInfo[], signal: NodeJS.Signals): void {
    if (!this.commandEnded && members.length > 0) this.interrupted = true;
    for (const member of members) {
      trySignal(member.pid, signal);
      trySignal(member.pid, "SIGCONT");
    }
    for (const pid of this.family.helpers.keys()) trySignal(pid, "SIGCONT");
  }

  /** Ends early on news: an order to stop, or the shell's word that the task is over. */
  private pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.wake = (): void => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  private warnOnce(message: string): void {
    if (!this.hasWarned) this.warn(message);
    this.hasWarned = true;
  }
}
