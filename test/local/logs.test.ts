import { appendFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN, startMachine, until, waitFor } from "./machine.js";

test("following a log waits for the start, and ends with the job's last byte", async () => {
  const machine = await startMachine({ cpus: 1 });
  await machine.submit(waitFor("go"));
  const id = await machine.submit("echo one; sleep 0.1; printf two");
  const followed = machine.output(id, { follow: true });
  machine.touch("go");
  expect(await followed).toBe("one\ntwo");
  expect(await machine.output(id, { tailBytes: 3 })).toBe("two");
});

test("following stops when the reader leaves", async () => {
  const machine = await startMachine();
  const id = await machine.submit("sleep 600");
  const reader = new AbortController();
  const followed = machine.output(id, { follow: true, signal: reader.signal });
  reader.abort();
  expect(await followed).toBe("");
});

test("the lines of replicas are not mixed up while they are followed", async () => {
  const machine = await startMachine();
  const id = await machine.submit('printf "rank $RANK"; sleep 0.2; echo " done"', { replicas: 2 });
  const lines = (await machine.output(id, { follow: true })).split("\n");
  expect(lines.sort()).toEqual(["", "rank 0 done", "rank 1 done"]);
});

test("any bytes come back as they were written", async () => {
  const machine = await startMachine();
  const { id } = await machine.run(["printf", "\\000\\377\\r\\033"]);
  const stream = machine.control.openLog(id, { follow: false, signal: new AbortController().signal }, ADMIN);
  expect([...Buffer.concat(await stream.toArray())]).toEqual([0, 255, 13, 27]);
});

test("a job that opens /dev/stderr or /dev/stdout anew adds to its log, in order", async () => {
  const machine = await startMachine();
  const script =
    "echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo 4 | tee /dev/stderr >/dev/null; echo 5";
  expect((await machine.run(script)).output).toBe("1\n2\n3\n4\n5\n");
});

test("a job's log is whole when the job is seen to end, even with no grace period", async () => {
  const machine = await startMachine({ grace: 0 });
  expect((await machine.run("sleep 600 & head -c 5000000 /dev/zero")).output).toHaveLength(5_000_000);
});

test("a job that prints without end runs on, and its log keeps its beginning and its end", async () => {
  const machine = await startMachine({ maxLogSize: 1 << 20 });
  const id = await machine.submit(`echo start; yes | head -c 64M; echo end; ${waitFor("go")}`);
  const log = () => statSync(join(machine.home, "logs", `${id}.log`), { throwIfNoEntry: false });
  await until(() => log()?.size === (64 << 20) + 10 && Number(log()?.blocks) * 512 < 1.1 * (1 << 20));
  machine.touch("go");
  expect((await machine.ended(id)).state).toBe("succeeded");

  const lines = (await machine.output(id)).split("\n").filter((line) => line !== "y" && line !== "");
  expect(lines).toEqual([
    "start",
    expect.stringMatching(/^\[headway: 63.*Mi of this log were dropped here\]$/),
    "end",
  ]);
});

test("the log of a job that passes the cap and ends at once is cut too", async () => {
  const machine = await startMachine({ maxLogSize: 40_000 });
  const { id } = await machine.run("seq 100000");
  await until(async () => (await machine.output(id)).includes("dropped"));
  expect(await machine.output(id)).toMatch(/^1\n2\n[\d\n]+\[headway: .* dropped here\]\n[\d\n]+100000\n$/);
});

test("a log of gigabytes is read only as fast as its reader takes it", async () => {
  const machine = await startMachine();
  const { id } = await machine.run("true");
  const path = join(machine.home, "logs", `${id}.log`);
  truncateSync(path, 2 ** 32);
  appendFileSync(path, "end\n");
  const stream = machine.control.openLog(id, { follow: false, signal: new AbortController().signal }, ADMIN);
  stream.read(0);
  await until(() => stream.readableLength > 0);

  expect(await machine.output(id, { tailBytes: 4 })).toBe("end\n");
  expect(stream.readableLength).toBeLessThan(1 << 20);
  stream.destroy();
});
