/** Where two rules meet within one pass. */

import { describe, expect, test } from "vitest";
import { checkQueueTree, Engine, GPU } from "../../src/engine/index.js";
import { cluster } from "./lab.js";

describe("preemption", () => {
  test("a loan that would be reclaimed in the same pass is never made", () => {
    const lab = cluster({ gpus: 4 });
    lab.queue("borrower", undefined, { priority: 1, deserved: { gpus: 0 } }).submit("loan", { gpus: 4 });
    lab.queue("owner", undefined, { preemption: "reclaim" }).submit("owned", { gpus: 4 });

    expect(lab.pass()).toMatchObject({ started: ["owned"], evicted: [] });
  });

  test("evictions in a circle end, whatever unrelated jobs come and go", () => {
    const lab = cluster({ cpus: 16, memory: 32, gpus: 8 });
    lab.queue("a", undefined, { weight: 2, deserved: { gpus: 2 }, preemption: "all" });
    lab.queue("b", "intelligent", { weight: 3, deserved: { gpus: 3 }, preemption: "all" });
    lab.submit("x", { cpus: 1, memory: 4 }, { replicas: 2, queue: "b", priority: 2 }).pass();
    lab.submit("y", { cpus: 1, memory: 12, gpus: 1 }, { replicas: 2, queue: "a", priority: 3 }).pass();
    lab.submit("z", { cpus: 4, memory: 4, gpus: 3 }, { replicas: 2, queue: "b", priority: 4 });

    const evictions = Array.from({ length: 20 }, (_, round) => {
      const { evicted } = lab.submit(`unrelated-${round}`, {}, { queue: "default" }).passAt(round);
      lab.requeue(...evicted).finish(`unrelated-${round}`);
      return evicted;
    });

    expect(evictions.slice(0, 10).flat()).not.toEqual([]);
    expect(evictions.slice(10).flat()).toEqual([]);
  });

  test("a job cannot evict its way past another queue's reservation", () => {
    const lab = cluster({ gpus: 8 }).queue("first", "backfill", { priority: 1 });
    lab.running({ gpus: 4 }, { limit: "1h" }).submit("big", { gpus: 8 });
    lab
      .queue("second", undefined, { preemption: "priority" })
      .running({ gpus: 4 }, { id: "low", limit: "1h" });

    expect(lab.submit("long", { gpus: 4 }, { priority: 5, limit: "2h" }).pass().evicted).toEqual([]);
    expect(lab.change("long", { limit: 3600 }).pass().evicted).toEqual(["low"]);
  });

  test.each([
    ["take its victim's place", 2, ["low"]],
    ["not take them as well", 3, []],
  ])("while idle GPUs are claimed, a preemptor may %s", (_, gpus, evicted) => {
    const lab = cluster({ gpus: 7 }).queue("owner", undefined, { deserved: { gpus: 5 } });
    lab.submit("entitled", { gpus: 4 });
    lab.queue("borrower", undefined, { preemption: "priority" }).running({ gpus: 2 }, { id: "low" });
    lab.running({ gpus: 4 }, { priority: 9 }).submit("urgent", { gpus }, { priority: 5 });

    expect(lab.pass().evicted).toEqual(evicted);
  });
});

describe("reservations", () => {
  test("a long job may use its queue's guarantee, if that will be idle at the reserved time", () => {
    const lab = cluster({ gpus: 8 }).queue("first", "backfill", { priority: 1 });
    lab.running({ gpus: 4 }, { limit: "1h" }).submit("big", { gpus: 6 });
    lab.queue("second", undefined, { guarantee: { gpus: 2 }, deserved: { gpus: 4 } });
    lab.running({ gpus: 2 }, { id: "short", limit: "1h" }).submit("long", { gpus: 2 });

    expect(lab.pass().started).toEqual(["long"]);
  });

  test("without a known time, the engine wakes when an overtaker's limit no longer counts", () => {
    const lab = cluster({ gpus: 8 }).queue("research", "backfill").running({ gpus: 4 });
    lab.submit("big", { gpus: 6 }).submit("first", { gpus: 2 }, { limit: "1h" });

    expect(lab.passAt("30m").started).toEqual(["first"]);
    expect(lab.submit("second", { gpus: 2 }).pass()).toMatchObject({ started: [], wakeAt: 3600 });
    expect(lab.passAt("1h").started).toEqual(["second"]);
  });
});

describe("a guarantee does not lift a capability above it", () => {
  test("guarantees at any depth must fit under it together", () => {
    const problems = checkQueueTree([
      { name: "lab", capability: { [GPU]: 3 } },
      { name: "group", parent: "lab" },
      { name: "a", parent: "group", guarantee: { [GPU]: 2 } },
      { name: "b", parent: "group", guarantee: { [GPU]: 2 } },
    ]);

    expect(problems).toMatchObject([{ queue: "lab", message: expect.stringContaining("add up to 4 GPUs") }]);
  });

  test("one that was lowered to what runs lets nothing more start", () => {
    const lab = cluster({ gpus: 8 })
      .queue("lab")
      .queue("a", undefined, { parent: "lab" })
      .running({ gpus: 4 });
    lab.queue("b", undefined, { parent: "lab", guarantee: { gpus: 2 } }).submit("job", { gpus: 2 });

    expect(lab.queue("lab", undefined, { capability: { gpus: 4 } }).pass().started).toEqual([]);
    expect(lab.why("job")).toMatchObject({
      code: "Capability",
      message: expect.stringContaining("queue lab"),
    });
    expect(lab.finish("running").pass().started).toEqual(["job"]);
  });
});

test("elastic tasks count as demand while their gang waits", () => {
  const lab = cluster({ gpus: 8 }).queue("elastic").submit("job", { gpus: 1 }, { replicas: 3, minTasks: 1 });

  expect(lab.status().deserved).toEqual({ [GPU]: 3 });
});

test("a gang is told what it lacks when each resource is free, but on different nodes", () => {
  const lab = cluster().node("a", { gpus: 2, cpus: 2 }).node("b", { gpus: 2, cpus: 2 });
  lab.running({ gpus: 1 }, { id: "on-a", node: "a" }).running({ cpus: 1 }, { id: "on-b", node: "b" });
  lab.submit("gang", { gpus: 1, cpus: 1 }, { replicas: 3 }).pass();

  expect(lab.why("gang")).toMatchObject({ code: "Resources", needed: 3, available: 2 });
});

test("a change of strategy does the same on a fresh copy of the engine", () => {
  const lab = cluster({ gpus: 8 }).queue("research").running({ gpus: 4 });
  lab.submit("big", { gpus: 8 }).submit("also-big", { gpus: 8 }).pass();
  const copy = Engine.restore(lab.engine.snapshot());
  lab.engine.observe((event) => event[0] !== "pass" && copy.apply(event));
  lab.at("1h").queue("research", "balance").submit("small", { gpus: 1 });

  expect(lab.pass().started).toEqual(["small"]);
  expect(copy.pass(3600).starts).toMatchObject([{ job: "small" }]);
});
