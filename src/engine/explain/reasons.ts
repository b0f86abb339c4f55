/** Puts the judge's refusals into words and numbers. */

import type { Job } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import type { Reason, ReasonCode } from "../model.js";
import type { GangShape } from "../nodes/shapes.js";
import { findShortagesWhenEmpty, type Shortage } from "../nodes/shortage.js";
import type { Judge, Refusal } from "../pass/judge.js";
import type { Reservation } from "../pass/reservation.js";
import type { Queue } from "../queues/queue.js";
import { amountOf, type Need } from "../resources/amounts.js";
import type { State } from "../state.js";
import { describeAmount, formatAmount, isCountedInBytes } from "../units.js";

type Figures = Required<Pick<Reason, "resource" | "needed" | "available">>;

export function explainRefusal(
  state: State,
  judge: Judge,
  bid: Bid,
  refusal: Exclude<Refusal, { kind: "rival" }>,
): Reason {
  switch (refusal.kind) {
    case "incomplete":
      return explainIncomplete(bid.job);
    case "oversized":
      return explainOversized(state, bid.job.queue, bid.shape);
    case "room":
      return explainLack(state, judge, bid);
    case "placement":
      return explainPlacement(state, bid);
    case "claimed":
      return explainClaim(state, bid, refusal.by, refusal.need);
    case "reserved":
      return explainReservation(refusal.by);
  }
}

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

export function explainOversized(state: State, queue: Queue, shape: GangShape): Reason {
  const code: ReasonCode = "Oversized";
  if (!state.cluster.describe(shape).fitsEmptyNodes) {
    const [shortage] = findShortagesWhenEmpty(state.cluster, shape);
    const figures = shortage && figuresOf(state, shortage);
    if (shape.groups.some((group) => state.cluster.nodesFor(group.shape).length === 0)) {
      return { code, message: "There is no node that it may use.", ...figures };
    }
    if (!shortage || !figures)
      return { code, message: "No set of nodes has all that it needs, even when idle." };
    return {
      code,
      message: `It needs ${needed(figures)}, and ${describeIdleNodes(shape, shortage, figures)}.`,
      ...figures,
    };
  }

  const { resource, amount } = queue.findOutOfReach(shape.total) ?? { resource: 0, amount: 0 };
  const reach = amountOf(queue.reach, resource);
  const figures = figuresOf(state, { resource, needed: amount, available: reach });
  let limit = `other queues' guarantees leave ${available(figures)}`;
  if (reach === state.cluster.total(resource)) limit = `the nodes have ${available(figures)} in all`;
  for (let level: Queue | undefined = queue; level; level = level.parent) {
    if (level.quota.capability(resource) !== reach) continue;
    limit = `the capability of queue ${level.name} is ${available(figures)}`;
    break;
  }
  return { code, message: `It needs ${needed(figures)}, and ${limit}.`, ...figures };
}

function describeIdleNodes(shape: GangShape, { scattered }: Shortage, figures: Figures): string {
  if (isSingleTask(shape)) return `the largest node that it may use has ${available(figures)}`;
  if (scattered) return `its tasks could use only ${available(figures)} on the nodes, even when idle`;
  return `the nodes that it may use have ${available(figures)} in all`;
}

function explainIncomplete(job: Job): Reason {
  if (job.tasks.some((task) => task.evicted)) {
    return { code: "GangIncomplete", message: "It was evicted, and waits for its tasks to stop." };
  }
  const present = job.minTasks - job.splitTasks().missing;
  return {
    code: "GangIncomplete",
    message: `Only ${present} of the ${job.minTasks} tasks of its gang exist.`,
  };
}

function explainLack(state: State, judge: Judge, bid: Bid): Reason {
  const { queue } = bid.job;
  const capped = bid.shape.total.find(
    (need) => queue.findOverQuota([need]) && isCapability(queue.tightestLevel(need.resource), need.resource),
  );
  const [shortage] = capped ? [] : judge.shortagesOf(bid.shape);
  const overQuota = capped ?? queue.findOverQuota(bid.shape.total);
  if (!shortage) return overQuota ? explainQuota(state, queue, overQuota) : explainPlacement(state, bid);

  const figures = figuresOf(state, shortage);
  let lack = `${needed(figures)} and ${describeFree(figures)}`;
  if (shortage.scattered) {
    lack = isSingleTask(bid.shape)
      ? `${needed(figures)} on one node, and the best node for it has ${available(figures)} free`
      : `${needed(figures)}, and what is free is so scattered that its tasks could use only ${available(figures)}`;
  }
  return { code: "Resources", message: `It needs ${lack}.`, ...figures };
}

function isCapability(level: Queue, resource: number): boolean {
  const capability = level.quota.capability(resource);
  return capability < Infinity && capability === level.quota.ceiling(resource);
}

function explainQuota(state: State, queue: Queue, { resource, amount }: Need): Reason {
  const headroom = Math.max(0, queue.quota.headroom(resource));
  const figures = figuresOf(state, { resource, needed: amount, available: headroom });
  const level = queue.tightestLevel(resource);
  const capability = formatAmount(
    figures.resource,
    state.resources.toUnits(resource, level.quota.capability(resource)),
  );
  const limit = isCapability(level, resource)
    ? `queue ${level.name} has ${available(figures)} left under its capability of ${capability}`
    : `${describeFree(figures)} beside what is guaranteed to other queues`;
  return { code: "Capability", message: `It needs ${needed(figures)}, and ${limit}.`, ...figures };
}

function explainPlacement({ cluster }: State, bid: Bid): Reason {
  for (const task of bid.tasks) {
    const brokenRule = cluster.neighbours.checkFor(task);
    const broken = cluster.nodesWithRoom(task.shape).map((node) => brokenRule?.(node));
    const rule = broken.find((found) => found) ?? task.spec.rules?.[0];
    if (!rule) continue;
    const description =
      rule.description ?? `a rule that keeps tasks ${rule.kind === "near" ? "together" : "apart"}`;
    return { code: "Resources", message: `The nodes that have room are ruled out by ${description}.` };
  }
  return { code: "Resources", message: "Its tasks do not all fit on the nodes at once." };
}

function explainClaim(state: State, bid: Bid, claimant: Bid, { resource, amount }: Need): Reason {
  const { queue } = bid.job;
  const left = Math.max(0, amountOf(queue.deserved, resource) - amountOf(queue.allocated, resource));
  const figures = figuresOf(state, { resource, needed: amount, available: left });
  const message =
    `It needs ${needed(figures)} and queue ${queue.name} has ${available(figures)} left of its share. ` +
    `Nothing is lent while job ${nameOf(claimant.job)} waits for the share of queue ${claimant.job.queue.name}.`;
  return { code: "Overused", message, blockedBy: claimant.job.spec.id, ...figures };
}

function explainReservation({ bid, plan }: Reservation): Reason {
  return {
    code: "Reserved",
    message: `It would fit now, but could delay job ${nameOf(bid.job)}, which has reserved the room.`,
    blockedBy: bid.job.spec.id,
    ...(plan?.at !== undefined && { until: plan.at }),
  };
}

function figuresOf({ resources }: State, lack: Omit<Shortage, "scattered">): Figures {
  return {
    resource: resources.nameOf(lack.resource),
    needed: resources.toUnits(lack.resource, lack.needed),
    available: resources.toUnits(lack.resource, lack.available),
  };
}

function needed(figures: Figures): string {
  return describeAmount(figures.resource, figures.needed);
}

function available(figures: Figures): string {
  return formatAmount(figures.resource, figures.available);
}

function describeFree(figures: Figures): string {
  const isSingular = figures.available === 1 || isCountedInBytes(figures.resource);
  return `${available(figures)} ${isSingular ? "is" : "are"} free`;
}

function isSingleTask({ groups }: GangShape): boolean {
  return groups.length === 1 && groups[0]?.count === 1;
}

function nameOf({ spec }: Job): string {
  return spec.name && !spec.id.endsWith(spec.name) ? `${spec.id} (${spec.name})` : spec.id;
}
