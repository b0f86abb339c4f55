/** What no pass may ever do. */

import assert from "node:assert/strict";
import { asksOf, isWhole } from "../oracle/gangs.js";
import type { Ledger, Seat } from "../oracle/ledger.js";
import { type Job, resourcesOf, tasksOf } from "../oracle/ledger.js";
import { brokenRule } from "../oracle/placement.js";
import {
  fitsLimits,
  fitsQuotas,
  isProtected,
  isProtectedLoan,
  sparesPoolGuarantees,
} from "../oracle/quotas.js";
import { mayPreempt, mayTakeRoom } from "../oracle/rights.js";
import { earliestStart, fits } from "../oracle/room.js";
import type { Moment } from "../simulation/simulate.js";
import type { Checker } from "./checker.js";
import type { History } from "./history.js";

/** Each start of the pass, with the cluster as it found it. */
export function* startsInTurn(moment: Moment): Iterable<[Job, readonly Seat[], Ledger]> {
  let ledger = moment.before;
  for (const seats of moment.starts) {
    yield [(seats[0] as Seat).job, seats, ledger];
    ledger = ledger.plus(seats);
  }
}

export const placementsAreValid: Checker = (moment) => {
  for (const [job, seats, ledger] of startsInTurn(moment)) {
    const broken = brokenRule(ledger, seats);
    assert(!broken, `Job ${job.spec.id} started, but ${broken}.`);
    assert(moment.setup.isEligible(job), `Job ${job.spec.id} started while it was out of line.`);
  }
};

export const gangsAreWhole: Checker = (moment, { staying }) => {
  for (const [job, seats, ledger] of startsInTurn(moment)) {
    const running = tasksOf([...ledger.seatsOf(job), ...seats]);
    assert(isWhole(job.spec, running), `Job ${job.spec.id} started part of its gang.`);
  }
  for (const { job: id } of moment.result.evictions) {
    const job = moment.setup.jobs.get(id) as Job;
    const left = tasksOf(staying.seatsOf(job));
    const goesWhole = moment.result.evictions.some((other) => other.job === id && other.wholeJob);
    assert(
      goesWhole ? left.length === 0 : isWhole(job.spec, left),
      `Job ${id} was left with part of its gang.`,
    );
  }
};

export const capabilitiesHold: Checker = (moment) => {
  for (const [job, seats, ledger] of startsInTurn(moment)) {
    assert(fitsLimits(ledger, job, seats), `Job ${job.spec.id} passed the limit on a pool or a user.`);
    for (const level of moment.setup.pathOf(job)) {
      for (const resource of level.capability ? resourcesOf(tasksOf(seats)) : []) {
        const isWithin =
          moment.after.allocated(level, resource) <= (level.capability?.[resource] ?? Infinity);
        assert(isWithin, `Job ${job.spec.id} took ${level.name} above its capability of ${resource}.`);
      }
    }
  }
};

export const guaranteesHold: Checker = (moment) => {
  for (const [job, seats, ledger] of startsInTurn(moment)) {
    const isFair = fitsQuotas(ledger, job, tasksOf(seats)) && sparesPoolGuarantees(ledger, job, seats);
    assert(isFair, `Job ${job.spec.id} took room that is guaranteed to another queue.`);
  }
};

/** Held room counts from when it was won, so what starts after that does not make it a loan. */
export const protectedJobsGetNoLoans: Checker = (moment, { staying, preemptors, earlierPreemptors }) => {
  const stays = (seat: Seat): boolean => staying.seats.includes(seat);
  for (const [job, seats, ledger] of startsInTurn(moment)) {
    const isLoan =
      isProtected(job) &&
      !earlierPreemptors.has(job) &&
      isProtectedLoan(ledger.only(stays), job, tasksOf(seats));
    assert(!isLoan, `Job ${job.spec.id} is protected, and got a loan.`);
  }
  for (const job of preemptors) {
    const older = staying.only((seat) => seat.job === job || moment.before.seats.includes(seat));
    const isLoan =
      !earlierPreemptors.has(job) &&
      asksOf(staying, job).every((tasks) => isProtectedLoan(older, job, tasks));
    assert(!isLoan, `Job ${job.spec.id} is protected, and a loan is held for it.`);
  }
};

/** It goes before any line: it had held room, or it won room from a start that the pass took back. */
export function mayGoFirst({ setup, after }: Moment, history: History, job: Job): boolean {
  const lostTo = (other: Job): boolean =>
    after.waitingTasks(other).length > 0 && mayTakeRoom(setup, job, other);
  return (
    history.earlierPreemptors.has(job) || (mayPreempt(setup, job) && [...setup.jobs.values()].some(lostTo))
  );
}

export const nothingPassesAHolder: Checker = (moment, history) => {
  for (const [job, , ledger] of startsInTurn(moment)) {
    if (moment.setup.queueOf(job).block === "rivals") continue;
    const ahead = ledger.seatsOf(job).some((seat) => !moment.leaving.has(seat))
      ? history.aheadOfElasticTasks(job, "surely")
      : history.ahead(job, "surely");
    const holder = ahead.find((other) => history.holdsLine(other, "surely"));
    assert(
      !holder || mayGoFirst(moment, history, job),
      `Job ${job.spec.id} passed ${holder?.spec.id}, which holds the line.`,
    );
  }
};

/**
 * Under `backfill`, the jobs that overtake the first of the line leave its start where it was. Where that is unknown,
 * they together hold only what it leaves over, but for those whose limit is no longer than it has waited.
 */
export const overtakersDelayNobody: Checker = (moment, history) => {
  const { setup, leaving, changes } = moment;
  const overtakers = history.notesOf(overtakersDelayNobody, () => new Map<Job, readonly Seat[]>());
  if (changes.some(({ kind }) => kind !== "submit")) overtakers.clear();
  for (const job of overtakers.keys()) if (!history.waiting.includes(job)) overtakers.delete(job);
  // The first of a line may itself be waiting for another queue's reservation or claim, or for held room.
  if (new Set(history.mayWait.map(({ spec }) => spec.queue)).size !== 1 || history.preemptors.size > 0)
    return;

  for (const [job, seats, present] of startsInTurn(moment)) {
    if (setup.queueOf(job).strategy !== "backfill" || mayGoFirst(moment, history, job)) continue;
    const passed = history.ahead(job, "surely").filter((other) => history.mayReserve(other));
    const first = passed.find(
      (other) => !history.ahead(other, "surely").some((each) => passed.includes(each)),
    );
    if (!first || history.mayBeAtUserCeiling(first)) continue;
    const what = `Job ${job.spec.id} overtook ${first.spec.id}`;
    const ledger = present.only((seat) => !leaving.has(seat));
    const [without, withIt] = [earliestStart(ledger, first), earliestStart(ledger.plus(seats), first)];
    assert(withIt <= without, `${what}, and put it off from ${without} s to ${withIt} s.`);

    const idle = ledger.only(() => false);
    const isShort = ({ spec }: Job): boolean =>
      (spec.limit ?? Infinity) <= ledger.now - first.spec.submittedAt;
    if (without < Infinity || isShort(job) || !fits(idle, first)) continue;
    const counts = (seat: Seat): boolean => ledger.seats.includes(seat) && !isShort(seat.job);
    const all = [...(overtakers.get(first) ?? []).filter(counts), ...seats];
    overtakers.set(first, all);
    assert(fits(idle.plus(all), first), `${what}, which cannot run beside its overtakers.`);
  }
};
