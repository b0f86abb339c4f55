/** Each of these was found by a simulation, and shrunk. */

import { expect, test } from "vitest";
import { amounts, cluster } from "../engine/lab.js";

const having = (key, value) => [{ key, operator: "In", values: [value] }];
const task = (name, request, more) => ({ name, request: amounts(request), ...more });

test("a gang leaves out its first task where a subgroup alone makes up its minimum", () => {
  const part = { subgroup: "part" };
  const lab = cluster({ gpus: 4 }).submit(
    "job",
    {},
    {
      tasks: [task("big", { gpus: 4 }), task("a", { gpus: 2 }, part), task("b", { gpus: 2 }, part)],
      minTasks: 2,
      subgroups: [{ name: "part", kind: "part", minTasks: 2 }],
    },
  );

  expect(lab.pass().starts).toMatchObject([{ tasks: [{ name: "a" }, { name: "b" }] }]);
});

test("tasks of two kinds take turns where a spread rule needs that", () => {
  const [labels, match] = [{ job: "job" }, having("job", "job")];
  const worker = {
    labels,
    rules: [{ kind: "near", topology: "zone", match }],
    spread: [{ topology: "zone", match, maxSkew: 1 }],
  };
  const lab = cluster()
    .node("east", { gpus: 2 }, { labels: { zone: "east" } })
    .node("west", { gpus: 4 }, { labels: { zone: "west" } })
    .submit(
      "job",
      {},
      {
        tasks: [
          task("lead", { gpus: 1 }, { labels }),
          task("a", { gpus: 2 }, worker),
          task("b", { gpus: 2 }, worker),
        ],
      },
    );

  expect(lab.pass().started).toEqual(["job"]);
});

test("a job that can never fit is told so behind a holder too, though it has a near rule", () => {
  const rules = [{ kind: "near", match: having("app", "cache") }];
  const lab = cluster({ gpus: 4 }).queue("lab", "priority-based-fifo").running({ gpus: 4 });
  lab.submit("head", { gpus: 1 }).submit("huge", { gpus: 8 }, { task: { rules } }).pass();

  expect(lab.why("huge")).toMatchObject({ code: "Oversized" });
});

test("reclaiming CPUs takes no department below the GPUs that it is guaranteed", () => {
  const lab = cluster({ gpus: 8, cpus: 8 })
    .queue("department", undefined, { guarantee: { gpus: 6 } })
    .queue("team", undefined, { parent: "department" })
    .running({ gpus: 1, cpus: 8 });
  lab.queue("other", undefined, { preemption: "reclaim" }).submit("small", { cpus: 1 });

  expect(lab.pass().evicted).toEqual([]);
});

test("a protected preemptor keeps its room when its queue takes a loan meanwhile", () => {
  const lab = cluster({ gpus: 4 })
    .node("node-2", { gpus: 2 })
    .queue("lab", undefined, { deserved: { gpus: 2 }, preemption: "priority" })
    .running({ gpus: 2 }, { id: "victim", node: "node-2", priority: 5 });
  lab
    .submit("loan", { gpus: 3 })
    .submit("protected", { gpus: 1 }, { priority: 7, task: { preemptible: false } });

  expect(lab.pass()).toMatchObject({ started: ["loan"], evicted: ["victim"] });
  expect(lab.requeue("victim").pass().started).toEqual(["protected"]);
});

test("a preemptor that undoes a start waits for its victims, and leaves the free room to an entitled queue", () => {
  const lab = cluster({ gpus: 8 })
    .queue("other")
    .running({ gpus: 1 }, { id: "theirs" })
    .submit("entitled", { gpus: 2 });
  lab.queue("lab", "creationtime-based-traverse", { preemption: "priority" });
  lab.running({ gpus: 3 }, { id: "urgent", priority: 7 }).running({ gpus: 1 }, { id: "victim" });
  lab.submit("undone", { gpus: 1 }).submit("preemptor", { gpus: 1 }, { priority: 2, replicas: 2 });

  expect(lab.pass()).toMatchObject({ started: ["entitled"], evicted: ["victim"] });
  expect(lab.requeue("victim").pass().started).toEqual(["preemptor"]);
});

test("a gang takes no second subgroup where the one with its role is enough", () => {
  const lab = cluster({ gpus: 1 }).submit(
    "job",
    {},
    {
      tasks: [
        task("worker", { gpus: 1 }, { subgroup: "a" }),
        task("lead", { gpus: 1 }, { subgroup: "b", role: "lead" }),
      ],
      minTasks: 1,
      minTasksByRole: { lead: 1 },
      subgroups: ["a", "b"].map((name) => ({ name, kind: "part", minTasks: 1 })),
      minSubgroups: { part: 1 },
    },
  );

  expect(lab.pass().starts).toMatchObject([{ tasks: [{ name: "lead" }] }]);
});

test("a job is preempting once any of its replicas is", () => {
  const lab = cluster({ gpus: 8 }).queue("lab", undefined, { preemption: "priority" }).running({ gpus: 3 });
  const tasks = [task("huge", { gpus: 9 }), task("a", { gpus: 3 }), task("b", { gpus: 3 })];
  lab.submit("replicas", {}, { tasks, minTasks: 1, independent: true, priority: 9 });

  expect(lab.pass()).toMatchObject({ started: ["replicas"], evicted: ["running"] });
  expect(lab.why("replicas")).toMatchObject({ code: "Preempting" });
});

test("a protected job's reservation keeps nobody from a resource that it does not ask for", () => {
  const lab = cluster({ gpus: 4, cpus: 16 }).queue("lab", "backfill", { deserved: { cpus: 8 } });
  lab
    .running({ gpus: 4 }, { limit: "1m" })
    .submit("protected", { gpus: 1 }, { task: { preemptible: false } });
  lab.submit("cpu-job", { cpus: 12 });

  expect(lab.pass().started).toEqual(["cpu-job"]);
});

test("the first of its kind starts a zone of its own before the task that would deny it that", () => {
  const labels = { job: "job" };
  const worker = { labels, rules: [{ kind: "near", topology: "zone", match: having("job", "job") }] };
  const workers = ["a", "b", "c"].map((name) => task(name, { gpus: 2 }, worker));
  const lab = cluster()
    .node("east", { gpus: 4 }, { labels: { zone: "east" } })
    .node("west", { gpus: 4 }, { labels: { zone: "west" } })
    .submit("job", {}, { tasks: [task("lead", { gpus: 1 }, { labels }), ...workers] });

  expect(lab.pass().started).toEqual(["job"]);
});

test("an elastic task goes with its job, though the room that is needed lies under the others", () => {
  const lab = cluster({ gpus: 2 });
  lab.queue("borrower").submit("elastic", { gpus: 0.5 }, { replicas: 4, minTasks: 3 }).pass();
  lab.queue("owner", undefined, { preemption: "reclaim" }).at(10).submit("new", { gpus: 0.75 });

  expect(lab.pass().evictions).toMatchObject([{ wholeJob: true, tasks: ["0", "1", "2", "3"] }]);
});

test("a job reclaims as soon as a later start of the pass has made a loan of its room", () => {
  const lab = cluster().node("near", { gpus: 4 }).node("far", { gpus: 4 }).pool("near", "near");
  lab.queue("borrower").running({ gpus: 4 }, { node: "near" }).submit("later", { gpus: 4 });
  lab.queue("owner", undefined, { preemption: "reclaim", deserved: { gpus: 4 } });
  lab.at(10).submit("entitled", { gpus: 4 }, { pool: "near" });

  expect(lab.pass()).toMatchObject({ started: ["later"], evicted: ["running"] });
});

test("a reclaim takes one big victim where the small ones would use up the loan and not be enough", () => {
  const lab = cluster({ gpus: 5 }).queue("borrower", undefined, { deserved: { gpus: 4 } });
  lab.running({ gpus: 4 }, { id: "big" }).at(5).running({ gpus: 1 }, { id: "small" });
  lab.queue("owner", undefined, { preemption: "reclaim", deserved: { gpus: 4 } });

  expect(lab.at(10).submit("entitled", { gpus: 3 }).pass().evicted).toEqual(["big"]);
});

test("held room is kept for a gang whose tasks can be seated in only one order", () => {
  const labels = { job: "gang" };
  const spread = [{ topology: "zone", match: having("job", "gang"), maxSkew: 1 }];
  const tasks = [task("a", { gpus: 1 }, { labels }), task("b", { gpus: 1 }, { labels, spread })];
  const lab = cluster().node("west", {}, { labels: { zone: "west" } });
  lab.node("east", { gpus: 2 }, { labels: { zone: "east" } });
  lab.queue("lab", undefined, { preemption: "priority" }).running({ gpus: 1 }, { node: "east" });
  lab.submit("gang", {}, { tasks, priority: 5 }).pass();
  lab.submit("other", { gpus: 1 }, { priority: 5, submittedAt: -1, mayPreempt: false }).requeue("running");

  expect(lab.passAt(1).started).toEqual(["gang"]);
});

test("a blocked job is not said to fit where another job's rule keeps it away", () => {
  const rules = [{ kind: "apart", match: having("app", "blue") }];
  const lab = cluster({ gpus: 8 })
    .queue("lab", "priority-based-fifo")
    .running({ gpus: 4 }, { task: { rules } });
  lab.submit("head", { gpus: 8 }).submit("plain", { gpus: 2 });
  lab.submit("blue", { gpus: 2 }, { task: { labels: { app: "blue" } } }).pass();

  const fitting = lab.engine
    .line("lab")
    .filter(({ reason }) => reason.message.startsWith("It would fit now"));
  expect(fitting.map(({ job }) => job)).toEqual(["plain"]);
});

test("what an eviction leaves over is not held for a queue that could not have reclaimed it", () => {
  const lab = cluster({ gpus: 4 }).queue("firm", undefined, { preemption: "priority", reclaimable: false });
  lab.running({ gpus: 4 }).submit("urgent", { gpus: 3 }, { priority: 5 }).pass();
  lab.queue("other", undefined, { preemption: "reclaim" }).submit("small", { gpus: 1 }).passAt(1);

  expect(lab.why("small")).toMatchObject({ code: "Resources" });
});

test("a claimable is not given twice when its holder's eviction is refused", () => {
  const claim = (id) => ({ claims: [{ id, requests: [[{ set: "any", count: 1 }]] }] });
  const lab = cluster({ gpus: 8 }).queue("lab", undefined, { preemption: "priority" });
  lab.engine.setClaimable({ id: "card", node: "node-1" });
  lab.engine.setClaimableSet("any", ["card"]);
  lab.submit("holder", { gpus: 1 }, { task: claim(undefined) }).pass();
  lab.submit("urgent", { gpus: 1 }, { priority: 5, task: claim("shared") });
  expect(lab.passAt(1).evicted).toEqual(["holder"]);
  lab.engine.refuseEviction("holder", 60);

  expect(lab.passAt(2).started).toEqual([]);
});

test("a pass is asked for when a victim may go whose eviction no claim objects to", () => {
  const lab = cluster({ gpus: 8 }).queue("lab", undefined, { preemption: "priority", minRuntime: 30 });
  lab.running({ gpus: 3 }, { id: "urgent", priority: 9 }).running({ gpus: 1 }, { id: "small" });
  lab.at(5).running({ gpus: 3 }, { id: "big" }).submit("next", { gpus: 2 }, { priority: 9 });
  lab.queue("other").submit("entitled", { gpus: 2 });

  expect(lab.passAt(30)).toMatchObject({ evicted: [], wakeAt: 35 });
  expect(lab.passAt(35).evicted).toEqual(["big"]);
});

test("a job that loses its held room is not overtaken in the same pass", () => {
  const lab = cluster({ gpus: 8 }).queue("lab", "backfill", { preemption: "priority" });
  lab.running({ gpus: 1 }, { id: "stays", priority: 2 }).running({ gpus: 2 }, { id: "slow", priority: 2 });
  lab.running({ gpus: 2 }, { id: "quick", limit: 90 }).submit("gang", { gpus: 6 }, { priority: 5 }).pass();
  lab.requeue("quick");
  lab.queue("other", undefined, { preemption: "reclaim" }).submit("entitled", { gpus: 2 }, { limit: 56 });

  expect(lab.passAt(1).started).toEqual(["entitled"]);
});

test("a reservation that another queue has delayed gives its new time", () => {
  const lab = cluster({ gpus: 8 }).queue("lab", "adaptive", { priority: 1, reserveAfter: 150 });
  lab.running({ gpus: 4 }, { limit: 100 }).submit("big", { gpus: 8 }, { priority: 5, limit: 10 });
  lab.submit("small", { gpus: 1 }).queue("other", undefined, { deserved: { gpus: 4 } });

  expect(lab.submit("outsider", { gpus: 2 }, { limit: 200 }).pass().started).toEqual(["outsider"]);
  expect(lab.why("small")).toMatchObject({ code: "Reserved", until: 200 });
});

test("a task is not the first of its kind while another is still leaving", () => {
  const kind = { labels: { app: "db" } };
  const lab = cluster().node("east", { gpus: 1 }).node("west", { gpus: 1 });
  lab.running({ gpus: 1 }, { node: "east", task: { ...kind, leaving: true } });
  lab.submit(
    "next",
    { gpus: 1 },
    { task: { ...kind, rules: [{ kind: "near", match: having("app", "db") }] } },
  );

  expect(lab.pass().started).toEqual([]);
  expect(lab.finish("running").passAt(1).started).toEqual(["next"]);
});

test("no room is held for a job that other queues' guarantees have made oversized", () => {
  const lab = cluster({ gpus: 2 }).node("spare", { gpus: 2 });
  lab
    .queue("owner", undefined, { guarantee: { gpus: 2 } })
    .running({ gpus: 2 }, { id: "own", node: "spare" });
  lab.queue("lab", undefined, { preemption: "priority" }).running({ gpus: 2 });
  expect(lab.submit("urgent", { gpus: 2 }, { priority: 5 }).pass().evicted).toEqual(["running"]);
  lab.node("spare", { gpus: 2 }, { cordoned: true }).passAt(1);

  expect(lab.why("urgent")).toMatchObject({ code: "Oversized" });
});

test("a job starts with a task whose labels no other job's rule keeps away", () => {
  const rules = [{ kind: "apart", match: having("app", "blue") }];
  const tasks = [task("blue", { gpus: 1 }, { labels: { app: "blue" } }), task("plain", { gpus: 1 })];
  const lab = cluster({ gpus: 4 }).running({ gpus: 1 }, { task: { rules } });

  expect(lab.submit("job", {}, { tasks, minTasks: 1 }).pass().starts).toMatchObject([
    { tasks: [{ name: "plain" }] },
  ]);
});

test("a guarantee in a pool counts the tasks that are still leaving", () => {
  const kept = { guarantee: { gpus: 3 }, pool: "small" };
  const lab = cluster({ gpus: 4 }).node("large", { gpus: 8 }).pool("small", "node-1");
  lab.queue("other", undefined, kept).queue("lab", undefined, kept);
  lab.running({ gpus: 1 }, { task: { leaving: true } }).submit("next", { gpus: 3 }, { pool: "small" });

  expect(lab.pass().started).toEqual([]);
  expect(lab.finish("running").passAt(1).started).toEqual(["next"]);
});

test("all tasks of a spare subgroup are demand, not only its minimum", () => {
  const tasks = ["lead", "a", "b"].map((name, n) => task(name, { gpus: 1 }, n > 0 && { subgroup: "part" }));
  const subgroups = [{ name: "part", kind: "part", minTasks: 1 }];
  const lab = cluster({ gpus: 8 }).queue("other").running({ gpus: 8 }).queue("lab");
  lab.submit("job", {}, { tasks, minTasks: 1, subgroups }).pass();

  expect(lab.status().deserved).toMatchObject(amounts({ gpus: 3 }));
});

test("a job that was refused a loan starts once an eviction has made it none", () => {
  const rules = [{ kind: "apart", match: having("app", "blue") }];
  const lab = cluster({ gpus: 8 }).queue("other", undefined, { reserveAfter: 0, deserved: { gpus: 4 } });
  lab.submit("entitled", { gpus: 1 }, { task: { labels: { app: "blue" } } });
  lab.queue("lab", "creationtime-based-traverse", { preemption: "priority", deserved: { gpus: 4 } });
  lab.running({ gpus: 4 }, { task: { rules, labels: { app: "old" } } }).submit("patient", { gpus: 2 });
  const apart = [...rules, { kind: "apart", match: having("app", "old") }];
  lab.submit("urgent", { gpus: 1 }, { priority: 5, task: { rules: apart } });

  expect(lab.pass()).toMatchObject({ evicted: ["running"], started: ["patient"] });
});

test("a reclaim takes the victim whose rule is in the way, though a cheaper one would use up the loan", () => {
  const inZone = { labels: { zone: "west" } };
  const rules = [{ kind: "apart", topology: "zone", match: having("app", "blue") }];
  const lab = cluster().node("full", { gpus: 4 }, inZone).node("idle", { gpus: 4 }, inZone);
  lab.queue("borrower", undefined, { deserved: { gpus: 3 } });
  lab.running({ gpus: 1 }, { id: "ruling", node: "full", priority: 7, task: { rules } });
  lab
    .running({ gpus: 3 }, { id: "cheap", node: "full" })
    .queue("owner", undefined, { preemption: "reclaim" });

  expect(lab.submit("blue", { gpus: 4 }, { task: { labels: { app: "blue" } } }).pass().evicted).toEqual([
    "ruling",
  ]);
});

test("an older job that starts again does not make room for more overtakers", () => {
  const lab = cluster({ gpus: 5 }).queue("lab", "backfill");
  lab.submit("older", { gpus: 3 }).submit("big", { gpus: 4 }).submit("first", { gpus: 1 }).pass();

  expect(lab.requeue("older").submit("second", { gpus: 1 }).passAt(1).started).toEqual(["older"]);
});
