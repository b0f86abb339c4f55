import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { Engine, type Forecast, forecast, STRATEGY_NAMES } from "../../src/engine/index.js";
import { type Feature, randomScenario } from "./simulation/random-scenario.js";
import type { Scenario } from "./simulation/scenario.js";
import { type Check, simulate } from "./simulation/simulate.js";

const SEEDS = Array.from({ length: 60 }, (_, seed) => seed);
const SURPRISES: Feature[] = [
  "missing limits",
  "loose limits",
  "node changes",
  "queue changes",
  "job changes",
  "refusals",
];

/** Forecasts from a mirror as the last job arrives, and gives how many of the starts foretold lay in the future. */
function compareWithForecast(scenario: Scenario, seed: number): number {
  const lastArrival = scenario.at(-1)?.at;
  const [engine, mirror] = [new Engine(), new Engine()];
  let foretold: Forecast | undefined;
  const stop = engine.observe((event) => {
    if (event[0] !== "pass" || event[1] !== lastArrival) return mirror.apply(event);
    foretold = forecast(Engine.restore(mirror.snapshot()), { now: event[1] });
    stop();
  });

  let toStart: Set<string> | undefined;
  let later = 0;
  const startsAsForetold: Check = ({ setup, before, result, isLast }) => {
    if (!foretold) return;
    toStart ??= new Set(
      [...setup.jobs].filter(([, job]) => before.seatsOf(job).length === 0).map(([id]) => id),
    );
    for (const { job } of result.starts.filter((start) => toStart?.delete(start.job))) {
      const start = foretold.starts.get(job)?.start;
      assert(
        start === before.now,
        `Seed ${seed}: ${job} started at ${before.now} s, and was expected at ${start} s.`,
      );
      if (start !== lastArrival) later += 1;
    }
    for (const id of isLast ? toStart : [])
      assert(!foretold.starts.has(id), `Seed ${seed}: ${id} never started.`);
  };
  simulate(
    scenario.map((change) => ({ ...change, grace: 0 })),
    startsAsForetold,
    engine,
  );
  return later;
}

test.each([...STRATEGY_NAMES.map((name) => [name, [name]] as const), ["a mix", STRATEGY_NAMES] as const])(
  "with true limits and no arrivals, the forecast is the actual start under %s",
  (_, strategies) => {
    const counts = SEEDS.map((seed) =>
      compareWithForecast(randomScenario(seed, { without: SURPRISES, strategies }), seed),
    );

    expect(counts.filter((count) => count > 0).length).toBeGreaterThan(SEEDS.length / 3);
  },
);
