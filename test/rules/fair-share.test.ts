import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine, GPU, STRATEGY_NAMES } from "../../src/engine/index.js";
import { startsInTurn } from "./checkers/limits.js";
import { earliestStart, findRoomFor, fits } from "./oracle/room.js";
import { holdSeconds, rankOf, reserves } from "./oracle/strategies.js";
import { Dice } from "./simulation/dice.js";
import { callsAt } from "./simulation/scenario.js";
import { failureOf, RULES } from "./suites.js";

const BY_PRIORITY = STRATEGY_NAMES.filter((name) => !name.startsWith("creationtime"));
const HALF_LIFE = 2000;
const NODE = { name: "n0", capacity: { [GPU]: 8 } };

function jobOf(id, gpus, more) {
  return { id, queue: "lab", priority: 1, tasks: [{ name: "t0", request: { [GPU]: gpus } }], ...more };
}

/** Two users flood the queue, and now and then somebody new submits one job. */
function floodWithNewcomers(seed, strategy) {
  const dice = new Dice(seed);
  const submit = (id, user, at) => {
    const runTime = dice.between(10, 60);
    const job = jobOf(id, dice.pick([1, 1, 2, 4, 8]), {
      user,
      submittedAt: at,
      limit: runTime,
      priority: dice.pick([1, 1, 1, 2]),
    });
    return { at, kind: "submit", job, runTime };
  };
  return [
    ...callsAt(0, [
      ["setNode", NODE],
      ["setQueue", { name: "lab", strategy, patience: 20, fairShare: "past-use", halfLife: HALF_LIFE }],
    ]),
    ...dice.times(20, 20, (n) => submit(`flood${n}`, dice.pick(["ana", "bo"]), dice.between(0, 20))),
    ...dice.times(4, 4, (n) => submit(`new${n}`, `newcomer${n}`, dice.between(30, 200))),
  ].sort((a, b) => a.at - b.at);
}

test.each(BY_PRIORITY)("under %s, a user who has used nothing gets the next room that fits", (strategy) => {
  let overtaken = 0;
  const newcomersGoFirst = (moment, history) => {
    const notes = history.notesOf(newcomersGoFirst, () => ({ users: new Set(), holder: undefined }));
    const { setup, after } = moment;
    const queue = setup.queues.get("lab");
    const { holder, reservation } = moment.engine.queues().find(({ name }) => name === "lab");
    const isNew = ({ spec }) => spec.user.startsWith("newcomer");
    for (const [job, , ledger] of startsInTurn(moment)) {
      const isPeer = (other) => rankOf(queue, other, after.now) === rankOf(queue, job, after.now);
      if (isNew(job)) overtaken += history.waiting.filter((other) => isPeer(other) && !isNew(other)).length;
      else if (notes.users.has(job.spec.user) && job.spec.id !== notes.holder) {
        const passed = [...setup.jobs.values()].find(
          (other) =>
            isNew(other) && isPeer(other) && ledger.seatsOf(other).length === 0 && fits(ledger, other),
        );
        const delays = (other) =>
          earliestStart(ledger.plus(findRoomFor(ledger, passed, passed.spec.tasks)), other) >
          earliestStart(ledger, other);
        const mayReserve = (other) =>
          other.spec.id === reservation?.job || other.spec.priority > job.spec.priority;
        const wouldDelay = passed && reserves(queue) && history.waiting.filter(mayReserve).some(delays);
        assert(!passed || wouldDelay, `Job ${job.spec.id} took room that ${passed?.spec.id} fits in.`);
      }
    }
    for (const { job } of after.seats) notes.users.add(job.spec.user);

    notes.holder = (holder ?? reservation)?.job;
    const job = setup.jobs.get(notes.holder);
    assert(
      !job || reserves(queue) || holdSeconds(queue, job) > 0,
      `Job ${notes.holder} may not keep its place.`,
    );
  };
  const checkers = { placementsAreValid: RULES.placementsAreValid, newcomersGoFirst };

  fc.assert(
    fc.property(fc.nat(), (seed) => {
      expect(failureOf({ checkers }, floodWithNewcomers(seed, strategy))).toBeUndefined();
    }),
    { seed: 1, numRuns: 20 },
  );
  expect(overtaken).toBeGreaterThan(100);
});

/** Each team always has jobs of its own size and length waiting. Gives the GPU-seconds that each got. */
function useOfTeams(teams, strategy) {
  const [from, until] = [HALF_LIFE, 4 * HALF_LIFE];
  const engine = new Engine();
  engine.setNode(NODE);
  engine.setQueue({ name: "root", fairShare: "past-use", halfLife: HALF_LIFE });
  const [used, ends] = [teams.map(() => 0), new Map()];
  let submitted = 0;
  const submit = (n, now) =>
    engine.setJob(
      jobOf(`${n}-${submitted++}`, teams[n].gpus, {
        queue: `team${n}`,
        submittedAt: now,
        limit: teams[n].seconds,
      }),
    );
  for (const [n, { weight, gpus }] of teams.entries()) {
    engine.setQueue({ name: `team${n}`, weight, strategy });
    for (let waiting = 0; waiting <= 8 / gpus; waiting++) submit(n, 0);
  }
  for (let now = 0; now < until; ) {
    for (const [id, end] of ends) if (end <= now && ends.delete(id)) engine.finishJob(id, now);
    const { starts, wakeAt = Infinity } = engine.pass(now);
    for (const { job } of starts) {
      const n = Number.parseInt(job, 10);
      const end = now + teams[n].seconds;
      ends.set(job, end);
      used[n] += teams[n].gpus * Math.max(0, Math.min(end, until) - Math.max(now, from));
      submit(n, now);
    }
    now = Math.min(wakeAt, ...ends.values());
  }
  return used;
}

// Use that fades favours a queue by up to half of what it can start at once, so jobs are short beside the half-life.
test("queues that always have work get their weights' worth within 10%, whatever their jobs' size and length", () => {
  const team = fc.record({
    weight: fc.integer({ min: 1, max: 3 }),
    gpus: fc.integer({ min: 1, max: 8 }),
    seconds: fc.integer({ min: 8, max: HALF_LIFE / 50 }),
  });
  const total = (amounts) => amounts.reduce((sum, amount) => sum + amount);

  fc.assert(
    fc.property(
      fc.array(team, { minLength: 2, maxLength: 3 }),
      fc.constantFrom(...STRATEGY_NAMES),
      (teams, strategy) => {
        const used = useOfTeams(teams, strategy);
        const perWeight = total(used) / total(teams.map(({ weight }) => weight));

        for (const [n, { weight }] of teams.entries())
          expect(Math.abs(used[n] / (weight * perWeight) - 1)).toBeLessThan(0.1);
      },
    ),
    { seed: 1, numRuns: 20 },
  );
});
