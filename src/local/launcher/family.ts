/** Which processes belong to which task. A process is looked into once, so a census costs what is new. */

import { readCgroupKey } from "./cgroup.js";
import {
  listPids,
  type ProcessInfo,
  readLatestPid,
  readLockLimit,
  readProcess,
  readVariable,
} from "./proc.js";
import { MARKER, marksOf } from "./wrapper.js";

/** A process can fork and exit between being listed and being read. Listing again finds its child. */
const MAX_LISTINGS = 4;
/** Pids are handed out in a circle, which cannot close this quickly. */
const TRUST_LISTING_MS = 2000;

/** The processes of one task. One that has been seen to belong stays, whatever ties it cuts later. */
export class Family {
  readonly marks: ReturnType<typeof marksOf>;
  /** The command and all that stems from it. */
  readonly members = new Map<number, ProcessInfo>();
  /** The wrapper, and the shell and the copier of the log around it. They get no signal. */
  readonly helpers = new Map<number, ProcessInfo>();
  session: number | undefined;
  private rolesAreFinal = false;

  constructor(readonly key: string) {
    this.marks = marksOf(key);
  }

  /** The command's first process is born a helper. Once it has taken its own mark, no role changes any more. */
  settleRoles(): void {
    if (this.rolesAreFinal) return;
    this.rolesAreFinal = this.members.size > 0;
    for (const [pid, helper] of this.helpers) {
      const mark = readLockLimit(pid);
      if (pid === this.session || mark === undefined || mark === this.marks.helper) continue;
      this.helpers.delete(pid);
      this.members.set(pid, helper);
    }
  }

  /** The shell that leads the session does not count: it lives on, for the next task. */
  get isEmpty(): boolean {
    return this.members.size === 0 && [...this.helpers.keys()].every((pid) => pid === this.session);
  }

  knows({ pid, startTicks }: ProcessInfo): boolean {
    return (this.members.get(pid) ?? this.helpers.get(pid))?.startTicks === startTicks;
  }

  add(process: ProcessInfo): void {
    if (this.knows(process)) return;
    const mayHelp =
      !this.rolesAreFinal || process.pid === this.session || readLockLimit(process.pid) === this.marks.helper;
    (mayHelp ? this.helpers : this.members).set(process.pid, process);
  }

  /** Reads each process again. False if one has ended, which may have left a child that is not yet known. */
  dropEnded(): boolean {
    const before = this.members.size + this.helpers.size;
    for (const processes of [this.members, this.helpers]) {
      for (const [pid, { startTicks }] of processes) {
        const current = readProcess(pid);
        if (current?.alive && current.startTicks === startTicks) processes.set(pid, current);
        else processes.delete(pid);
      }
    }
    return this.members.size + this.helpers.size === before;
  }
}

/** A process belongs to the task whose session, parent, mark, control group or variable it has. */
export class Families {
  private readonly byKey = new Map<string, Family>();
  private readonly byMark = new Map<string | undefined, Family>();
  private readonly bySession = new Map<number, Family>();
  /** Every process of the last listing, strangers too. */
  private seen = new Map<number, Family | undefined>();
  private latestPid = 0;
  private listedAtMs = -Infinity;

  open(key: string): Family {
    const family = new Family(key);
    this.byKey.set(key, family);
    for (const mark of Object.values(family.marks)) this.byMark.set(mark, family);
    return family;
  }

  close(family: Family): void {
    this.setSession(family, undefined);
    this.byKey.delete(family.key);
    for (const mark of Object.values(family.marks)) this.byMark.delete(mark);
  }

  /** Only for a session that was seen alive. The number of a dead one may be a stranger's now. */
  setSession(family: Family, session: number | undefined): void {
    if (family.session !== undefined) this.bySession.delete(family.session);
    if (session !== undefined) this.bySession.set(session, family);
    family.session = session;
  }

  /** For a task that was started by somebody else: its processes may have been taken for strangers. */
  forgetStrangers(): void {
    this.listedAtMs = -Infinity;
  }

  /** Brings one family up to date. If it is empty then, none of its processes is left. */
  census(family: Family): void {
    for (let listing = 0; listing < MAX_LISTINGS; listing++) {
      const noneEscaped = this.look();
      const noneEnded = family.dropEnded();
      family.settleRoles();
      if (family.members.size > 0 || (noneEscaped && noneEnded) || readLatestPid() === this.latestPid) return;
    }
  }

  /** Brings all families up to date, without reading the processes that they know. */
  survey(): void {
    // Where nothing has forked, the last listing has all that a new one would.
    const now = performance.now();
    if (now - this.listedAtMs < TRUST_LISTING_MS && readLatestPid() === this.latestPid) this.listedAtMs = now;
    else this.look();
    for (const family of this.byKey.values()) {
      for (const pid of family.members.keys()) if (this.seen.get(pid) !== family) family.members.delete(pid);
      family.settleRoles();
    }
  }

  /** Hands each new process to its family. False if one ended before it could be read. */
  private look(): boolean {
    const earlier = this.seen;
    const isRecent = performance.now() - this.listedAtMs < TRUST_LISTING_MS;
    const from = this.latestPid;
    this.latestPid = readLatestPid();
    const pids = listPids();
    const to = readLatestPid();
    const mayBeReused = (pid: number): boolean =>
      from <= to ? pid > from && pid <= to : pid > from || pid <= to;
    this.listedAtMs = performance.now();
    this.seen = new Map();

    const newcomers: ProcessInfo[] = [];
    let noneEscaped = true;
    for (const pid of pids) {
      if (isRecent && earlier.has(pid) && !mayBeReused(pid)) {
        this.seen.set(pid, earlier.get(pid));
        continue;
      }
      const process = readProcess(pid);
      if (process?.alive) newcomers.push(process);
      else if (process) this.seen.set(pid, undefined);
      noneEscaped &&= process?.alive === true;
    }
    for (const process of newcomers.sort(parentsFirst)) {
      const former = earlier.get(process.pid);
      const family = former?.knows(process) ? former : this.findFamily(process);
      this.seen.set(process.pid, family);
      family?.add(process);
    }
    return noneEscaped;
  }

  private findFamily({ pid, parent, session }: ProcessInfo): Family | undefined {
    const isKernelThread = session === 0;
    if (isKernelThread) return undefined;
    return (
      this.bySession.get(session) ??
      this.seen.get(parent) ??
      this.byMark.get(readLockLimit(pid)) ??
      this.byKey.get(readCgroupKey(pid) ?? "") ??
      this.byKey.get(readVariable(pid, MARKER) ?? "")
    );
  }
}

export function parentsFirst(a: ProcessInfo, b: ProcessInfo): number {
  return a.startTicks - b.startTicks || a.pid - b.pid;
}
