import { chmodSync, existsSync, mkdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ADMIN, startMachine, until, waitFor } from "./machine.js";

const OWNER = { ...ADMIN, admin: false };
const NOBODY = { name: "nobody", admin: false };
const script = (text: string) => ({ word: 1, base64: Buffer.from(text).toString("base64") });

describe("dependencies", () => {
  test("each condition lets a job run after its outcome, and cancels it after the other", async () => {
    const machine = await startMachine();
    const good = await machine.submit("true", { hold: true });
    const mixed = await machine.submit("exit $HEADWAY_ARRAY_INDEX", {
      hold: true,
      array: { indexes: [0, 1] },
    });
    const submitAll = () =>
      Promise.all(
        [good, mixed].flatMap((id) =>
          ["after", "afterAny", "afterFailure"].map((kind) => machine.submit("true", { [kind]: [id] })),
        ),
      );
    const outcomes = (ids) => Promise.all(ids.map(async (id) => (await machine.ended(id)).state));
    const expected = ["succeeded", "succeeded", "cancelled", "cancelled", "succeeded", "succeeded"];

    const early = await submitAll();
    await machine.restart();
    expect(machine.why(early[4]).message).toBe(`It waits for job ${mixed} to end.`);
    await machine.control.release({ ids: [good, mixed] }, ADMIN);

    expect(await outcomes(early)).toEqual(expected);
    expect(await outcomes(await submitAll())).toEqual(expected);
  });

  test("the end of an array is that of its last job, though one has failed before", async () => {
    const machine = await startMachine();
    const array = await machine.submit(`[ $HEADWAY_ARRAY_INDEX = 1 ] || exit 1; ${waitFor("go")}`, {
      array: { indexes: [0, 1] },
    });
    const next = await machine.submit("true", { afterAny: [array] });
    await machine.reaches(`${array}_0`, "failed");
    expect(machine.job(next).state).toBe("pending");
    machine.touch("go");
    await machine.reaches(next, "succeeded");
  });
});

describe("a job's own log", () => {
  test("is named by its pattern, survives >/dev/stderr, and leaves Headway's log whole", async () => {
    const machine = await startMachine();
    const options = {
      log: { path: "logs/%j/%3a-%r-%%.out" },
      array: { indexes: [7] },
      replicas: 2,
      umask: 0o027,
    };
    const id = await machine.submit('echo "a$RANK"; echo b >/dev/stderr; echo c', options);
    await machine.ended(id);
    expect(machine.read(`logs/${id}_7/007-1-%.out`)).toBe("a1\nb\nc\n");
    expect(statSync(join(machine.dir, `logs/${id}_7/007-0-%.out`)).mode & 0o777).toBe(0o640);
    expect(await machine.output(id, { replica: 0 })).toBe("a0\nb\nc\n");
  });

  test("keeps errors apart if asked, and is appended to unless it is to be emptied", async () => {
    const machine = await startMachine();
    const both = "echo out; echo err >/dev/stderr; ls /proc/self/fd | xargs";
    await machine.run(both, { log: { path: "o", errorPath: "e" } });
    await machine.run("echo more", { log: { path: "o", errorPath: "e" } });
    expect([machine.read("o"), machine.read("e")]).toEqual(["out\n0 1 2 3\nmore\n", "err\n"]);
    await machine.run("echo new", { log: { path: "o", errorPath: "e", truncate: true } });
    expect([machine.read("o"), machine.read("e")]).toEqual(["new\n", ""]);
  });

  test("that cannot be opened fails the job before its command runs, and says why", async () => {
    const machine = await startMachine();
    const job = await machine.run("touch ran", { log: { path: "no/log" } });
    expect(job).toMatchObject({ state: "failed", exitCode: 125, output: expect.stringContaining("no/log") });
    expect(existsSync(join(machine.dir, "ran"))).toBe(false);
  });

  test.skipIf(process.getuid() !== 0)("is opened with the submitter's rights, never root's", async () => {
    const machine = await startMachine();
    mkdirSync(join(machine.dir, "open"));
    chmodSync(join(machine.dir, "open"), 0o777);
    writeFileSync(join(machine.dir, "roots"), "kept\n", { mode: 0o644 });
    symlinkSync("../roots", join(machine.dir, "open/link"));

    const refused = await machine.run("echo x", { as: NOBODY, log: { path: "open/link", truncate: true } });
    const own = await machine.run(["sh", "job"], {
      as: NOBODY,
      script: script("id -un >/dev/stderr"),
      log: { path: "open/o", errorPath: "open/e" },
    });

    expect([refused.exitCode, machine.read("roots")]).toEqual([125, "kept\n"]);
    expect([own.state, machine.read("open/e")]).toEqual(["succeeded", "nobody\n"]);
    expect(statSync(join(machine.dir, "open/o")).uid).not.toBe(0);
  });
});

test("a script runs from a private copy with no input, which goes when the job has ended", async () => {
  const machine = await startMachine();
  const job = await machine.run(["sh", "some/train.sh", "x"], {
    script: script('cat; echo "$0"; echo "$1"; stat -c %a "$(dirname "$0")"'),
  });
  const [copy, argument, mode] = job.output.split("\n");
  expect([copy, argument, mode]).toEqual([expect.stringMatching(/\/train\.sh$/), "x", "700"]);
  expect(existsSync(dirname(copy))).toBe(false);
});

describe("signals", () => {
  const trapping = `trap 'echo warned >>got' USR1; sh -c '${waitFor("go")}; echo child >>got' & echo >ready; until wait; do :; done`;

  test("a warning reaches the command alone, once for each limit, also across a restart", async () => {
    const machine = await startMachine();
    const id = await machine.submit(trapping, {
      limit: 7200,
      signal: { name: "SIGUSR1", to: "command", before: 3600 },
    });
    await machine.lines("ready");
    await machine.control.change(id, { limit: 3600.1 }, ADMIN);
    await machine.lines("got");
    await machine.restart();
    await machine.control.change(id, { limit: 3600.2 }, ADMIN);
    await machine.lines("got", 2);
    machine.touch("go");
    await machine.reaches(id, "succeeded");
    expect(machine.read("got")).toBe("warned\nwarned\nchild\n");
  });

  test("a requeued job goes to the back of its line, uses no retry, and is told that it ran before", async () => {
    const machine = await startMachine();
    const first = await machine.submit(`echo "first$AGAIN" >>order; [ "$AGAIN" ] || sleep 600`, {
      cpus: 4,
      variables: { AGAIN: "%n" },
    });
    await machine.submit(`echo second >>order`, { cpus: 4 });
    await machine.lines("order");
    await machine.control.requeue(first, OWNER);
    await machine.reaches(first, "succeeded");
    expect(machine.read("order")).toBe("first\nsecond\nfirst1\n");
  });

  test("a job that must not be requeued is cancelled by a preemption", async () => {
    const machine = await startMachine();
    await machine.queues({ name: "default", preemption: "priority" });
    const victim = await machine.submit("echo >ready; sleep 600", { cpus: 4, requeue: false });
    await machine.lines("ready");
    await expect(machine.control.requeue(victim, ADMIN)).rejects.toThrow("only once");
    const urgent = await machine.submit("true", { priority: 9 });
    expect(await machine.ended(victim)).toMatchObject({ state: "cancelled", preemptedBy: urgent });
  });
});

describe("a change", () => {
  test("of queue moves an array's waiting jobs only, and outlives a restart", async () => {
    const machine = await startMachine();
    await machine.queues({ name: "other" });
    const id = await machine.submit("sleep 600", { cpus: 4, limit: 600, array: { indexes: [0, 1, 2] } });
    await machine.control.change(id, { queue: "other" }, OWNER);
    await machine.control.change(`${id}_2`, { limit: null }, OWNER);
    await machine.restart();

    expect(machine.jobs(id).map(({ queue, limit }) => [queue, limit])).toEqual([
      ["default", 600],
      ["other", 600],
      ["other", undefined],
    ]);
    expect(machine.backend.listJobs({ queues: new Set(["other"]) }).total).toBe(2);
    await expect(machine.control.change(`${id}_0`, { queue: "other" }, OWNER)).rejects.toThrow("is running");
  });

  test("of queue is refused where a submission would be", async () => {
    const machine = await startMachine();
    await machine.queues(
      { name: "theirs", users: ["somebody"] },
      { name: "small", capability: { cpu: 1 } },
      { name: "low", maxPriority: 2 },
    );
    const id = await machine.submit("true", { cpus: 2, priority: 5, hold: true });
    const move = (queue: string, priority?: number) => machine.control.change(id, { queue, priority }, OWNER);

    await expect(move("theirs")).rejects.toThrow("not among the users");
    await expect(move("small")).rejects.toThrow("oversized");
    await expect(move("low")).rejects.toThrow("highest priority");
    await expect(move("none")).rejects.toThrow("no queue none");
    await move("low", 2);
    expect(machine.job(id)).toMatchObject({ queue: "low", priority: 2 });
  });

  test("of limit is enforced, and refused if it is already past", async () => {
    const machine = await startMachine();
    const id = await machine.submit("echo >ready; sleep 600");
    await machine.lines("ready");
    await expect(machine.control.change(id, { limit: 0.001 }, OWNER)).rejects.toThrow("at once");
    const ran = () => machine.backend.now() - machine.job(id).startedAt;
    await until(() =>
      machine.control.change(id, { limit: ran() + 0.3 }, OWNER).then(
        () => true,
        () => false,
      ),
    );
    await machine.reaches(id, "timeout");
  });

  test("to a longer limit may not delay a reservation, unless an admin makes it", async () => {
    const machine = await startMachine({ cpus: 4, gpus: 4 });
    await machine.queues({ name: "default", strategy: "backfill" });
    await machine.submit("sleep 600", { gpus: 2, limit: 3600 });
    const wide = await machine.submit("true", { gpus: 4, limit: 600 });
    const filler = await machine.submit("sleep 600", { gpus: 2, limit: 600 });
    const bystander = await machine.submit("sleep 600", { limit: 600 });
    await machine.reaches(bystander, "running");

    await machine.control.change(filler, { limit: 3000 }, OWNER);
    await machine.control.change(bystander, { limit: 9000 }, OWNER);
    for (const limit of [4000, null]) {
      await expect(machine.control.change(filler, { limit }, OWNER)).rejects.toThrow(
        `would delay job ${wide}`,
      );
    }
    await machine.control.change(filler, { limit: 4000 }, ADMIN);
    expect(machine.job(filler).limit).toBe(4000);
  });

  test("may not keep out a job whose reserved time is unknown", async () => {
    const machine = await startMachine({ cpus: 4, gpus: 4 });
    await machine.queues({ name: "default", strategy: "backfill" });
    await machine.submit("sleep 600", { gpus: 2 });
    const wide = await machine.submit("true", { gpus: 4, hold: true });
    const filler = await machine.submit("sleep 600", { gpus: 2, limit: 600 });
    await machine.control.release(wide, ADMIN);
    await expect(machine.control.change(filler, { limit: 9000 }, OWNER)).rejects.toThrow(
      `would delay job ${wide}`,
    );
  });
});

test("a rerun has the job's recipe and the new environment, and only its owner makes one", async () => {
  const machine = await startMachine();
  const array = { indexes: [0, 1, 2], lastArguments: ["echo a$N", "echo b$N; exit $N", "echo c$N; exit $N"] };
  const id = await machine.submit(["sh", "-c"], {
    array,
    env: { N: "1" },
    log: { path: "%a" },
    limit: 60,
    hold: true,
  });
  const again = (caller = ADMIN) => machine.control.rerun(id, { env: { N: "0" }, failed: true }, caller);
  await expect(again()).rejects.toThrow("has not ended");
  await machine.control.release(id, ADMIN);
  await machine.ended(id);
  await expect(again({ name: "another", admin: true })).rejects.toThrow("would run as you");

  const { id: next } = await again();
  await machine.ended(next);
  expect(machine.jobs(next)).toMatchObject(
    [1, 2].map((index) => ({ id: `${next}_${index}`, state: "succeeded", limit: 60 })),
  );
  expect(["0", "1", "2"].map((name) => machine.read(name))).toEqual(["a1\n", "b1\nb0\n", "c1\nc0\n"]);
  await expect(machine.control.rerun(next, { env: {}, failed: true }, ADMIN)).rejects.toThrow("Nothing");
});
