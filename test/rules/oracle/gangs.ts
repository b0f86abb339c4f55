/** Which of a job's tasks may run without the others. */

import type { JobSpec, TaskSpec } from "../../../src/engine/index.js";
import { type Job, type Ledger, subsetsOf } from "./ledger.js";

/** Whether these tasks meet every minimum of the job, and begin no subgroup that they leave short. */
export function isWhole(spec: JobSpec, tasks: readonly TaskSpec[]): boolean {
  if (tasks.length < (spec.minTasks ?? spec.tasks.length)) return false;
  for (const role in spec.minTasksByRole) {
    if (tasks.filter((task) => task.role === role).length < (spec.minTasksByRole[role] as number))
      return false;
  }
  const kinds: string[] = [];
  for (const { name, kind, minTasks } of spec.subgroups ?? []) {
    const count = tasks.filter((task) => task.subgroup === name).length;
    if (count >= minTasks) kinds.push(kind);
    else if (count > 0) return false;
  }
  for (const kind in spec.minSubgroups) {
    if (kinds.filter((each) => each === kind).length < (spec.minSubgroups[kind] as number)) return false;
  }
  return true;
}

/** The smallest sets of waiting tasks that may start next: its possible gangs, or else its elastic parts in order. */
export function asksOf(ledger: Ledger, job: Job): readonly (readonly TaskSpec[])[] {
  const { spec } = job;
  const waiting = ledger.waitingTasks(job);
  if (waiting.length === 0) return [];
  if (spec.minTasks === undefined) return [waiting];
  return ledger.answers.remember("asks", job, () =>
    waiting.length === spec.tasks.length ? gangsOf(spec) : elasticPartsOf(spec, waiting),
  );
}

const knownGangs = new WeakMap<JobSpec, TaskSpec[][]>();

function gangsOf(spec: JobSpec): TaskSpec[][] {
  const known = knownGangs.get(spec);
  if (known) return known;
  const enough = subsetsOf(spec.tasks).filter((tasks) => isWhole(spec, tasks));
  const isWithin = (some: TaskSpec[], all: TaskSpec[]): boolean => some.every((task) => all.includes(task));
  const gangs = enough.filter(
    (tasks) => !enough.some((fewer) => fewer.length < tasks.length && isWithin(fewer, tasks)),
  );
  knownGangs.set(spec, gangs);
  return gangs;
}

/** Each task by itself, but a subgroup that has yet to start offers only its first tasks, as many as it needs. */
function elasticPartsOf({ tasks, subgroups }: JobSpec, waiting: readonly TaskSpec[]): TaskSpec[][] {
  return waiting.flatMap((task) => {
    const members = tasks.filter((other) => other.subgroup === task.subgroup);
    const subgroup = subgroups?.find(({ name }) => name === task.subgroup);
    if (!subgroup || !members.every((member) => waiting.includes(member))) return [[task]];
    return members[0] === task ? [members.slice(0, subgroup.minTasks)] : [];
  });
}
