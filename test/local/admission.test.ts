import { describe, expect, test } from "vitest";
import type { JobQuery } from "../../src/backend/backend.js";
import { checkRoom } from "../../src/local/jobs/intake.js";
import { ADMIN, startMachine } from "./machine.js";

const ANALYST = { name: "analyst", admin: false };

describe("submit", () => {
  test("to a closed queue, it says so and names the command that opens it", async () => {
    const machine = await startMachine();
    await machine.queues(
      { name: "lab", closed: true },
      { name: "team", parent: "lab" },
      { name: "old", closed: true },
    );
    await expect(machine.submit("true", { queue: "old" })).rejects.toThrow(
      "Queue old is closed. Open it with: headway queue open old",
    );
    await expect(machine.submit("true", { queue: "team" })).rejects.toThrow("headway queue open lab");
  });

  test.each([
    [{ queue: "reserch" }, /no queue reserch.*default/],
    [{ queue: "lab" }, /holds other queues.*team/],
    [{ gpus: 8 }, /8 GPUs.*\b2\b/],
    [{ cpus: 2, replicas: 3 }, /oversized/],
    [{ queue: "team", cpus: 2 }, /oversized/],
    [{ gpus: 1.5 }, /whole GPUs/],
    [{ gpus: 0.0001 }, /from 0.01/],
    [{ after: ["7"] }, /no job 7/],
    [{ priority: "gold" }, /no PriorityClass gold/],
    [{ command: [""] }, /command is empty/],
    [{ env: { "A=B": "c" } }, /name of a variable/],
    [{ env: { BIG: "x".repeat(200_000) } }, /^The variable BIG is longer than Linux allows \(128 KiB\)\.$/],
  ])("bad input %# is refused, and leaves nothing behind", async (options, message) => {
    const machine = await startMachine({ gpus: 2 });
    await machine.queues({ name: "lab", capability: { cpu: 1 } }, { name: "team", parent: "lab" });
    await expect(machine.submit("true", options)).rejects.toMatchObject({
      kind: "invalid",
      message: expect.stringMatching(message),
    });
    expect(machine.backend.listJobs({}).total).toBe(0);
  });

  test("of submissions that arrive together, a bad one fails alone and the others keep their order", async () => {
    const machine = await startMachine();
    const results = await Promise.allSettled([1, 99, 1].map((cpus) => machine.submit("true", { cpus })));
    expect(results).toMatchObject([{ value: "1" }, { status: "rejected" }, { value: "2" }]);
  });

  test("a priority is a number, a class, the default class, or 1", async () => {
    const machine = await startMachine();
    expect((await machine.run("true")).priority).toBe(1);
    const named = (name: string, value: number) => ({
      name,
      value,
      globalDefault: value === 3,
      mayPreempt: true,
    });
    await machine.backend.apply([], [named("usual", 3), named("high", 100)]);
    await machine.restart();

    const jobs = await Promise.all(
      [undefined, "high", -5].map((priority) => machine.run("true", { priority })),
    );
    expect(jobs.map((job) => job.priority)).toEqual([3, 100, -5]);
  });

  test("a rehearsal gives the jobs that the engine would be told of, and changes nothing", async () => {
    const machine = await startMachine();
    const array = { indexes: [0, 1], maxRunning: 1 };
    const jobs = machine.control.rehearse(machine.submission("true", { array }), ADMIN);
    expect(jobs.map((job) => job.ineligible?.code)).toEqual([undefined, "Dependency"]);
    expect(await machine.submit("true")).toBe("1");
  });
});

describe("rights", () => {
  test("a queue, or one above it, can limit who submits and their highest priority", async () => {
    const machine = await startMachine({ cpus: 1 });
    await machine.queues(
      { name: "lab", users: ["analyst"], maxPriority: 5 },
      { name: "team", parent: "lab" },
    );
    await machine.submit("sleep 600", { queue: "team", priority: 9 });
    const forbidden = { kind: "forbidden" };

    const intern = { name: "intern", admin: false };
    await expect(machine.submit("true", { queue: "team", as: intern })).rejects.toMatchObject(forbidden);
    await expect(machine.submit("true", { queue: "team", priority: 6, as: ANALYST })).rejects.toMatchObject(
      forbidden,
    );
    const id = await machine.submit("true", { queue: "team", priority: 5, as: ANALYST });
    await expect(machine.control.change(id, { priority: 6 }, ANALYST)).rejects.toMatchObject(forbidden);
    await machine.control.change(id, { priority: 6 }, ADMIN);
    expect(machine.job(id).priority).toBe(6);
  });

  test("only its owner or an admin changes a job or reads its log", async () => {
    const machine = await startMachine();
    const id = await machine.submit("sleep 600");
    const { control } = machine;
    const attempts = [
      () => control.cancel(id, ANALYST),
      () => control.hold(id, ANALYST),
      () => control.release(id, ANALYST),
      () => control.change(id, { priority: 0 }, ANALYST),
      async () => machine.output(id, {}, ANALYST),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ kind: "forbidden" });
  });
});

describe("queues", () => {
  test("a broken tree is refused whole", async () => {
    const machine = await startMachine();
    await expect(machine.queues({ name: "fine" }, { name: "orphan", parent: "nobody" })).rejects.toThrow(
      "nobody",
    );
    await machine.restart();
    expect(machine.backend.listQueues()).toEqual([{ name: "default" }]);
  });

  test("a queue with unfinished jobs cannot be deleted or given children", async () => {
    const machine = await startMachine();
    await machine.queues({ name: "lab" }, { name: "team", parent: "lab" });
    const id = await machine.submit("sleep 600", { queue: "team" });
    await expect(machine.backend.deleteQueue("lab")).rejects.toThrow("has queues below it: team");
    await expect(machine.backend.deleteQueue("team")).rejects.toThrow("has unfinished jobs");
    await expect(machine.queues({ name: "sub", parent: "team" })).rejects.toThrow("has unfinished jobs");

    await machine.control.cancel(id, ADMIN);
    await machine.ended(id);
    await machine.backend.deleteQueue("team");
    await machine.restart();
    expect(machine.backend.listQueues().map((queue) => queue.name)).toEqual(["default", "lab"]);
  });
});

test("a list of jobs is the same from memory as from the database", async () => {
  const machine = await startMachine({ cpus: 1 });
  await machine.queues({ name: "lab" });
  await machine.submit("sleep 600", { name: "Übung 100%" });
  await machine.submit("true", { name: "sweep", queue: "lab", array: { indexes: [0, 1, 2] }, as: ANALYST });
  const cases: [JobQuery, string[], number][] = [
    [{}, ["1", "2_0", "2_1", "2_2"], 4],
    [{ newestFirst: true, offset: 1, limit: 2 }, ["2_1", "2_0"], 4],
    [{ queues: new Set(["default"]) }, ["1"], 1],
    [{ queues: new Set(["default", "lab"]), limit: 2 }, ["1", "2_0"], 4],
    [{ user: "analyst", limit: 1 }, ["2_0"], 3],
    [{ search: "üBUNG" }, ["1"], 1],
    [{ search: "%" }, ["1"], 1],
    [{ search: "2_1" }, ["2_1"], 1],
    [{ search: "ANALY", limit: 0 }, [], 3],
  ];
  for (const [query, ids, total] of cases) {
    for (const states of [undefined, ["pending", "running"] as const]) {
      const list = machine.backend.listJobs({ ...query, states });
      expect([list.jobs.map((job) => job.id), list.total]).toEqual([ids, total]);
    }
  }
  expect(machine.backend.listJobs({ states: ["running", "failed"] }).total).toBe(1);
  expect(machine.job("1").command).toEqual(["sh", "-c", "sleep 600"]);
});

test("no user, nor all of them together, can take the room for jobs that an admin needs", () => {
  expect(() => checkRoom(ANALYST, 250_000, 900_000)).not.toThrow();
  expect(() => checkRoom(ANALYST, 250_001, 250_001)).toThrow("at most 250,000 unfinished jobs");
  expect(() => checkRoom(ANALYST, 1, 900_001)).toThrow("for admins");
  expect(() => checkRoom(ADMIN, 1_000_000, 1_000_000)).not.toThrow();
  expect(() => checkRoom(ADMIN, 1, 1_000_001)).toThrow("at most 1,000,000");
});
