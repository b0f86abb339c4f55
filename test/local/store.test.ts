import { spawnSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, type TestContext, test } from "vitest";
import { openDatabase } from "../../src/local/store/database.js";
import { MIGRATIONS } from "../../src/local/store/schema.js";
import { ADMIN, isAlive, type Machine, startMachine, temporaryFolder, until, waitFor } from "./machine.js";

function databaseOf(machine: Machine) {
  return join(machine.home, "headway.db");
}

describe("opening", () => {
  test("a second server on the same state is refused, and the first goes on", async () => {
    const machine = await startMachine();
    await expect(startMachine({ home: machine.home })).rejects.toMatchObject({
      kind: "conflict",
      message: expect.stringContaining("already running"),
    });
    expect((await machine.run("true")).state).toBe("succeeded");
  });

  test("only the server's user can read the database", async () => {
    const machine = await startMachine();
    await machine.run("true");
    for (const suffix of ["", "-wal", "-shm"])
      expect(statSync(databaseOf(machine) + suffix).mode & 0o077).toBe(0);
  });

  const edit = (change: (bytes: Buffer) => Buffer) => (path: string) =>
    writeFileSync(path, change(readFileSync(path)));
  const run = (sql: string) => (path: string) => void new Sqlite(path).exec(sql).close();

  test.each([
    ["from a newer release", run("PRAGMA user_version = 999"), /newer Headway.*999/],
    ["of another program", run("PRAGMA application_id = 7"), /not Headway's/],
    ["that was emptied", edit(() => Buffer.alloc(0)), /damaged/],
    ["that was cut short", edit((bytes) => bytes.subarray(0, 10_000)), /damaged/],
    ["with a broken header", edit((bytes) => bytes.fill("x", 0, 100)), /damaged/],
    ["with a broken page", edit((bytes) => bytes.fill("x", bytes.length - 4096)), /damaged/],
  ])("a database %s is refused and left as it is", async (_, spoil, message) => {
    const machine = await startMachine();
    await machine.run("true");
    await machine.stop();
    spoil(databaseOf(machine));
    const before = readFileSync(databaseOf(machine));

    await expect(machine.start()).rejects.toThrow(message);
    expect(readFileSync(databaseOf(machine)).equals(before)).toBe(true);
  });

  test("a rollback journal that a crash has left is no damage", () => {
    const [path, crashed] = [join(temporaryFolder(), "headway.db"), join(temporaryFolder(), "headway.db")];
    const writer = openDatabase(path).exec(`
      PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1;
      BEGIN; INSERT INTO queues VALUES ('unfinished', hex(zeroblob(100000)))`);
    for (const suffix of ["", "-journal"]) copyFileSync(path + suffix, crashed + suffix);
    writer.close();

    const database = openDatabase(crashed);
    expect(database.prepare("SELECT name FROM queues").all()).toEqual([]);
    database.close();
  });

  test("migrations run once and in order, and one that fails changes nothing", () => {
    const path = join(temporaryFolder(), "headway.db");
    openDatabase(path).close();
    const next = [...MIGRATIONS, "ALTER TABLE queues ADD COLUMN colour TEXT"];
    expect(() => openDatabase(path, [...next, "not SQL"])).toThrow("syntax error");
    openDatabase(path, next).close();

    const database = openDatabase(path, next);
    expect(database.pragma("user_version", { simple: true })).toBe(next.length);
    expect(database.prepare("SELECT colour FROM queues").all()).toEqual([]);
    database.close();
  });
});

test("a database that was put back by hand does not reuse the ids that logs have", async () => {
  const machine = await startMachine();
  await machine.queues({ name: "lab", strategy: "backfill" });
  const kept = await machine.run("echo kept", { queue: "lab" });
  const backup = join(machine.dir, "backup.db");
  new Sqlite(databaseOf(machine), { readonly: true }).exec(`VACUUM INTO '${backup}'`).close();
  const forgotten = await machine.run("echo forgotten");

  await machine.stop();
  copyFileSync(backup, databaseOf(machine));
  await machine.start();
  expect(machine.backend.listJobs({}).jobs).toMatchObject([
    { id: kept.id, queue: "lab", state: "succeeded" },
  ]);
  expect(await machine.run("echo new")).toMatchObject({
    id: String(Number(forgotten.id) + 1),
    output: "new\n",
  });
});

test("while another program locks the database, submits are refused with that cause", async () => {
  const machine = await startMachine();
  const intruder = new Sqlite(databaseOf(machine)).exec("BEGIN IMMEDIATE");
  await expect(machine.submit("true")).rejects.toThrow("Another program has locked");
  intruder.close();
  expect((await machine.run("true")).state).toBe("succeeded");
});

describe("a full disk", () => {
  async function machineOnSmallDisk({ skip }: TestContext) {
    const disk = temporaryFolder();
    const mounted = spawnSync("mount", ["-t", "tmpfs", "-o", "size=4m,mode=755", "tmpfs", disk]).status === 0;
    skip(!mounted, "needs root, to mount a small disk");
    onTestFinished(() => void spawnSync("umount", ["--lazy", disk]));
    const filler = join(disk, "filler");
    return {
      machine: await startMachine({ home: join(disk, "home"), cpus: 1 }),
      fill: () => expect(() => writeFileSync(filler, Buffer.alloc(8 << 20))).toThrow("ENOSPC"),
      free: () => rmSync(filler),
    };
  }

  test("submits are refused, nothing acknowledged is lost, and all goes on when there is room", async (context) => {
    const { machine, fill, free } = await machineOnSmallDisk(context);
    const running = await machine.submit(`echo $$ >pid; ${waitFor("go")}; exit 3`);
    const waiting = await machine.submit("echo ran >>runs");
    await machine.pids("pid");
    fill();

    await expect(machine.submit("true")).rejects.toThrow(
      "The server's disk is full. The job was not submitted.",
    );
    await expect(machine.control.hold(waiting, ADMIN)).rejects.toMatchObject({ kind: "unavailable" });
    expect(machine.backend.health()).toMatchObject({
      ready: false,
      problem: expect.stringContaining("full"),
    });
    machine.touch("go");
    expect((await machine.ended(running)).exitCode).toBe(3);
    const stillFullAt = machine.backend.now();
    await expect(machine.submit("true")).rejects.toThrow("full");

    free();
    expect((await machine.ended(waiting)).state).toBe("succeeded");
    expect(machine.job(waiting).startedAt).toBeGreaterThanOrEqual(stillFullAt);
    await until(() => machine.backend.health().ready);
    await machine.restart();
    expect(machine.backend.listJobs({}).jobs.map((job) => job.exitCode)).toEqual([3, 0]);
    expect(await machine.lines("runs")).toEqual(["ran"]);
  });

  test("a job can still be stopped", async (context) => {
    const { machine, fill, free } = await machineOnSmallDisk(context);
    const id = await machine.submit("echo $$ >pid; sleep 600");
    await machine.pids("pid");
    fill();
    await expect(machine.control.cancel(id, ADMIN)).rejects.toThrow(
      "a restart before that is mended would forget",
    );
    expect((await machine.ended(id)).state).toBe("cancelled");

    free();
    await machine.restart();
    expect(machine.job(id).state).toBe("cancelled");
  });

  test("a server cannot start and says why, and exit codes are kept until it can", async (context) => {
    const { machine, fill, free } = await machineOnSmallDisk(context);
    const id = await machine.submit(`echo $PPID >wrapper; ${waitFor("go")}; exit 3`);
    const [wrapper] = await machine.pids("wrapper");
    await machine.stop();
    fill();
    machine.touch("go");
    await until(() => !isAlive(wrapper));
    await expect(machine.start()).rejects.toThrow("its disk is full");
    free();
    await machine.start();
    expect((await machine.ended(id)).exitCode).toBe(3);
  });
});

describe("pruning", () => {
  const ids = (machine: Machine) => machine.backend.listJobs({}).jobs.map((job) => job.id);

  test("only the newest finished jobs are kept, with their logs", async () => {
    const machine = await startMachine();
    for (let count = 0; count < 3; count++) await machine.run("echo hello", { replicas: 2 });
    await machine.restart({ keepJobs: 1 });
    await until(() => ids(machine).length === 1);
    expect(ids(machine)).toEqual(["3"]);
    expect(readdirSync(join(machine.home, "logs")).sort()).toEqual(["3.1.log", "3.log"]);
  });

  test("old jobs go, but no part of an unfinished array, and their ids are not used again", async () => {
    const machine = await startMachine();
    await machine.submit('[ "$HEADWAY_ARRAY_INDEX" = 0 ] || sleep 600', { array: { indexes: [0, 1] } });
    await machine.ended("1_0");
    await machine.run("true");
    await machine.restart({ keepFor: 0 });
    await until(() => !ids(machine).includes("2"));
    expect(ids(machine)).toEqual(["1_0", "1_1"]);
    expect(existsSync(join(machine.home, "logs", "2.log"))).toBe(false);

    await machine.restart();
    expect(await machine.submit("true")).toBe("3");
  });

  test("a finished job's environment is erased from the database", async () => {
    const machine = await startMachine();
    await machine.run("true", { env: { API_KEY: "hunter2" } });
    // Housekeeping runs at every start. A reader keeps the stopping server from emptying the write-ahead log.
    const reader = new Sqlite(databaseOf(machine), { readonly: true });
    onTestFinished(() => void reader.close());
    expect(reader.prepare("SELECT variables FROM environments").pluck().get()).toContain("hunter2");
    await machine.restart();
    await until(() =>
      ["", "-wal"].every((end) => !readFileSync(databaseOf(machine) + end).includes("hunter2")),
    );
  });
});

test("a waiting job takes little memory whatever its command and environment, and a finished one none", async () => {
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  const heap = () => {
    collect();
    return process.memoryUsage().heapUsed;
  };
  const machine = await startMachine({ cpus: 1 });
  const count = 5000;
  const gate = await machine.submit("sleep 600");
  const before = heap();
  await Promise.all(
    Array.from({ length: count }, (_, index) => {
      const text = Buffer.alloc(3000, `${index} `).toString();
      return machine.submit(["echo", text], { env: { TEXT: text }, after: [gate] });
    }),
  );
  await machine.backend.apply([], []);
  expect((heap() - before) / count).toBeLessThan(2000);

  await machine.control.cancel(gate, ADMIN);
  await machine.ended(gate);
  await machine.backend.apply([], []);
  expect((heap() - before) / count).toBeLessThan(200);
});
