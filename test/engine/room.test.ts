/** Room that is divided, kept, promised or limited. */

import { describe, expect, test } from "vitest";
import { checkQueueTree, MAX_QUEUE_DEPTH } from "../../src/engine/index.js";
import { amounts, cluster } from "./lab.js";

const submitMany = (lab, count, request, more) => {
  for (let n = 0; n < count; n++) lab.submit(`job-${n}`, request, more);
  return lab;
};

describe("usable room", () => {
  test("a guarantee is not kept on a cordoned node", () => {
    const lab = cluster({ gpus: 8 }).node("down", { gpus: 8 }, { cordoned: true });
    lab.queue("prod", undefined, { guarantee: { gpus: 4 } }).queue("lab");

    expect(submitMany(lab, 8, { gpus: 1 }).pass().started).toHaveLength(4);
  });

  test("a node that no job may use is not divided, so it stops no reclaim", () => {
    const lab = cluster({ gpus: 8 }).node("tainted", { gpus: 8 }).pool("open", "node-1").queue("borrower");
    for (let n = 0; n < 8; n++) lab.running({ gpus: 1 }, { id: `loan-${n}`, pool: "open" });
    lab.queue("owner", undefined, { preemption: "reclaim" });

    expect(submitMany(lab, 4, { gpus: 1 }, { pool: "open" }).pass().evicted).toHaveLength(4);
  });

  test("a guarantee is kept on the nodes that its queue may use, and on no others", () => {
    const lab = cluster().node("a100", { gpus: 8 }).node("h100", { gpus: 8 }).pool("h100", "h100");
    lab.queue("prod", undefined, { guarantee: { gpus: 8 }, pool: "h100" }).queue("train");
    lab.submit("choosy", { gpus: 8 }, { pool: "h100" }).submit("easy", { gpus: 8 });

    expect(lab.pass().started).toEqual(["easy"]);
    expect(lab.nodesOf("easy")).toEqual(["a100"]);
    expect(lab.why("choosy").message).toContain("guaranteed to queue prod");
  });
});

test("a resource that nobody lacks does not make a queue entitled", () => {
  const lab = cluster({ cpus: 5, memory: 5 }).queue("a").running({ cpus: 1, memory: 1 });
  lab.submit("of-a", { cpus: 2, memory: 2 }).queue("b").submit("of-b", { cpus: 3, memory: 2 });

  expect(lab.pass().started).toEqual(["of-b"]);
});

describe("promised room", () => {
  const app = { minTasks: 1, minResources: amounts({ cpus: 2 }) };
  const withExecutor = (lab, id) =>
    lab.change(id, {
      tasks: [...lab.specs.get(id).tasks, { name: "executor", request: amounts({ cpus: 1 }) }],
    });

  test("keeps drivers from filling a queue", () => {
    const lab = cluster({ cpus: 8 }).queue("spark", undefined, { capability: { cpus: 2 } });

    expect(lab.submit("first", { cpus: 1 }, app).submit("second", { cpus: 1 }, app).pass().started).toEqual([
      "first",
    ]);
  });

  test("goes to the job's later tasks, before any line", () => {
    const lab = cluster({ cpus: 2 }).queue("spark", "priority-based-fifo");
    lab.submit("app", { cpus: 1 }, app).pass();
    expect(lab.submit("urgent", { cpus: 1 }, { priority: 9 }).pass().started).toEqual([]);
    expect(lab.why("urgent").message).toContain("promised");

    expect(withExecutor(lab, "app").pass().starts).toMatchObject([
      { job: "app", tasks: [{ name: "executor" }] },
    ]);
  });

  test("is kept only for the stated time", () => {
    const lab = cluster({ cpus: 2 }).submit("app", { cpus: 1 }, { ...app, promiseFor: 60 });

    expect(lab.submit("other", { cpus: 1 }).pass()).toMatchObject({ started: ["app"], wakeAt: 60 });
    expect(lab.passAt(60).started).toEqual(["other"]);
  });
});

describe("limits", () => {
  test("a queue's limit on a pool sends its jobs elsewhere, and then makes them wait by name", () => {
    const lab = cluster().node("a100", { gpus: 8 }).node("t4", { gpus: 2 }).pool("a100", "a100");
    const poolLimits = [{ pool: "a100", limit: amounts({ gpus: 2 }), description: "node group a100" }];

    expect(
      submitMany(lab.queue("lab", undefined, { poolLimits }), 3, { gpus: 2 }).pass().started,
    ).toHaveLength(2);
    expect(lab.why("job-2")).toMatchObject({
      code: "Capability",
      message: expect.stringContaining("node group a100"),
    });
  });

  test("a protected job gets no loan of a resource that `deserved` names", () => {
    const lab = cluster({ gpus: 8 }).queue("lab", undefined, { deserved: { gpus: 2 } });
    submitMany(lab, 2, { gpus: 2 }, { task: { preemptible: false } }).submit("evictable", { gpus: 2 });

    expect(lab.pass().started).toEqual(["job-0", "evictable"]);
    expect(lab.why("job-1")).toMatchObject({
      code: "Overused",
      message: expect.stringContaining("protected"),
    });
  });

  test.each(["priority-based-fifo", "backfill"])(
    "under %s, a user at their ceiling holds up nobody",
    (strategy) => {
      const lab = cluster({ gpus: 8 }).queue("lab", strategy, { userCapability: amounts({ gpus: 2 }) });
      submitMany(lab, 4, { gpus: 1 }, { user: "eager" }).submit("other", { gpus: 2 }, { user: "other" });

      expect(lab.pass().started).toEqual(["job-0", "job-1", "other"]);
      expect(lab.why("job-2").message).toBe(
        "It needs 1 GPU, and eager has 0 left under the user-capability of queue lab, 2.",
      );
    },
  );

  test("a branch that is too deep is refused", () => {
    const chain = Array.from({ length: 100 }, (_, n) => ({
      name: `q${n + 1}`,
      parent: n > 0 ? `q${n}` : undefined,
    }));

    expect(checkQueueTree(chain.slice(0, MAX_QUEUE_DEPTH))).toEqual([]);
    expect(checkQueueTree(chain)[0]).toMatchObject({ queue: `q${MAX_QUEUE_DEPTH + 1}`, field: "parent" });
  });
});

describe("a job lacks only nodes", () => {
  const lacking = (lab) =>
    lab.engine.line(lab.lastQueue).flatMap(({ job, lacksNodes }) => (lacksNodes ? job : []));

  test("as far as its queue's capability goes", () => {
    const lab = cluster({ cpus: 1 }).queue("capped", undefined, { capability: { gpus: 16 } });
    submitMany(lab.submit("over", { gpus: 24 }), 3, { gpus: 8 }).pass();

    expect(lacking(lab)).toEqual(["job-0", "job-1"]);
    expect(lab.why("over").message).toContain("capability");
  });

  test("unless a job ahead holds the line", () => {
    const lab = cluster({ gpus: 8 }).queue("lab", "priority-based-fifo").running({ gpus: 8 });
    submitMany(lab, 2, { gpus: 8 }).pass();

    expect(lacking(lab)).toEqual(["job-0"]);
  });
});

test("a job that outstays its limit is named, and the idle room is backfilled", () => {
  const lab = cluster({ gpus: 8 }).queue("lab", "backfill").running({ gpus: 4 }, { id: "late", limit: "1h" });
  lab.submit("big", { gpus: 8 }).at("50m").submit("short", { gpus: 4 }, { limit: "30m" });

  expect(lab.pass()).toMatchObject({ started: [], wakeAt: 3660 });
  expect(lab.passAt(3660).started).toEqual(["short"]);
  expect(lab.why("big").message).toContain("Job late has run past its time limit");
});

test("a start says whose reservation it passed on the strength of its limit", () => {
  const lab = cluster({ gpus: 8 }).queue("lab", "backfill").running({ gpus: 4 }, { limit: "1h" });
  lab
    .submit("big", { gpus: 6 })
    .submit("beside", { gpus: 2 }, { limit: "1m" })
    .submit("inside", { gpus: 2 }, { limit: "1m" });
  lab.change("beside", { limit: undefined });

  expect(lab.pass().starts.map(({ overtook }) => overtook)).toEqual([undefined, ["big"]]);
});
