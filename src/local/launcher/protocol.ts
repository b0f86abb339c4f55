/** The messages between the server and its launcher process. */

import type { LogFiles, Script, SignalRequest } from "../../backend/job-options.js";

/** What the tasks of one submission share. It may be megabytes, so it travels once for all of them. */
export interface TaskProgram {
  readonly user: string;
  readonly command: readonly string[];
  readonly script?: Script | undefined;
  readonly cwd: string;
  /** Default: the server's. */
  readonly umask?: number | undefined;
  readonly env: Readonly<Record<string, string>>;
}

export interface TaskRequest {
  /** Names one run of one replica, for ever. It is the name of the claim file and marks the task's processes. */
  readonly key: string;
  readonly claimPath: string;
  readonly logPath: string;
  /** The submitter's own files, which get the output too. The paths are absolute. */
  readonly ownLog?: (LogFiles & { readonly makesFolders: boolean }) | undefined;
  /** Added to the program's command. */
  readonly lastArgument?: string | undefined;
  /** Added to the program's environment. */
  readonly variables: Readonly<Record<string, string>>;
  readonly cpus: number;
  /** Bytes. */
  readonly memoryLimit: number | undefined;
  /** The folder of its control group, where it is to have one. */
  readonly cgroup: string | undefined;
  /** The boot in which the start was recorded. */
  readonly bootId: string;
  /** How long processes that the command leaves behind get between TERM and KILL. */
  readonly graceSeconds: number;
  /** An earlier launcher may have begun to stop it. If it has not started, it never will. */
  readonly stopping: boolean;
}

export interface TaskEnd {
  /** Absent when the task never ran, or when its exit code was lost. */
  readonly exitCode: number | undefined;
  readonly problem?: string;
  /** The command did not get to end by itself. */
  readonly interrupted: boolean;
  /** The kernel ended it, at its limit on memory. */
  readonly outOfMemory?: boolean;
  /** How long the command ran, where its end was recorded. */
  readonly ranSeconds?: number | undefined;
  /** When the command ended, on the steady clock. Default: now. */
  readonly steadyEnd?: number;
}

export type ToLauncher =
  /** Starts each task unless it was started before, and sees it through to its end either way. */
  | { readonly type: "run"; readonly program: TaskProgram; readonly tasks: readonly TaskRequest[] }
  | { readonly type: "stop"; readonly keys: readonly string[]; readonly graceSeconds: number }
  | { readonly type: "signal"; readonly keys: readonly string[]; readonly signal: SignalRequest }
  | { readonly type: "ping" };

export type FromLauncher =
  /** None of the task's processes is left. */
  | { readonly type: "ended"; readonly key: string; readonly end: TaskEnd }
  /** The task holds more memory than this launcher has seen it hold. */
  | { readonly type: "memory"; readonly key: string; readonly bytes: number }
  | { readonly type: "warning"; readonly message: string }
  | { readonly type: "pong" };
