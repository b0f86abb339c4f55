import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { startMachine, until, waitFor } from "./machine.js";

const MIB = 2 ** 20;

const asks = (mebibytes: number) => ({ resources: { cpu: 1, memory: mebibytes * MIB } });

/** Shell code after which the shell holds this much. */
const hold = (mebibytes: number) => `data=$(head -c ${mebibytes}M /dev/zero | tr '\\0' x)`;

test("a job that passes its memory fails, and is told both figures", async () => {
  const machine = await startMachine();
  const job = await machine.run(`trap 'exit 0' TERM; ${hold(30)}; sleep 600 & wait`, asks(10));
  expect(job.state).toBe("failed");
  expect(job.note).toMatch(/^It used [\d.]+Mi of memory, more than the 10Mi that it asked for\.$/);
  expect(job.use?.peakMemory).toBeGreaterThan(10 * MIB);
});

test("processes count together, also one that has left the job's session and environment", async () => {
  const machine = await startMachine();
  const worker = "head -c 20M /dev/zero | env -i setsid dd bs=20M count=1 iflag=fullblock | sleep 600";
  const job = await machine.run(`${worker} & ${worker} & ${worker}`, asks(50));
  expect(job).toMatchObject({ state: "failed", note: expect.stringContaining("the 50Mi") });
});

test("pages that forked workers share count once, and a file that was written and read not at all", async () => {
  const machine = await startMachine();
  const workers = "for worker in 1 2 3 4 5 6 7 8 9 10; do (sleep 600; :) & done";
  const script = `head -c 150M /dev/zero >file; cat file >/dev/null; ${hold(15)}; ${workers}; echo >ready; wait`;
  const id = await machine.submit(script, asks(100));
  await machine.lines("ready");
  // It is stopped by a later measurement than the one that would have stopped the first.
  await machine.run(`${hold(5)}; sleep 600`, asks(2));

  expect(machine.history(id)).toEqual(["submitted", "started"]);
  expect(await until(() => machine.job(id).use?.peakMemory)).toBeLessThan(100 * MIB);
});

test("a job without --memory, or from before the upgrade, is measured but never stopped", async () => {
  const machine = await startMachine({ cpus: 1 });
  const script = `${hold(10)}; ${waitFor("go")}`;
  const ids = [await machine.submit(script), await machine.submit(script, asks(2))];
  await machine.stop();
  new Sqlite(join(machine.home, "headway.db")).exec("UPDATE submissions SET conduct = NULL").close();
  await machine.start({ cpus: 2 });

  await until(() => ids.every((id) => Number(machine.job(id).use?.peakMemory) > 10 * MIB));
  machine.touch("go");
  for (const id of ids) expect((await machine.ended(id)).state).toBe("succeeded");
});
