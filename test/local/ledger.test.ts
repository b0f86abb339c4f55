import { utimesSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { GPU } from "../../src/engine/index.js";
import { startServer } from "../support/server.js";
import { killGroup, startMachine, until, waitFor } from "./machine.js";

const ALL_TIME = { since: 0, until: Infinity };
/** The end of a job that no launcher saw comes from /proc/uptime, which ticks in hundredths. */
const TICK = 0.02;

test("the ledger has exactly the runs that the jobs recorded, through kills, retries and preemptions", async () => {
  const plans = fc.record({
    jobs: fc.array(
      fc.record({ gpus: fc.integer({ min: 1, max: 2 }), failures: fc.nat(2), priority: fc.nat(3) }),
      {
        minLength: 5,
        maxLength: 7,
      },
    ),
    killAfter: fc.nat(4),
  });
  const seen = new Set<string>();
  const agrees = fc.asyncProperty(plans, async ({ jobs, killAfter }) => {
    const server = await startServer(["--cpus", "8", "--gpus", "2"]);
    try {
      await server.api("PATCH", "/queues/default", { preemption: "priority" });
      for (const [place, { gpus, failures, priority }] of jobs.entries()) {
        const script = `trap 'echo "end $(date +%s.%N)"' EXIT; trap 'exit 143' TERM; echo "start $(date +%s.%N)"
          sleep 0.2; echo >>tries$HEADWAY_JOB_ID; [ $(wc -l <tries$HEADWAY_JOB_ID) -gt ${failures} ]`;
        const id = await server.submit(script, { resources: { [GPU]: gpus }, priority, retries: 2 });
        await until(async () => (await server.job(id)).state === "pending" || server.output(id));
        if (place === killAfter) await server.kill().then(() => server.start());
      }
      await until(async () => (await server.jobs("state=pending,running")).length === 0);

      const { runs } = await server.api("GET", "/runs");
      let gpuSeconds = 0;
      for (const { id, resources, history } of await Promise.all(
        jobs.map((_, it) => server.job(`${it + 1}`)),
      )) {
        const own = runs.filter((run) => run.id === id);
        const spans = own.map((run) => [run.startedAt, run.finishedAt].map((it) => Date.parse(it) / 1000));
        const stamps = (await server.output(id)).match(/(?<=^(start|end) )[\d.]+/gm)?.map(Number) ?? [];
        const stampsIn = spans.map(([from, to]) =>
          stamps.filter((at) => at >= from - 0.001 && at <= to + TICK),
        );
        expect(own).toHaveLength(history.filter(({ kind }) => kind === "started").length);
        expect(new Set(stampsIn.flat()).size, `job ${id} ran outside its runs`).toBe(stamps.length);
        for (const [place, run] of own.entries()) {
          // Only a preemption can come before a job's first command.
          if (run.state !== "preempted") expect(stampsIn[place].length).toBeGreaterThanOrEqual(2);
          gpuSeconds += resources[GPU] * (spans[place][1] - spans[place][0]);
          seen.add(run.state);
        }
      }
      const { usage } = await server.api("GET", "/usage");
      expect(usage).toMatchObject([{ jobs: jobs.length, seconds: { [GPU]: expect.closeTo(gpuSeconds, 1) } }]);
      const metrics = await (
        await fetch(`${server.url}/metrics`, { headers: { authorization: `Bearer ${server.token}` } })
      ).text();
      expect(Number(/^headway_usage_seconds_total.*gpu"} (.*)/m.exec(metrics)?.[1])).toBeCloseTo(
        gpuSeconds,
        1,
      );
    } finally {
      await server.dispose();
    }
  });
  await fc.assert(agrees, { seed: 3, numRuns: 3, endOnFailure: true });
  expect([...seen].sort()).toEqual(["failed", "preempted", "succeeded"]);
}, 120_000);

test("a period gets its part of each run, counts a retried job once, and outlives pruning", async () => {
  const machine = await startMachine({ gpus: 4 });
  await machine.run("sleep 0.1; exit 1", { gpus: 2, replicas: 2, retries: 1 });
  const [first, second] = await machine.runs();
  await machine.restart({ keepFor: 0 });
  await until(() => machine.backend.findJob("1") === undefined);

  const use = (since: number, until: number) => machine.backend.ledger.use({ since, until });
  const gpuSeconds = (seconds: number) => [{ jobs: 1, seconds: { [GPU]: expect.closeTo(4 * seconds, 4) } }];
  expect(await use(first.finishedAt - 0.05, second.startedAt + 0.03)).toMatchObject(gpuSeconds(0.08));
  expect(await use(second.finishedAt - 0.01, Infinity)).toMatchObject(gpuSeconds(0.01));
  expect(await use(0, first.startedAt)).toEqual([]);
});

test("a running job counts as it runs, and not for the time that the machine was off", async () => {
  const machine = await startMachine();
  await machine.submit(`cut -d" " -f6 /proc/$$/stat >session; ${waitFor("never")}`, { cpus: 2 });
  const [session] = await machine.pids("session");
  const { startedAt = 0 } = machine.job("1");
  const now = machine.backend.now();
  expect(await machine.backend.ledger.use({ since: 0, until: now })).toMatchObject([
    { jobs: 1, seconds: { cpu: expect.closeTo(2 * (now - startedAt), 6) } },
  ]);

  await machine.stop();
  killGroup(session);
  const database = new Sqlite(join(machine.home, "headway.db"));
  database
    .exec("UPDATE jobs SET run = json_set(run, '$.bootId', 'earlier'), started_at = started_at - 5000")
    .close();
  utimesSync(join(machine.home, "alive"), startedAt - 4000, startedAt - 4000);
  await machine.start();
  await machine.reaches("1", "lost");
  expect(await machine.backend.ledger.use(ALL_TIME)).toMatchObject([
    { seconds: { cpu: expect.closeTo(2000, 1) } },
  ]);
});

test("fair share knows after a restart who has used what, also of jobs that were pruned", async () => {
  const machine = await startMachine({ cpus: 1 });
  await machine.queues({ name: "root", fairShare: "past-use" }, { name: "heavy" }, { name: "light" });
  await machine.run("sleep 0.5", { queue: "heavy" });
  await machine.run("true", { queue: "light" });
  await machine.restart({ keepFor: 0 });
  await until(() => machine.backend.findJob("1") === undefined);
  await machine.restart({ keepFor: undefined });

  await machine.submit(waitFor("go"));
  for (const queue of ["heavy", "light"]) await machine.submit(`echo ${queue} >>order`, { queue });
  machine.touch("go");
  expect(await machine.lines("order", 2)).toEqual(["light", "heavy"]);
});
