/** Which of a job's waiting tasks make up its gang, and which are elastic. */

import type { Job, Task } from "./job.js";
import { Muster } from "./muster.js";

export interface Split {
  /** The first waiting tasks that give the job its minimums. Empty if it has them. */
  readonly gang: readonly Task[];
  /** The others, as they would start: one at a time, or as many as a subgroup needs. */
  readonly elastic: readonly (readonly Task[])[];
  /** How many tasks the gang is short of. */
  readonly missing: number;
}

const NONE: Split["elastic"] = [];

export function splitWaiting(job: Job): Split {
  const { minTasks, subgroups, minSubgroups } = job.spec;
  if (minTasks === undefined && !subgroups && !minSubgroups && job.runningTasks === 0) {
    return { gang: job.tasks, elastic: NONE, missing: 0 };
  }
  const recruiter = new Recruiter(job);
  recruiter.recruitGang();
  if (subgroups) recruiter.dismissNeedless();
  const { missing } = recruiter.muster;
  const recruited = new Set(recruiter.recruits);
  const gang = job.tasks.filter((task) => recruited.has(task));
  return { gang, missing, elastic: missing > 0 ? NONE : recruiter.groupTheRest() };
}

class Recruiter {
  readonly muster: Muster;
  recruits: Task[] = [];
  private readonly candidates: readonly Task[];
  private waiting: Set<Task>;
  private readonly bySubgroup = new Map<string | undefined, Task[]>();

  constructor(job: Job) {
    this.muster = new Muster(job);
    const waiting = job.tasks.filter((task) => task.isWaiting);
    this.candidates = waiting.sort((a, b) => Number(b.isHeld) - Number(a.isHeld));
    this.waiting = new Set(this.candidates);
    for (const task of this.waiting) {
      if (!this.bySubgroup.get(task.spec.subgroup)?.push(task))
        this.bySubgroup.set(task.spec.subgroup, [task]);
    }
  }

  /** Subgroups that run in part are the first to be made whole. */
  recruitGang(): void {
    const { muster } = this;
    const begunFirst = [...this.bySubgroup.keys()].sort((a, b) => muster.countIn(b) - muster.countIn(a));
    for (const { name, kind } of begunFirst.flatMap((name) => muster.subgroupNamed(name) ?? [])) {
      const [first] = this.bySubgroup.get(name) ?? [];
      if (first && muster.lackingIn(name) > 0 && muster.lackingOfKind(kind) > 0) this.recruit(first);
    }
    for (const task of this.waiting) if (muster.lackingInRole(task.spec.role) > 0) this.recruit(task);
    for (const task of this.waiting) if (muster.lackingInAll > 0) this.recruit(task);
  }

  /** A subgroup joins whole, which can make other recruits needless. The last to join are the first to go. */
  dismissNeedless(): void {
    const { muster } = this;
    const dismiss = (tasks: readonly Task[]): boolean => {
      for (const task of tasks) muster.add(task, -1);
      const isNeedless = muster.isSound(tasks);
      if (isNeedless) this.recruits = this.recruits.filter((task) => !tasks.includes(task));
      else for (const task of tasks) muster.add(task, 1);
      return isNeedless;
    };
    for (const task of this.recruits.toReversed()) {
      if (muster.spareInAll === 0) break;
      if (!this.recruits.includes(task) || dismiss([task])) continue;
      dismiss(this.recruits.filter(({ spec }) => spec.subgroup === task.spec.subgroup));
    }

    const kept = new Set(this.recruits);
    this.waiting = new Set(this.candidates.filter((task) => !kept.has(task)));
  }

  /** A subgroup that has yet to start offers only its minimum. */
  groupTheRest(): Task[][] {
    const groups: Task[][] = [];
    const offered = new Set<string | undefined>();
    for (const task of this.waiting) {
      const { subgroup } = task.spec;
      if (offered.has(subgroup)) continue;
      if (this.muster.lackingIn(subgroup) > 0) offered.add(subgroup);
      this.recruits = [];
      this.recruit(task);
      if (this.recruits.length > 0) groups.push(this.recruits);
    }
    return groups;
  }

  /** With the rest of its subgroup's minimum, or not at all. */
  private recruit(task: Task): void {
    const { subgroup } = task.spec;
    const lacking = this.muster.lackingIn(subgroup);
    const mates = lacking > 1 ? (this.bySubgroup.get(subgroup) ?? []).filter((other) => other !== task) : [];
    if (mates.length < lacking - 1) return;
    for (const member of [task, ...mates.slice(0, lacking - 1)]) {
      this.waiting.delete(member);
      this.recruits.push(member);
      this.muster.add(member, 1);
    }
  }
}
