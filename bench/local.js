// Speed and memory on one machine, through a real server with its usual durable commits.
// Usage: node bench/local.js [throughput] [gap] [idle] [memory] [--jobs 1000] [--waiting 100000] [--rounds 5]

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { gapsMs, inParallel, stampedScript, until, withServer } from "./local-server.js";
import { interleave, median, printFigure, printHeading, timeMs } from "./support.js";

const SLOTS = 8;
const GAP_JOBS = 30;
const IDLE_JOBS = 64;
const IDLE_SECONDS = 30;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    jobs: { type: "string", default: "1000" },
    waiting: { type: "string", default: "100000" },
    rounds: { type: "string", default: "5" },
  },
});
const [jobs, waiting, rounds] = [values.jobs, values.waiting, values.rounds].map(Number);

const indexes = (count) => [...Array(count).keys()];

/** From the first submission to the last job's end. */
function throughput() {
  return withServer(["--cpus", String(SLOTS)], async (server) => {
    const perSecond = (work) => async () => jobs / ((await timeMs(work)) / 1000);
    const rates = await interleave(
      {
        xargs: perSecond(() => {
          spawnSync("xargs", [`-P${SLOTS}`, "-n1", "sh", "-c", "true"], { input: indexes(jobs).join("\n") });
        }),
        array: perSecond(async () => {
          await server.succeeded(await server.submit(["true"], { array: { indexes: indexes(jobs) } }));
        }),
        separate: perSecond(async () => {
          await inParallel(jobs, SLOTS, () => server.submit(["true"]));
          await until(async () => (await server.count("pending,running")) === 0, { everyMs: 25 });
        }),
      },
      { rounds, warmUps: 1 },
    );
    if ((await server.count("succeeded")) !== 2 * jobs * (rounds + 1)) throw new Error("Some jobs failed.");

    const target = {
      unit: "jobs/s",
      baseline: { name: `xargs -P${SLOTS}`, value: rates.xargs },
      atLeast: 0.15,
    };
    printFigure({ name: `${jobs} \`true\` jobs as an array`, value: rates.array, ...target });
    printFigure({ name: `${jobs} \`true\` jobs, a request each`, value: rates.separate, ...target });
  });
}

/** As the jobs see it: from one's last command to the next one's first. */
function gap() {
  return withServer(["--cpus", "1"], async (server) => {
    const stamps = join(server.dir, "stamps");
    const { ours, bare } = await interleave(
      {
        ours: async () => {
          rmSync(stamps, { force: true });
          const array = { indexes: indexes(GAP_JOBS) };
          await server.succeeded(await server.submit(["sh", "-c", stampedScript(stamps)], { array }));
          return median(gapsMs(stamps));
        },
        bare: async () => {
          const samples = [];
          const bareSpawn = () => once(spawn("sh", ["-c", "true"], { stdio: "ignore" }), "exit");
          while (samples.length < GAP_JOBS) samples.push(await timeMs(bareSpawn));
          return median(samples);
        },
      },
      { rounds, warmUps: 1 },
    );
    const baseline = { name: "spawn of `sh -c true`", value: bare };
    printFigure({ name: "One job's end to the next start", value: ours, unit: "ms", baseline, atMost: 10 });
  });
}

/** CPU time while nothing happens. Each job has a GPU, a limit on memory and three processes. */
function idle() {
  const measure = async (server) => {
    const resources = { cpu: 1, memory: 2 ** 26, "nvidia.com/gpu": 1 };
    await server.submit(["sh", "-c", "sleep 3600 | sleep 3600"], {
      resources,
      array: { indexes: indexes(IDLE_JOBS) },
    });
    for (const name of [`${IDLE_JOBS} running jobs`, "The same, adopted after a restart"]) {
      // V8 tidies up for some seconds after a start.
      await sleep(15_000);
      if ((await server.count("running")) !== IDLE_JOBS) throw new Error("Not all jobs run.");
      const before = server.cpuSeconds();
      await sleep(IDLE_SECONDS * 1000);
      const value = (100 * (server.cpuSeconds() - before)) / IDLE_SECONDS;
      printFigure({ name, value, unit: "% of a core", atMost: 2 });
      await server.stop();
      await server.spawn().ready();
    }
  };
  return withServer(["--cpus", String(IDLE_JOBS), "--memory", "64Gi"], measure, { standInGpus: IDLE_JOBS });
}

/** The worst case: no array, so each job has a command and a name of its own. */
function memory() {
  return withServer(["--cpus", "1"], async (server) => {
    const idle = server.memoryMb();
    await server.submit(["sleep", "3600"]);
    const submitMs = await timeMs(() =>
      inParallel(waiting, 64, (index) =>
        server.submit(["python", "train.py", `--seed=${index}`], { name: `run-${index}` }),
      ),
    );
    printFigure({
      name: "Durable submits, 64 clients",
      value: waiting / (submitMs / 1000),
      unit: "a second",
    });
    printFigure({ name: "Memory when idle, server and launcher", value: idle, unit: "MB" });
    if ((await server.api("GET", "/jobs?state=pending")).jobs.length !== waiting)
      throw new Error("Jobs are missing.");
    printFigure({
      name: `With ${waiting} jobs waiting, all listed once`,
      value: server.memoryMb(),
      unit: "MB",
      atMost: 400,
    });

    // A forecast runs on a copy of the line, which is dropped when nobody has asked for two minutes.
    await server.api("GET", "/jobs/2");
    printFigure({ name: "While a forecast is kept for them", value: server.memoryMb(), unit: "MB" });

    await server.stop("SIGKILL");
    const restartMs = await timeMs(() => server.spawn().ready());
    if ((await server.count("pending")) !== waiting) throw new Error("Jobs were lost.");
    printFigure({ name: "Restart after kill -9 with those jobs", value: restartMs, unit: "ms" });
    printFigure({ name: "Memory after the restart", value: server.memoryMb(), unit: "MB", atMost: 400 });
  });
}

printHeading("One machine");
for (const [name, measure] of Object.entries({ throughput, gap, idle, memory })) {
  if (positionals.length === 0 || positionals.includes(name)) await measure();
}
