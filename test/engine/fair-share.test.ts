import { describe, expect, test } from "vitest";
import { Engine } from "../../src/engine/index.js";
import { amounts, cluster } from "./lab.js";

const HOUR = 3600;
const byUse = { fairShare: "past-use" };

describe("between users", () => {
  /** On one GPU, `heavy` runs a job and has two more waiting, and then `light` submits one. */
  function buried(strategy, settings = byUse) {
    const lab = cluster({ gpus: 1 }).queue("lab", strategy, settings);
    for (const id of ["h1", "h2", "h3"]) lab.submit(id, { gpus: 1 }, { user: "heavy", limit: "4h" });
    lab.pass();
    lab.at("1h").submit("l1", { gpus: 1 }, { user: "light", limit: "4h" }).pass();
    return lab;
  }

  test.each(["priority-based-traverse", "intelligent", "balance"])(
    "under %s, the lighter user is next",
    (strategy) => {
      expect(buried(strategy, { ...byUse, agingInterval: 10 * HOUR }).order()).toEqual(["l1", "h2", "h3"]);
    },
  );

  test.each(["priority-based-fifo", "backfill"])(
    "under %s, the job that holds the line or reserves keeps its place",
    (strategy) => {
      const lab = buried(strategy);

      expect(lab.order()).toEqual(["h2", "l1", "h3"]);
      expect(lab.at("4h").finish("h1").pass().started).toEqual(["h2"]);
      expect(lab.at("8h").finish("h2").pass().started).toEqual(["l1"]);
    },
  );

  test("submission order wins where the strategy promises it", () => {
    expect(buried("creationtime-based-traverse").order()).toEqual(["h2", "h3", "l1"]);
  });

  test("a higher priority goes first whatever its user has used", () => {
    expect(buried().change("h3", { priority: 5 }).order()).toEqual(["h3", "l1", "h2"]);
  });

  test("a job is told who is ahead, and what each has used", () => {
    expect(buried().engine.standing("h2").placedBy).toBe(
      "Users who have used less go first: heavy has used 0.998 GPU-hours, more than light (nothing). Use halves every 7d.",
    );
  });

  test("a reader who may not see the users ahead is told only how many they are", () => {
    expect(buried().engine.standing("h2", undefined, new Set(["heavy"])).placedBy).toBe(
      "Users who have used less go first: heavy has used 0.998 GPU-hours, more than 1 other. Use halves every 7d.",
    );
  });

  test("use counts from before the queue shared by it, and in a copy of the engine", () => {
    const lab = buried(undefined, {}).queue("lab", undefined, byUse);
    const copy = Engine.restore(structuredClone(lab.engine.snapshot()));

    expect(lab.order()).toEqual(["l1", "h2", "h3"]);
    expect(copy.line("lab").map(({ job }) => job)).toEqual(["l1", "h2", "h3"]);
  });

  test.each([
    [9, "b"],
    [11, "a"],
  ])(
    "use halves every half-life: 10 hours, a day later, weigh about as much as 5 (%d half hours)",
    (halfHours, first) => {
      const lab = cluster({ gpus: 1 }).queue("lab", undefined, { ...byUse, halfLife: 24 * HOUR });
      const run = { queue: "lab", resources: amounts({ gpus: 10 }) };
      lab.engine.learnUse({ ...run, user: "a", from: 0, until: HOUR });
      lab.engine.learnUse({ ...run, user: "b", from: 24.25 * HOUR, until: 24.25 * HOUR + halfHours * 180 });
      lab.at("25h").submit("a", { gpus: 1 }, { user: "a" }).submit("b", { gpus: 1 }, { user: "b" });

      expect(lab.pass().started).toEqual([first]);
    },
  );
});

test("a job is told when ageing has set its place", () => {
  const lab = cluster({ gpus: 1 })
    .queue("lab", "intelligent")
    .running({ gpus: 1 })
    .submit("old", { gpus: 1 });
  lab.at("30m").submit("new", { gpus: 1 }, { priority: 2 }).pass();

  expect(lab.engine.standing("old").placedBy).toBe("Waiting has raised its priority from 1 to 4.");
  expect(lab.engine.standing("new").placedBy).toContain("Job old is ahead because waiting");
});

describe("between queues", () => {
  /** `heavy` has filled the machine for an hour, and one of its two jobs has ended. Both queues have a job waiting. */
  function contended(heavy = {}) {
    const lab = cluster({ gpus: 8 }).queue("root", undefined, byUse).queue("heavy", undefined, heavy);
    lab.submit("h1", { gpus: 6 }).submit("h2", { gpus: 2 }).submit("h3", { gpus: 2 }).pass();
    return lab.queue("light").at("1h").submit("big", { gpus: 8 }).finish("h1");
  }

  test("the failed job of the one that has used least claims what it lacks, whatever the weights entitle to", () => {
    const lab = contended();

    expect(lab.pass().started).toEqual([]);
    expect(lab.why("h3")).toMatchObject({ code: "Overused", blockedBy: "big" });
    expect(lab.why("h3").message).toContain(
      "queue light has used nothing at weight 1, and queue heavy 7.98 GPU-hours",
    );
    expect(lab.finish("h2").pass().started).toEqual(["big"]);
  });

  test.each([[{ deserved: { gpus: 4 } }], [{ priority: 1, deserved: { gpus: 8 } }]])(
    "%j outranks past use",
    (settings) => {
      expect(contended(settings).pass().started).toEqual(["h3"]);
    },
  );
});
