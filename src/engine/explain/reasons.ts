/** Why a job waits for other jobs, or for its own tasks. */

import type { Job } from "../jobs/job.js";
import { splitWaiting } from "../jobs/split.js";
import type { World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Reason } from "../model.js";
import type { Refusal } from "../pass/refusal.js";
import { amountOf } from "../resources/amounts.js";
import { describeQueuesUse } from "./use.js";
import { available, figuresOf, nameOf, needed } from "./wording.js";

export const PREEMPTING: Reason = {
  code: "Preempting",
  message: "It waits for the jobs that it evicted to leave.",
};
export const ABOUT_TO_BE_TRIED: Reason = {
  code: "Resources",
  message: "It fits now, and waits for the next pass.",
};

/** `cause` is the reason of the job that holds the line. */
export function explainBlocked(holder: Bid, cause: Reason, wouldFit: boolean): Reason {
  const name = nameOf(holder.job);
  const opening = wouldFit ? `It would fit now, but job ${name}` : `Job ${name}`;
  const why = cause.message.charAt(0).toLowerCase() + cause.message.slice(1);
  return {
    code: "Blocked",
    message: `${opening} holds the line: ${why}`,
    blockedBy: holder.job.spec.id,
    ...(cause.resource !== undefined && {
      resource: cause.resource,
      needed: cause.needed,
      available: cause.available,
    }),
    ...(Number.isFinite(holder.holdsUntil) && { until: holder.holdsUntil }),
  };
}

export function explainHeldRoom(preemptor: Job): Reason {
  const message = `It would fit now, but the room is held for job ${nameOf(preemptor)}, which is preempting.`;
  return { code: "Reserved", message, blockedBy: preemptor.spec.id };
}

export function explainIncomplete(job: Job): Reason {
  const code = "GangIncomplete";
  if (job.tasks.some((task) => task.placement?.evicted)) {
    return { code, message: "It was evicted, and waits for its tasks to stop." };
  }
  const existing = job.tasks.filter((task) => !task.isLeaving).length;
  if (job.spec.subgroups && existing >= job.minTasks) {
    return { code, message: "Too few of its subgroups have all their tasks." };
  }
  const present = Math.max(0, job.minTasks - splitWaiting(job).missing);
  return { code, message: `Only ${present} of the ${job.minTasks} tasks of its gang exist.` };
}

export function explainClaim(
  world: World,
  bid: Bid,
  { by, need, isByUse }: Refusal & { kind: "claimed" },
): Reason {
  const { queue } = bid.job;
  const blockedBy = by.job.spec.id;
  if (isByUse) {
    const use = describeQueuesUse(world, by.job.queue, queue);
    return {
      code: "Overused",
      message: `It would fit now, but job ${nameOf(by.job)} goes first: ${use}`,
      blockedBy,
    };
  }
  const { resource, amount } = need;
  const left = amountOf(queue.deserved, resource) - amountOf(queue.allocated, resource);
  const figures = figuresOf(world, { resource, needed: amount, available: left });
  const message =
    `It needs ${needed(figures)} and queue ${queue.name} has ${available(figures)} left of its share. ` +
    `Nothing is lent while job ${nameOf(by.job)} waits for the share of queue ${by.job.queue.name}.`;
  return { code: "Overused", message, blockedBy, ...figures };
}

export function explainReservation({ by, at }: Refusal & { kind: "reserved" }): Reason {
  return {
    code: "Reserved",
    message: `It would fit now, but could delay job ${nameOf(by.job)}, which has reserved the room.`,
    blockedBy: by.job.spec.id,
    ...(at !== undefined && { until: at }),
  };
}

/** Names a job that has outstayed its limit on a node that the bid could use. */
export function describeOverrun({ running, cluster }: World, { shape }: Bid): string | undefined {
  for (const task of running.byDeadline) {
    if (!task.placement || task.placement.endsBy > running.now) return undefined;
    const { node } = task.placement.seat;
    if (running.hasOverrun(task) && shape.groups.some((group) => cluster.mayUse(node, group.shape))) {
      return `Job ${nameOf(task.job)} has run past its time limit, so nobody knows when its room will come free.`;
    }
  }
  return undefined;
}
