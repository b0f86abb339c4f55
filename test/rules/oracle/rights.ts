/** Who may evict whom, going by settings alone. */

import type { Eviction, QueueSpec } from "../../../src/engine/index.js";
import type { Job, Setup } from "./ledger.js";

export function mayPreempt(setup: Setup, job: Job): boolean {
  return job.spec.mayPreempt !== false && (setup.queueOf(job).preemption ?? "none") !== "none";
}

/** The ground on which `job` may evict `victim`, if it has one. */
export function causeOf(setup: Setup, job: Job, victim: Job): Eviction["cause"] | undefined {
  if (!mayPreempt(setup, job)) return undefined;
  const cause = job.spec.queue === victim.spec.queue ? "priority" : "reclaim";
  const { preemption } = setup.queueOf(job);
  const holds =
    cause === "priority"
      ? victim.spec.priority < job.spec.priority
      : levelsApart(setup, victim, job).every((level) => level.reclaimable !== false);
  return holds && (preemption === cause || preemption === "all") ? cause : undefined;
}

/** Held room goes to whoever could evict its owner, and to a higher priority of the owner's queue. */
export function mayTakeRoom(setup: Setup, job: Job, owner: Job): boolean {
  const outranks = job.spec.queue === owner.spec.queue && job.spec.priority > owner.spec.priority;
  return (
    (causeOf(setup, job, owner) !== undefined &&
      !owner.spec.tasks.every((task) => task.preemptible === false)) ||
    (outranks && mayPreempt(setup, job))
  );
}

/** The queues above `job` that are below its common ancestor with `other`. */
export function levelsApart(setup: Setup, job: Job, other: Job): QueueSpec[] {
  return setup.pathOf(job).filter((level) => !setup.pathOf(other).includes(level));
}
