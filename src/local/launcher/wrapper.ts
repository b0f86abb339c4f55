/**
 * Every task runs under a small shell in a session of its own, so it outlives the server. The shell keeps a
 * claim file: first its own line of /proc/PID/stat, then the command's exit code.
 */

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { closeSync, constants, fchownSync, openSync, readFileSync, statSync } from "node:fs";
import { HeadwayError } from "../../backend/errors.js";
import { isRoot, type UnixUser } from "../machine/unix-users.js";
import { type ProcessInfo, parseStat } from "./proc.js";
import type { TaskRequest } from "./protocol.js";

/** The environment variable by which a task's processes are recognised. */
export const MARKER = "HEADWAY_TASK";

/** The wrapper's exit code when it could not claim the task, and so did not run it. */
export const NOT_CLAIMED = 75;

const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

/**
 * - The traps do nothing, rather than ignore the signals: the command would inherit that.
 * - `set -C` creates the claim exclusively, so a task that is launched twice runs once.
 * - The submitter's variables travel as the values of E0, E1 and so on, and `env -S` unpacks them. So they have
 *   no effect on this shell or on `setpriv`, which may be root, and never show in a command line.
 * - The exit code goes into the block that the claim already has, which works on a full disk too.
 */
const SCRIPT = `
trap : HUP INT QUIT TERM USR1 USR2
read -r identity </proc/$$/stat
set -C
echo "$identity" >"$CLAIM" || exit ${NOT_CLAIMED}
[ -z "$UMASK" ] || umask "$UMASK"
(exec $DROP_ROOT env -i -C "$DIRECTORY" -S "$VARIABLES" "$@" 2>&1)
code=$?
echo $code >>"$CLAIM"
exit $code
`;

export interface Claim {
  /** Absent while the first line is being written, or if there was no room for it. */
  readonly wrapper: ProcessInfo | undefined;
  readonly exitCode: number | undefined;
  readonly writtenAtMs: number;
}

export function readClaim(path: string): Claim | undefined {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (stat === undefined) return undefined;
  const wholeLines = readFileSync(path, "latin1").split("\n").slice(0, -1);
  const [identity = "", code = ""] = wholeLines;
  return {
    wrapper: parseStat(identity),
    exitCode: /^\d+$/.test(code) ? Number(code) : undefined,
    writtenAtMs: stat.mtimeMs,
  };
}

/** `user` is given when the task is to run as somebody other than this process. */
export function spawnWrapper(task: TaskRequest, user: UnixUser | undefined): ChildProcess {
  // The marker comes first: `env` reads no options after it, whatever the other names look like.
  const { [MARKER]: _inherited, ...given } = task.env;
  const variables = Object.entries(given).map(([name, value]) => `${name}=${value}`);
  variables.unshift(`${MARKER}=${task.key}`);
  const env = {
    PATH: SYSTEM_PATH,
    [MARKER]: task.key,
    SCRIPT,
    CLAIM: task.claimPath,
    DROP_ROOT: user ? `setpriv --reuid=${user.uid} --regid=${user.gid} --init-groups --` : "",
    DIRECTORY: task.cwd,
    UMASK: task.umask?.toString(8) ?? "",
    VARIABLES: variables.map((_, index) => `\${E${index}}`).join(" "),
    ...Object.fromEntries(variables.map((variable, index) => [`E${index}`, variable])),
  };
  // `env` would take a program with "=" in its name for one more variable. `nice` runs it unchanged.
  const command = task.command[0]?.includes("=")
    ? ["/usr/bin/nice", "-n0", "--", ...task.command]
    : task.command;

  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  const log = openSync(task.logPath, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
  try {
    if (user) fchownSync(log, user.uid, user.gid);
    return spawn("/bin/sh", ["-c", 'eval "$SCRIPT"', "headway-task", ...command], {
      cwd: "/",
      env,
      detached: true,
      stdio: ["ignore", log, "ignore"],
    });
  } finally {
    closeSync(log);
  }
}

/** Refuses a system on which every job would fail. */
export function checkSystem(): void {
  const works = (program: string, ...args: string[]): boolean =>
    spawnSync(program, args, { env: { PATH: SYSTEM_PATH }, stdio: "ignore" }).status === 0;
  const refuse = (need: string): never => {
    throw new HeadwayError("unsupported", `To run jobs on this machine, Headway needs ${need}.`);
  };
  if (process.platform !== "linux") refuse("Linux. The client, simulate and plan work here");
  if (!works("env", "-C", "/", "-S", "true")) refuse("`env` from coreutils 8.30 or later");
  if (isRoot() && !works("setpriv", "--version")) refuse("`setpriv` from util-linux when it runs as root");
}
