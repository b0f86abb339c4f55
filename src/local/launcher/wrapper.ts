/** Every task runs under a small shell, the wrapper, in a session of its own, so it outlives the server. */

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, constants, fchownSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { HeadwayError } from "../../backend/errors.js";
import { isRoot, type UnixUser } from "../machine/unix-users.js";
import type { TaskProgram, TaskRequest } from "./protocol.js";

/** The environment variable that holds a task's key. */
export const MARKER = "HEADWAY_TASK";

/** As `env` exits when it cannot enter the directory. */
const CANNOT_PREPARE = 125;

const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

/**
 * - `set -C` creates the claim exclusively, so a task that is launched twice runs once.
 * - Output goes through a pipe, and `cat` adds it to the log. A job that had the file itself would empty it with
 *   `>/dev/stderr`, which opens it anew. For that the pipe must be the job's own. A full disk slows the job down and
 *   costs it output, but does not break the pipe.
 * - The wrapper's traps do nothing, rather than ignore the signals: the command would inherit that.
 * - The submitter's variables travel as the values of E0, E1 and so on, and `env -S` unpacks them. So they have
 *   no effect on this shell or on `setpriv`, which may be root, and never show in a command line.
 * - The submitter's own log and the copy of their script are opened, made and removed only after root is dropped.
 *   The script comes in as the shell's input. Errors get a pipe of their own only if they have a file of their own.
 * - Only the command joins the task's control group, so the wrapper lives to tell when the kernel kills that.
 * - `mark` is explained at `marksOf`. The limit is -w in dash, and -x in other shells.
 */
const SCRIPT = `
mark() { ulimit -S -w $1 || ulimit -S -x $1; }
trap '' HUP INT QUIT TERM USR1 USR2
mark $HELPER_MARK
set -C
command exec 3>"$CLAIM" || exit
make_folder() { [ -z "$MAKE_FOLDERS" ] || $DROP_ROOT mkdir -p "\${1%/*}/" 3>&-; }
prepare() {
  [ -z "$COPY" ] || $DROP_ROOT sh -c 'mkdir -m 700 "\${COPY%/*}" && cat >"$COPY" && chmod 700 "$COPY"' headway || return
  for file in "$LOG" "$ERROR_LOG"; do
    [ "$file" ] || continue
    make_folder "$file"
    $DROP_ROOT sh -c 'true >>"$1" && if [ "$TRUNCATE" ]; then true >"$1"; fi' headway "$file" || return
  done
}
task() {
  trap : HUP INT QUIT TERM USR1 USR2
  read -r identity </proc/self/stat
  echo "$identity" >&3 || exit
  [ -z "$OWNER" ] || chown "$OWNER" /proc/self/fd/1 /proc/self/fd/4
  (
    [ -z "$CGROUP" ] || echo 0 >>"$CGROUP/cgroup.procs"
    mark $MEMBER_MARK
    exec 2>&4 3>&- 4>&-
    prepare || exit ${CANNOT_PREPARE}
    exec $DROP_ROOT env -i -C "$DIRECTORY" -S "$VARIABLES" "$@" </dev/null
  )
  code=$?
  read -r uptime _ </proc/uptime
  [ $code = 137 ] && [ "$CGROUP" ] && grep -q '^oom [1-9]' "$CGROUP/memory.events" && cause=oom
  until echo $code $uptime $cause >&3; do sleep 1; done
  [ -z "$COPY" ] || $DROP_ROOT rm -rf "\${COPY%/*}" 3>&-
}
copy() {
  [ "$1" != /dev/null ] || exec >/dev/null
  [ -z "$1" ] || { make_folder "$1"; $DROP_ROOT tee -a "$1" 2>&1 3>&-; }
  until cat; do sleep 1; done
}
[ -z "$UMASK" ] || umask "$UMASK"
if [ -z "$ERROR_LOG" ]; then
  task "$@" 4>&1 | copy "$LOG"
else
  { { task "$@" 4>&1 >&5 5>&- 6>&- | copy "$ERROR_LOG" >&6 5>&- 6>&-; } 5>&1 | copy "$LOG" 6>&-; } 6>&1
fi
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
  const copy = copyPathOf(program, task);
  const all: Record<string, string> = {
    ...program.env,
    ...task.variables,
    ...(copy && { HEADWAY_SCRIPT: copy }),
  };
  const { [MARKER]: _inherited, ...given } = all;
  const variables = Object.entries(given).map(([name, value]) => `${name}=${value}`);
  variables.unshift(`${MARKER}=${task.key}`);
  const marks = marksOf(task.key);
  const env: Record<string, string> = {
    PATH: SYSTEM_PATH,
    [MARKER]: task.key,
    SCRIPT,
    CLAIM: task.claimPath,
    CGROUP: task.cgroup ?? "",
    MEMBER_MARK: marks.member,
    HELPER_MARK: marks.helper,
    OWNER: user ? `+${user.uid}` : "",
    DROP_ROOT: user ? `setpriv --reuid=${user.uid} --regid=${user.gid} --init-groups --` : "",
    DIRECTORY: program.cwd,
    COPY: copy ?? "",
    LOG: task.ownLog?.path ?? "",
    ERROR_LOG: task.ownLog?.errorPath ?? "",
    MAKE_FOLDERS: task.ownLog?.makesFolders ? "yes" : "",
    TRUNCATE: task.ownLog?.truncate ? "yes" : "",
    UMASK: program.umask?.toString(8) ?? "",
    VARIABLES: variables.map((_, index) => `\${E${index}}`).join(" "),
  };
  for (const [index, variable] of variables.entries()) env[`E${index}`] = variable;
  const command = program.command.map((word, place) =>
    copy && place === program.script?.word ? copy : word,
  );
  if (task.lastArgument !== undefined) command.push(task.lastArgument);
  // `env` would take a program with "=" in its name for one more variable. `nice` runs it unchanged.
  const prefix = command[0]?.includes("=") ? ["/usr/bin/nice", "-n0", "--"] : [];
  return { args: ["-c", 'eval "$SCRIPT"', "headway-task", ...prefix, ...command], env };
}

/** It keeps its name, in a folder that nobody can name before it is made. */
function copyPathOf({ command, script }: TaskProgram, { key }: TaskRequest): string | undefined {
  if (script === undefined) return undefined;
  const folder = createHash("sha256").update(`script ${key}`).digest("hex").slice(0, 16);
  const name = /^\.*$/.test(basename(command[script.word] ?? ""))
    ? "script"
    : basename(command[script.word] ?? "");
  return `/tmp/headway-${folder}/${name}`;
}

/** A file without a name, from which the wrapper reads the script. */
function openScript(base64: string, { claimPath }: TaskRequest): number {
  const path = `${claimPath}.script`;
  writeFileSync(path, base64, { encoding: "base64", mode: 0o600 });
  const file = openSync(path, "r");
  unlinkSync(path);
  return file;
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
  let script: number | undefined;
  try {
    script = program.script && openScript(program.script.base64, task);
    if (user) fchownSync(log, user.uid, user.gid);
    return spawn("/bin/sh", args, {
      cwd: "/",
      env,
      detached: true,
      stdio: [script ?? "ignore", log, "ignore"],
    });
  } finally {
    closeSync(log);
    if (script !== undefined) closeSync(script);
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
