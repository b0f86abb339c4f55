/** The shell code under which every task runs. A subshell, the wrapper, keeps the claim and waits for the command. */

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, constants, fchownSync, openSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { HeadwayError } from "../../backend/errors.js";
import { isRoot, type UnixUser } from "../machine/unix-users.js";
import { maxExecBytes } from "./proc.js";
import type { TaskProgram, TaskRequest } from "./protocol.js";

/** The environment variable that holds a task's key. */
export const MARKER = "HEADWAY_TASK";

/** As `env` exits when it cannot enter the directory. */
const CANNOT_PREPARE = 125;

export const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

/**
 * - `run` is called for each task, with its settings in variables. It prints whether it got to claim the task.
 * - `set -C` creates the claim exclusively, so a task that is launched twice runs once.
 * - Output goes through a pipe, and `cat` adds it to the log. A job that had the file itself would empty it with
 *   `>/dev/stderr`, which opens it anew. For that the pipe must be the job's own. A full disk slows the job down and
 *   costs it output, but does not break the pipe.
 * - The wrapper's traps do nothing, rather than ignore the signals: the command would inherit that.
 * - The submitter's variables travel as the values of E0, E1 and so on, which only `export_variables` sets, and
 *   `env -S` unpacks them. So they have
 *   no effect on this shell or on `setpriv`, which may be root, and never show in a command line.
 * - The submitter's own log and the copy of their script are opened, made and removed only after root is dropped.
 *   The script comes in as the input. Errors get a pipe of their own only if they have a file of their own.
 * - Only the command joins the task's control group, so the wrapper lives to tell when the kernel kills that.
 * - `mark` is explained at `marksOf`. The limit is -w in dash, and -x in other shells.
 */
export const FUNCTIONS = `
mark() { ulimit -S -w $1 || ulimit -S -x $1; }
trap '' HUP INT QUIT TERM USR1 USR2
set -C
export COPY TRUNCATE
make_folder() { [ -z "$MAKE_FOLDERS" ] || $DROP_ROOT mkdir -p "\${1%/*}/" 3>&-; }
prepare() {
  [ -z "$COPY" ] || rm -f "$INPUT"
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
    export_variables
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
pipeline() {
  umask $UMASK
  if [ -z "$ERROR_LOG" ]; then
    task "$@" 4>&1 | copy "$LOG"
  else
    { { task "$@" 4>&1 >&5 5>&- 6>&- | copy "$ERROR_LOG" >&6 5>&- 6>&-; } 5>&1 | copy "$LOG" 6>&-; } 6>&1
  fi
}
run() {
  mark $HELPER_MARK
  umask 077
  pipeline "$@" <"$INPUT" >>"$OUTPUT" 3>"$CLAIM"
  echo $?
}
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

/**
 * Makes the task's files, and gives the shell code that runs it. `user` is given when it is to run as somebody other
 * than this process. The code is one group, so a shell that gets only a part of it runs nothing.
 */
export function prepareInvocation(
  program: TaskProgram,
  task: TaskRequest,
  user: UnixUser | undefined,
): (string | Buffer)[] {
  const copy = copyPathOf(program, task);
  const inherited = inheritedExports(program);
  // Of two with one name, the later counts.
  const own = Object.entries({
    ...task.variables,
    ...(copy && { HEADWAY_SCRIPT: copy }),
    [MARKER]: task.key,
  });
  const names = Array.from({ length: inherited.count + own.length }, (_, index) => `\${E${index}}`);
  const command = program.command.map((word, place) =>
    copy && place === program.script?.word ? copy : word,
  );
  if (task.lastArgument !== undefined) command.push(task.lastArgument);
  // `env` would take a program with "=" in its name for one more variable. `nice` runs it unchanged.
  if (command[0]?.includes("=")) command.unshift("/usr/bin/nice", "-n0", "--");

  const marks = marksOf(task.key);
  const settings = {
    CLAIM: task.claimPath,
    INPUT: program.script ? writeScript(program.script.base64, task) : "/dev/null",
    OUTPUT: createLog(task.logPath, user),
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
    UMASK: (program.umask ?? process.umask()).toString(8),
    // `env` reads no options after the first variable, whatever the other names look like.
    VARIABLES: `${MARKER}= ${names.join(" ")}`,
  };
  const assignments = Object.entries(settings).map(([name, value]) => `${name}=${quote(value)}`);
  return [
    `{ ${assignments.join(" ")}; export_variables() { export ${toExports(own, inherited.count)} `,
    inherited.code,
    `; }; run ${command.map(quote).join(" ")}; }\n`,
  ];
}

const exportsByProgram = new WeakMap<TaskProgram, { readonly code: Buffer; readonly count: number }>();

/** It may be megabytes, so the tasks of a program share one copy. */
function inheritedExports(program: TaskProgram): { readonly code: Buffer; readonly count: number } {
  let exports = exportsByProgram.get(program);
  if (exports === undefined) {
    const variables = Object.entries(program.env);
    if (variables.reduce((size, [, value]) => size + value.length, 0) > maxExecBytes()) {
      throw new Error("its environment is larger than Linux allows");
    }
    exports = { code: Buffer.from(toExports(variables, 0)), count: variables.length };
    exportsByProgram.set(program, exports);
  }
  return exports;
}

function toExports(variables: readonly (readonly [string, string])[], first: number): string {
  return variables.map(([name, value], place) => `E${first + place}=${quote(`${name}=${value}`)}`).join(" ");
}

/** Between single quotes a shell gives no character a meaning. It would drop a NUL, which none may have. */
function quote(text: string): string {
  if (text.includes("\0")) throw new Error("its command or environment contains a NUL character");
  return `'${text.replaceAll("'", "'\\''")}'`;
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

/** The name is this launcher's own, so that a second launch cannot change the file under the first. */
function writeScript(base64: string, { claimPath }: TaskRequest): string {
  const path = `${claimPath}.${process.pid}.script`;
  writeFileSync(path, base64, { encoding: "base64", mode: 0o600 });
  return path;
}

function createLog(path: string, user: UnixUser | undefined): string {
  const log = openSync(path, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
  try {
    if (user) fchownSync(log, user.uid, user.gid);
    return path;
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
