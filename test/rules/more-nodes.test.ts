import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine } from "../../src/engine/index.js";
import { Draw, PLACEMENT_FEATURES } from "./simulation/draw.js";

/** Whether a gang starts on the first 1, 2, 3 and so on of a dozen nodes. That is too many for brute force. */
function startsByNodeCount(seed) {
  const maybe = PLACEMENT_FEATURES.filter((feature) => feature !== "spread");
  const draw = new Draw(seed, { maybe, always: ["unlike tasks"] });
  const nodes = draw.dice.times(12, 12, (n) => draw.node(`n${n}`));
  const calls = draw.cluster(nodes);
  const job = {
    id: "gang",
    queue: "default",
    priority: 1,
    submittedAt: 0,
    ...draw.gang("gang", draw.dice.between(3, 8)),
  };
  return nodes.map((_, last) => {
    const engine = new Engine();
    for (const call of calls) if (nodes.indexOf(call[1]) <= last) engine.apply(call);
    engine.setJob(job);
    return engine.pass(0).starts.length > 0;
  });
}

test("spread rules aside, adding a node never makes the search fail", () => {
  let tipped = 0;
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const starts = startsByNodeCount(seed);
      if (!starts[0] && starts.at(-1)) tipped += 1;

      expect(starts).toEqual(starts.toSorted());
    }),
    { seed: 1, numRuns: 170 },
  );
  expect(tipped).toBeGreaterThan(60);
});
