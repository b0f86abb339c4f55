/** The other gangs that would do, for a job that has more tasks than it needs, and of several kinds. */

import type { Budget } from "../nodes/budget.js";
import type { Cluster } from "../nodes/cluster.js";
import { keyOf } from "../nodes/labels.js";
import { rulesOf } from "../nodes/neighbours.js";
import { distinct, kindOf } from "../nodes/teams.js";
import type { Job, Task } from "./job.js";
import { Muster } from "./muster.js";
import type { Split } from "./split.js";

/** What one step towards another gang costs of the search's budget. */
const LOOKS_PER_STEP = 20;

/** Tasks that can stand in for each other, and how many of them the nodes could take at most. */
interface Pile {
  readonly tasks: readonly Task[];
  readonly first: Task;
  readonly most: number;
  /** The earlier subgroup that is just like this pile's, if any. */
  readonly twin: string | undefined;
  readonly endsSubgroup: boolean;
}

export function hasChoice(job: Job, { gang, missing }: Split): boolean {
  if (gang.length === 0 || gang === job.tasks || missing > 0) return false;
  const waiting = job.tasks.filter((task) => task.isWaiting);
  if (waiting.length === gang.length) return false;
  const rules = distinct(waiting.flatMap(rulesOf));
  // Any of their labels may yet meet another job's rule.
  const kinds = waiting.map(
    (task) => `${kindOf(task, rules)} ${task.spec.labels && keyOf(task.spec.labels)}`,
  );
  return new Set(kinds).size > 1 || new Set(portraitsOf(job, waiting).values()).size > 1;
}

/** Every smallest set of waiting tasks that gives the job its minimums, those with its first tasks first. */
export function* gangChoices(cluster: Cluster, job: Job, budget: Budget): Generator<Task[]> {
  const piles = pilesOf(cluster, job);
  const muster = new Muster(job);
  const taken = piles.map(() => 0);
  const used = new Map<string | undefined, number>();
  const isMinimal = (): boolean =>
    piles.every(({ first }, index) => {
      if (!taken[index]) return true;
      muster.add(first, -1);
      const isNeeded = muster.missing > 0 || muster.lackingIn(first.spec.subgroup) > 0;
      muster.add(first, 1);
      return isNeeded;
    });

  function* from(index: number, available: number): Generator<Task[]> {
    const firsts = piles.filter((_, n) => taken[n]).map(({ first }) => first);
    if (muster.isSound(firsts)) {
      const chosen = new Set(piles.flatMap(({ tasks }, n) => tasks.slice(0, taken[n])));
      if (isMinimal()) yield job.tasks.filter((task) => chosen.has(task));
      return;
    }
    const pile = piles[index];
    if (!pile || muster.missing > available || !budget.spend(LOOKS_PER_STEP + piles.length)) return;
    const { role, subgroup } = pile.first.spec;
    const useful = Math.max(muster.lackingInAll, muster.lackingInRole(role), muster.lackingIn(subgroup));
    const isRedundant = pile.twin !== undefined && !used.get(pile.twin);
    const usedBefore = used.get(subgroup) ?? 0;
    for (let count = isRedundant ? 0 : Math.min(pile.most, useful); count >= 0; count--) {
      taken[index] = count;
      used.set(subgroup, usedBefore + count);
      muster.add(pile.first, count);
      const isLeftPartial = pile.endsSubgroup && usedBefore + count > 0 && muster.lackingIn(subgroup) > 0;
      if (!isLeftPartial) yield* from(index + 1, available - pile.most);
      muster.add(pile.first, -count);
    }
  }
  yield* from(
    0,
    piles.reduce((sum, { most }) => sum + most, 0),
  );
}

function pilesOf(cluster: Cluster, job: Job): Pile[] {
  const waiting = job.tasks.filter((task) => task.isWaiting);
  const rules = distinct(
    waiting.flatMap((task) => cluster.neighbours.checksFor(task).map(({ rule }) => rule)),
  );
  const bySubgroup = new Map<string | undefined, Map<string, Task[]>>();
  for (const task of waiting) {
    const piles = bySubgroup.get(task.spec.subgroup) ?? new Map<string, Task[]>();
    const key = JSON.stringify([task.spec.role, kindOf(task, rules)]);
    if (!piles.get(key)?.push(task)) piles.set(key, [task]);
    bySubgroup.set(task.spec.subgroup, piles);
  }

  const portraits = portraitsOf(job, waiting);
  const lastAlike = new Map<string, string | undefined>();
  return [...bySubgroup].flatMap(([subgroup, piles]) => {
    const likeness = JSON.stringify([
      portraits.get(subgroup),
      [...piles].map(([key, { length }]) => [key, length]),
    ]);
    const twin = lastAlike.get(likeness);
    lastAlike.set(likeness, subgroup);
    return [...piles.values()].map((tasks, index) => {
      const first = tasks[0] as Task;
      const slots = cluster
        .candidatesFor(first.shape)
        .reduce((sum, node) => sum + node.slots(first.shape.needs), 0);
      return {
        tasks,
        first,
        twin,
        most: Math.min(tasks.length, slots),
        endsSubgroup: index === piles.size - 1,
      };
    });
  });
}

/** Equal for subgroups that ask the same of their tasks. One that has begun is like no other. */
function portraitsOf({ spec, tasks }: Job, waiting: readonly Task[]): Map<string | undefined, string> {
  const specs = new Map(spec.subgroups?.map((subgroup) => [subgroup.name as string | undefined, subgroup]));
  const begun = new Set(tasks.filter((task) => task.isStaying).map((task) => task.spec.subgroup));
  const names = new Set(waiting.map((task) => task.spec.subgroup));
  return new Map(
    Array.from(names, (name) => {
      const subgroup = specs.get(name);
      return [name, JSON.stringify(subgroup && { ...subgroup, name: begun.has(name) && name }) ?? ""];
    }),
  );
}
