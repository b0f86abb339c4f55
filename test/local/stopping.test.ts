import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ADMIN, isAlive, sendSignal, startMachine, waitFor } from "./machine.js";

test("cancel sends TERM, and the job may clean up with new processes before it ends", async () => {
  const machine = await startMachine({ grace: 600 });
  const id = await machine.submit(
    "trap 'sleep 0.2 && echo saved; exit 5' TERM; echo $$ >pid; sleep 600 & wait",
  );
  await machine.pids("pid");
  await machine.control.cancel(id, ADMIN);

  expect(await machine.ended(id)).toMatchObject({ state: "cancelled", exitCode: 5 });
  expect(await machine.output(id)).toBe("saved\n");
});

test("a job that ignores TERM is killed after the grace period", async () => {
  const machine = await startMachine({ grace: 0.2 });
  const id = await machine.submit("trap '' TERM; echo $$ >pid; sleep 600");
  await machine.pids("pid");
  await machine.control.cancel(id, ADMIN);
  expect(await machine.ended(id)).toMatchObject({ state: "cancelled", exitCode: 137 });
});

test("a cancel right after the start does not have to wait for KILL", async () => {
  const machine = await startMachine({ grace: 600 });
  for (let round = 0; round < 40; round++) {
    const id = await machine.submit("sleep 600 & sleep 600");
    await sleep(round % 8);
    await machine.control.cancel(id, ADMIN);
    expect((await machine.ended(id)).state).toBe("cancelled");
  }
});

test("a checkpoint may go on after the shell that started the job has died of TERM", async () => {
  const machine = await startMachine({ grace: 600 });
  const trainer = "trap 'sleep 0.3 && echo saved; exit' TERM; echo $$ >pid; sleep 600 & wait";
  const id = await machine.submit(["sh", "-c", 'sh -c "$0"; true', trainer]);
  await machine.pids("pid");
  await machine.control.cancel(id, ADMIN);
  await machine.ended(id);
  expect(await machine.output(id)).toBe("saved\n");
});

test("a suspended job is woken to hear TERM", async () => {
  const machine = await startMachine({ grace: 600 });
  const id = await machine.submit("echo $$ >pid; exec sleep 600");
  const [pid] = await machine.pids("pid");
  sendSignal(pid, "SIGSTOP");
  await machine.control.cancel(id, ADMIN);
  expect(await machine.ended(id)).toMatchObject({ state: "cancelled", exitCode: 143 });
});

const CHILD = "sh -c 'echo $$ >child; exec sleep 600'";

test.each([
  ["in a process group of its own", `timeout 600 ${CHILD}`],
  ["in a session of its own", `setsid ${CHILD}`],
  ["with an empty environment", `env -i ${CHILD}`],
  ["in its own session and with an empty environment", `setsid env -i ${CHILD}`],
  ["that is an orphan in its own session", `setsid --fork ${CHILD}`],
])("cancel clears a child %s", async (_, child) => {
  const machine = await startMachine();
  const id = await machine.submit(`${child} & sleep 600`);
  const [pid] = await machine.pids("child");
  await machine.control.cancel(id, ADMIN);
  await machine.ended(id);
  expect(isAlive(pid)).toBe(false);
});

test("what a finished job leaves behind is gone before its GPU is given out again", async () => {
  const machine = await startMachine({ gpus: 1, grace: 0.05 });
  const script = "exec 9>gpu.lock; flock -n 9 || exit 1; trap '' TERM; setsid --fork sleep 600";
  const id = await machine.submit(script, { gpus: 1, array: { indexes: [...Array(15).keys()] } });
  await machine.ended(id);
  expect(machine.states(id)).toEqual(Array(15).fill("succeeded"));
});

test("one job's end leaves the processes of others alone", async () => {
  const machine = await startMachine();
  const first = await machine.submit(waitFor("go"));
  await machine.submit(`setsid --fork ${CHILD}; sleep 600`);
  const [pid] = await machine.pids("child");
  machine.touch("go");
  await machine.ended(first);
  expect(isAlive(pid)).toBe(true);
});

test("a job whose wrapper is killed is lost, and does not run on unwatched", async () => {
  const machine = await startMachine();
  const id = await machine.submit("echo $PPID >wrapper; echo $$ >pid; sleep 600");
  const [pid] = await machine.pids("pid");
  sendSignal((await machine.pids("wrapper"))[0], "SIGKILL");

  expect(await machine.ended(id)).toMatchObject({ state: "lost", exitCode: undefined });
  expect(isAlive(pid)).toBe(false);
});

test("a job that reaches its time limit is stopped, and not retried", async () => {
  const machine = await startMachine();
  const job = await machine.run(["sleep", "600"], { limit: 0.2, retries: 2 });
  expect(job.state).toBe("timeout");
  expect(machine.history(job.id)).toEqual(["submitted", "started", "stopping", "timeout"]);
});

test("a time limit of months does not overflow a timer", async () => {
  const machine = await startMachine();
  expect((await machine.run(["sleep", "0.1"], { limit: 90 * 86_400 })).state).toBe("succeeded");
});

test("a preempted job gets TERM for a checkpoint, returns to its old place, and uses no retry", async () => {
  const machine = await startMachine({ gpus: 1 });
  await machine.queues({ name: "default", preemption: "priority" });
  const trainer = `echo victim >>order; [ -e checkpoint ] && exit 0
    trap 'touch checkpoint; exit 0' TERM; echo $$ >pid; sleep 600 & wait`;
  const victim = await machine.submit(trainer, { gpus: 1 });
  const later = await machine.submit("echo later >>order", { gpus: 1 });
  await machine.pids("pid");
  const urgent = await machine.submit(`echo urgent >>order; ${waitFor("go")}`, { gpus: 1, priority: 9 });

  await machine.reaches(urgent, "running");
  expect(machine.job(victim)).toMatchObject({ state: "pending", preemptedBy: urgent, startedAt: undefined });
  expect(machine.job(victim).note).toContain(`preempted by job ${urgent}`);
  machine.touch("go");
  await machine.ended(later);
  expect(await machine.lines("order")).toEqual(["victim", "urgent", "victim", "later"]);
  expect(machine.job(victim).state).toBe("succeeded");
});

test("a victim that is cancelled during its grace period stays cancelled", async () => {
  const machine = await startMachine({ cpus: 1, grace: 600 });
  await machine.queues({ name: "default", preemption: "priority" });
  const victim = await machine.submit(`trap '' TERM; echo $$ >pid; ${waitFor("go")}`);
  await machine.pids("pid");
  const urgent = await machine.submit("true", { priority: 9 });
  expect(machine.why(urgent)?.code).toBe("Preempting");

  await machine.control.cancel(victim, ADMIN);
  machine.touch("go");
  expect((await machine.ended(urgent)).state).toBe("succeeded");
  expect(machine.job(victim).state).toBe("cancelled");
});

test("a queue takes back what it lent, unless its job's class never preempts", async () => {
  const machine = await startMachine({ cpus: 2 });
  await machine.backend.apply(
    [{ name: "owner", preemption: "reclaim" }, { name: "borrower" }],
    [{ name: "polite", value: 1, globalDefault: false, mayPreempt: false }],
  );
  const loans = await machine.submit("sleep 600", { queue: "borrower", array: { indexes: [0, 1] } });
  const polite = await machine.submit("true", { queue: "owner", priority: "polite" });
  expect(machine.why(polite)?.code).toBe("Resources");

  await machine.control.cancel(polite, ADMIN);
  const job = await machine.run("true", { queue: "owner" });
  expect(machine.jobs(loans).filter((loan) => loan.preemptedBy === job.id)).toHaveLength(1);
});
