// Runs real jobs through a real server while it, its launcher and the jobs' wrappers are killed at random and GPUs
// come and go, and then checks what the jobs themselves saw.
// The seed fixes the jobs and the faults. The machine's timing still varies from run to run.
// Usage: node bench/soak.js [faults] [memory] [--jobs 10000] [--kills 50] [--seed 1]
// The long form: node bench/soak.js faults --kills 1000

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { GPU, STRATEGY_NAMES } from "../dist/engine/index.js";
import { listPids, readVariable } from "../dist/local/launcher/proc.js";
import { inParallel, readLines, until, withServer } from "./local-server.js";
import { median, printFigure, printHeading } from "./support.js";

const FLAGS = ["--cpus", "8", "--gpus", "4", "--grace", "1s"];
const MACHINE = { standInGpus: 4 };
const QUEUES = ["default", "other"];
const BACKLOG = 60;
/** By how many jobs the submitters may get ahead of a fault that is due. */
const LEAD = 10;
const VICTIMS = [
  ["server"],
  ["server", "launcher"],
  ["launcher"],
  ["wrappers"],
  ["launcher", "wrappers"],
  ["server", "launcher", "wrappers"],
];

/** Notes that it ran, and locks its task and its GPUs. The children that it leaves behind inherit the locks. */
const PRELUDE = `
task="$HEADWAY_JOB_ID \${RANK:-0}"
echo "$task" >>ran
exec 3>"lock $task"
flock -n 3 || echo "Task $task ran beside an earlier run of itself" >>clashes
descriptor=4
IFS=,
for gpu in $CUDA_VISIBLE_DEVICES; do
  [ -e "off-$gpu" ] && echo "$gpu was given to job $HEADWAY_JOB_ID while it was out of service" >>clashes
  [ -e "dead-$gpu" ] && exit 9
  eval "exec $descriptor>$gpu"
  flock -n $descriptor || echo "$gpu was given to job $HEADWAY_JOB_ID while it was in use" >>clashes
  descriptor=$((descriptor + 1))
done
eval "$1"`;

const gpus = (count) => ({ resources: { [GPU]: count } });
const KINDS = [
  { share: 42, script: "exit 0" },
  { share: 4, script: "exec env -i SOAK=$SOAK sleep 0.3", options: { retries: 1 } },
  { share: 4, script: "env -i SOAK=$SOAK setsid --fork sleep 600 >/dev/null 2>&1", options: gpus(1) },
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
      victims: pick(VICTIMS),
      wrappers: 1 + below(4),
      withHelpers: below(2) === 0,
      againAfterMs: below(5) === 0 ? below(1000) : undefined,
    })).sort((a, b) => a.afterJobs - b.afterJobs),
    nextOutage: () => ({
      index: below(MACHINE.standInGpus),
      state: pick(["failed", "foreign", "drained"]),
      forMs: below(1000),
    }),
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

async function submitAll(server, steps, acknowledged, faultsLeft = []) {
  const cancellations = [];
  const cancel = (id) => insist(() => server.send("POST", `/jobs/${id}/cancel`));
  await inParallel(steps.length, 4, async (number) => {
    const { kind, queue, priority, cancelAfterMs, strategy } = steps[number];
    await until(() => !(faultsLeft[0]?.afterJobs < number - LEAD));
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

/** Empties `faults`, and returns the ids of the jobs whose wrappers it killed. */
async function injectFaults(server, faults, acknowledged) {
  const struck = new Set();
  for (; faults.length > 0; faults.shift()) {
    if (faults.length % 100 === 0) console.log(`${faults.length} kills to go.`);
    const { afterJobs, delayMs, victims, wrappers, withHelpers, againAfterMs } = faults[0];
    await until(() => acknowledged.length >= afterJobs);
    await sleep(delayMs);
    if (victims.includes("launcher")) await server.killLauncher();
    if (victims.includes("server")) await server.stop("SIGKILL");
    if (victims.includes("wrappers"))
      for (const id of server.killWrappers(wrappers, withHelpers)) struck.add(id);
    if (!victims.includes("server")) continue;
    if (againAfterMs !== undefined) {
      // Once more, while it recovers.
      server.spawn();
      await sleep(againAfterMs);
      await server.stop("SIGKILL");
    }
    await server.spawn().ready();
  }
  return struck;
}

/** One GPU at a time fails, is taken by a stranger or is drained, and comes back. Returns how often. */
async function disturbGpus(server, nextOutage, goesOn) {
  const call = (...request) => insist(() => server.api(...request));
  let count = 0;
  for (; goesOn(); count++) {
    const { index, state, forMs } = nextOutage();
    const [dead, off] = ["dead", "off"].map((word) =>
      join(server.dir, `${word}-${server.smi.gpus[index].uuid}`),
    );
    const reaches = (check) =>
      until(async () => check((await call("GET", "/gpus")).gpus.find((gpu) => gpu.index === index)), {
        everyMs: 50,
      });

    if (state === "drained") await call("POST", "/gpus/drain", { indexes: [index] });
    else
      server.smi.set(
        index,
        state === "failed" ? { lost: "Unknown Error" } : { processes: [{ pid: process.pid }] },
      );
    if (state === "failed") writeFileSync(dead, "");
    await reaches((gpu) => gpu.state === state && gpu.jobs.length === 0);
    writeFileSync(off, "");
    await sleep(forMs);

    for (const path of [dead, off]) rmSync(path, { force: true });
    server.smi.set(index, {});
    if (state === "drained") await call("POST", "/gpus/resume", { indexes: [index] });
    await reaches((gpu) => gpu.note === null);
  }
  return count;
}

function expectedEnd({ kind, after, cancelTook }, jobs) {
  if (kind.cancelled) return { state: cancelTook ? "cancelled" : "timeout" };
  if (after.some((id) => jobs.get(id)?.state !== "succeeded")) return { state: "cancelled" };
  return { state: kind.exitCode ? "failed" : "succeeded", exitCode: kind.exitCode ?? 0 };
}

function checkEnds(acknowledged, jobs, struck) {
  return acknowledged.flatMap((entry) => {
    const job = jobs.get(entry.id);
    if (job?.name !== entry.name) return `Job ${entry.id} was lost, or its id was used again`;
    if (job.state === "lost" && struck.has(job.id)) return [];
    const { state, exitCode = job.exitCode } = expectedEnd(entry, jobs);
    if (job.state === state && job.exitCode === exitCode) return [];
    return `Job ${job.id} should be ${state} (${exitCode}), but is ${job.state} (${job.exitCode}): ${job.note}`;
  });
}

/** A task runs once, and again only after a preemption, a failed GPU or, with a retry, the loss of its wrapper. */
async function checkRuns(server, jobs, struck) {
  const runs = new Map();
  for (const task of readLines(join(server.dir, "ran"))) runs.set(task, (runs.get(task) ?? 0) + 1);
  const problems = [];
  for (const [task, count] of runs) {
    const [id] = task.split(" ");
    if (!jobs.has(id)) problems.push(`Job ${id} ran, but the server does not know it`);
    if (count === 1 || !jobs.has(id)) continue;
    const { history } = await server.api("GET", `/jobs/${id}`);
    const causes = ["preempted", "gpu-failed", ...(struck.has(id) ? ["retrying"] : [])];
    const allowed = 1 + history.filter(({ kind }) => causes.includes(kind)).length;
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
  return withServer(
    FLAGS,
    async (server) => {
      const { steps, faults, nextOutage } = plan(count, kills, seed);
      const acknowledged = [];
      await server.api("POST", "/queues", { name: QUEUES[1], preemption: "all" });
      const [struck, outages] = await Promise.all([
        injectFaults(server, faults, acknowledged),
        disturbGpus(server, nextOutage, () => acknowledged.length < count),
        submitAll(server, steps, acknowledged, faults),
      ]);
      await until(async () => (await server.count("pending,running")) === 0, { everyMs: 50 });

      const jobs = new Map((await server.api("GET", "/jobs")).jobs.map((job) => [job.id, job]));
      const problems = [
        ...checkEnds(acknowledged, jobs, struck),
        ...(await checkRuns(server, jobs, struck)),
        ...readLines(join(server.dir, "clashes")),
        ...checkNoProcessLeft(server),
      ];
      const preempted = [...jobs.values()].filter((job) => job.preemptedBy).length;
      return {
        problems: problems.map((problem) => `Seed ${seed}: ${problem}`),
        jobs: jobs.size,
        preempted,
        struck: struck.size,
        outages,
      };
    },
    MACHINE,
  );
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
  const { problems, jobs, preempted, struck, outages } = await soak(settings);
  for (const problem of problems) console.log(problem);
  console.log(
    `${jobs} jobs ended, of which ${preempted} were preempted and ${struck} lost a wrapper on the way.`,
  );
  console.log(`A GPU went out of service ${outages} times.`);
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
