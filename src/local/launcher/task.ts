import { once } from "node:events";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { steadySeconds } from "../machine/clock.js";
import { accountToRunAs } from "../machine/unix-users.js";
import { Family } from "./family.js";
import { countForks, isStillRunning, type ProcessInfo, readBootId, readProcess, trySignal } from "./proc.js";
import type { TaskEnd, TaskRequest } from "./protocol.js";
import { NOT_CLAIMED, readClaim, spawnWrapper } from "./wrapper.js";

type Outcome = Omit<TaskEnd, "interrupted">;

const POLL_MS = 100;
const RETRY_MS = 1000;
const UNKILLABLE_AFTER_MS = 30_000;
const SECOND_LOOKS = 3;
const CANNOT_EXECUTE = 126;

/** Shortages that pass, and a directory of users that is slow. The task waits for them rather than fail. */
const SHORTAGES = new Set(["ENOSPC", "EDQUOT", "EAGAIN", "ENOMEM", "EMFILE", "ENFILE", "ETIMEDOUT"]);

const BOOT_ID = readBootId();

/** Sees one task through: starts or adopts it, waits for its end, and clears what it leaves behind. */
export class Task {
  private readonly family: Family;
  private wrapper: ProcessInfo | undefined;
  private commandEnded = false;
  private interrupted: boolean;
  private readonly gotTerm = new Set<string>();
  private killAtMs = Infinity;
  private clearing: Promise<void> | undefined;
  private wakeClearing: (() => void) | undefined;
  private hasWarned = false;

  constructor(
    private readonly request: TaskRequest,
    private readonly warn: (message: string) => void,
  ) {
    this.family = new Family(request.key);
    this.interrupted = request.stopping;
  }

  async supervise(): Promise<TaskEnd> {
    if (this.request.bootId !== BOOT_ID) {
      return {
        ...this.recordedOutcome("The machine restarted while it ran."),
        interrupted: this.interrupted,
      };
    }
    const outcome = await this.runCommand().catch((error: Error) => ({
      exitCode: CANNOT_EXECUTE,
      problem: `It could not be started: ${error.message}.`,
    }));
    this.commandEnded = true;
    this.wakeClearing?.();
    if (this.clearing === undefined) this.stop(this.request.graceSeconds);
    await this.clearing;
    this.family.forgetWrapper();
    return { ...outcome, interrupted: this.interrupted };
  }

  /** TERM now, and KILL for whatever is left after the grace period. */
  stop(graceSeconds: number): void {
    this.killAtMs = Math.min(this.killAtMs, performance.now() + graceSeconds * 1000);
    this.clearing ??= this.clear();
  }

  private async runCommand(): Promise<Outcome> {
    const { claimPath } = this.request;
    for (;;) {
      const claim = readClaim(claimPath);
      if (claim?.wrapper) return this.adopt(claim.wrapper);
      if (claim) {
        await this.settleEmptyClaim();
      } else if (this.request.stopping || this.clearing) {
        this.interrupted = true;
        return { exitCode: undefined };
      } else {
        const outcome = await this.launch().catch((error) => this.waitOutShortage(error));
        if (outcome) return outcome;
      }
    }
  }

  /** Undefined when this wrapper did not get the claim. */
  private async launch(): Promise<Outcome | undefined> {
    const user = accountToRunAs(this.request.user);
    const forksBefore = countForks();
    const child = spawnWrapper(this.request, user);
    if (child.pid !== undefined) this.watch(readProcess(child.pid), forksBefore);
    const [code] = (await once(child, "exit")) as [number | null];
    if (code === null) return this.recordedOutcome();
    if (code !== NOT_CLAIMED) return { exitCode: code };

    const claimant = readClaim(this.request.claimPath)?.wrapper;
    if (claimant?.pid === child.pid) return { exitCode: code };
    this.watch(undefined);
    if (claimant === undefined) await this.waitToRetry(`cannot write ${this.request.claimPath}`);
    return undefined;
  }

  private async adopt(wrapper: ProcessInfo): Promise<Outcome> {
    if (isStillRunning(wrapper)) this.watch(wrapper);
    else this.family.setBirth(wrapper.startTicks);
    while (isStillRunning(wrapper)) await sleep(POLL_MS);
    return this.recordedOutcome();
  }

  private watch(wrapper: ProcessInfo | undefined, forksBefore?: number): void {
    this.wrapper = wrapper;
    if (wrapper) this.family.setWrapper(wrapper, forksBefore);
    else this.family.forgetWrapper();
  }

  private recordedOutcome(whyMissing = "The process that watched it was killed."): Outcome {
    const claim = readClaim(this.request.claimPath);
    if (claim?.exitCode === undefined) return { exitCode: undefined, problem: whyMissing };
    const secondsAgo = Math.max(0, Date.now() - claim.writtenAtMs) / 1000;
    return { exitCode: claim.exitCode, steadyEnd: steadySeconds() - secondsAgo };
  }

  /** Its wrapper is about to fill it in, or failed to and so never ran the command. */
  private async settleEmptyClaim(): Promise<void> {
    const { claimPath } = this.request;
    const wrapperLives = this.family.census().members.length > 0;
    if (wrapperLives) await sleep(POLL_MS);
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

  private async clear(): Promise<void> {
    let secondLooks = 0;
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 2, POLL_MS)) {
      const { members, doubtful } = this.family.census();
      if (this.commandEnded && members.length === 0 && (!doubtful || ++secondLooks > SECOND_LOOKS)) return;

      const overdueMs = performance.now() - this.killAtMs;
      if (overdueMs >= 0) this.signal(members, "SIGKILL");
      else this.signal(this.takeDueForTerm(members), "SIGTERM");
      if (overdueMs > UNKILLABLE_AFTER_MS && members.length > 0) {
        const pids = members.map((member) => member.pid).join(", ");
        this.warnOnce(`Task ${this.request.key} keeps its resources until these processes end: ${pids}.`);
      }
      await new Promise<void>((resolve) => {
        this.wakeClearing = resolve;
        setTimeout(resolve, pauseMs);
      });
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

  /** The wrapper is spared, so that it can record the exit code. A stopped process is woken to hear. */
  private signal(members: readonly ProcessInfo[], signal: NodeJS.Signals): void {
    if (!this.commandEnded && members.length > 0) this.interrupted = true;
    for (const member of members) {
      trySignal(member.pid, signal);
      trySignal(member.pid, "SIGCONT");
    }
    if (this.wrapper && isStillRunning(this.wrapper)) trySignal(this.wrapper.pid, "SIGCONT");
  }

  private warnOnce(message: string): void {
    if (!this.hasWarned) this.warn(message);
    this.hasWarned = true;
  }
}
