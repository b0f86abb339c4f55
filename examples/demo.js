// `npm run demo [-- --port N]`: a real server with an example workload, to try the console on.
// Its GPUs and its past are made up, and its jobs only print and sleep. Stopping it leaves nothing behind.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { addPastRuns } from "./demo/past-runs.js";
import { StandInGpus } from "./demo/stand-in-gpus.js";
import { between, PRETEND_TRAINING, pastWeek, pick, QUEUES, resourcesFor, TEAMS } from "./demo/workload.js";

const HEADWAY = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const GPUS = 24;
const MACHINE = ["--cpus", "192", "--memory", "1536Gi"];
const NOTICE = `Demo: an example workload on ${GPUS} pretend GPUs, with a made-up past. The jobs only print and sleep.`;
const ARRIVAL_MS = 3000;

const { values: flags } = parseArgs({ options: { port: { type: "string", default: "0" } } });
const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());

const home = await mkdtemp(join(tmpdir(), "headway-demo-"));
const script = join(home, "pretend-to-train.sh");
const smi = new StandInGpus(join(home, "smi"), GPUS, "Pretend GPU");
addPastRuns(join(home, "headway.db"), pastWeek(Math.floor(Date.now() / 1000)));
// In a process group of its own, so that Ctrl-C leaves it up until it has cancelled its jobs.
const server = spawn(
  process.execPath,
  [HEADWAY, "serve", "--port", flags.port, "--notice", NOTICE, ...MACHINE],
  {
    env: { ...smi.env, HEADWAY_HOME: home },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  },
);
const serverClosed = once(server, "close");
const serverRuns = () => server.exitCode === null && server.signalCode === null;
let serverOutput = "";
server.stderr.on("data", (chunk) => {
  serverOutput = (serverOutput + chunk).slice(-2000);
});
let address;
let submitted = 0;

async function waitForServer() {
  while (serverRuns()) {
    const text = await readFile(join(home, "server.json"), "utf8").catch(() => undefined);
    if (text) return JSON.parse(text);
    await sleep(50);
  }
  throw new Error("The server did not start.");
}

async function call(method, path, body) {
  const response = await fetch(`${address.url}/api/v1${path}`, {
    method,
    headers: {
      authorization: `Bearer ${address.token}`,
      ...(body && { "content-type": "application/json" }),
    },
    body: body && JSON.stringify(body),
  });
  const answer = response.status === 204 ? undefined : await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

function submit(team, size) {
  const seconds = between(...team.seconds);
  const exitCode = Math.random() < 0.06 ? 1 : 0;
  submitted += 1;
  return call("POST", "/jobs", {
    name: `${pick(team.names)}-${submitted}`,
    queue: team.queue,
    priority: pick(team.priorities),
    resources: resourcesFor(size),
    limit: Math.ceil((seconds * 1.2 + 5) / 15) * 15,
    command: ["sh", script, String(seconds), String(exitCode)],
    cwd: home,
    env: { PATH: process.env.PATH },
  });
}

async function setTheScene() {
  await writeFile(script, PRETEND_TRAINING);
  await call("POST", "/apply", { queues: QUEUES });
  for (const part of ["running", "waiting"]) {
    for (const team of TEAMS) {
      for (const size of team.opening[part]) await submit(team, size);
    }
  }
}

/** Keeps each line about as long as it began. */
async function topUp() {
  const { queues } = await call("GET", "/queues");
  for (const team of TEAMS) {
    const queue = queues.find(({ name }) => name === team.queue);
    if (!queue || queue.waiting >= team.opening.waiting.length) continue;
    // Whoever is trying the console may have closed the queue or lowered its capability.
    await submit(team, pick(team.sizes)).catch(() => {});
  }
}

/** One job in seven leaves its GPUs idle. */
async function pretendToCompute() {
  const { gpus } = await call("GET", "/gpus");
  for (const { index, holders } of gpus) {
    const isBusy = holders.some(({ id }) => id % 7 !== 0);
    smi.set(index, isBusy ? { utilization: between(70, 99), memory: 4000 + 1800 * (holders[0].id % 9) } : {});
  }
}

/** A stopped server leaves its jobs running, so they go first. */
async function cancelEverything() {
  await call("POST", "/jobs/cancel", { filter: { user: null } });
  while ((await call("GET", "/jobs?state=running&limit=1")).total > 0) await sleep(100);
}

try {
  address = await waitForServer();
  await setTheScene();
  const link = await call("POST", "/sign-in-links");
  console.error(`${NOTICE}\nOpen this link, which signs you in once:\n`);
  console.log(address.url + link.path);
  console.error(`\nFor the command line, in another terminal:\n\n  export HEADWAY_HOME=${home}`);
  console.error("  npx headway queues\n  npx headway console    # a new link\n\nCtrl-C stops the demo.");
  while (!stopping.signal.aborted) {
    await topUp();
    await pretendToCompute();
    await sleep(ARRIVAL_MS, undefined, { signal: stopping.signal }).catch(() => {});
  }
} catch (error) {
  console.error(`${error.message}\n${serverOutput}`);
  process.exitCode = 1;
} finally {
  if (address && serverRuns()) await cancelEverything();
  server.kill();
  await serverClosed;
  await rm(home, { recursive: true, force: true });
}
