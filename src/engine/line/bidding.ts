/** The bids that a job makes. */

import { hasChoice } from "../jobs/choices.js";
import type { Gang } from "../jobs/gang.js";
import type { Job, Task } from "../jobs/job.js";
import { type Split, splitWaiting } from "../jobs/split.js";
import type { World } from "../jobs/world.js";
import { Budget } from "../nodes/budget.js";
import type { EmptyNodes } from "../nodes/empty-nodes.js";
import { Bid, type Obstacle } from "./bid.js";

/** One for its gang until that runs, and then one for each elastic part. Replicas wait only until it has room. */
export function makeBids(world: World, job: Job, empty = world.empty): Bid[] {
  const split = splitWaiting(job);
  const { gang, elastic, missing } = split;
  if (missing > 0) return [new Bid(world.gangOf(job, gang), 0, "incomplete")];
  const bidFor = (tasks: readonly Task[], number: number): Bid => {
    const part = world.gangOf(job, tasks);
    return new Bid(part, number, obstacleOf(world, part, empty));
  };
  const extras = elastic.map((tasks, index) => bidFor(tasks, index + 1));
  const withFollowers = followersIn(job, split);
  for (const extra of job.spec.subgroups ? extras : []) {
    if (!extra.obstacle) extra.demand = world.gangOf(job, withFollowers(extra)).charge;
  }
  if (gang.length === 0) return extras;

  let bid = bidFor(gang, 0);
  if (hasChoice(job, split)) {
    if (bid.obstacle) bid = secondChoice(world, bid, empty);
    bid.hasChoice = true;
  }
  if (job.spec.independent && bid.isHeld) return [bid, ...extras];
  if (extras.length > 0 && !bid.obstacle) {
    const later = extras.filter((extra) => !extra.obstacle).flatMap(withFollowers);
    bid.demand = world.gangOf(job, [...new Set([...bid.tasks, ...later])]).charge;
  }
  return [bid];
}

/** A search that gave up proves nothing. */
export function obstacleOf(world: World, gang: Gang, empty: EmptyNodes): Obstacle | undefined {
  const misfit = world.misfitWhenEmpty(gang, empty);
  return misfit && misfit !== "budget" ? "oversized" : undefined;
}

/** The first tasks that could ever run together. */
function secondChoice(world: World, first: Bid, empty: EmptyNodes): Bid {
  const budget = new Budget();
  for (const gang of world.choicesOf(first.job, budget, empty.cluster)) {
    if (!obstacleOf(world, gang, empty)) return new Bid(gang, 0, undefined);
  }
  return budget.isSpent ? new Bid(first, 0, undefined) : first;
}

/** A subgroup that has yet to start bids only its minimum, and its other tasks will follow that. */
function followersIn({ spec, tasks }: Job, { gang, elastic }: Split): (extra: Bid) => readonly Task[] {
  if (!spec.subgroups) return tasksOf;
  const offered = new Set([...gang, ...elastic.flat()]);
  const followers = new Map<string | undefined, Task[]>();
  for (const task of tasks.filter((each) => each.isWaiting && !offered.has(each))) {
    if (!followers.get(task.spec.subgroup)?.push(task)) followers.set(task.spec.subgroup, [task]);
  }
  return (extra) => [...extra.tasks, ...(followers.get(extra.tasks[0]?.spec.subgroup) ?? [])];
}

const tasksOf = ({ tasks }: Bid): readonly Task[] => tasks;
