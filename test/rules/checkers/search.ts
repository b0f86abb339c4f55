/** The search against brute force, in each of its four uses. These judge the gang of a search scenario. */

import assert from "node:assert/strict";
import type { TaskSpec } from "../../../src/engine/index.js";
import { asksOf } from "../oracle/gangs.js";
import { type Job, type Ledger, type Seat, subsetsOf, tasksOf } from "../oracle/ledger.js";
import { levelOf } from "../oracle/neighbours.js";
import { findPlacement } from "../oracle/placement.js";
import { mayPreempt } from "../oracle/rights.js";
import { canNeverFit, endOf, repaired } from "../oracle/room.js";
import { reserves } from "../oracle/strategies.js";
import { GANG } from "../simulation/search-scenario.js";
import type { Moment } from "../simulation/simulate.js";
import type { Checker } from "./checker.js";

/** Checks each pass that finds the gang waiting. */
function whileItWaits(
  check: (moment: Moment, gang: Job, started: readonly Seat[] | undefined) => void,
): Checker {
  return (moment) => {
    const gang = moment.setup.jobs.get(GANG);
    if (!gang || moment.before.seatsOf(gang).length > 0) return;
    check(
      moment,
      gang,
      moment.starts.find(([seat]) => seat?.job === gang),
    );
  };
}

function hasPlace(ledger: Ledger, gang: Job): boolean {
  return asksOf(ledger, gang).some((tasks) => findPlacement(ledger, gang, tasks));
}

export const startsIfItFits = whileItWaits(({ before }, gang, started) => {
  assert(started || !hasPlace(before, gang), "The gang fits, and did not start.");
});

export const takesTheClosestDomain = whileItWaits(({ setup, before }, gang, started) => {
  const topology = gang.spec.topology?.topology;
  if (!started || topology === undefined) return;
  const level = (seats: readonly Seat[]): number =>
    levelOf(
      setup,
      topology,
      seats.map(({ node }) => node),
    );
  const closer = findPlacement(before, gang, tasksOf(started), (seats) => level(seats) < level(started));
  assert(!closer, `The gang would be closer together on ${closer?.map(({ node }) => node)}.`);
});

export const isOversizedIfNothingCouldHoldIt = whileItWaits(({ engine, setup }, gang, started) => {
  const agree = (said: boolean, expected: boolean): void =>
    assert(
      said === expected,
      expected ? "The gang can never fit, and is not Oversized." : "The gang is wrongly Oversized.",
    );
  // Admission expects devices that are out of service to come back.
  agree(engine.whyOversized(gang.spec) !== undefined, canNeverFit(repaired(setup).setup, gang));
  if (!started) agree(engine.standing(GANG)?.reason.code === "Oversized", canNeverFit(setup, gang));
});

export const evictsIfThatMakesItFit = whileItWaits(({ setup, before, evictions, result }, gang, started) => {
  if (started || !mayPreempt(setup, gang)) return;
  const evicted = evictions.filter((_, n) => result.evictions[n]?.preemptor === GANG).flat();
  const victims = [...new Set(evicted.map(({ job }) => job))];
  const without = (jobs: readonly Job[]): Ledger => before.only(({ job }) => !jobs.includes(job));
  if (victims.length === 0) {
    const onlyProtected = before.only(({ job }) => job.spec.tasks.some((task) => task.preemptible === false));
    assert(!hasPlace(onlyProtected, gang), "Evictions would make the gang fit, and none was made.");
    return;
  }
  assert(hasPlace(without(victims), gang), "The gang will not fit even after its evictions.");
  const fewer = subsetsOf(victims).filter((some) => some.length === victims.length - 1);
  const needsAll = (tasks: readonly TaskSpec[]): boolean =>
    [victims, ...fewer].findLastIndex((some) => findPlacement(without(some), gang, tasks)) === 0;
  assert(asksOf(before, gang).some(needsAll), "One of the victims could have been spared.");
});

export const reservesTheEarliestTime = whileItWaits(({ engine, setup, before }, gang, started) => {
  if (started || !reserves(setup.queueOf(gang))) return;
  const ends = before.seats.map(endOf).sort((a, b) => a - b);
  const at = ends.find((end) =>
    hasPlace(
      before.only((seat) => endOf(seat) > end),
      gang,
    ),
  );
  const reserved = engine.queues().find(({ name }) => name === gang.spec.queue)?.reservation;
  const actual = reserved?.job === GANG ? reserved.at : undefined;
  assert(actual === at, `The gang reserved ${actual} s, and first fits at ${at} s.`);
});
