// How long client commands take from start to exit, against a bare start of Node, and Slurm's against ours.
// Usage: node bench/client.js [ROUNDS]

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { interleave, printFigure, printHeading, timeMs } from "./support.js";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const TEAMS = fileURLToPath(new URL("../examples/teams.yaml", import.meta.url));
const BASELINE = "node -e 0";
const COMMANDS = {
  submit: ["submit", "--", "true"],
  jobs: ["jobs"],
  why: ["why", "20"],
  queues: ["queues"],
  logs: ["logs", "1"],
  "queue set": ["queue", "set", "default", "--weight", "2"],
  apply: ["apply", "-f", TEAMS],
};

const home = mkdtempSync(join(tmpdir(), "headway-bench-"));
const env = { PATH: process.env.PATH, HEADWAY_HOME: home };

function run(program, ...args) {
  const { status, stderr } = spawnSync(program, args, { env, cwd: home, encoding: "utf8" });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed: ${stderr}`);
}

function node(...args) {
  run(process.execPath, ...args);
}

/** One job has finished, one runs and 50 wait, so that listings and forecasts have work to do. */
function fillQueue() {
  node(CLI, "submit", "--wait", "--", "echo", "done");
  node(CLI, "submit", "--gpus", "4", "--time", "1h", "--", "sleep", "600");
  for (let i = 0; i < 50; i++) node(CLI, "submit", "--gpus", "6", "--time", "1h", "--", "true");
}

async function measure(rounds) {
  const contenders = Object.entries(COMMANDS).map(([name, args]) => [
    name,
    () => timeMs(() => node(CLI, ...args)),
  ]);
  const medians = await interleave(
    { [BASELINE]: () => timeMs(() => node("-e", "0")), ...Object.fromEntries(contenders) },
    { rounds, warmUps: 2 },
  );
  printHeading(`Client commands, with 50 jobs waiting: median of ${rounds}`);
  const baseline = { name: BASELINE, value: medians[BASELINE] };
  for (const name of Object.keys(COMMANDS)) {
    printFigure({ name: `headway ${name}`, value: medians[name], unit: "ms", baseline, atMost: 4 });
  }
}

/** The jobs are held, so that none runs while the next command is timed. */
async function measureSlurm(rounds) {
  node(CLI, "slurm", "install", join(home, "bin"));
  writeFileSync(join(home, "job.sh"), "#!/bin/sh\n#SBATCH --gres=gpu:1 --time=60 --hold\ntrue\n");
  const pairs = [
    { theirs: ["squeue"], ours: ["jobs"] },
    { theirs: ["sbatch", "job.sh"], ours: ["submit", "--gpus", "1", "--time", "1h", "--hold", "--", "true"] },
  ];
  printHeading(`Slurm's commands: median of ${rounds}`);
  for (const {
    theirs: [name, ...args],
    ours,
  } of pairs) {
    const medians = await interleave(
      {
        theirs: () => timeMs(() => run(join(home, "bin", name), ...args)),
        ours: () => timeMs(() => node(CLI, ...ours)),
      },
      { rounds, warmUps: 2 },
    );
    const baseline = { name: `headway ${ours[0]}`, value: medians.ours };
    printFigure({ name, value: medians.theirs, unit: "ms", baseline, atMost: 1.2 });
  }
}

const flags = ["--port", "0", "--cpus", "8", "--gpus", "8", "--log-level", "error"];
const server = spawn(process.execPath, [CLI, "serve", ...flags], { env, stdio: "inherit" });
const stopped = once(server, "exit");
try {
  while (!existsSync(join(home, "server.json")) && server.exitCode === null) await sleep(20);
  fillQueue();
  const rounds = Number(process.argv[2] ?? 21);
  await measure(rounds);
  await measureSlurm(rounds);
} finally {
  // Jobs outlive their server.
  spawnSync(process.execPath, [CLI, "cancel", "2"], { env });
  spawnSync(process.execPath, [CLI, "wait", ...Array.from({ length: 52 }, (_, i) => String(i + 1))], { env });
  server.kill();
  await stopped;
  rmSync(home, { recursive: true, force: true });
}
