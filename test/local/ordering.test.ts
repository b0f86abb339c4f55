import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { JobState } from "../../src/backend/backend.js";
import { JobStore } from "../../src/local/store/job-store.js";
import { ADMIN, type Machine, startMachine, waitFor } from "./machine.js";

describe("retries", () => {
  test("a failed job runs again until it succeeds, and its log holds every attempt", async () => {
    const machine = await startMachine();
    const job = await machine.run("echo try | tee -a tries; [ $(wc -l <tries) = 2 ]", { retries: 5 });
    expect(job).toMatchObject({ state: "succeeded", output: "try\ntry\n" });
  });

  test("a job that keeps failing runs once more than it has retries", async () => {
    const machine = await startMachine();
    const job = await machine.run("echo try; exit 4", { retries: 2 });
    expect(job).toMatchObject({ state: "failed", exitCode: 4, output: "try\ntry\ntry\n" });
  });
});

describe("arrays", () => {
  test("each job has its own id and index, and the array's id stands for all", async () => {
    const machine = await startMachine();
    const job = await machine.run("echo $HEADWAY_JOB_ID $HEADWAY_ARRAY_INDEX", {
      array: { indexes: [10, 2, 0] },
    });
    expect(job.output).toBe("1_0 0\n1_2 2\n1_10 10\n");
    expect(await machine.output("1_2")).toBe("1_2 2\n");
  });

  test("a throttle lets only so many run, lowest index first, also across a restart", async () => {
    const machine = await startMachine();
    const array = { indexes: [0, 1, 2, 3], maxRunning: 2 };
    const id = await machine.submit(waitFor("go-$HEADWAY_ARRAY_INDEX"), { array });
    expect(machine.states(id)).toEqual(["running", "running", "pending", "pending"]);
    expect(machine.why("1_2")).toMatchObject({
      code: "Dependency",
      message: expect.stringContaining("at most 2"),
    });

    await machine.restart();
    machine.touch("go-1");
    await machine.ended("1_1");
    await machine.reaches("1_2", "running");
    expect(machine.states(id)).toEqual(["running", "succeeded", "running", "pending"]);
  });

  test("a half-finished array is whole after a restart, without a read of the database", async () => {
    const machine = await startMachine();
    const id = await machine.submit(waitFor("go-$HEADWAY_ARRAY_INDEX"), { array: { indexes: [0, 1] } });
    const dependant = await machine.submit("true", { after: [id] });
    machine.touch("go-0");
    await machine.ended("1_0");
    await machine.restart();

    const read = vi.spyOn(JobStore.prototype, "scan");
    onTestFinished(() => read.mockRestore());
    expect(machine.states(id)).toEqual(["succeeded", "running"]);
    expect(read).not.toHaveBeenCalled();
    machine.touch("go-1");
    expect((await machine.ended(dependant)).state).toBe("succeeded");
  });

  test("a held job gives its slot to the next, and gets one again when it is released", async () => {
    const machine = await startMachine({ cpus: 1 });
    await machine.submit(waitFor("go"));
    const id = await machine.submit("echo $HEADWAY_ARRAY_INDEX >>order", {
      array: { indexes: [0, 1, 2], maxRunning: 1 },
    });
    await machine.control.hold("2_0", ADMIN);
    machine.touch("go");
    await machine.ended("2_2");
    await machine.control.release(id, ADMIN);
    expect(await machine.lines("order", 3)).toEqual(["1", "2", "0"]);
  });

  test("jobs that wait for a slot do not block a FIFO queue", async () => {
    const machine = await startMachine();
    await machine.queues({ name: "default", strategy: "creationtime-based-fifo" });
    await machine.submit("sleep 600", { array: { indexes: [0, 1], maxRunning: 1 } });
    expect((await machine.run("true")).state).toBe("succeeded");
  });

  test("cancelling an array ends its running and its waiting jobs", async () => {
    const machine = await startMachine({ cpus: 1 });
    const id = await machine.submit("sleep 600", { array: { indexes: [0, 1, 2], maxRunning: 2 } });
    await machine.control.cancel(id, ADMIN);
    await machine.ended(id);
    expect(machine.states(id)).toEqual(["cancelled", "cancelled", "cancelled"]);
    expect(machine.job("1_1").startedAt).toBeUndefined();
  });
});

describe("dependencies", () => {
  test("a job waits until all that it depends on has succeeded, also across a restart", async () => {
    const machine = await startMachine();
    const one = await machine.submit(waitFor("one"));
    const array = await machine.submit(waitFor("go-$HEADWAY_ARRAY_INDEX"), { array: { indexes: [0, 1] } });
    const last = await machine.submit("true", { after: [one, array] });
    expect(machine.why(last)).toMatchObject({ code: "Dependency", blockedBy: one });

    machine.touch("one");
    machine.touch("go-0");
    await Promise.all([machine.ended(one), machine.ended("2_0")]);
    await machine.restart();
    expect(machine.why(last)).toMatchObject({ code: "Dependency", blockedBy: array });
    machine.touch("go-1");
    expect((await machine.ended(last)).state).toBe("succeeded");
  });

  test("when a dependency fails, its dependants end at once, with the cause, down the chain", async () => {
    const machine = await startMachine();
    const first = await machine.submit(`${waitFor("go")}; exit 1`);
    const second = await machine.submit("true", { after: [first] });
    const third = await machine.submit("true", { after: [second], array: { indexes: [0, 1] } });
    machine.touch("go");
    await machine.ended(first);

    expect(machine.job(second)).toMatchObject({
      state: "cancelled",
      note: "It depended on job 1, which failed.",
    });
    expect(machine.states(third)).toEqual(["cancelled", "cancelled"]);
    expect(machine.job("3_1").note).toBe("It depended on job 2, which was cancelled.");
  });

  test("one failure in an array ends its dependants while the rest of it runs", async () => {
    const machine = await startMachine();
    const array = await machine.submit("sleep 600", { array: { indexes: [0, 1] } });
    const dependant = await machine.submit("true", { after: [array] });
    await machine.control.cancel("1_1", ADMIN);
    expect((await machine.ended(dependant)).note).toContain("job 1_1");
    expect(machine.job("1_0").state).toBe("running");
  });

  test("it makes no difference that a dependency ended before the submission", async () => {
    const machine = await startMachine();
    const [good, bad] = [await machine.run("true"), await machine.run("false")];
    expect((await machine.run("true", { after: [good.id] })).state).toBe("succeeded");
    expect(await machine.run("true", { after: [good.id, bad.id] })).toMatchObject({
      state: "cancelled",
      note: "It depended on job 2, which failed.",
    });
  });

  test("a dependency that will be retried has not failed yet", async () => {
    const machine = await startMachine();
    const flaky = await machine.submit(`${waitFor("go")}; [ -e tried ] || { touch tried; exit 1; }`, {
      retries: 1,
    });
    const dependant = await machine.submit("true", { after: [flaky] });
    machine.touch("go");
    expect((await machine.ended(dependant)).state).toBe("succeeded");
  });
});

describe("changes to waiting jobs", () => {
  test("holds and priorities decide the order, and last through a restart", async () => {
    const machine = await startMachine({ cpus: 1 });
    await machine.submit(waitFor("go"));
    const [held, plain, raised] = [
      await machine.submit("echo held >>order"),
      await machine.submit("echo plain >>order"),
      await machine.submit("echo raised >>order"),
    ];
    await machine.control.hold(held, ADMIN);
    await machine.control.change(raised, { priority: 5 }, ADMIN);
    await machine.restart();
    expect(machine.why(held)?.code).toBe("Held");

    machine.touch("go");
    await machine.ended(plain);
    await machine.control.release(held, ADMIN);
    expect(await machine.lines("order", 3)).toEqual(["raised", "plain", "held"]);
    expect(machine.history(held).slice(0, 4)).toEqual(["submitted", "held", "released", "started"]);
  });

  test("a change of strategy lets a blocked job start, and leaves running jobs alone", async () => {
    const machine = await startMachine();
    await machine.queues({ name: "default", strategy: "priority-based-fifo" });
    const running = await machine.submit("sleep 600");
    const big = await machine.submit("true", { cpus: 4 });
    const small = await machine.submit("sleep 600");
    expect(machine.why(small)).toMatchObject({ code: "Blocked", blockedBy: big });

    await machine.queues({ name: "default", strategy: "priority-based-traverse" });
    expect([running, big, small].flatMap((id) => machine.states(id))).toEqual([
      "running",
      "pending",
      "running",
    ]);
  });

  test("the scheduler wakes by itself when balance's patience runs out", async () => {
    const machine = await startMachine();
    await machine.queues({ name: "default", strategy: "balance", patience: 0.3 });
    await machine.submit("sleep 600");
    await machine.submit("true", { cpus: 4 });
    expect((await machine.run("true")).state).toBe("succeeded");
  });

  test("an action that no longer applies says why", async () => {
    const machine = await startMachine();
    const { id: done } = await machine.run("true");
    const running = await machine.submit("sleep 600");
    await expect(machine.control.hold(running, ADMIN)).rejects.toThrow("because it is running");
    await expect(machine.control.cancel(done, ADMIN)).rejects.toThrow("it has ended: it succeeded");
    await expect(machine.control.cancel("99", ADMIN)).rejects.toMatchObject({ kind: "not-found" });
  });
});

describe("jobs that ask for no CPU", () => {
  const indexes = [...Array(515).keys()];
  const waitingTheirTurn = (machine: Machine) =>
    machine.backend.listJobs({ states: ["pending"] }).jobs.flatMap(({ id }) => {
      return machine.why(id)?.message.includes("at most 512") ? [id] : [];
    });

  test("only 512 of a user's are in line, and the best of the others follows one that leaves", async () => {
    const machine = await startMachine({ memory: 2 });
    const needsAllMemory = { resources: { cpu: 0, memory: 2 } };
    await machine.submit("sleep 600", { resources: { cpu: 1, memory: 1 } });
    await machine.submit("true", { ...needsAllMemory, array: { indexes } });
    await machine.submit("true", { ...needsAllMemory, priority: 5 });
    expect(waitingTheirTurn(machine)).toEqual(["2_512", "2_513", "2_514", "3"]);

    await machine.control.cancel("2_0", ADMIN);
    await machine.control.hold("2_1", ADMIN);
    expect(waitingTheirTurn(machine)).toEqual(["2_513", "2_514"]);
    await machine.control.release("2_1", ADMIN);
    expect(waitingTheirTurn(machine)).toEqual(["2_1", "2_513", "2_514"]);
  });
});

test("a reason names the jobs that are still awaited, and an end among many changes no dependant", async () => {
  const machine = await startMachine();
  const after = [await machine.submit(waitFor("first")), await machine.submit(waitFor("second"))];
  await machine.submit("true", { after, array: { indexes: [0, 1] } });
  expect(machine.why("3_1")?.message).toBe("It waits for job 1 and 1 more to succeed.");

  const told = vi.spyOn(machine.backend.engine, "setJob");
  machine.touch("first");
  await machine.ended("1");
  await machine.queues();
  expect(machine.why("3_1")).toMatchObject({ message: "It waits for job 2 to succeed.", blockedBy: "2" });
  expect(told).not.toHaveBeenCalled();
  machine.touch("second");
  expect((await machine.ended("3")).state).toBe("succeeded");
});

test("a list of stored jobs is the same as a plain filter of them all, whatever its page", async () => {
  const machine = await startMachine({ cpus: 1 });
  await machine.submit("sleep 600");
  await machine.submit("true", { array: { indexes: [...Array(9000).keys()] } });
  await machine.submit("true", { name: "last" });
  await machine.control.cancel({ ids: [...Array(3000).keys()].map((it) => `2_${it * 3}`) }, ADMIN);
  await machine.control.cancel("3", ADMIN);
  const all = machine.backend.listJobs({}).jobs;
  expect(all).toHaveLength(9002);

  const queries = fc.record({
    states: fc.subarray<JobState>(["pending", "running", "cancelled"]),
    search: fc.constantFrom("", "_40", "last"),
    newestFirst: fc.boolean(),
    offset: fc.nat(6000),
    limit: fc.nat(1200),
  });
  const agrees = fc.property(queries, (query) => {
    const { states, search, newestFirst, offset, limit } = query;
    const found = all.filter((job) => states.includes(job.state) && `${job.id} ${job.name}`.includes(search));
    const ids = (newestFirst ? found.reverse() : found).slice(offset, offset + limit).map((job) => job.id);
    const { jobs, total } = machine.backend.listJobs(query);
    expect({ ids: jobs.map((job) => job.id), total }).toEqual({ ids, total: found.length });
  });
  fc.assert(agrees, { seed: 1, numRuns: 60 });
});
