/** What is evicted as one, and in which order. */

import type { Job, Placement, Task } from "../jobs/job.js";
import { isSoundWith } from "../jobs/muster.js";
import type { HeldRoom } from "./held-room.js";

/** What evicting it costs: nothing if it has yet to run, then some of a job, then a whole job. */
const TOLLS = { none: 0, elastic: 1, whole: 2 } as const;

/** One way to get a task off its seat. */
export interface Victim {
  readonly task: Task;
  readonly job: Job;
  /** What goes with the task. */
  readonly unit: "held room" | "task" | "subgroup" | "job";
  readonly toll: number;
  readonly startedAt: number;
  readonly startNumber: number;
}

/** A victim, with the tasks that it had when it was chosen. */
export interface Taken {
  readonly victim: Victim;
  readonly tasks: readonly Task[];
}

/** Starts numbered above `lastOldStart` are the current pass's own. */
export function addVictimsOf(task: Task, lastOldStart: number, victims: Victim[]): void {
  const { job } = task;
  const { startedAt, startNumber } = task.placement as Placement;
  const add = (unit: Victim["unit"], toll: number): void => {
    victims.push({ task, job, unit, toll, startedAt, startNumber });
  };
  if (task.isHeld) {
    add("held room", TOLLS.none);
    return;
  }
  const isNew = startNumber > lastOldStart;
  if (job.runningTasks > job.minTasks) {
    add("task", isNew ? TOLLS.none : TOLLS.elastic);
    if (task.spec.subgroup !== undefined) add("subgroup", isNew ? TOLLS.none : TOLLS.elastic);
  }
  const isAllNew =
    isNew && job.tasks.every(({ placement }) => !placement || placement.startNumber > lastOldStart);
  add("job", isAllNew ? TOLLS.none : TOLLS.whole);
}

/** Those that would go now. None, if they have gone already or their job cannot do without them. */
export function tasksOf({ task, job, unit }: Victim, heldRoom: HeldRoom): readonly Task[] {
  if (unit === "job") return job.tasks.filter((each) => each.isSeated);
  if (unit === "held room") return task.isSeated ? (heldRoom.of(task)?.gang.tasks ?? []) : [];
  const isMember = (each: Task): boolean => each.spec.subgroup === task.spec.subgroup;
  const tasks = (unit === "task" ? [task] : job.tasks.filter(isMember)).filter((each) => each.isStaying);
  return tasks.length > 0 && isSoundWith(job, tasks, -1) ? tasks : [];
}

/** Whether evicting `wider` takes the other victim's tasks with it. */
export function takesAlong(wider: Victim, other: Victim): boolean {
  if (wider === other || wider.job !== other.job) return false;
  return (
    wider.unit === "job" ||
    (wider.unit === "subgroup" && wider.task.spec.subgroup === other.task.spec.subgroup)
  );
}

export function compareImportance(a: Victim, b: Victim): number {
  return (
    a.toll - b.toll ||
    a.job.queue.priority - b.job.queue.priority ||
    a.job.spec.priority - b.job.spec.priority
  );
}

const WIDTHS = { "held room": 0, task: 0, subgroup: 1, job: 2 } as const;

/** The least important first, then the youngest. */
export function compareVictims(a: Victim, b: Victim): number {
  return (
    compareImportance(a, b) ||
    b.startedAt - a.startedAt ||
    b.job.spec.submittedAt - a.job.spec.submittedAt ||
    b.job.sequence - a.job.sequence ||
    WIDTHS[a.unit] - WIDTHS[b.unit] ||
    b.startNumber - a.startNumber
  );
}
