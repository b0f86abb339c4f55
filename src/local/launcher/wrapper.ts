/** Every task runs under a small shell, the wrapper, in a session of its own, so it outlives the server. */

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, constants, fchownSync, openSync } from "node:fs";
import { HeadwayError } from "../../backend/errors.js";
import { isRoot, type UnixUser } from "../machine/unix-users.js";
import type { TaskProgram, TaskRequest } from "./protocol.js";

/** The environment variable that holds a task's key. */
export const MARKER = "HEADWAY_TASK";

const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

/**
 * - `set -C` creates the claim exclusively, so a task that is launched twice runs once.
 * - Output goes through a pipe, and `cat` adds it to the log. A job that had the file itself would empty it with
 *   `>/dev/stderr`, which opens it anew. For that the pipe must be the job's own. A full disk slows the job down and
 *   costs it output, but does not break the pipe.
 * - The wrapper's traps do nothing, rather than ignore the signals: the command would inherit that.
 * - The submitter's variables travel as the values of E0, E1 and so on, and `env -S` unpacks them. So they have
 *   no effect on this shell or on `setpriv`, which may be root, and never show in a command line.
 * - `mark` is explained at `marksOf`. The limit is -w in dash, and -x in other shells.
 */
const SCRIPT = `
mark() { ulimit -S -w $1 || ulimit -S -x $1; }
trap '' HUP INT QUIT TERM USR1 USR2
mark $HELPER_MARK
set -C
command exec 3>"$CLAIM" || exit
{
  trap : HUP INT QUIT TERM USR1 USR2
  read -r identity </proc/self/stat
  echo "$identity" >&3 || exit
  [ -z "$OWNER" ] || chown "$OWNER" /proc/self/fd/1
  [ -z "$UMASK" ] || umask "$UMASK"
  (mark $MEMBER_MARK; exec $DROP_ROOT env -i -C "$DIRECTORY" -S "$VARIABLES" "$@" 2>&1 3>&-)
  code=$?
  read -r uptime _ </proc/uptime
  until echo $code $uptime >&3; do sleep 1; done
} | until cat; do sleep 1; done
`;

/**
 * Two numbers that tell a task's processes from all others: those of its command, and the wrapper and its helpers.
 * Each process carries one as its limit on file locks, which Linux no longer applies but still hands down, also
 * through `setsid`, `env -i` and a change of user.
 */
export function marksOf(key: string): { readonly member: string; readonly helper: string } {
  const number = createHash("sha256").update(key).digest().readUIntBE(0, 6);
  return { member: `${number}1`, helper: `${number}0` };
}

/** What the shell is started with. `user` is given when the task is to run as somebody other than this process. */
function wrapperInvocation(
  program: TaskProgram,
  task: TaskRequest,
  user: UnixUser | undefined,
): { args: string[]; env: Record<string, string> } {
  // The marker comes first: `env` reads no options after it, whatever the other names look like.
  const { [MARKER]: _inherited, ...given } = { ...program.env, ...task.variables };
  const variables = Object.entries(given).map(([name, value]) => `${name}=${value}`);
  variables.unshift(`${MARKER}=${task.key}`);
  const marks = marksOf(task.key);
  const env: Record<string, string> = {
    PATH: SYSTEM_PATH,
    [MARKER]: task.key,
    SCRIPT,
    CLAIM: task.claimPath,
    MEMBER_MARK: marks.member,
    HELPER_MARK: marks.helper,
    OWNER: user ? `+${user.uid}` : "",
    DROP_ROOT: user ? `setpriv --reuid=${user.uid} --regid=${user.gid} --init-groups --` : "",
    DIRECTORY: program.cwd,
    UMASK: program.umask?.toString(8) ?? "",
    VARIABLES: variables.map((_, index) => `\${E${index}}`).join(" "),
  };
  for (const [index, variable] of variables.entries()) env[`E${index}`] = variable;
  // `env` would take a program with "=" in its name for one more variable. `nice` runs it unchanged.
  const prefix = program.command[0]?.includes("=") ? ["/usr/bin/nice", "-n0", "--"] : [];
  return { args: ["-c", 'eval "$SCRIPT"', "headway-task", ...prefix, ...program.command], env };
}

/** The shell ends once the command has, and all that was written to the pipe is in the log. */
export function spawnWrapper(
  program: TaskProgram,
  task: TaskRequest,
  user: UnixUser | undefined,
): ChildProcess {
  const { args, env } = wrapperInvocation(program, task, user);
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  const log = openSync(task.logPath, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
  try {
    if (user) fchownSync(log, user.uid, user.gid);
    return spawn("/bin/sh", args, { cwd: "/", env, detached: true, stdio: ["ignore", log, "ignore"] });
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
