/** Which tasks make up the gang of a job that has more than it needs, and of several kinds. */

import type { Job, Task, TaskSplit } from "./jobs/job.js";
import { WhatIf } from "./jobs/running.js";
import type { State } from "./state.js";

function offersChoice({ gang, elastic, missing }: TaskSplit): boolean {
  if (elastic.length === 0 || missing > 0) return false;
  const first = gang.find((task) => !task.node);
  if (!first) return false;
  return [...gang, ...elastic].some((task) => !task.node && task.shape.key !== first.shape.key);
}

/** The first tasks that could ever run together, or just the first tasks if none could. */
export function chooseGang(state: State, job: Job): TaskSplit {
  const firstTasks = job.splitTasks();
  job.hasChoiceOfGang = offersChoice(firstTasks);
  if (!job.hasChoiceOfGang) return firstTasks;

  const counts = new Map<string, number>();
  const possible = job.splitTasks(({ shape }) => {
    const count = (counts.get(shape.key) ?? 0) + 1;
    counts.set(shape.key, count);
    return state.cluster.fitsEmptyNodes(shape, count) && !job.queue.findOutOfReach(shape.needs);
  });
  return possible.missing > 0 ? firstTasks : possible;
}

/** The first waiting tasks that have room now, if they are enough for its gang. */
export function findGangWithRoom(state: State, job: Job): Task[] | undefined {
  const trial = new WhatIf(state.running);
  const { gang, missing } = job.splitTasks((task) => {
    const nodes = state.fit({ job, tasks: [task], shape: state.shapes.ofGang([task]) });
    if (nodes) trial.place([task], nodes);
    return nodes !== undefined;
  });
  trial.undo();
  return missing > 0 ? undefined : gang.filter((task) => !task.node);
}
