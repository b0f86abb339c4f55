// Headway, Slurm and pueue in one run, each with 8 slots and each driven by its own command line.
// Usage, as root: node bench/peers.js [--only slurm,slurm-tuned,pueue] [--jobs 200] [--waiting 1000] [--samples 5]
// Needs `pueue` and `pueued` on the PATH (conda-forge has them), and Debian's slurm-wlm, munge and iproute2.
// Slurm listens on every interface, so the whole run moves into a network namespace that has only loopback.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { CLI, gapsMs, inParallel, readLines, stampedScript, until, withServer } from "./local-server.js";
import {
  answers,
  client,
  inOwnNetwork,
  isIsolated,
  SLURM_PROGRAMS,
  SLURM_TUNING,
  withDaemons,
  withSlurm,
} from "./real-slurm.js";
import { median, printFigure, printHeading, timeMs } from "./support.js";

const SLOTS = 8;
/** The longest period in which a peer looks for work: Slurm's `batch_sched_delay`. */
const LONGEST_TICK_MS = 3000;

const { values } = parseArgs({
  options: {
    only: { type: "string", default: "slurm,slurm-tuned,pueue" },
    jobs: { type: "string", default: "200" },
    waiting: { type: "string", default: "1000" },
    samples: { type: "string", default: "5" },
  },
});
const [jobs, waiting, samples] = [values.jobs, values.waiting, values.samples].map(Number);

// Each contender hands `measure` the same few verbs. `add` submits `count` copies of a script in the quickest
// way that the tool has. Under `oneAtATime`, jobs run one after another.

function headway(measure) {
  return withServer(["--cpus", String(SLOTS)], (server) => {
    const run = (...args) => client(server.env, server.dir)(process.execPath, CLI, ...args);
    let cpus = 1;
    return measure({
      dir: server.dir,
      add: (script, count) =>
        run(
          "submit",
          `--cpus=${cpus}`,
          ...(count > 1 ? [`--array=1-${count}`] : []),
          "--",
          "sh",
          "-c",
          script,
        ),
      oneAtATime: () => {
        cpus = SLOTS;
      },
      list: () => run("jobs"),
    });
  });
}

function slurm(measure, tuning = "") {
  const settings = `MaxArraySize=${Math.max(jobs, waiting) + 1}
    MaxJobCount=${2 * (jobs + waiting) + 1000}
    ${tuning}`;
  return withSlurm({ node: `CPUs=${SLOTS}`, settings }, ({ dir, run }) => {
    let cpus = 1;
    return measure({
      dir,
      add: (script, count) =>
        run("sbatch", `-c${cpus}`, ...(count > 1 ? [`--array=1-${count}`] : []), "--wrap", script),
      oneAtATime: () => {
        cpus = SLOTS;
      },
      list: () => run("squeue", "--array"),
    });
  });
}

function pueue(measure) {
  return withDaemons(async (dir, start) => {
    // It stores each task's environment, and rewrites all of its state on every change. A small one is kind to it.
    const env = { PATH: process.env.PATH, HOME: dir, XDG_RUNTIME_DIR: dir };
    const run = (...args) => client(env, dir)("pueue", ...args);
    start(env, "pueued");
    await until(() => answers(run("parallel", String(SLOTS))), { everyMs: 100, withinMs: 30_000 });
    try {
      return await measure({
        dir,
        add: (script, count) => inParallel(count, 4, () => run("add", "--", script)),
        oneAtATime: () => run("parallel", "1"),
        list: () => run("status"),
      });
    } finally {
      await run("kill", "--all");
    }
  });
}

/** Ends and starts are read from files that the jobs write, so no tool is polled while it is timed. */
async function measure({ dir, add, oneAtATime, list }) {
  const written = (name, count) =>
    until(() => readLines(join(dir, name)).length >= count, { withinMs: 900_000 });

  const latencies = [];
  for (let sample = 1; sample <= samples; sample++) {
    // A submission right after a start would always just miss a peer's tick.
    await sleep((LONGEST_TICK_MS * (sample - 0.5)) / samples);
    const submittedAt = performance.timeOrigin + performance.now();
    await add("date +%s%N >>starts", 1);
    await written("starts", sample);
    latencies.push(Number(readLines(join(dir, "starts")).at(-1)) / 1e6 - submittedAt);
  }

  const batchMs = await timeMs(() => Promise.all([add("echo >>done", jobs), written("done", jobs)]));

  await oneAtATime();
  await add(stampedScript("stamps"), samples + 1);
  await written("stamps", 2 * (samples + 1));

  await add("exec sleep 3600", 1);
  await add("true", waiting);
  const listings = [];
  while (listings.length < samples) listings.push(await timeMs(list));

  return {
    latency: median(latencies),
    gap: median(gapsMs(join(dir, "stamps"))),
    rate: jobs / (batchMs / 1000),
    listing: median(listings),
  };
}

const PEERS = {
  slurm: { needs: SLURM_PROGRAMS, run: slurm, isolated: true },
  "slurm-tuned": { needs: SLURM_PROGRAMS, run: (use) => slurm(use, SLURM_TUNING), isolated: true },
  pueue: { needs: ["pueue", "pueued"], run: pueue },
};

const FIGURES = {
  latency: { name: "Submit command to start", unit: "ms" },
  gap: { name: "One job's end to the next start", unit: "ms" },
  rate: { name: `${jobs} trivial jobs`, unit: "jobs/s" },
  listing: { name: `List ${waiting} waiting jobs`, unit: "ms" },
};

function whySkipped({ needs, isolated }) {
  const missing = needs.filter((program) => spawnSync("which", [program]).status !== 0);
  if (missing.length > 0) return `${missing.join(", ")} not on the PATH`;
  return isolated && !isIsolated ? "it needs root, for a network namespace" : undefined;
}

async function compare() {
  printHeading(`Headway and its peers, on ${SLOTS} slots`);
  const ours = await headway(measure);
  for (const [key, figure] of Object.entries(FIGURES)) printFigure({ ...figure, value: ours[key] });
  for (const [name, contender] of Object.entries(PEERS)) {
    if (!values.only.split(",").includes(name)) continue;
    const skipped = whySkipped(contender);
    console.log(skipped ? `\nSkipped ${name}: ${skipped}.` : `\nHeadway against ${name}`);
    if (skipped) continue;
    const theirs = await contender.run(measure);
    for (const [key, figure] of Object.entries(FIGURES)) {
      printFigure({ ...figure, value: ours[key], baseline: { name, value: theirs[key] } });
    }
  }
}

await inOwnNetwork(compare);
