import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { FromLauncher, TaskEnd, ToLauncher } from "./protocol.js";

/** By way of the package's root, so that it is also found when this file runs from its source. */
const PROGRAM = fileURLToPath(new URL("../../../dist/local/launcher/main.js", import.meta.url));

const RESTART_MS = 250;
const PING_EVERY_MS = 1000;
/** Counted in pings, not in time, so that a server that was itself held up does not blame the launcher. */
const SILENT_AFTER_PINGS = 3;
/** Longer than the launcher may wait for the directory of users. */
const REPLACE_AFTER_PINGS = 15;

/** Every page and every thread makes a fork dearer. */
const LEAN_NODE = ["--max-semi-space-size=1", "--single-threaded", "--v8-pool-size=1"];

export interface LauncherListener {
  /** A new launcher process knows of no task: send it those that run. */
  launcherStarted(): void;
  taskEnded(key: string, end: TaskEnd): void;
  memoryRose(key: string, bytes: number): void;
}

/** The server's handle on the launcher process, which it replaces if it dies or falls silent. */
export class Launcher {
  private child: ChildProcess | undefined;
  private restart: NodeJS.Timeout | undefined;
  private pinging: NodeJS.Timeout | undefined;
  private unansweredPings = 0;

  constructor(
    private readonly listener: LauncherListener,
    private readonly log: Log,
  ) {}

  /** Why no job can be started or stopped now, if that is so. */
  get problem(): string | undefined {
    return this.unansweredPings > SILENT_AFTER_PINGS
      ? "The launcher process does not answer, so no job starts or stops. It will be replaced."
      : undefined;
  }

  /** Resolves once the launcher has looked at every task that it was told of. */
  async open(): Promise<void> {
    const child = this.spawn();
    this.send({ type: "ping" });
    await new Promise<void>((resolve, reject) => {
      const fail = (): void => reject(new HeadwayError("unavailable", `Could not run ${PROGRAM}.`));
      child.once("exit", fail).once("error", fail);
      child.on("message", (message: FromLauncher) => message.type === "pong" && resolve());
    });
    this.pinging = setInterval(() => this.ping(), PING_EVERY_MS);
  }

  /** Messages to a dead launcher are dropped: its successor is told everything anew. */
  send(message: ToLauncher): void {
    if (this.child?.connected) this.child.send(message, () => {});
  }

  async close(): Promise<void> {
    clearTimeout(this.restart);
    clearInterval(this.pinging);
    const child = this.child;
    this.child = undefined;
    if (!child?.connected) return;
    child.kill("SIGCONT");
    child.disconnect();
    await once(child, "exit");
  }

  private ping(): void {
    this.send({ type: "ping" });
    if (++this.unansweredPings % REPLACE_AFTER_PINGS > 0) return;
    this.log.warn("The launcher process does not answer, and is being killed.");
    this.child?.kill("SIGKILL");
  }

  private spawn(): ChildProcess {
    const child = fork(PROGRAM, {
      cwd: "/",
      // What Node itself may need, and none of the server's options.
      env: { PATH: process.env.PATH, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
      execArgv: LEAN_NODE,
      // Out of reach of a Ctrl-C that is meant for the server.
      detached: true,
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    this.child = child;
    child.on("message", (message: FromLauncher) => {
      if (child !== this.child) return;
      this.unansweredPings = 0;
      if (message.type === "ended") this.listener.taskEnded(message.key, message.end);
      if (message.type === "memory") this.listener.memoryRose(message.key, message.bytes);
      if (message.type === "warning") this.log.warn(message.message);
    });
    child.on("error", (error) => this.replace(child, error.message));
    child.on("exit", (code, signal) => this.replace(child, signal ?? `exit code ${code}`));
    this.listener.launcherStarted();
    return child;
  }

  private replace(child: ChildProcess, cause: string): void {
    if (child !== this.child) return;
    this.child = undefined;
    this.log.warn(`The launcher process ended (${cause}). A new one will take over its jobs.`);
    this.restart = setTimeout(() => this.spawn(), RESTART_MS);
  }
}
