// Runs real jobs through a real server while it is killed at random, and then checks what the jobs themselves saw.
// The seed fixes the jobs and the faults. The machine's timing still varies from run to run.
// Usage: node bench/soak.js [faults] [memory] [--jobs 10000] [--kills 50] [--seed 1]

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { GPU, STRATEGY_NAMES } from "../dist/engine/index.js";
import { listPids, readVariable } from "../dist/local/launcher/proc.js";
import { inParallel, readLines, until, withServer } from "./local-server.js";
import { median, printFigure, printHeading } from "./support.js";

const FLAGS = ["--cpus", "8", "--gpus", "4", "--grace", "1s"];
const QUEUES = ["default", "other"];
const BACKLOG = 60;

/** Notes that it ran, and locks its GPUs. The children that it leaves behind inherit the locks. */
const PRELUDE = `
echo "$HEADWAY_JOB_ID \${RANK:-0}" >>ran
descriptor=3
IFS=,
for gpu in $CUDA_VISIBLE_DEVICES; do
  eval "exec $descriptor>gpu$gpu"
  flock -n $descriptor || echo "GPU $gpu was given to job $HEADWAY_JOB_ID while it was in use" >>clashes
  descriptor=$((descriptor + 1))
done
eval "$1"`;

const gpus = (count) => ({ resources: { [GPU]: count } });
const KINDS = [
  { share: 50, script: "exit 0" },
  { share: 10, script: "exit 7", exitCode: 7 },
  { share: 15, script: "sleep 0.02", options: gpus(1) },
  { share: 5, script: "sleep 0.1; exit 3", exitCode: 3, options: gpus(2) },
  { share: 5, script: "setsid --fork sleep 600", options: gpus(1) },
  { share: 5, script: "sleep 0.02", options: { ...gpus(1), replicas: 2 } },
  { share: 5, script: "exit 0", dependent: true },
  { share: 4, script: "timeout 600 sleep 600", options: gpus(1), cancelled: true },
  { share: 1, script: "trap '' TERM; sleep 600", cancelled: true },
];
const DECK = KINDS.flatMap((kind) => Array(kind.share).fill(kind));

/** Gives whole numbers below a bound, from the Park-Miller generator. */
function seeded(seed) {
  let state = ((Math.abs(seed) * 7919) % 2_147_483_646) + 1;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

function plan(jobs, kills, seed) {
  const below = seeded(seed);
  const pick = (items) => items[below(items.length)];
  return {
    steps: Array.from({ length: jobs }, () => ({
      kind: pick(DECK),
      queue: pick(QUEUES),
      priority: 1 + below(9),
      cancelAfterMs: below(150),
      strategy: below(50) === 0 ? pick(STRATEGY_NAMES) : undefined,
    })),
    faults: Array.from({ length: kills }, () => ({
      afterJobs: below(jobs),
      delayMs: below(20),
      withLauncher: below(3) === 0,
      againAfterMs: below(5) === 0 ? below(1000) : undefined,
    })).sort((a, b) => a.afterJobs - b.afterJobs),
  };
}

/** Tries again while the server is away. A submission whose answer was lost may or may not have been stored. */
async function insist(action) {
  const isOutage = (error) => ["ECONNREFUSED", "ECONNRESET", "EPIPE"].includes(error.code);
  const attempt = () =>
    action().then(
      (value) => ({ value }),
      (error) => (isOutage(error) ? undefined : Promise.reject(error)),
    );
  return (await until(attempt, { everyMs: 50 })).value;
}

async function submitAll(server, steps, acknowledged) {
  const cancellations = [];
  const cancel = (id) => insist(() => server.send("POST", `/jobs/${id}/cancel`));
  await inParallel(steps.length, 4, async (number) => {
    const { kind, queue, priority, cancelAfterMs, strategy } = steps[number];
    const unfinished = () => insist(() => server.count("pending,running"));
    if (number % 10 < 4) await until(async () => (await unfinished()) < BACKLOG, { everyMs: 50 });
    if (strategy) await insist(() => server.api("PATCH", `/queues/${queue}`, { strategy }));

    const after = kind.dependent ? acknowledged.slice(-1).map(({ id }) => id) : [];
    const name = `soak-${number}`;
    const env = { PATH: process.env.PATH, SOAK: server.dir };
    // The limit ends those copies of endless jobs whose acknowledgement was lost, and which nobody cancels.
    const options = { ...kind.options, name, queue, priority, after, env, limit: kind.cancelled ? 5 : 600 };
    const id = await insist(() => server.submit(["sh", "-c", PRELUDE, "soak", kind.script], options));
    const entry = { id, name, kind, after };
    acknowledged.push(entry);
    if (!kind.cancelled) return;
    const cancellation = sleep(cancelAfterMs).then(() => cancel(id));
    cancellations.push(cancellation.then(({ status }) => Object.assign(entry, { cancelTook: status < 300 })));
  });
  await Promise.all(cancellations);
}

async function injectFaults(server, faults, acknowledged) {
  for (const { afterJobs, delayMs, withLauncher, againAfterMs } of faults) {
    await until(() => acknowledged.length >= afterJobs);
    await sleep(delayMs);
    if (withLauncher) server.killLauncher();
    await server.stop("SIGKILL");
    if (againAfterMs !== undefined) {
      // Once more, while it recovers.
      server.spawn();
      await sleep(againAfterMs);
      await server.stop("SIGKILL");
    }
    await server.spawn().ready();
  }
}

function expectedEnd({ kind, after, cancelTook }, jobs) {
  if (kind.cancelled) return { state: cancelTook ? "cancelled" : "timeout" };
  if (after.some((id) => jobs.get(id)?.state !== "succeeded")) return { state: "cancelled" };
  return { state: kind.exitCode ? "failed" : "succeeded", exitCode: kind.exitCode ?? 0 };
}

function checkEnds(acknowledged, jobs) {
  return acknowledged.flatMap((entry) => {
    const job = jobs.get(entry.id);
    if (job?.name !== entry.name) return `Job ${entry.id} was lost, or its id was used again`;
    const { state, exitCode = job.exitCode } = expectedEnd(entry, jobs);
    if (job.state === state && job.exitCode === exitCode) return [];
    return `Job ${job.id} should be ${state} (${exitCode}), but is ${job.state} (${job.exitCode}): ${job.note}`;
  });
}

/** A task runs once, and once more for each time that its job was preempted. */
async function checkRuns(server, jobs) {
  const runs = new Map();
  for (const task of readLines(join(server.dir, "ran"))) runs.set(task, (runs.get(task) ?? 0) + 1);
  const problems = [];
  for (const [task, count] of runs) {
    const [id] = task.split(" ");
    if (!jobs.has(id)) problems.push(`Job ${id} ran, but the server does not know it`);
    if (count === 1 || !jobs.has(id)) continue;
    const { history } = await server.api("GET", `/jobs/${id}`);
    const allowed = 1 + history.filter(({ kind }) => kind === "preempted").length;
    if (count > allowed) problems.push(`Task ${task} ran ${count} times`);
  }
  for (const { id, state, replicas } of jobs.values()) {
    if (state === "succeeded" && !runs.has(`${id} ${replicas - 1}`)) problems.push(`Job ${id} never ran`);
  }
  return problems;
}

function checkNoProcessLeft(server) {
  return listPids()
    .filter((pid) => readVariable(pid, "SOAK") === server.dir)
    .map((pid) => `Process ${pid} was left over`);
}

export function soak({ jobs: count, kills, seed }) {
  return withServer(FLAGS, async (server) => {
    const { steps, faults } = plan(count, kills, seed);
    const acknowledged = [];
    await server.api("POST", "/queues", { name: QUEUES[1], preemption: "all" });
    await Promise.all([submitAll(server, steps, acknowledged), injectFaults(server, faults, acknowledged)]);
    await until(async () => (await server.count("pending,running")) === 0, { everyMs: 50 });

    const jobs = new Map((await server.api("GET", "/jobs")).jobs.map((job) => [job.id, job]));
    const problems = [
      ...checkEnds(acknowledged, jobs),
      ...(await checkRuns(server, jobs)),
      ...readLines(join(server.dir, "clashes")),
      ...checkNoProcessLeft(server),
    ];
    const preempted = [...jobs.values()].filter((job) => job.preemptedBy).length;
    return { problems: problems.map((problem) => `Seed ${seed}: ${problem}`), jobs: jobs.size, preempted };
  });
}

/** A restart would hide a leak, so memory is watched over a run of its own, without kills. */
function watchMemory({ jobs, seed }) {
  return withServer(FLAGS, async (server) => {
    await server.api("POST", "/queues", { name: QUEUES[1], preemption: "all" });
    const samples = [];
    const sampling = setInterval(() => samples.push(server.memoryMb()), 200);
    await submitAll(server, plan(jobs, 0, seed).steps, []).finally(() => clearInterval(sampling));
    const quarter = (number) =>
      median(samples.slice((samples.length * (number - 1)) / 4, (samples.length * number) / 4));
    return { second: quarter(2), last: quarter(4) };
  });
}

async function reportFaults(settings) {
  const { problems, jobs, preempted } = await soak(settings);
  for (const problem of problems) console.log(problem);
  console.log(`${jobs} jobs ended, of which ${preempted} were preempted on the way.`);
  printFigure({
    name: "Jobs lost, wrong or run twice, GPU clashes, processes left",
    value: problems.length,
    atMost: 0,
  });
}

async function reportMemory(settings) {
  const { second, last } = await watchMemory(settings);
  printFigure({
    name: "Memory in the last quarter, without kills",
    value: last,
    unit: "MB",
    baseline: { name: "in the second quarter", value: second },
    atMost: 1.15,
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const number = (preset) => ({ type: "string", default: String(preset) });
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { jobs: number(10_000), kills: number(50), seed: number(1) },
  });
  const settings = { jobs: Number(values.jobs), kills: Number(values.kills), seed: Number(values.seed) };
  printHeading(`Soak: ${settings.jobs} jobs, ${settings.kills} kills, seed ${settings.seed}`);
  for (const [name, report] of Object.entries({ faults: reportFaults, memory: reportMemory })) {
    if (positionals.length === 0 || positionals.includes(name)) await report(settings);
  }
}
