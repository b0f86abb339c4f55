import { describe, expect, test } from "vitest";
import { cluster } from "./lab.js";

/** Nodes a1 to d2 of 8 GPUs. A letter is a rack; racks a and b make a row, and so do c and d. */
function racks() {
  const lab = cluster();
  const nodesOf = (letters) => [...letters].flatMap((rack) => [`${rack}1`, `${rack}2`]);
  for (const name of nodesOf("abcd")) lab.node(name, { gpus: 8 }, { labels: { rack: name[0] } });
  const level = (name, domains) => ({
    name,
    domains: domains.map((name) => ({ name, nodes: nodesOf(name) })),
  });
  lab.engine.setTopology({ name: "net", levels: [level("rack", [..."abcd"]), level("row", ["ab", "cd"])] });
  return lab;
}

const within = (level) => ({ topology: "net", within: level });
const fill = (lab, ...nodes) =>
  nodes.reduce((_, node) => lab.running({ gpus: 8 }, { id: `on-${node}`, node }), lab);

describe("a job's topology", () => {
  test("takes the closest level that has room", () => {
    const lab = fill(racks(), "a1", "b1", "c1");
    lab.submit("job", { gpus: 8 }, { replicas: 2, topology: within("row") }).pass();

    expect(lab.nodesOf("job")).toEqual(["d1", "d2"]);
  });

  test("takes the fullest domain of that level", () => {
    const lab = fill(racks(), "c1");
    lab.submit("job", { gpus: 4 }, { replicas: 2, topology: within("rack") }).pass();

    expect(lab.nodesOf("job")).toEqual(["c2", "c2"]);
  });

  test("makes the job wait if it is hard, and not if it is soft", () => {
    const lab = fill(racks(), "a1", "b1", "c1", "d1");
    lab.submit("hard", { gpus: 8 }, { replicas: 2, topology: within("rack") });
    lab.submit("soft", { gpus: 8 }, { replicas: 3, topology: { topology: "net" } });

    expect(lab.pass().started).toEqual(["soft"]);
  });

  test("is named when it alone keeps the job out", () => {
    const lab = fill(racks(), "a1", "b1", "c1", "d1");
    lab.submit("job", { gpus: 8 }, { replicas: 2, topology: within("rack") }).pass();

    expect(lab.why("job").message).toBe("There is no room to keep its tasks within one rack.");
  });

  test.each([
    ["is too small", "rack", "within one rack"],
    ["does not exist", "hall", "within one hall, and the cluster has no such level"],
  ])("makes the job oversized if its level %s", (_, level, words) => {
    const lab = racks().submit("job", { gpus: 8 }, { replicas: 3, topology: within(level) });

    expect(lab.pass().started).toEqual([]);
    expect(lab.why("job")).toMatchObject({ code: "Oversized", message: expect.stringContaining(words) });
  });

  test("is pinned by its running tasks, even where another domain is empty", () => {
    const lab = racks().submit("job", { gpus: 8 }, { replicas: 4, minTasks: 1, topology: within("rack") });
    lab.pass();

    expect(lab.nodesOf("job")).toEqual(["a1", "a2"]);
  });

  test("is kept when the job preempts, in the domain that costs least", () => {
    const lab = fill(
      racks().queue("lab", undefined, { preemption: "priority" }),
      "a1",
      "a2",
      "b1",
      "c1",
      "c2",
      "d1",
      "d2",
    );
    lab.submit("job", { gpus: 8 }, { replicas: 2, priority: 9, topology: within("rack") });

    expect(lab.pass().evicted).toEqual(["on-b1"]);
  });

  test("is checked again on held room, in case the tree has changed meanwhile", () => {
    const lab = fill(racks().queue("lab", undefined, { preemption: "priority" }), "a1", "b1", "c1", "d1");
    const { evicted } = lab
      .submit("job", { gpus: 8 }, { replicas: 2, priority: 9, topology: within("rack") })
      .pass();
    lab.engine.removeTopology("net");

    expect(lab.requeue(...evicted).pass().started).toEqual(evicted);
  });

  test("is kept by its reservation", () => {
    const lab = fill(racks().queue("lab", "backfill"), "b1", "c1", "c2", "d1", "d2");
    lab.running({ gpus: 8 }, { node: "a1", limit: "1h" });
    lab.submit("big", { gpus: 8 }, { replicas: 2, topology: within("rack") });
    lab.submit("long", { gpus: 8 }).submit("longer", { gpus: 8 });

    expect(lab.pass().started).toEqual(["long"]);
    expect(lab.nodesOf("long")).toEqual(["b2"]);
  });
});

describe("subgroups", () => {
  function pairs(count, needed) {
    const names = Array.from({ length: count }, (_, n) => `pair-${n}`);
    const request = { "nvidia.com/gpu": 8 };
    return {
      tasks: names.flatMap((subgroup) =>
        [0, 1].map((n) => ({ name: `${subgroup}-${n}`, subgroup, request })),
      ),
      subgroups: names.map((name) => ({ name, kind: "pair", minTasks: 2, topology: within("rack") })),
      minSubgroups: { pair: needed },
      minTasks: 2 * needed,
    };
  }

  test("each is kept to a domain of its own", () => {
    const lab = fill(racks(), "a1", "c1");
    lab.submit("job", {}, pairs(2, 2)).pass();

    expect(lab.nodesOf("job")).toEqual(["b1", "b2", "d1", "d2"]);
  });

  test("one above the minimum starts whole or not at all", () => {
    const lab = fill(racks(), "a1", "c1");
    lab.submit("job", {}, pairs(3, 1));

    expect(lab.pass().starts.map(({ tasks }) => tasks.length)).toEqual([2, 2]);
  });

  test("one above the minimum is evicted whole, before the gang", () => {
    const lab = racks().queue("lab", undefined, { preemption: "priority" });
    lab.submit("job", {}, pairs(4, 3)).pass();

    expect(lab.submit("urgent", { gpus: 8 }, { priority: 9 }).pass().evictions).toMatchObject([
      { tasks: ["pair-3-0", "pair-3-1"], wholeJob: false },
    ]);
  });
});

describe("spread and preferences", () => {
  const labels = { app: "web" };
  const match = [{ key: "app", operator: "In", values: ["web"] }];

  test("a spread rule keeps every domain within its skew", () => {
    const lab = racks();
    const task = { labels, spread: [{ topology: "rack", match, maxSkew: 1 }] };
    lab.submit("job", { gpus: 1 }, { replicas: 8, task }).pass();

    expect(
      lab
        .nodesOf("job")
        .map((node) => node[0])
        .sort()
        .join(""),
    ).toBe("aabbccdd");
  });

  test("three replicas that prefer to be apart share no node", () => {
    const lab = racks();
    const task = { labels, preferences: [{ weight: 1, rule: { kind: "apart", match } }] };
    lab.submit("job", { gpus: 1 }, { replicas: 3, minTasks: 1, task }).pass();

    expect(new Set(lab.nodesOf("job")).size).toBe(3);
  });

  test("a preferred pool goes before the fullest node", () => {
    const lab = racks().pool("liked", "d2").running({ gpus: 4 }, { node: "a1" });
    lab.submit("job", { gpus: 1 }, { task: { preferences: [{ weight: 1, pool: "liked" }] } }).pass();

    expect(lab.nodesOf("job")).toEqual(["d2"]);
  });

  test("a job starts in the same pass as the later one that it must be near", () => {
    const lab = racks().submit("follower", { gpus: 1 }, { task: { rules: [{ kind: "near", match }] } });

    expect(lab.submit("leader", { gpus: 1 }, { task: { labels } }).pass().started).toEqual([
      "leader",
      "follower",
    ]);
  });

  test("a long job may not sit where its labels would keep a reserving job away", () => {
    const lab = cluster({ gpus: 8, cpus: 8 }).queue("lab", "backfill").running({ gpus: 4 }, { limit: "1h" });
    lab.submit("big", { gpus: 8 }, { task: { rules: [{ kind: "apart", match }] } });
    lab
      .submit("unwelcome", { cpus: 1 }, { task: { labels } })
      .submit("welcome", { cpus: 1 }, { task: { labels: {} } });

    expect(lab.pass().started).toEqual(["welcome"]);
    expect(lab.why("unwelcome")).toMatchObject({ code: "Reserved", blockedBy: "big" });
  });
});

test("a task without GPUs leaves the free GPUs their part of the CPUs", () => {
  const lab = cluster().node("cpu", { cpus: 32 }).node("gpu", { cpus: 32, gpus: 4 });
  lab.running({ cpus: 4, gpus: 1 }, { node: "gpu" }).submit("etl", { cpus: 28 }).pass();

  expect(lab.nodesOf("etl")).toEqual(["cpu"]);
});

test("a search that runs out of steps says so, and does not call the job oversized", () => {
  const lab = cluster();
  for (let n = 0; n < 12; n++) lab.node(`node-${n}`, { cpus: 100 + n / 100 });
  const tasks = Array.from({ length: 25 }, (_, n) => ({ name: `t${n}`, request: { cpu: 34 + n / 10 } }));
  lab.submit("job", {}, { tasks }).pass();

  expect(lab.why("job")).toMatchObject({ code: "Resources", message: expect.stringContaining("gave up") });
});
