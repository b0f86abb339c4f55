import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test, vi } from "vitest";
import { Engine } from "../../src/engine/index.js";
import { listPids, readProcess, trySignal } from "../../src/local/launcher/proc.js";
import { startServer } from "../support/server.js";
import {
  ADMIN,
  asPid,
  isAlive,
  killGroup,
  type Machine,
  sendSignal,
  startMachine,
  until,
  waitFor,
} from "./machine.js";

function launcherPid() {
  const isLauncher = (pid: number) =>
    readProcess(pid)?.parent === process.pid &&
    readFileSync(`/proc/${pid}/cmdline`, "utf8").startsWith("headway-launcher");
  return asPid(listPids().find(isLauncher));
}

function sessionOf(pid: number) {
  return asPid(readProcess(pid)?.session);
}

/** The shell, the wrapper below it and the copier of the log, but not the command. */
function killWrapper(command: number) {
  const session = sessionOf(command);
  const others = listPids().filter((pid) => pid !== command && readProcess(pid)?.session === session);
  for (const pid of others) trySignal(pid, "SIGKILL");
}

function claimPath(machine: Machine) {
  const folder = join(machine.home, "tasks");
  return join(folder, readdirSync(folder)[0] ?? "none");
}

function setSystemClock(offsetSeconds: number) {
  const spy = vi
    .spyOn(Date, "now")
    .mockImplementation(() => performance.timeOrigin + performance.now() + offsetSeconds * 1000);
  onTestFinished(() => spy.mockRestore());
}

test("after kill -9, running jobs are adopted with their GPUs, and exit codes are recovered", async () => {
  const server = await startServer(["--cpus", "4", "--gpus", "2"]);
  onTestFinished(() => server.dispose());
  const resources = { "nvidia.com/gpu": 1 };
  const script = (name: string, code: number) =>
    `echo $CUDA_VISIBLE_DEVICES; echo $PPID >${name}.pid; ${waitFor(name)}; exit ${code}`;
  const survivor = await server.submit(script("late", 3), { resources });
  const ended = await server.submit(script("early", 7), { resources });
  const waiting = await server.submit("echo $CUDA_VISIBLE_DEVICES", { resources });
  const pidFile = join(server.dir, "early.pid");
  const wrapper = asPid(await until(() => (existsSync(pidFile) ? readFileSync(pidFile, "utf8") : "")));

  await server.kill();
  writeFileSync(join(server.dir, "early"), "");
  await until(() => !isAlive(wrapper));
  await server.start();

  expect(await server.untilState(ended, "failed")).toMatchObject({ exitCode: 7 });
  expect(await server.job(survivor)).toMatchObject({ state: "running", placement: [{ gpus: [0] }] });
  await server.untilState(waiting, "succeeded");
  expect(await server.output(waiting)).toBe("1\n");
  writeFileSync(join(server.dir, "late"), "");
  expect(await server.untilState(survivor, "failed")).toMatchObject({ exitCode: 3 });
  expect(await server.output(survivor)).toBe("0\n");
});

test("a job that ended while no server ran keeps its true end time", async () => {
  const machine = await startMachine();
  const id = await machine.submit(`echo $PPID >wrapper; ${waitFor("go")}`);
  const [wrapper] = await machine.pids("wrapper");
  await machine.stop();
  machine.touch("go");
  await until(() => !isAlive(wrapper));
  const seenEndedAt = Date.now() / 1000;

  await sleep(500);
  await machine.start();
  expect((await machine.ended(id)).state).toBe("succeeded");
  expect(machine.job(id).finishedAt).toBeLessThan(seenEndedAt + 0.4);
});

test("a start that was recorded but never carried out happens once, by the next launcher", async () => {
  const machine = await startMachine();
  const launcher = launcherPid();
  sendSignal(launcher, "SIGSTOP");
  const id = await machine.submit("echo ran", { replicas: 2 });
  sendSignal(launcher, "SIGKILL");

  expect((await machine.ended(id)).state).toBe("succeeded");
  expect(await machine.output(id)).toBe("ran\nran\n");
});

test("a new launcher takes over running jobs without starting them again", async () => {
  const machine = await startMachine();
  const id = await machine.submit(`echo $$ >>pid; ${waitFor("go")}; exit 6`);
  await machine.pids("pid");
  sendSignal(launcherPid(), "SIGKILL");
  await machine.run("true");
  machine.touch("go");

  expect((await machine.ended(id)).exitCode).toBe(6);
  expect(await machine.pids("pid")).toHaveLength(1);
});

test("jobs that the wrapper of release 0.1 started are adopted, seen to their ends, and can be cancelled", async () => {
  const machine = await startMachine();
  const launcher = launcherPid();
  sendSignal(launcher, "SIGSTOP");
  const [ended, ending, endless] = [
    await machine.submit("false"),
    await machine.submit("false"),
    await machine.submit("false"),
  ];
  sendSignal(launcher, "SIGKILL");
  await machine.stop();

  const database = new Sqlite(join(machine.home, "headway.db"));
  const startAsReleased = (id: string, script: string) => {
    const nonce = database.prepare("SELECT run ->> 'nonce' FROM jobs WHERE submission = ?").pluck().get(id);
    const key = `${id}.0.${nonce}`;
    const env = { HEADWAY_TASK: key, CLAIM: join(machine.home, "tasks", key), DIRECTORY: machine.dir };
    const wrapper = fileURLToPath(new URL("fixtures/wrapper-0.1.sh", import.meta.url));
    return spawn("/bin/sh", [wrapper, "/bin/sh", "-c", script], {
      env: { ...env, PATH: process.env.PATH, VARIABLES: `HEADWAY_TASK=${key}` },
      detached: true,
      stdio: "ignore",
    });
  };
  await once(startAsReleased(ended, "setsid sleep 600 & echo $! >>pids; exit 3"), "exit");
  startAsReleased(ending, `echo $$ >>pids; ${waitFor("go")}; exit 4`);
  startAsReleased(endless, "echo $$ >>pids; exec env -i sleep 600");
  database.close();
  const pids = await machine.pids("pids", 3);
  await machine.start();

  expect((await machine.ended(ended)).exitCode).toBe(3);
  expect([machine.job(ending).state, machine.job(endless).state]).toEqual(["running", "running"]);
  machine.touch("go");
  await machine.control.cancel(endless, ADMIN);
  expect((await machine.ended(ending)).exitCode).toBe(4);
  expect(await machine.ended(endless)).toMatchObject({ state: "cancelled", exitCode: 143 });
  expect(pids.filter(isAlive)).toEqual([]);
});

test("a stored job that Linux refuses to start fails, and the server carries on", async () => {
  const machine = await startMachine({ cpus: 1 });
  await machine.submit(waitFor("go"));
  const id = await machine.submit("true", { replicas: 190, cpus: 0.001 });
  await machine.stop();
  const huge = Object.fromEntries(Array.from({ length: 70 }, (_, i) => [`V${i}`, "x".repeat(100_000)]));
  const database = new Sqlite(join(machine.home, "headway.db"));
  database.prepare("UPDATE environments SET variables = ?").run(JSON.stringify(huge));
  database.close();
  await machine.start({ cpus: 4 });

  expect(await machine.ended(id)).toMatchObject({
    state: "failed",
    note: expect.stringContaining("larger than Linux allows"),
  });
  expect((await machine.run(["/bin/true"], { env: {} })).state).toBe("succeeded");
});

test("thousands of stored starts that were never launched wait their turn again", async () => {
  const machine = await startMachine();
  await machine.submit("sleep 600");
  const id = await machine.submit("true", { cpus: 4, array: { indexes: [...Array(2000).keys()] } });
  await machine.stop();
  const database = new Sqlite(join(machine.home, "headway.db"));
  database.exec(
    `UPDATE jobs SET (state, started_at, run) = (SELECT state, started_at, run FROM jobs WHERE submission = 1)`,
  );
  database.close();
  await machine.start();
  expect([machine.job("1").state, new Set(machine.states(id))]).toEqual(["running", new Set(["pending"])]);
});

test("a cancellation that a restart interrupts is carried through", async () => {
  const machine = await startMachine({ grace: 600 });
  const id = await machine.submit("trap '' TERM; echo $$ >pid; sleep 600");
  const [pid] = await machine.pids("pid");
  await machine.control.cancel(id, ADMIN);
  await machine.restart({ grace: 0.1 });

  expect((await machine.ended(id)).state).toBe("cancelled");
  expect(isAlive(pid)).toBe(false);
});

test("a time limit holds for an adopted job", async () => {
  const machine = await startMachine();
  const id = await machine.submit("sleep 600", { limit: 0.5 });
  await machine.restart();
  expect((await machine.ended(id)).state).toBe("timeout");
});

test("a job that ran past its limit while no server ran has timed out, and one that kept to it has not", async () => {
  const machine = await startMachine();
  const script = `echo $PPID >>wrappers; ${waitFor("go")}`;
  const [late, punctual] = [
    await machine.submit(script, { limit: 600 }),
    await machine.submit(script, { limit: 600 }),
  ];
  const dependant = await machine.submit("true", { after: [late] });
  const wrappers = await machine.pids("wrappers", 2);
  await machine.stop();
  const database = new Sqlite(join(machine.home, "headway.db"));
  database.exec(`UPDATE submissions SET time_limit = 0.05 WHERE id = ${late}`).close();
  await sleep(100);
  machine.touch("go");
  await until(() => !wrappers.some(isAlive));
  await machine.start();

  expect(await machine.ended(late)).toMatchObject({ state: "timeout", exitCode: 0 });
  expect((await machine.ended(punctual)).state).toBe("succeeded");
  expect((await machine.ended(dependant)).state).toBe("cancelled");
});

test("a job writes its log on while neither server nor launcher lives", async () => {
  const machine = await startMachine();
  const id = await machine.submit(`echo $PPID >wrapper; ${waitFor("go")}; seq 100000 >/dev/stderr`);
  const [wrapper] = await machine.pids("wrapper");
  sendSignal(launcherPid(), "SIGKILL");
  await machine.stop();
  machine.touch("go");
  await until(() => !isAlive(wrapper));
  await machine.start();

  expect((await machine.ended(id)).state).toBe("succeeded");
  expect((await machine.output(id)).split("\n")).toHaveLength(100_001);
});

test("a command without its environment that outlives its wrapper is gone before its retry starts", async () => {
  const machine = await startMachine();
  const script = "exec 9>lock; flock -n 9 || echo twice; echo $$ >>pids; exec sleep 600";
  const id = await machine.submit(["env", "-i", "sh", "-c", script], { retries: 1 });
  const [first] = await machine.pids("pids");
  await machine.stop();
  killWrapper(first);
  await machine.start();

  const pids = await machine.pids("pids", 2);
  expect(pids.map(isAlive)).toEqual([false, true]);
  await machine.control.cancel(id, ADMIN);
  await machine.ended(id);
  expect([pids.some(isAlive), await machine.output(id)]).toEqual([false, ""]);
});

test("a launcher that is stopped makes the server unready, and is replaced", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const machine = await startMachine();
  sendSignal(launcherPid(), "SIGSTOP");
  const id = await machine.submit("echo ran");
  vi.advanceTimersByTime(5000);
  expect(machine.backend.health()).toMatchObject({
    ready: false,
    problem: expect.stringContaining("launcher"),
  });

  vi.advanceTimersByTime(10_000);
  expect((await machine.ended(id)).state).toBe("succeeded");
  expect([machine.backend.health().ready, await machine.output(id)]).toEqual([true, "ran\n"]);
});

test.each([
  ["in its session", "sleep 600"],
  ["with no environment, session, parent or output of the job's", "env -i setsid sleep 600 >/dev/null 2>&1"],
])("of a job that ended while no server ran, a child %s is cleared", async (_, leftover) => {
  const machine = await startMachine();
  const id = await machine.submit(`${leftover} & echo $! >child; echo $PPID >wrapper; ${waitFor("go")}`);
  const [[child], [wrapper]] = [await machine.pids("child"), await machine.pids("wrapper")];
  await machine.stop();
  machine.touch("go");
  await until(() => !isAlive(wrapper));
  await machine.start();

  expect((await machine.ended(id)).state).toBe("succeeded");
  expect(isAlive(child)).toBe(false);
});

test("after a reboot, jobs that ran are lost or retried, and waiting jobs start", async () => {
  const machine = await startMachine({ cpus: 2 });
  const script = "[ -e rebooted ] && exit; echo $PPID >>wrappers; exec sleep 600";
  const plain = await machine.submit(script);
  const retried = await machine.submit(script, { retries: 1 });
  const waiting = await machine.submit("true");
  const wrappers = await machine.pids("wrappers", 2);
  await machine.stop();
  for (const wrapper of wrappers) killGroup(sessionOf(wrapper));
  machine.touch("rebooted");
  const database = new Sqlite(join(machine.home, "headway.db"));
  database.exec("UPDATE jobs SET run = json_set(run, '$.bootId', 'earlier') WHERE run IS NOT NULL").close();
  await machine.start();

  expect(await machine.ended(plain)).toMatchObject({
    state: "lost",
    note: "The machine restarted while it ran.",
  });
  expect((await machine.ended(retried)).state).toBe("succeeded");
  expect((await machine.ended(waiting)).state).toBe("succeeded");
});

test("a process that has only the pid of a job's wrapper is neither waited for nor signalled", async () => {
  const machine = await startMachine();
  const id = await machine.submit("echo $PPID >wrapper; exec sleep 600");
  const [wrapper] = await machine.pids("wrapper");
  await machine.stop();
  killGroup(sessionOf(wrapper));

  const neighbour = await startMachine();
  await neighbour.submit("echo $PPID >wrapper; echo $$ >pid; exec sleep 600");
  const [[pid], [heir]] = [await neighbour.pids("pid"), await neighbour.pids("wrapper")];
  const claim = claimPath(machine);
  writeFileSync(claim, readFileSync(claim, "utf8").replace(/^\d+/, String(heir)));
  await machine.start();

  expect((await machine.ended(id)).state).toBe("lost");
  expect(isAlive(pid)).toBe(true);
});

test("a clock that jumps ahead ends no job, and one that jumps back reorders none", async () => {
  const machine = await startMachine({ cpus: 1 });
  await machine.queues({ name: "default", strategy: "creationtime-based-fifo" });
  const limited = await machine.submit(waitFor("go"), { limit: 3600 });
  setSystemClock(400 * 86_400);
  await machine.submit("echo first >>order");
  const ahead = machine.backend.now();
  setSystemClock(-86_400);
  await machine.submit("echo second >>order");
  expect(machine.backend.now()).toBeGreaterThanOrEqual(ahead);
  expect(machine.logged.filter((line) => line.includes("clock jumped"))).toHaveLength(2);

  await machine.restart();
  await machine.submit("echo third >>order");
  await machine.restart();
  machine.touch("go");
  expect(await machine.lines("order", 3)).toEqual(["first", "second", "third"]);
  expect(machine.job(limited).state).toBe("succeeded");
});

test("after a restart the engine learns again from jobs that ran to their end, oldest first", async () => {
  const machine = await startMachine();
  await machine.run("true", { limit: 100 });
  await machine.run("false", { limit: 200, replicas: 2 });
  const cancelled = await machine.submit("sleep 600");
  await machine.control.cancel(cancelled, ADMIN);
  await machine.ended(cancelled);

  const learn = vi.spyOn(Engine.prototype, "learnRunTime");
  onTestFinished(() => learn.mockRestore());
  await machine.restart();
  expect(learn.mock.calls.flat()).toMatchObject([
    { user: ADMIN.name, limit: 100, tasks: 1, request: { cpu: 1 } },
    { limit: 200, tasks: 2 },
  ]);
});
