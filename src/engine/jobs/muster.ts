import type { SubgroupSpec } from "../model.js";
import type { Job, Task } from "./job.js";

/** Counts some of a job's tasks against its minimums: in all, by role, and by subgroup. */
export class Muster {
  private total = 0;
  private readonly byRole = new Map<string | undefined, number>();
  private readonly bySubgroup = new Map<string | undefined, number>();
  private readonly subgroups: ReadonlyMap<string | undefined, SubgroupSpec>;

  /** It begins with the tasks that stay. */
  constructor(private readonly job: Job) {
    this.subgroups = new Map(job.spec.subgroups?.map((subgroup) => [subgroup.name, subgroup]));
    for (const task of job.tasks) if (task.isStaying) this.add(task, 1);
  }

  add({ spec }: Task, count: number): void {
    this.total += count;
    this.byRole.set(spec.role, (this.byRole.get(spec.role) ?? 0) + count);
    this.bySubgroup.set(spec.subgroup, this.countIn(spec.subgroup) + count);
  }

  subgroupNamed(name: string | undefined): SubgroupSpec | undefined {
    return this.subgroups.get(name);
  }

  countIn(subgroup: string | undefined): number {
    return this.bySubgroup.get(subgroup) ?? 0;
  }

  get lackingInAll(): number {
    return Math.max(0, this.job.minTasks - this.total);
  }

  get spareInAll(): number {
    return Math.max(0, this.total - this.job.minTasks);
  }

  lackingInRole(role: string | undefined): number {
    const minimums = this.job.spec.minTasksByRole;
    const minimum = role !== undefined && minimums && Object.hasOwn(minimums, role) ? minimums[role] : 0;
    return Math.max(0, (minimum ?? 0) - (this.byRole.get(role) ?? 0));
  }

  lackingIn(subgroup: string | undefined): number {
    return Math.max(0, (this.subgroups.get(subgroup)?.minTasks ?? 0) - this.countIn(subgroup));
  }

  /** How many more whole subgroups of this kind it needs. */
  lackingOfKind(kind: string): number {
    const minimums = this.job.spec.minSubgroups;
    let lacking = minimums && Object.hasOwn(minimums, kind) ? (minimums[kind] ?? 0) : 0;
    for (const subgroup of this.subgroups.values()) {
      if (lacking > 0 && subgroup.kind === kind && this.lackingIn(subgroup.name) === 0) lacking -= 1;
    }
    return lacking;
  }

  /** At least this many tasks are still needed. 0 means that the job has its minimums. */
  get missing(): number {
    const { minTasksByRole = {}, minSubgroups = {} } = this.job.spec;
    const sum = (amounts: readonly number[]): number => amounts.reduce((a, b) => a + b, 0);
    return Math.max(
      this.lackingInAll,
      sum(Object.keys(minTasksByRole).map((role) => this.lackingInRole(role))),
      sum(Object.keys(minSubgroups).map((kind) => this.lackingOfKind(kind))),
    );
  }

  /** Whether it has its minimums, and none of these tasks is in a subgroup that has only part of its own. */
  isSound(tasks: readonly Task[]): boolean {
    const isPartial = ({ spec }: Task): boolean =>
      this.countIn(spec.subgroup) > 0 && this.lackingIn(spec.subgroup) > 0;
    return this.missing === 0 && !tasks.some(isPartial);
  }
}

/** Whether the job would be sound with these waiting tasks started (1), or these running ones gone (-1). */
export function isSoundWith(job: Job, tasks: readonly Task[], sign: 1 | -1): boolean {
  const muster = new Muster(job);
  for (const task of tasks) muster.add(task, sign);
  return muster.isSound(tasks);
}
