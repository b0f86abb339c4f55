import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine, forecast, STRATEGY_NAMES } from "../../src/engine/index.js";
import { cluster } from "./lab.js";

function forecastOf(lab, options) {
  lab.pass();
  return forecast(Engine.restore(structuredClone(lab.engine.snapshot())), { now: lab.now, ...options });
}

test("jobs start as the limits of those before them run out", () => {
  const lab = cluster({ gpus: 1 }).running({ gpus: 1 }, { limit: "1h" });
  const { starts, ends, runs } = forecastOf(
    lab.submit("a", { gpus: 1 }, { limit: "30m" }).submit("b", { gpus: 1 }),
  );

  expect(starts.get("a")).toEqual({ start: 3600, end: 5400, basis: "limits" });
  expect(runs[0]).toMatchObject({ job: "a", start: 3600, end: 5400, tasks: [{ node: "node-1" }] });
  expect(starts.get("b").start).toBe(5400);
  expect(ends.get("running")).toBe(3600);
  expect(lab.order()).toEqual(["a", "b"]);
});

test("an evicted job's run ends at the eviction, and it runs again", () => {
  const lab = cluster({ gpus: 1 }).queue("lab", undefined, { preemption: "priority", minRuntime: 600 });
  lab.submit("victim", { gpus: 1 }, { limit: "1h" }).pass();
  const { ends, runs } = forecastOf(lab.submit("urgent", { gpus: 1 }, { priority: 9, limit: "5m" }));

  expect(ends.get("victim")).toBe(600);
  expect(runs).toMatchObject([
    { job: "urgent", start: 600, end: 900, isRerun: false },
    { job: "victim", start: 900, end: 4500, isRerun: true },
  ]);
});

test("a start that waits only for patience to run out needs no limits", () => {
  const lab = cluster({ gpus: 2 }).queue("research", "balance").running({ gpus: 1 });
  const { starts } = forecastOf(lab.submit("big", { gpus: 2 }).submit("small", { gpus: 1 }));

  expect(starts.get("small").start).toBe(180);
  expect(starts.has("big")).toBe(false);
});

test("without a limit, the user's finished jobs tell the run time", () => {
  const lab = cluster({ gpus: 1 }).running({ gpus: 1 }, { id: "past", user: "ml" }).at(600).finish("past");
  lab.running({ gpus: 1 }, { user: "ml" }).submit("job", { gpus: 1 });

  expect(forecastOf(lab).starts.get("job")).toMatchObject({ start: 1200, basis: "history" });
});

test("a job that has outlasted all those like it has an unknown end", () => {
  const lab = cluster({ gpus: 1 }).running({ gpus: 1 }, { id: "past" }).at(600).finish("past");
  const result = forecastOf(lab.running({ gpus: 1 }).at("1h").submit("job", { gpus: 1 }));

  expect(result.starts.size).toBe(0);
  expect(result.stoppedBy).toBe("unknown-run-time");
});

test("it stops when its budget is spent", () => {
  const lab = cluster({ gpus: 1 }).running({ gpus: 1 }, { limit: "1h" }).submit("job", { gpus: 1 });

  expect(forecastOf(lab, { shouldStop: () => true })).toMatchObject({
    starts: new Map(),
    stoppedBy: "budget",
  });
});

const DEPENDENCY = { code: "Dependency", message: "It waits." };

test("a throttled array goes on as its jobs end, and its dependant starts after the last", () => {
  const lab = cluster({ gpus: 8 });
  const prerequisites = { after: [], array: "sweep", maxRunning: 2 };
  for (const index of [0, 1, 2, 3, 4]) {
    const ineligible = index < 2 ? undefined : DEPENDENCY;
    lab.submit(`sweep_${index}`, { gpus: 1 }, { limit: 100, prerequisites, ineligible });
  }
  lab.submit("report", { gpus: 1 }, { prerequisites: { after: ["gone", "sweep"] }, ineligible: DEPENDENCY });

  const starts = [...forecastOf(lab).starts].map(([id, { start }]) => `${id} at ${start}`);
  expect(starts).toEqual(["sweep_2 at 100", "sweep_3 at 100", "sweep_4 at 200", "report at 300"]);
});

test("the dependant of a job that is held, or is being stopped, has no start", () => {
  const lab = cluster({ gpus: 8 })
    .submit("held", { gpus: 1 }, { limit: 100, ineligible: { code: "Held", message: "It is held." } })
    .running({ gpus: 1 }, { id: "stopping", limit: 100, task: { leaving: true } });
  for (const id of ["held", "stopping"]) {
    lab.submit(`after ${id}`, { gpus: 1 }, { prerequisites: { after: [id] }, ineligible: DEPENDENCY });
  }

  expect(forecastOf(lab).starts.size).toBe(0);
});

test("priorities age for a reader between passes", () => {
  const lab = cluster({ gpus: 1 }).queue("research", "intelligent").running({ gpus: 1 });
  lab.submit("old", { gpus: 1 }).submit("new", { gpus: 1 }, { priority: 2 }).pass();

  expect(lab.engine.standing("old", 3600)).toMatchObject({ position: 1, effectivePriority: 6 });
  expect(lab.engine.line("research", {}, 3600).map(({ job }) => job)).toEqual(["old", "new"]);
  expect(lab.order()).toEqual(["new", "old"]);
});

const between = (min, max) => fc.integer({ min, max });
const submissions = fc.array(
  fc.record({
    gap: between(0, 200),
    queue: fc.constantFrom("a", "b"),
    user: fc.constantFrom("analyst", "intern"),
    priority: between(1, 9),
    gpus: between(1, 4),
    replicas: between(1, 2),
    limit: between(1, 3000),
    count: fc.constantFrom(1, 1, 1, 4),
    maxRunning: fc.option(between(1, 3), { nil: undefined }),
    after: fc.option(fc.nat(), { freq: 2, nil: undefined }),
  }),
  { minLength: 5, maxLength: 25 },
);

/** A driver whose jobs run for exactly their limits. It works out who is eligible afresh at each instant. */
class Driver {
  unfinished = new Map();
  starts = new Map();
  ends = new Map();
  wakeAt = Infinity;
  passes = 0;

  constructor(readonly lab) {}

  submit(number, { gap: _, gpus, count, maxRunning, after, ...job }) {
    const prerequisites = {
      after: after === undefined || number === 0 ? [] : [`${after % number}`],
      array: count > 1 ? `${number}` : undefined,
      maxRunning: count > 1 ? maxRunning : undefined,
    };
    for (let index = 0; index < count; index++) {
      const id = count > 1 ? `${number}_${index}` : `${number}`;
      this.unfinished.set(id, `${number}`);
      this.lab.submit(id, { gpus }, { ...job, prerequisites, ineligible: DEPENDENCY });
    }
  }

  /** Handles every instant up to `time`, and then that one. */
  runUntil(time) {
    for (;;) {
      const now = Math.min(time, this.wakeAt, ...this.ends.values());
      if (now === Infinity) return;
      this.lab.at(now);
      for (const [id, end] of this.ends) if (end === now) this.finish(id);
      this.pass();
      if (now === time) return;
    }
  }

  finish(id) {
    this.lab.finish(id);
    this.ends.delete(id);
    this.unfinished.delete(id);
  }

  pass() {
    if (++this.passes > 2000) throw new Error("The jobs never end.");
    for (const [id, number] of this.unfinished) {
      const { ineligible, prerequisites } = this.lab.specs.get(id);
      const siblings = [...this.unfinished.keys()].filter((other) => this.unfinished.get(other) === number);
      const hasSlot = siblings.indexOf(id) < (prerequisites.maxRunning ?? Infinity);
      const awaits = [...this.unfinished.values()].includes(prerequisites.after[0]);
      if (ineligible && hasSlot && !awaits) this.lab.change(id, { ineligible: undefined });
    }
    const { started, evicted, wakeAt } = this.lab.pass();
    this.wakeAt = wakeAt ?? Infinity;
    for (const id of started) {
      if (!this.starts.has(id)) this.starts.set(id, this.lab.now);
      this.ends.set(id, this.lab.now + this.lab.specs.get(id).limit);
    }
    for (const id of evicted) this.ends.delete(id);
    this.lab.requeue(...evicted);
    if (evicted.length > 0) this.pass();
  }
}

test.each(STRATEGY_NAMES)(
  "under %s, with true limits and no arrivals, every forecast comes true",
  (strategy) => {
    let forecasts = 0;
    const preemption = fc.constantFrom("none", "none", "all");
    fc.assert(
      fc.property(submissions, preemption, between(0, 500), (list, preemption, pause) => {
        const lab = cluster({ gpus: 4 }).node("node-2", { gpus: 6 });
        lab.queue("a", strategy, { preemption, weight: 2 }).queue("b", strategy, { capability: { gpus: 8 } });
        const driver = new Driver(lab);
        list.forEach((submission, number) => {
          driver.runUntil(lab.now + submission.gap);
          driver.submit(number, submission);
          driver.pass();
        });
        driver.runUntil(lab.now + pause);
        const waiting = [...driver.unfinished.keys()].filter((id) => !driver.ends.has(id));

        const copy = Engine.restore(structuredClone(lab.engine.snapshot()));
        const { now } = lab;
        driver.starts.clear();
        driver.runUntil(Infinity);
        const { starts } = forecast(copy, { now });

        for (const id of waiting) expect(starts.get(id)?.start, id).toBe(driver.starts.get(id));
        expect(driver.unfinished.size).toBe(0);
        forecasts += waiting.length;
      }),
      { seed: 1, numRuns: 40, endOnFailure: true },
    );
    expect(forecasts).toBeGreaterThan(200);
  },
);
