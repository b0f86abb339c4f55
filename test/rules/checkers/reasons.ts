/** Promises 2 and 5: a job that fits starts unless something keeps it out, and its reason names that truly. */

import assert from "node:assert/strict";
import type { NodeSpec, Reason, ReasonCode, TaskSpec } from "../../../src/engine/index.js";
import { asksOf } from "../oracle/gangs.js";
import { type Job, type Ledger, requestOf, resourcesOf, type Seat } from "../oracle/ledger.js";
import { dependsOnOrder } from "../oracle/neighbours.js";
import { findPlacement, freeDevices } from "../oracle/placement.js";
import {
  fitsQuotas,
  hasLimits,
  isProtected,
  isProtectedLoan,
  sparesPoolGuarantees,
} from "../oracle/quotas.js";
import {
  areOversized,
  canNeverFit,
  earliestStart,
  findRoomFor,
  fits,
  futureOf,
  holds,
} from "../oracle/room.js";
import { HAIR } from "../oracle/shares.js";
import type { Moment } from "../simulation/simulate.js";
import type { Checker } from "./checker.js";
import type { History } from "./history.js";
import { canSeatAll } from "./preemption.js";

interface Case extends Pick<Moment, "setup" | "before" | "after"> {
  readonly history: History;
  readonly job: Job;
  /** What the reason speaks of: any of its gangs, or else the first of its elastic parts. */
  readonly asks: readonly (readonly TaskSpec[])[];
  readonly reason: Reason;
  /** The job that the reason names, if it waits. */
  readonly blocker: Job | undefined;
}

/** The jobs that have a task waiting, and none leaving. */
function askers({ setup, after }: Moment, { staying }: History): Job[] {
  return [...setup.jobs.values()].filter((job) => {
    const seated = after.seatsOf(job).length;
    return (
      seated < job.spec.tasks.length &&
      staying.seatsOf(job).length === seated &&
      asksOf(after, job).length > 0
    );
  });
}

export const reasonsAreTrue: Checker = (moment, history) => {
  const { setup, before, after } = moment;
  for (const job of askers(moment, history)) {
    const reason = history.standings.get(job)?.reason;
    assert(reason, `Job ${job.spec.id} waits, but has no standing.`);
    const named = setup.jobs.get(reason.blockedBy ?? "");
    const blocker =
      named && history.staying.waitingTasks(named).length > 0 && setup.isEligible(named) ? named : undefined;
    const asks = asksOf(after, job).slice(0, after.seatsOf(job).length > 0 ? 1 : undefined);
    const objection = objectionTo({ setup, before, after, history, job, asks, reason, blocker });
    assert(
      !objection,
      `${reason.code} is wrong, as ${objection}. Job ${job.spec.id} is told "${reason.message}"`,
    );
  }
};

function objectionTo(it: Case): string | undefined {
  const { setup, after, job, reason } = it;
  const only = (code: ReasonCode, why: string): string | undefined =>
    reason.code === code ? undefined : why;
  if (job.spec.ineligible) return only("Held", "it is held");
  if (!setup.isEligible(job)) return only("QueueClosed", "its queue is closed");
  const isGang = after.seatsOf(job).length === 0;
  // What runs can give a task the company, or the spread, that empty nodes would not.
  if (isGang && canNeverFit(setup, job) && !fits(after, job)) return only("Oversized", "it can never fit");
  if (reason.message.startsWith("It would fit now") && !fits(after, job)) return "it would not fit now";
  const judge = JUDGES[reason.code];
  return judge ? judge(it) : "no such thing was simulated";
}

/** Whether the job has room both now and in the future, on the same seats. */
function fitsNowAndIn({ after, job, asks }: Case, future: Ledger): boolean {
  const lasting = future.plus(after.seatsOf(job).filter((seat) => !future.seats.includes(seat)));
  return asks.some(
    (tasks) =>
      !isProtectedLoan(after, job, tasks) &&
      findRoomFor(after, job, tasks, (seats) => lasting === after || holds(lasting, job, seats)),
  );
}

/** Whether the preemptors' room, wherever it is, could be what leaves the job none. */
function mayLackHeldRoom(it: Case): boolean {
  const { history } = it;
  const preemptors = [...history.preemptors];
  const keepsItOut = (seated: Ledger): boolean =>
    !fitsNowAndIn(it, seated) || !fitsNowAndIn(it, onIdleDevices(it, seated));
  return preemptors.some((_, n) =>
    canSeatAll(history.staying, [...preemptors.slice(n), ...preemptors.slice(0, n)], keepsItOut),
  );
}

/** Held room may as well lie on the devices that are idle now as on those of its victims. */
function onIdleDevices({ setup, after, history }: Case, seated: Ledger): Ledger {
  let moved = history.staying;
  for (const seat of seated.seats.filter((each) => !history.staying.seats.includes(each))) {
    const node = setup.nodes.get(seat.node) as NodeSpec;
    const isWhole = (seat.task.request[node.devices ?? ""] ?? 0) >= 1;
    const now = isWhole ? freeDevices(after, node) : new Map();
    const idle = [...(isWhole ? freeDevices(moved, node) : [])].filter(([, left]) => left === 1);
    const names = idle.map(([name]) => name).sort((a, b) => now.get(b) - now.get(a));
    moved = moved.plus([isWhole ? { ...seat, devices: names.slice(0, seat.devices?.length) } : seat]);
  }
  return moved;
}

function lacksRoom(it: Case): string | undefined {
  return fitsNowAndIn(it, it.history.staying) ? "it fits" : undefined;
}

function hasTrueFigures({ reason: { needed, available } }: Case): string | undefined {
  return needed !== undefined && available !== undefined && needed <= available
    ? "its figures show enough"
    : undefined;
}

const JUDGES: Partial<Record<ReasonCode, (it: Case) => string | undefined>> = {
  Resources: (it) => lacksRoom(it) ?? hasTrueFigures(it),
  Capability: (it) => lacksRoom(it) ?? hasTrueFigures(it) ?? isWithinQuotas(it),
  Oversized: judgeOversized,
  Blocked: judgeBlocked,
  Overused: judgeOverused,
  Reserved: judgeReserved,
  // `heldRoomIsEarned` judges these together.
  Preempting: () => undefined,
};

function isWithinQuotas({ setup, after, history, job, asks }: Case): string | undefined {
  if (history.preemptors.size > 0) return undefined;
  const isBound = (ledger: Ledger, tasks: readonly TaskSpec[]): boolean =>
    !fitsQuotas(ledger, job, tasks) ||
    hasLimits(setup, job) ||
    findPlacement(ledger, job, tasks, (seats) => !sparesPoolGuarantees(ledger, job, seats)) !== undefined;
  const isAnyBound = asks.some((tasks) => isBound(after, tasks) || isBound(history.staying, tasks));
  return isAnyBound ? undefined : "no quota keeps it out";
}

function judgeOversized(it: Case): string | undefined {
  const { setup, after, job } = it;
  const seats = after.seatsOf(job);
  if (seats.length === 0 && !canNeverFit(setup, job)) return "it would fit on empty nodes";
  if (seats.length > 0 && !it.asks.some((tasks) => areOversized(setup, job, tasks, seats)))
    return "its next task could fit";
  // Only company can make a job start that empty nodes could not hold.
  return it.asks.flat().some(dependsOnOrder) ? lacksRoom(it) : undefined;
}

function judgeBlocked({ after, history, job, blocker }: Case): string | undefined {
  const ahead =
    after.seatsOf(job).length > 0 ? history.aheadOfElasticTasks(job, "maybe") : history.ahead(job, "maybe");
  if (!blocker || !ahead.includes(blocker)) return "the job named is not ahead in its line";
  return history.holdsLine(blocker, "maybe") ? undefined : "the job named does not hold the line";
}

/** Another queue's job has claimed something that it is entitled to, and of which this job would get a loan. */
function judgeOverused({ setup, before, after, history, job, asks, blocker }: Case): string | undefined {
  const { shares, staying, preemptors } = history;
  const heldIn = ({ spec }: Job): TaskSpec[] =>
    [...preemptors]
      .filter((other) => other.spec.queue === spec.queue)
      .flatMap((other) => staying.waitingTasks(other));
  if (!blocker) {
    const held = [...preemptors].flatMap((other) => staying.waitingTasks(other));
    return asks.some((tasks) => isProtectedLoan(after, job, [...tasks, ...held]))
      ? undefined
      : "it names no job that waits";
  }
  if (blocker.spec.queue === job.spec.queue) return "the job named is in its own queue";
  if (canNeverFit(setup, blocker) || !history.mayWait.includes(blocker))
    return "the job named can claim nothing";

  const least = before.only((seat) => staying.seats.includes(seat));
  const mayOvershoot = history.holdsLine(blocker, "maybe") || history.mayReserve(blocker);
  const isClaimed = (resource: string): boolean =>
    asksOf(staying, blocker).some((tasks) => {
      const [request, left] = [
        requestOf(tasks, resource),
        shares.left(least, setup.queueOf(blocker), resource),
      ];
      return request > 0 && (mayOvershoot ? left > 0 : left + HAIR >= request);
    });
  const isLoan = (tasks: readonly TaskSpec[], resource: string): boolean =>
    shares.left(after, setup.queueOf(job), resource) < requestOf([...tasks, ...heldIn(job)], resource);
  const isRefused = asks.some((tasks) =>
    resourcesOf(tasks).some((resource) => isLoan(tasks, resource) && isClaimed(resource)),
  );
  return isRefused ? undefined : "it wants no loan of anything that the job named is entitled to";
}

function judgeReserved(it: Case): string | undefined {
  const { after, history, job, reason, blocker } = it;
  if (!blocker) return "it names no job that waits";
  if (history.preemptors.has(blocker) && mayLackHeldRoom(it)) return undefined;
  if (!history.mayReserve(blocker)) return "the job named has no right to reserve";
  if (blocker.spec.queue === job.spec.queue && after.seatsOf(job).length === 0) {
    if (!history.ahead(job, "maybe").includes(blocker)) return "the job named is behind it";
  }
  const at = reason.until ?? Infinity;
  if (at < Infinity && after.now + (job.spec.limit ?? Infinity) <= at && history.preemptors.size === 0) {
    if (history.mayWait.filter((other) => history.mayReserve(other)).length === 1)
      return "it would end in time";
  }

  // Where nobody else could have a say, the reservation's time and effect can be worked out whole.
  const others = history.waiting.filter((other) => other !== job && other !== blocker);
  const hasSay = (other: Job): boolean =>
    other.spec.queue !== blocker.spec.queue || history.ahead(blocker, "maybe").includes(other);
  if (others.some(hasSay) || history.staying !== after || history.preemptors.size > 0) return undefined;
  if (job.spec.queue !== blocker.spec.queue && history.mayReserve(job)) return undefined;
  // `adaptive` may reserve the latest time that will do, to drain the machine gradually.
  const soonest = it.setup.queueOf(blocker).strategy === "adaptive" && at < Infinity ? at : 0;
  const earliest = Math.max(soonest, earliestStart(after, blocker));
  if (at !== earliest && at > after.now) return `the job named first fits at ${earliest} s, not ${at} s`;
  if (earliest === Infinity) return undefined;
  if (after.now + (job.spec.limit ?? Infinity) <= earliest) return "it would end in time";
  const keepsItOut = (seated: Ledger): boolean => !fitsNowAndIn(it, seated);
  const future = futureOf(after, earliest);
  const makesItALoan = (seats: readonly Seat[]): boolean =>
    asksOf(after, blocker).some((tasks) => isProtectedLoan(future.plus(seats), blocker, tasks));
  if (isProtected(blocker) && it.asks.some((tasks) => findRoomFor(after, job, tasks, makesItALoan)))
    return undefined;
  return canSeatAll(future, [blocker], keepsItOut) ? undefined : "it would delay nobody";
}

/** Each reason names a job that waits. Following them must lead to one that lacks room, and not round a circle. */
export const nothingIdles: Checker = (moment, history) => {
  const { setup, after } = moment;
  for (const job of history.waiting.length + history.preemptors.size === 0 ? askers(moment, history) : []) {
    const isIdle = setup.isEligible(job) && history.staying === after && fits(after, job);
    assert(!isIdle, `Job ${job.spec.id} has an elastic task that fits, and nobody to wait for.`);
  }
  for (const job of history.waiting) {
    const chain: Job[] = [];
    let link: Job | undefined = job;
    while (link && !chain.includes(link)) {
      chain.push(link);
      link = setup.jobs.get(history.standings.get(link)?.reason.blockedBy ?? "");
    }
    const circle = link ? chain.slice(chain.indexOf(link)) : [];
    const isIdle =
      circle.length > 0 && history.preemptors.size === 0 && circle.every((each) => fits(after, each));
    assert(!isIdle, `Jobs ${circle.map(({ spec }) => spec.id)} all fit, and wait for each other.`);
  }
};

/** The line that a user reads has every waiting job once, in order, with the standing that it gets alone. */
export const linesAgreeWithStandings: Checker = ({ engine, setup, after }, { standings }) => {
  for (const queue of setup.queues.keys()) {
    const line = engine.line(queue);
    const jobs = [...setup.jobs.values()].filter((job) => job.spec.queue === queue && standings.get(job));
    const expected = jobs
      .map((job) => standings.get(job))
      .sort((a, b) => (a?.position ?? 0) - (b?.position ?? 0));
    assert.deepEqual(line, expected, `The line of ${queue} is not its jobs' standings in order.`);
    assert(
      new Set(line.map(({ position }) => position)).size === line.length,
      `Two jobs of ${queue} share a place.`,
    );
    for (const job of jobs) {
      assert(after.waitingTasks(job).length > 0, `Job ${job.spec.id} runs whole, but is in line.`);
    }
  }
};
