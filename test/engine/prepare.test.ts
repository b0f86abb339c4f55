import { expect, test } from "vitest";
import { Engine, STRATEGY_NAMES } from "../../src/engine/index.js";

const HELD = { code: "Held", message: "It is held." } as const;
const job = (place: number) => ({
  id: `job-${place}`,
  queue: "default",
  priority: place % 3,
  submittedAt: place,
  limit: 100 + place,
  tasks: [{ name: "0", request: { cpu: 1 + (place % 4) } }],
});

/** Forty jobs were held, and have just been released. */
function afterRelease(strategy) {
  const engine = new Engine();
  engine.setNode({ name: "node", capacity: { cpu: 9 } });
  engine.setQueue({ name: "default", strategy });
  for (let place = 0; place < 40; place++) engine.setJob({ ...job(place), ineligible: HELD });
  engine.pass(50);
  for (let place = 0; place < 40; place++) engine.setJob(job(place));
  return engine;
}

test.each(STRATEGY_NAMES)(
  "under %s, a pass that was prepared in slices decides as one that was not",
  (strategy) => {
    const [plain, sliced, copy] = [afterRelease(strategy), afterRelease(strategy), afterRelease(strategy)];
    sliced.observe((event) => copy.apply(event));
    let slices = 0;
    while (sliced.prepare(7, 1000)) slices += 1;

    expect(slices).toBeGreaterThan(4);
    expect(sliced.pass(1000)).toEqual(plain.pass(1000));
    for (const engine of [sliced, copy]) expect(engine.line("default")).toEqual(plain.line("default"));
  },
);
