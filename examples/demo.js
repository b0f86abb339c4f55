// `npm run demo [-- --port N]`: a real server with an example workload, to try the console on.
// Its GPUs are only counted, and its jobs only print and sleep. Stopping it leaves nothing behind.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const HEADWAY = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const MACHINE = ["--gpus", "24", "--cpus", "192", "--memory", "1536Gi"];
const NOTICE = "Demo: an example workload on 24 pretend GPUs. The jobs only print and sleep.";
const ARRIVAL_MS = 3000;

const gpus = (count) => ({ "nvidia.com/gpu": count });

const QUEUES = [
  { name: "research", weight: 2, deserved: gpus(15) },
  { name: "pretraining", parent: "research", strategy: "backfill", deserved: gpus(8) },
  { name: "experiments", parent: "research", strategy: "balance", patience: 45, deserved: gpus(4) },
  { name: "sweeps", parent: "research", strategy: "adaptive", deserved: gpus(3), capability: gpus(8) },
  { name: "product", deserved: gpus(9), capability: gpus(12) },
  { name: "fine-tuning", parent: "product", strategy: "intelligent", agingInterval: 20, deserved: gpus(5) },
  { name: "evaluation", parent: "product", strategy: "priority-based-fifo", deserved: gpus(4) },
];

// `opening` gives the GPUs of each queue's first jobs, so that every strategy has something to show at once.
const TEAMS = [
  {
    queue: "pretraining",
    names: ["lm-7b", "lm-1b", "vit-large", "moe-probe", "distil"],
    opening: { running: [4, 2], waiting: [8, 4, 2, 4, 2, 8] },
    sizes: [2, 2, 4, 4, 8],
    seconds: [90, 240],
    priorities: [5],
  },
  {
    queue: "experiments",
    names: ["ablate", "long-ctx", "rope", "dropout", "tokenize", "warmup"],
    opening: { running: [2, 1], waiting: [8, 6, 1, 2, 1, 4, 1, 2, 1, 1, 2] },
    sizes: [1, 1, 1, 2, 2, 4, 6],
    seconds: [30, 120],
    priorities: [3],
  },
  {
    queue: "sweeps",
    names: ["lr-sweep", "wd-sweep", "seed"],
    opening: { running: [1, 1, 1, 1, 1, 1], waiting: [1, 2, 1, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2, 1] },
    sizes: [1, 1, 1, 2],
    seconds: [10, 60],
    priorities: [1],
  },
  {
    queue: "fine-tuning",
    names: ["lora", "sft-chat", "dpo", "reward"],
    opening: { running: [4, 2], waiting: [2, 1, 4, 2, 1, 2, 1] },
    sizes: [1, 1, 2, 2, 4],
    seconds: [40, 150],
    priorities: [1, 1, 2, 3, 4, 8],
  },
  {
    queue: "evaluation",
    names: ["nightly", "safety", "latency", "regress"],
    opening: { running: [2], waiting: [4, 1, 1, 2, 1] },
    sizes: [1, 1, 2, 4],
    seconds: [20, 90],
    priorities: [5],
  },
];

// Its arguments are the seconds to run for and the exit code.
const PRETEND_TRAINING = `
echo "Example job $HEADWAY_JOB_ID on pretend GPUs $CUDA_VISIBLE_DEVICES"
step=0
while [ $step -lt $1 ]; do
  echo "step $step/$1  loss 0.$((100 + 8000 / (step + 9)))"
  sleep 2
  step=$((step + 2))
done
[ $2 = 0 ] && echo "done" || echo "example failure: the loss diverged" >&2
exit $2`;

const pick = (choices) => choices[Math.floor(Math.random() * choices.length)];
const between = (low, high) => Math.round(low + Math.random() * (high - low));

const { values: flags } = parseArgs({ options: { port: { type: "string", default: "0" } } });
const stopping = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());

const home = await mkdtemp(join(tmpdir(), "headway-demo-"));
const script = join(home, "pretend-to-train.sh");
// In a process group of its own, so that Ctrl-C leaves it up until it has cancelled its jobs.
const server = spawn(
  process.execPath,
  [HEADWAY, "serve", "--port", flags.port, "--notice", NOTICE, ...MACHINE],
  {
    env: { PATH: process.env.PATH, HEADWAY_HOME: home, CUDA_VISIBLE_DEVICES: "" },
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
    resources: { ...gpus(size), cpu: 6 * size, memory: size * pick([32, 48]) * 2 ** 30 },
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

/** A stopped server leaves its jobs running, so they go first. Waiting ones must not start meanwhile. */
async function cancelEverything() {
  for (;;) {
    const { jobs } = await call("GET", "/jobs?state=pending,running");
    if (jobs.length === 0) return;
    const waiting = jobs.filter((job) => job.state === "pending");
    const cancel = (job) => call("POST", `/jobs/${job.id}/cancel`);
    // A job may end by itself first.
    await Promise.allSettled((waiting.length > 0 ? waiting : jobs).map(cancel));
    await sleep(100);
  }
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
