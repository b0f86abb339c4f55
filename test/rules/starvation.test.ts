import { expect, test } from "vitest";
import { GPU, type JobSpec, type QueueSpec, type StrategyName } from "../../src/engine/index.js";
import { Dice } from "./simulation/dice.js";
import type { Scenario } from "./simulation/scenario.js";
import { simulate } from "./simulation/simulate.js";

const LONGEST_RUN = 60;
const RESERVE_AFTER = 120;
const BIG_JOB_ARRIVES = 100;
/** It waits for the jobs ahead, then for `reserve-after`, then for those that overtook it meanwhile. */
const LONGEST_WAIT = RESERVE_AFTER + 8 * LONGEST_RUN;
const STREAM_ENDS = BIG_JOB_ARRIVES + 2 * LONGEST_WAIT;

/** A big job in queue `own`, amid small ones that come a little faster than the cluster can run them. */
function bigJobInAStream(
  seed: number,
  strategy: StrategyName,
  streamQueue: "own" | "other",
  fairShare?: "past-use",
): Scenario {
  const dice = new Dice(seed);
  const nodeCount = dice.between(1, 3);
  const partWithLimits = dice.pick([0, 0.5, 1]);
  const changes: Scenario[number][] = [];
  const submit = (id: string, queue: string, at: number, gpus: number, replicas: number): void => {
    const runTime = dice.between(LONGEST_RUN / 3, LONGEST_RUN);
    const limit = dice.chance(partWithLimits) ? dice.between(runTime, 2 * LONGEST_RUN) : undefined;
    const tasks = dice.times(replicas, replicas, (index) => ({
      name: `t${index}`,
      request: { [GPU]: gpus },
    }));
    // The big job's user has used the most when it comes.
    const user = id === "big" || at < BIG_JOB_ARRIVES ? "regular" : `colleague-${at % 2}`;
    const job: JobSpec = { id, queue, user, priority: 1, submittedAt: at, limit, tasks };
    changes.push({ at, kind: "submit", job, runTime });
  };

  for (let index = 0; index < nodeCount; index++) {
    changes.push({ at: 0, kind: "call", call: ["setNode", { name: `n${index}`, capacity: { [GPU]: 8 } }] });
  }
  const queues: QueueSpec[] = [
    { name: "own", strategy, fairShare, reserveAfter: RESERVE_AFTER },
    { name: "other", priority: dice.between(0, 1), weight: dice.pick([1, 5]), reserveAfter: RESERVE_AFTER },
  ];
  for (const queue of queues) changes.push({ at: 0, kind: "call", call: ["setQueue", queue] });
  for (let at = 0; at < STREAM_ENDS; at += 5) {
    if (at === BIG_JOB_ARRIVES) submit("big", "own", at, dice.between(7, 8), dice.between(1, nodeCount));
    for (let index = 0; index < nodeCount; index++)
      submit(`small-${at}-${index}`, streamQueue, at, dice.pick([1, 1, 2]), 1);
  }
  return changes;
}

function waitOfBigJob(scenario: Scenario): number {
  return (simulate(scenario, () => {}).get("big") ?? Infinity) - BIG_JOB_ARRIVES;
}

test.each([
  ["backfill", "own"],
  ["adaptive", "own"],
  ["backfill", "other"],
  ["adaptive", "other"],
  ["priority-based-fifo", "other"],
] as const)(
  "under %s, a stream of small jobs in its %s queue does not starve a big one",
  (strategy, streamQueue) => {
    for (let seed = 0; seed < 20; seed++) {
      expect(waitOfBigJob(bigJobInAStream(seed, strategy, streamQueue)), `Seed ${seed}`).toBeLessThan(
        LONGEST_WAIT,
      );
    }
  },
);

test.each(["backfill", "adaptive"] as const)(
  "nor does it under %s with fair share, though its user has used the most",
  (strategy) => {
    for (let seed = 0; seed < 20; seed++) {
      expect(waitOfBigJob(bigJobInAStream(seed, strategy, "own", "past-use")), `Seed ${seed}`).toBeLessThan(
        LONGEST_WAIT,
      );
    }
  },
);

test("under traverse, the same stream keeps the big job waiting until it ends", () => {
  const waits = [0, 1, 2, 3, 4].map((seed) =>
    waitOfBigJob(bigJobInAStream(seed, "priority-based-traverse", "own")),
  );

  expect(Math.min(...waits)).toBeGreaterThanOrEqual(STREAM_ENDS - BIG_JOB_ARRIVES);
});
