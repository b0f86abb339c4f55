import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Engine, forecast, likelyStarts, TrackRecord } from "../../src/engine/index.js";

const HOUR = 3600;
const request = { cpu: 1 };

/** One CPU, on which `running` started at 0 and `next` waits. Both are Ana's. */
function line(limit: number | undefined, pastRuns: number[], { waited = 0, user = "ana" } = {}) {
  const engine = new Engine();
  engine.setNode({ name: "node", capacity: request });
  for (const runTime of pastRuns) {
    engine.learnRunTime({ user, queue: "default", limit, runTime, waited, endedAt: 0, request, tasks: 1 });
  }
  for (const id of ["running", "next"]) {
    engine.setJob({
      id,
      queue: "default",
      user: "ana",
      priority: 1,
      submittedAt: 0,
      limit,
      tasks: [{ name: "0", request }],
    });
  }
  engine.pass(0);
  return engine;
}

function look(engine: Engine, now = 0, biases = new Map()) {
  const newCopy = () => Engine.restore(engine.snapshot());
  const byLimits = forecast(newCopy(), { now });
  const { starts, predictions } = likelyStarts(newCopy, { now, byLimits, biases });
  return { likely: starts.get("next"), latest: byLimits.starts.get("next")?.start, predictions };
}

describe("a likely start", () => {
  const VARIED = [500, 600, 700, 2000];

  test("follows how long like jobs really ran", () => {
    expect(look(line(HOUR, [600, 600, 600]))).toMatchObject({ likely: expect.closeTo(600), latest: HOUR });
  });

  test("goes by other people's jobs for a newcomer", () => {
    expect(look(line(HOUR, [900], { user: "bo" })).likely).toBeCloseTo(900);
  });

  test("counts only the runs that lasted longer than the job already has", () => {
    expect(look(line(HOUR, [60, 60, 60, 1800]), 100).likely).toBeCloseTo(1800);
    expect(look(line(HOUR, [60, 60, 60, 1800]), 2000).likely).toBeCloseTo(HOUR);
  });

  test("is the start by limits where no job has finished, and unknown where there is no limit either", () => {
    expect(look(line(HOUR, [])).likely).toBe(HOUR);
    expect(look(line(undefined, [])).likely).toBeUndefined();
  });

  test("is unknown behind a job without a limit that has run far longer than any before it", () => {
    expect(look(line(undefined, [600]), 900).likely).toBeCloseTo(1800);
    expect(look(line(undefined, [600]), HOUR).likely).toBeUndefined();
  });

  test("moves towards recent waits that are like it, and ignores those that are not", () => {
    const alone = look(line(HOUR, VARIED)).likely;
    expect(look(line(HOUR, VARIED, { waited: alone * 1.3 })).likely / alone).toBeCloseTo(1.1, 1);
    expect(look(line(HOUR, VARIED, { waited: alone * 100 })).likely).toBeCloseTo(alone);
  });

  test("is corrected by how earlier forecasts turned out", () => {
    const engine = line(HOUR, VARIED);
    const { likely, predictions } = look(engine);
    expect(predictions).toEqual([{ job: "next", queue: "default", madeAt: 0, wait: likely }]);
    expect(look(engine, 0, new Map([["default", 2]])).likely).toBeCloseTo(2 * likely);
  });

  test("is never in the past, nor after the start by limits", () => {
    const runs = fc.array(fc.integer({ min: 0, max: 2 * HOUR }), { maxLength: 40 });
    const property = fc.property(
      runs,
      fc.nat(HOUR - 1),
      fc.nat(2 * HOUR),
      fc.integer({ min: 1, max: 100 }),
      (past, now, waited, tenths) => {
        const { likely } = look(line(HOUR, past, { waited }), now, new Map([["default", tenths / 10]]));
        expect(likely).toBeGreaterThanOrEqual(now);
        expect(likely).toBeLessThanOrEqual(HOUR);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

describe("the track record", () => {
  function recordOf(count: number, startedAt: number | undefined) {
    const record = new TrackRecord();
    for (let job = 0; job < count; job++) {
      record.note({ job: "a", queue: "q", madeAt: 0, wait: 940 });
      record.note({ job: "a", queue: "q", madeAt: 500, wait: 1 });
      record.settle("a", startedAt);
    }
    return record;
  }

  test("comes to believe that waits are four times as long as it first said", () => {
    expect(recordOf(1, 3940).biases.get("q")).toBeCloseTo(1, 1);
    expect(recordOf(100, 3940).biases.get("q")).toBeCloseTo(2);
    expect(recordOf(2000, 3940).biases.get("q")).toBeGreaterThan(3.5);
  });

  test("learns nothing from jobs that never started", () => {
    expect(recordOf(5, undefined).toJSON()).toEqual({ open: [], outcomes: [] });
  });
});
