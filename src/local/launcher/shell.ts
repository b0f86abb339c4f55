import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { FUNCTIONS, SYSTEM_PATH } from "./wrapper.js";

const IDLE_MS = 1000;

const idle = new Set<Shell>();

/**
 * A shell in a session of its own, which runs one task at a time, and outlives the launcher to finish it. One that has
 * just finished takes the next, since a fork of Node costs as much as all else in a short job.
 */
export class Shell {
  /** How its task's invocation ended. Undefined while that goes on, and null if the shell has died. */
  status: number | null | undefined;
  private onEnd: (() => void) | undefined;
  private isReleased = false;
  private retirement: NodeJS.Timeout | undefined;

  private constructor(
    private readonly child: ChildProcessByStdio<Writable, Readable, null>,
    readonly pid: number,
  ) {
    child.stdin.on("error", () => {}).write(FUNCTIONS);
    child.stdout
      .on("error", () => {})
      .on("data", (line: Buffer) => this.ended(Number.parseInt(String(line), 10)));
    child.on("exit", () => this.ended(null));
  }

  static async take(): Promise<Shell> {
    const [shell] = idle;
    if (shell) {
      idle.delete(shell);
      clearTimeout(shell.retirement);
      return shell;
    }
    const child = spawn("/bin/sh", ["-s", "headway-task"], {
      cwd: "/",
      env: { PATH: SYSTEM_PATH },
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    return new Shell(child, child.pid);
  }

  run(invocation: readonly (string | Buffer)[], onEnd: () => void): void {
    this.status = undefined;
    this.onEnd = onEnd;
    this.isReleased = false;
    this.child.stdin.cork();
    for (const part of invocation) this.child.stdin.write(part);
    this.child.stdin.uncork();
  }

  /** Only once none of the task's processes is left, or the next task would share a session with them. */
  release(): void {
    this.isReleased = true;
    if (typeof this.status !== "number") return;
    idle.add(this);
    this.retirement = setTimeout(() => {
      idle.delete(this);
      this.child.stdin.end();
    }, IDLE_MS);
  }

  private ended(status: number | null): void {
    if (this.status === null) return;
    this.status = status;
    idle.delete(this);
    if (this.isReleased) this.release();
    else this.onEnd?.();
  }
}
