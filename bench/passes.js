// The engine's hardest single passes, in CPU time. node bench/passes.js [CASE...]
// NODES=100 makes a smaller cluster, for a quick look. The targets are for the full size.

import assert from "node:assert/strict";
import { Engine, GPU } from "../dist/engine/index.js";
import { cpuMs, interleave, printFigure, printHeading, runNamed } from "./support.js";

const NODES = Number(process.env.NODES ?? 1000);
const HALF = NODES / 2;
const GI = 2 ** 30;
const ROUNDS = { rounds: 5, warmUps: 2 };

const range = (length) => Array.from({ length }, (_, index) => index);
const requestFor = (gpus) => ({ [GPU]: gpus, cpu: 4 * gpus, memory: 32 * gpus * GI });
const tasksOf = (count, request, more) => range(count).map((n) => ({ name: String(n), request, ...more }));

function emptyCluster(nodes, queues = []) {
  const engine = new Engine();
  for (const n of range(nodes)) {
    const capacity = { [GPU]: 8, cpu: 96, memory: 512 * GI };
    engine.setNode({ name: `node-${n}`, capacity });
  }
  for (const queue of queues) engine.setQueue(queue);
  return engine;
}

/** A cluster with a one-GPU job waiting in queue `a` for each GPU. `change` alters the nth of them. */
function aboutToFill(preemption, change = () => ({})) {
  const engine = emptyCluster(NODES, [
    { name: "a", preemption },
    { name: "b", preemption },
  ]);
  const tasks = tasksOf(1, requestFor(1));
  for (const n of range(8 * NODES)) {
    engine.setJob({ id: `small-${n}`, queue: "a", priority: 1, submittedAt: 0, tasks, ...change(n) });
  }
  return engine;
}

/** Times one pass, and makes sure that it did the work that it stands for. */
function timePass(engine, now, expected) {
  let result;
  const ms = cpuMs(() => {
    result = engine.pass(now);
  });
  const started = result.starts.flatMap((start) => start.tasks).length;
  assert.deepEqual({ started, evicted: result.evictions.length }, { started: 0, evicted: 0, ...expected });
  return ms;
}

/** The pass after `jobs` have come to a full cluster, against the pass that fills one. */
async function againstFilling(name, { preemption, jobs, evicted, change }) {
  const fill = (engine) => timePass(engine, 0, { started: 8 * NODES });
  const ms = await interleave(
    {
      filling: () => fill(aboutToFill("none")),
      contended: () => {
        const engine = aboutToFill(preemption, change);
        fill(engine);
        for (const [n, job] of jobs.entries()) {
          engine.setJob({ id: `big-${n}`, queue: "a", priority: 5, submittedAt: 1, ...job });
        }
        return timePass(engine, 1, { evicted });
      },
    },
    ROUNDS,
  );
  const baseline = { name: `filling with ${8 * NODES} jobs`, value: ms.filling };
  printFigure({ name, value: ms.contended, unit: "ms", baseline, atMost: 3 });
}

function preemptors() {
  const jobs = range(HALF).map(() => ({ tasks: tasksOf(1, requestFor(8)) }));
  return againstFilling(`${HALF} preemptors of a node each`, {
    preemption: "priority",
    jobs,
    evicted: 8 * HALF,
  });
}

function reclaimers() {
  const jobs = range(HALF).map(() => ({ queue: "b", tasks: tasksOf(1, requestFor(8)) }));
  return againstFilling(`${HALF} reclaimers of a node each`, {
    preemption: "reclaim",
    jobs,
    evicted: 8 * HALF,
  });
}

function gang() {
  const jobs = [{ tasks: tasksOf(HALF, requestFor(8)) }];
  return againstFilling(`A preempting gang of ${HALF} nodes`, {
    preemption: "priority",
    jobs,
    evicted: 8 * HALF,
  });
}

/** One job on each node is protected, and each of these needs whole nodes. None asks for more of everything than another. */
function hopeless() {
  const jobs = range(100).map((n) => ({
    tasks: tasksOf(1 + (n % 4), { [GPU]: 8, cpu: 32 + n / 10, memory: (356 - n) * GI }),
  }));
  const change = (n) => (n % 8 === 0 ? { tasks: tasksOf(1, requestFor(1), { preemptible: false }) } : {});
  return againstFilling("100 unlike jobs that no eviction helps", {
    preemption: "all",
    jobs,
    evicted: 0,
    change,
  });
}

/** Racks of 10 nodes, rows of 100 and halls of 1,000. A tenth of the nodes are in use, spread over every rack. */
async function topology() {
  const [nodes, size] = [5 * NODES, Math.round(0.512 * NODES)];
  const levelOf = (name, width) => ({
    name,
    domains: range(Math.ceil(nodes / width)).map((n) => ({
      name: `${name}-${n}`,
      nodes: range(width).map((offset) => `node-${n * width + offset}`),
    })),
  });
  const levels = [levelOf("rack", 10), levelOf("row", 100), levelOf("hall", 1000)];
  const place = (rule) => () => {
    const engine = emptyCluster(nodes);
    if (rule) engine.setTopology({ name: "network", levels });
    for (const n of range(nodes / 10)) {
      engine.setForeignTask({ id: String(n), node: `node-${10 * n + (n % 10)}`, request: requestFor(1) });
    }
    engine.pass(0);
    const tasks = tasksOf(size, requestFor(8));
    engine.setJob({ id: "gang", queue: "default", priority: 1, submittedAt: 1, tasks, topology: rule });
    return timePass(engine, 1, { started: size });
  };
  const ms = await interleave(
    {
      plain: place(undefined),
      hard: place({ topology: "network", within: "hall" }),
      soft: place({ topology: "network" }),
    },
    { rounds: 15, warmUps: 5 },
  );
  const baseline = { name: "without topology", value: ms.plain };
  for (const kind of ["hard", "soft"]) {
    const name = `A gang of ${size} nodes among ${nodes}, ${kind} topology`;
    printFigure({ name, value: ms[kind], unit: "ms", baseline, atMost: 3 });
  }
}

printHeading(`One pass on ${NODES} nodes of 8 GPUs, in CPU time`);
await runNamed({ preemptors, reclaimers, gang, hopeless, topology });
