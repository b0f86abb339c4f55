/** Evictions are allowed, useful and finite, and the room that they win is kept. */

import assert from "node:assert/strict";
import type { QueueSpec, TaskSpec } from "../../../src/engine/index.js";
import { asksOf } from "../oracle/gangs.js";
import {
  type Job,
  type Ledger,
  requestOf,
  resourcesOf,
  type Seat,
  subsetsOf,
  tasksOf,
} from "../oracle/ledger.js";
import { guaranteeOf, isProtected } from "../oracle/quotas.js";
import { causeOf, levelsApart, mayPreempt, mayTakeRoom } from "../oracle/rights.js";
import { canNeverFit, findRoomFor, fits } from "../oracle/room.js";
import { HAIR } from "../oracle/shares.js";
import type { Moment } from "../simulation/simulate.js";
import type { Checker } from "./checker.js";
import type { History } from "./history.js";

/** The longest chain of evictions in these small scenarios stays below it, and a circle under churn does not. */
const MOST_EVICTIONS_OF_A_TASK = 6;

function* evictionsOf({
  setup,
  result,
  evictions,
}: Moment): Iterable<{ preemptor: Job; victim: Job; seats: readonly Seat[]; cause: string; what: string }> {
  for (const [n, { job, preemptor, cause }] of result.evictions.entries()) {
    const [victim, winner] = [setup.jobs.get(job), setup.jobs.get(preemptor)] as [Job, Job];
    yield {
      preemptor: winner,
      victim,
      seats: evictions[n] ?? [],
      cause,
      what: `Job ${preemptor} evicted ${job}`,
    };
  }
}

/** By its queue's `min-runtime`, or since an eviction was refused. */
function isSpared({ setup, before, sparedUntil }: Moment, job: Job): boolean {
  const startedAt = Math.min(before.now, ...before.seatsOf(job).map(({ since }) => since));
  return before.now < Math.max(startedAt + (setup.queueOf(job).minRuntime ?? 0), sparedUntil.get(job) ?? 0);
}

export const evictionsAreAllowed: Checker = (moment, history) => {
  const { setup, before, leaving } = moment;
  for (const { preemptor, victim, seats, cause, what } of evictionsOf(moment)) {
    assert(causeOf(setup, preemptor, victim) === cause, `${what}, which the settings don't allow.`);
    assert(
      seats.length > 0 && seats.every((seat) => before.seats.includes(seat)),
      `${what} in the pass that started it.`,
    );
    assert(!seats.some((seat) => leaving.has(seat)), `${what}, which was leaving already.`);
    const goesWhole = history.staying.seatsOf(victim).length === 0;
    assert(
      goesWhole ? !isProtected(victim) : seats.every(({ task }) => task.preemptible !== false),
      `${what}, which is protected.`,
    );
    assert(!isSpared(moment, victim), `${what}, which is spared for now.`);
    assert(history.preemptors.has(preemptor), `${what}, and has no room held.`);
    const isElastic = before.seatsOf(preemptor).some((seat) => history.staying.seats.includes(seat));
    assert(!isElastic || preemptor.spec.independent, `${what} for a task above its minimum.`);
  }
};

/** Where `deserved` names resources that the tasks ask for, only those are judged. */
function judgedResources(level: QueueSpec, tasks: readonly TaskSpec[]): string[] {
  const named = resourcesOf(tasks).filter((resource) => level.deserved?.[resource] !== undefined);
  return named.length > 0 ? named : resourcesOf(tasks);
}

function staysWithinDeserved(
  { shares }: History,
  ledger: Ledger,
  level: QueueSpec,
  tasks: readonly TaskSpec[],
): boolean {
  return judgedResources(level, tasks).every(
    (resource) => shares.left(ledger, level, resource) + HAIR >= requestOf(tasks, resource),
  );
}

export const reclaimTakesOnlyLoans: Checker = (moment, history) => {
  const { setup, after, leaving } = moment;
  const { shares, staying, preemptors } = history;
  for (const { preemptor, victim, seats, cause, what } of evictionsOf(moment)) {
    if (cause !== "reclaim") continue;
    // A reclaim is judged at its turn. Idle room may still be lent to its queue later in the pass.
    const older = staying.only((seat) => moment.before.seats.includes(seat));
    const isWithin = (tasks: readonly TaskSpec[]): boolean =>
      levelsApart(setup, preemptor, victim).every((level) =>
        staysWithinDeserved(history, older, level, tasks),
      );
    assert(asksOf(staying, preemptor).some(isWithin), `${what}, and will be above its deserved amount.`);

    const unevicted = after.only((seat) => !leaving.has(seat));
    for (const level of levelsApart(setup, victim, preemptor)) {
      const heldFor = (jobs: Iterable<Job>): TaskSpec[] =>
        [...new Set(jobs)]
          .filter((job) => setup.pathOf(job).includes(level))
          .flatMap((job) => staying.waitingTasks(job));
      // Held room that the same reclaim took was part of the loan.
      const [held, heldBefore] = [
        heldFor(preemptors),
        heldFor([...preemptors, ...history.earlierPreemptors]),
      ];
      const resources = resourcesOf(tasksOf(unevicted.seatsOf(victim)));
      const borrows = (resource: string): boolean =>
        shares.left(unevicted, level, resource) < requestOf(heldBefore, resource) - HAIR / 2;
      assert(resources.some(borrows), `${what}, though ${level.name} has no loan.`);
      for (const resource of resourcesOf(tasksOf(seats))) {
        const left = staying.allocated(level, resource) + requestOf(held, resource);
        assert(
          left >= guaranteeOf(setup, level, resource),
          `${what}, which takes ${level.name} below its guarantee.`,
        );
      }
    }
  }
};

/** Promise 4, and the rule that it rests on: nobody evicts a job that evicted it, directly or through a chain. */
export const evictionsEnd: Checker = (moment, history) => {
  const { links, counts } = history.notesOf(evictionsEnd, () => ({
    links: new Set<readonly [Job, Job]>(),
    counts: new Map<TaskSpec, number>(),
  }));
  if (moment.disturbed) counts.clear();
  for (const change of moment.changes) {
    if (change.kind === "call" && change.call[0] === "setQueue") links.clear();
  }
  const hasChanged = (job: Job): boolean =>
    !moment.setup.jobs.has(job.spec.id) ||
    moment.changes.some((change) => change.kind === "reprioritise" && change.id === job.spec.id);
  for (const link of links) if (link.some(hasChanged)) links.delete(link);

  const reaches = (from: Job, to: Job): boolean =>
    from === to || [...links].some(([one, next]) => one === from && reaches(next, to));
  for (const { preemptor, victim, seats, what } of evictionsOf(moment)) {
    assert(!reaches(victim, preemptor), `${what}, which had evicted it.`);
    links.add([preemptor, victim]);
    for (const { task } of seats) {
      counts.set(task, (counts.get(task) ?? 0) + 1);
      assert(
        (counts.get(task) as number) <= MOST_EVICTIONS_OF_A_TASK,
        `${what} again and again, though no job has ended.`,
      );
    }
  }
};

/** Whether the jobs can all be seated in the ledger at once, in a way that `accepts` likes. */
export function canSeatAll(
  ledger: Ledger,
  [job, ...others]: readonly Job[],
  accepts: (seated: Ledger) => boolean = () => true,
): boolean {
  if (!job) return accepts(ledger);
  const asks = job.spec.independent ? subsetsOf(ledger.waitingTasks(job)).slice(1) : asksOf(ledger, job);
  return asks.some((tasks) =>
    findRoomFor(ledger, job, tasks, (seats) => canSeatAll(ledger.plus(seats), others, accepts)),
  );
}

function canSeatInSomeOrder(ledger: Ledger, jobs: readonly Job[]): boolean {
  return jobs.some((_, n) => canSeatAll(ledger, [...jobs.slice(n), ...jobs.slice(0, n)]));
}

/** `Preempting` is true: the job won its room, waits for tasks that are leaving, and will fit once they have left. */
export const heldRoomIsEarned: Checker = (moment, history) => {
  const { setup, after, result } = moment;
  const { preemptors, earlierPreemptors, staying } = history;
  if (preemptors.size === 0) return;
  const going = after.seats.filter((seat) => !staying.seats.includes(seat));
  const names = [...preemptors].map(({ spec }) => spec.id);
  assert(going.length > 0, `Room is held for ${names}, though no task is leaving.`);
  for (const job of preemptors) {
    const hasWon =
      earlierPreemptors.has(job) ||
      result.evictions.some(({ preemptor }) => preemptor === job.spec.id) ||
      going.some((seat) => causeOf(setup, job, seat.job)) ||
      [...setup.jobs.values()].some(
        (owner) => staying.waitingTasks(owner).length > 0 && mayTakeRoom(setup, job, owner),
      );
    assert(hasWon && setup.isEligible(job), `Room is held for ${job.spec.id}, which has won none.`);
  }
  assert(canSeatInSomeOrder(staying, [...preemptors]), `Room is held for ${names}, but they will not fit.`);
};

/** While nothing is changed or refused, a preemptor loses its room only to a job that may take it. */
export const heldRoomIsKept: Checker = (moment, { preemptors, earlierPreemptors }) => {
  const { setup, starts, changes, refused } = moment;
  const isHarmless = ({ kind }: Moment["changes"][number]): boolean => kind === "submit";
  if (refused || !changes.every(isHarmless)) return;
  const winners = [...preemptors, ...starts.map(([seat]) => (seat as Seat).job)];
  for (const job of earlierPreemptors) {
    const isKept = winners.some((winner) => winner === job || mayTakeRoom(setup, winner, job));
    assert(isKept, `Job ${job.spec.id} lost the room that it had won.`);
  }
};

/** The first job of a line evicts where that makes it fit, and where no other job's rights could be in the way. */
export const evictsWhenItMay: Checker = (moment, history) => {
  const { setup, before } = moment;
  const { staying, waiting, preemptors } = history;
  if (preemptors.size > 0 || staying.seats.length < moment.after.seats.length) return;
  for (const job of waiting) {
    if (!mayPreempt(setup, job) || history.ahead(job, "maybe").length > 0 || canNeverFit(setup, job))
      continue;
    const rivals = waiting.filter((other) => other.spec.queue !== job.spec.queue);
    const victims = [...new Set(before.seats.map((seat) => seat.job))].filter(
      (victim) => causeOf(setup, job, victim) && !isProtected(victim) && !isSpared(moment, victim),
    );
    if (victims.length === 0 || fits(staying, job) || rivals.some((other) => history.mayReserve(other)))
      continue;
    // Nobody sees a start being taken back, so a chain of evictions is ruled out only where no other queue can reclaim.
    if (history.hasReclaimersBeside(job)) continue;

    const lower = victims.filter((victim) => victim.spec.queue === job.spec.queue);
    const withoutLower = staying.only((seat) => !lower.includes(seat.job));
    assert(
      rivals.length > 0 || !fits(withoutLower, job),
      `Job ${job.spec.id} would fit if it evicted lower priorities.`,
    );
    const lender = victims.find(
      (victim) => !lower.includes(victim) && isPlainLoanInTheWay(history, job, victim),
    );
    assert(!lender, `Job ${job.spec.id} would fit if it reclaimed from ${lender?.spec.id}.`);
  }
};

/** The job would fit without the victim, within all that it deserves, and the victim's queues have only loans to lose. */
function isPlainLoanInTheWay({ staying, shares }: History, job: Job, victim: Job): boolean {
  const { setup } = staying;
  const without = staying.only((seat) => seat.job !== victim);
  const [tasks = [], ...choices] = asksOf(staying, job);
  const isEntitled = (level: QueueSpec): boolean =>
    resourcesOf(tasks).every(
      (resource) => shares.left(staying, level, resource) >= requestOf(tasks, resource),
    );
  const lent = resourcesOf(tasksOf(staying.seatsOf(victim)));
  const isLoan = (level: QueueSpec): boolean =>
    lent.every((resource) => shares.left(without, level, resource) <= 0);
  return (
    choices.length === 0 &&
    setup.pathOf(job).every(isEntitled) &&
    levelsApart(setup, victim, job).every(isLoan) &&
    fits(without, job)
  );
}
