import { expect, test } from "vitest";
import { describeFailure, failureOf, SUITES } from "./suites.js";

for (const [name, suite] of Object.entries(SUITES)) {
  test(suite.shows, { timeout: 180_000 }, () => {
    const seeds = Array.from({ length: suite.isSlow ? 60 : 300 }, (_, seed) => seed);
    const failing = seeds.find((seed) => failureOf(suite, suite.scenario(seed)));

    expect(failing, failing === undefined ? "" : describeFailure(name, failing)).toBeUndefined();
  });
}
