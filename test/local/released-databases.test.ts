/** What a release has stored must be read for ever. `fixtures/write-database.js` wrote these files. */

import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { GPU } from "../../src/engine/index.js";
import { openDatabase } from "../../src/local/store/database.js";
import { ADMIN, Machine, temporaryFolder } from "./machine.js";

const RELEASED_SCHEMAS = [1];

function copyFixture(version: number, folder: string) {
  const path = join(folder, "headway.db");
  mkdirSync(folder, { recursive: true });
  copyFileSync(new URL(`fixtures/schema-${version}.db`, import.meta.url), path);
  return path;
}

test.each(RELEASED_SCHEMAS)("schema %i migrates to what a new database has", (version) => {
  const [migrated, fresh] = [copyFixture(version, temporaryFolder()), join(temporaryFolder(), "new.db")].map(
    (path) => {
      const database = openDatabase(path);
      const schema = database.prepare("SELECT sql FROM sqlite_schema ORDER BY name").pluck().all();
      database.close();
      return schema;
    },
  );
  expect(migrated).toEqual(fresh);
});

describe("a database of schema 1", () => {
  /** Its jobs and its token become those of whoever runs the test. */
  function open() {
    const machine = new Machine({ gpus: 2 });
    const database = new Sqlite(copyFixture(1, machine.home));
    database.prepare("UPDATE submissions SET user = ?").run(ADMIN.name);
    database.prepare("UPDATE users SET name = ?").run(ADMIN.name);
    database.close();
    return machine.start();
  }

  test("keeps its queues, priority classes and tokens", async () => {
    const { backend } = await open();
    expect(backend.listQueues()).toEqual([
      { name: "default" },
      { name: "lab", weight: 3, capability: { [GPU]: 2 }, users: ["analyst"], maxPriority: 6 },
      {
        name: "vision",
        parent: "lab",
        priority: 2,
        deserved: { cpu: 2 },
        guarantee: { cpu: 1 },
        reclaimable: false,
        strategy: "balance",
        patience: 60,
        agingInterval: 120,
        fifoPriority: 5,
        reserveAfter: 3600,
        block: "rivals",
        oversized: "skip",
        preemption: "priority",
      },
      { name: "archive", closed: true },
    ]);
    expect(backend.listPriorityClasses()).toEqual([
      { name: "urgent", value: 9, globalDefault: false, mayPreempt: true },
    ]);
    expect(backend.accounts.authenticate(`hw_${"A".repeat(43)}`)).toEqual({ name: ADMIN.name, admin: false });
  });

  test("keeps its jobs and their histories", async () => {
    const machine = await open();
    expect(machine.backend.listJobs({}).jobs).toMatchObject([
      { id: "1", name: "Übung", state: "succeeded", exitCode: 0, resources: { cpu: 0.5, memory: 2 ** 20 } },
      { id: "2", state: "failed", exitCode: 3, command: ["sh", "-c", "exit 3"] },
      { id: "3", state: "timeout", limit: 0.1 },
      { id: "4", state: "cancelled", note: "It depended on job 2, which failed." },
      { id: "5", queue: "vision", replicas: 2, preemptedBy: "6" },
      { id: "6", state: "lost", priority: 9, placement: [{ gpus: [0] }, { gpus: [1] }] },
      { id: "7", state: "pending" },
      { id: "8_0", state: "pending", array: { id: "8", index: 0 } },
      { id: "8_5", state: "pending", array: { id: "8", index: 5 } },
    ]);
    expect(machine.history("2")).toEqual(["submitted", "started", "retrying", "started", "failed"]);
    expect(machine.backend.listJobs({ search: "übung" }).total).toBe(1);
  });

  test("gets a ledger with every run, those that were retried or preempted too", async () => {
    const machine = await open();
    const runs = (await machine.runs()).filter(({ finishedAt }) => finishedAt < machine.job("7").submittedAt);
    expect(runs).toMatchObject([
      { id: "1", name: "Übung", state: "succeeded", exitCode: 0 },
      { id: "2", state: "failed", exitCode: 3, queuedAt: machine.job("2").submittedAt },
      { id: "2", state: "failed", queuedAt: runs[1]?.finishedAt, startedAt: machine.job("2").startedAt },
      { id: "3", state: "timeout", limit: 0.1 },
      { id: "5", state: "preempted", preemptedBy: "6", queue: "vision", replicas: 2 },
    ]);
    const seconds = runs
      .slice(0, 4)
      .map((run) => (run.resources.cpu ?? 0) * (run.finishedAt - run.startedAt));
    const expected = {
      queue: "default",
      seconds: {
        cpu: expect.closeTo(
          seconds.reduce((a, b) => a + b),
          6,
        ),
      },
    };
    const { ledger } = machine.backend;
    for (const use of [await ledger.use({ since: 0, until: Infinity }), await ledger.totals()]) {
      expect(use.find(({ queue }) => queue === "default")).toMatchObject(expected);
    }
  });

  test("runs its waiting jobs as they were submitted, and goes on with the next id", async () => {
    const machine = await open();
    expect([machine.why("7")?.code, machine.why("8_0")?.code]).toEqual(["Held", "Dependency"]);
    await machine.control.release("7", ADMIN);
    await machine.ended("8");

    expect(machine.job("5").state).toBe("succeeded");
    expect(await machine.output("7")).toBe("two words\n/\n0027\n");
    expect(await machine.output("8")).toBe("0\n5\n");
    expect(machine.job("8_5").startedAt).toBeGreaterThanOrEqual(machine.job("8_0").finishedAt ?? Infinity);
    expect(await machine.submit("true")).toBe("9");
  });
});
