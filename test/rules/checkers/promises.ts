/** Promise 3, and that no pass is missed. */

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { Engine } from "../../../src/engine/index.js";
import { asksOf } from "../oracle/gangs.js";
import { type Job, requestOf, tasksOf } from "../oracle/ledger.js";
import { seatsFor } from "../oracle/placement.js";
import { cappingQueue, hasLimits, isProtected } from "../oracle/quotas.js";
import { canNeverFit, emptied } from "../oracle/room.js";
import { HAIR } from "../oracle/shares.js";
import type { Checker } from "./checker.js";
import { mayGoFirst, startsInTurn } from "./limits.js";

/**
 * Once the first job of a line is entitled and overdue, no other queue gets a loan of its dominant resource on its
 * nodes. So it starts when the loans that were out by then come back, at the latest.
 */
export const loansStarveNobody: Checker = (moment, history) => {
  const { setup, before, after } = moment;
  const { shares, staying, preemptors } = history;
  const notes = history.notesOf(loansStarveNobody, () => ({ entitled: [] as Job[] }));
  const gangOf = (job: Job) => asksOf(after, job)[0] ?? [];

  const entitled = history.waiting.filter((job) => {
    if (!history.isOverdue(job, "surely") || history.ahead(job, "maybe").length > 0 || preemptors.has(job))
      return false;
    const [gang, queue] = [gangOf(job), setup.queueOf(job)];
    if (
      asksOf(after, job).length > 1 ||
      canNeverFit(setup, job) ||
      (isProtected(job) && setup.pathOf(job).some((level) => level.deserved))
    )
      return false;
    if (cappingQueue(before, job, gang) ?? cappingQueue(after, job, gang) ?? hasLimits(setup, job))
      return false;
    const held = [...preemptors]
      .filter(({ spec }) => spec.queue === queue.name)
      .flatMap((other) => staying.waitingTasks(other));
    return shares
      .dominantResources(gang)
      .every((resource) => shares.left(after, queue, resource) >= requestOf([...gang, ...held], resource));
  });

  for (const head of entitled.filter((job) => notes.entitled.includes(job))) {
    const gang = gangOf(head);
    const nodes = gang.flatMap((task) => seatsFor(emptied(setup), head, task)).map(({ node }) => node);
    for (const [job, seats] of startsInTurn(moment)) {
      const queue = setup.queueOf(job);
      const least = before.only((seat) => staying.seats.includes(seat));
      const hasRoomLeft = (resource: string): boolean => shares.left(least, queue, resource) > HAIR;
      const taken = tasksOf(seats.filter(({ node }) => nodes.includes(node)));
      const isLoan = shares
        .dominantResources(gang)
        .some((resource) => requestOf(taken, resource) > 0 && !hasRoomLeft(resource));
      if (job.spec.queue === head.spec.queue || !isLoan || mayGoFirst(moment, history, job)) continue;
      // A queue with an overdue job of its own may go first. There are only so many of those.
      const mayBeOlder = [...setup.jobs.values()].some(
        (other) =>
          other.spec.queue === queue.name &&
          before.seatsOf(other).length === 0 &&
          after.now - other.spec.submittedAt >= (queue.reserveAfter ?? Infinity),
      );
      assert(mayBeOlder, `Job ${job.spec.id} got a loan, while ${head.spec.id} is entitled and overdue.`);
    }
  }
  notes.entitled = entitled;
};

/** On a copy of the engine, time alone decides nothing before the wake-up that it asked for. */
export const wakesInTime: Checker = ({ engine, after, result, refused }, history) => {
  const notes = history.notesOf(wakesInTime, () => ({ copy: undefined as Engine | undefined }));
  assert((result.wakeAt ?? Infinity) > after.now, "The wake-up is not in the future.");
  if (notes.copy && !refused) {
    const { starts, evictions } = notes.copy.pass(after.now - 0.5);
    const job = starts[0]?.job ?? evictions[0]?.preemptor;
    assert(!job, `Job ${job} could have had its turn before this pass, but none was asked for.`);
  }
  const copy =
    result.evictions.length === 0 && history.waiting.length > 0
      ? Engine.restore(engine.snapshot())
      : undefined;
  // A pass changes the shares and the claimants, so more passes may rank the queues otherwise. That is not time's doing.
  const isSteady = (): boolean => isDeepStrictEqual(copy?.pass(after.now), { ...result, starts: [] });
  notes.copy = isSteady() && isSteady() ? copy : undefined;
};

/** Forecasts rely on a copy that is made once and then kept up to date by events. */
export const mirrorStaysEqual: Checker = ({ engine, result }, history) => {
  const notes = history.notesOf(mirrorStaysEqual, () => ({
    passes: 0,
    check: (_: unknown): void => {},
    stop: (): void => {},
  }));
  notes.check(result);
  if (notes.passes++ % 5 > 0) return;
  notes.stop();
  const mirror = Engine.restore(structuredClone(engine.snapshot()));
  let mirrored: unknown;
  notes.stop = engine.observe((event) => {
    if (event[0] === "pass") mirrored = mirror.pass(event[1]);
    else mirror.apply(event);
  });
  notes.check = (decided) => {
    assert.deepEqual(mirrored, decided, "The mirror decided otherwise.");
    assert.deepEqual(mirror.queues(), engine.queues(), "The mirror's queues stand otherwise.");
  };
};
