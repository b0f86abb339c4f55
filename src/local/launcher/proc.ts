/** What Linux tells about processes, through /proc. */

import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";

export interface ProcessInfo {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  /** Clock ticks since boot. With the pid and the boot id it names one process for ever. */
  readonly startTicks: number;
  /** False for a zombie, which holds nothing any more. */
  readonly alive: boolean;
  /** False between fork and exec, while it still has its parent's signal handlers. */
  readonly hasExeced: boolean;
}

export const TICKS_PER_SECOND = 100;

const PF_FORKNOEXEC = 0x40;
const O_CLOEXEC = 0o2000000;

/** Reads a line of /proc/PID/stat. The second field, the command's name, may hold spaces and brackets. */
export function parseStat(line: string): ProcessInfo | undefined {
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ", 20);
  if (fields.length < 20) return undefined;
  const field = (number: number): number => Number(fields[number - 3]);
  const isZombie = fields[0] === "Z" || fields[0] === "X";
  return {
    pid: Number.parseInt(line, 10),
    parent: field(4),
    session: field(6),
    startTicks: field(22),
    // A process whose main thread has ended shows as a zombie while its other threads run.
    alive: !isZombie || field(20) > 1,
    hasExeced: (field(9) & PF_FORKNOEXEC) === 0,
  };
}

const buffer = Buffer.alloc(4096);

/** One read into a shared buffer: this runs for many processes at the end of every task. Empty if it fails. */
export function readShortFile(path: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return buffer.toString("latin1", 0, readSync(descriptor, buffer));
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function readProcess(pid: number): ProcessInfo | undefined {
  return parseStat(readShortFile(`/proc/${pid}/stat`));
}

/** To `kill`, 0 and negative numbers mean whole groups, -1 means everybody, and 1 is init. */
export function isOrdinaryPid(pid: unknown): pid is number {
  return Number.isInteger(pid) && (pid as number) > 1;
}

export function isStillRunning(process: ProcessInfo): boolean {
  const current = isOrdinaryPid(process.pid) ? readProcess(process.pid) : undefined;
  return current?.alive === true && current.startTicks === process.startTicks;
}

/** The only place from which the driver sends a signal. */
export function trySignal(pid: number, signal: NodeJS.Signals): void {
  if (!isOrdinaryPid(pid)) return;
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended, or is not ours to signal. The next census tells which.
  }
}

/** From the environment that the process was started with, where that is ours to read. */
export function readVariable(pid: number, name: string): string | undefined {
  try {
    const variables = readFileSync(`/proc/${pid}/environ`, "latin1").split("\0");
    return variables.find((variable) => variable.startsWith(`${name}=`))?.slice(name.length + 1);
  } catch {
    return undefined;
  }
}

/** The soft limit on file locks, which anybody may read. Undefined once the process has gone. */
export function readLockLimit(pid: number): string | undefined {
  return /^Max file locks +(\w+)/m.exec(readShortFile(`/proc/${pid}/limits`))?.[1];
}

/** This process's open files that a program would keep if it were started from here, beyond the standard three. */
export function listInheritableDescriptors(): number[] {
  return readdirSync("/proc/self/fd")
    .map(Number)
    .filter((descriptor) => {
      const flags = /^flags:\s*(\d+)/m.exec(readShortFile(`/proc/self/fdinfo/${descriptor}`))?.[1];
      return descriptor > 2 && flags !== undefined && (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
    });
}

let execBytes: number | undefined;

/** For a program's arguments and environment, Linux allows a quarter of the limit on the stack, within fixed bounds. */
export function maxExecBytes(): number {
  const readStack = (): number =>
    Number(/^Max stack size +(\d+)/m.exec(readShortFile("/proc/self/limits"))?.[1] ?? Infinity);
  execBytes ??= Math.max(128 * 1024, Math.min(readStack() / 4, 6 * 1024 * 1024));
  return execBytes;
}

export function readBootId(): string {
  return readShortFile("/proc/sys/kernel/random/boot_id").trim();
}

/** Seconds since boot, on the clock of `startTicks`. */
export function readUptime(): number {
  return Number.parseFloat(readShortFile("/proc/uptime"));
}

export function listPids(): number[] {
  return readdirSync("/proc").map(Number).filter(isOrdinaryPid);
}

/** The pid that was handed out last. */
export function readLatestPid(): number {
  return Number(readShortFile("/proc/loadavg").split(" ")[4]);
}
