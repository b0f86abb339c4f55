// What one completion costs the engine on a full cluster, in CPU time: with a short backlog and a long one, and with and
// without fair share. node bench/engine.js [STRATEGY...] [mixed] [fair-share]

import { Engine, GPU, STRATEGY_NAMES } from "../dist/engine/index.js";
import { cpuMs, interleave, printFigure, printHeading, runNamed, seededDraws } from "./support.js";

const NODES = 5000;
const QUEUES = 100;
const COMPLETIONS_A_ROUND = 200;
const GI = 2 ** 30;

const SHAPES = [1, 2, 4, 8].flatMap((gpus) =>
  [1, 1, 1, 2, 4].map((replicas, variant) => {
    const request = { [GPU]: gpus, cpu: gpus * (4 + variant), memory: gpus * 32 * GI };
    return Array.from({ length: replicas }, (_, index) => ({ name: String(index), request }));
  }),
);

/** A full cluster whose backlog stays the same length: each job that starts is replaced by a new one. */
class BusyCluster {
  engine = new Engine();
  running = [];
  submitted = 0;
  now = 0;
  random = seededDraws();

  constructor(strategies, waiting, { queues = QUEUES, users = 0, fairShare } = {}) {
    this.queues = queues;
    this.users = users;
    for (let n = 0; n < NODES; n++) {
      this.engine.setNode({ name: `node-${n}`, capacity: { [GPU]: 8, cpu: 96, memory: 512 * GI } });
    }
    for (let n = 0; n < queues; n++) {
      this.engine.setQueue({
        name: `queue-${n}`,
        weight: 1 + (n % 4),
        strategy: strategies[n % strategies.length],
        fairShare,
      });
    }
    for (let n = 0; n < waiting; n++) this.submit();
    while (this.pass() > 0);
  }

  submit() {
    this.engine.setJob({
      id: String(this.submitted++),
      queue: `queue-${this.random(this.queues)}`,
      user: this.users > 0 ? `user-${this.random(this.users)}` : undefined,
      priority: 1 + this.random(3),
      submittedAt: this.now,
      limit: 3600 + this.random(86_400),
      tasks: SHAPES[this.random(SHAPES.length)],
    });
  }

  pass() {
    const { starts } = this.engine.pass(this.now);
    for (const { job } of starts) {
      this.running.push(job);
      this.submit();
    }
    return starts.length;
  }

  msPerCompletion() {
    const ms = cpuMs(() => {
      for (let n = 0; n < COMPLETIONS_A_ROUND; n++) {
        this.now += 1;
        this.engine.finishJob(this.running.splice(this.random(this.running.length), 1)[0], this.now);
        this.pass();
      }
    });
    return ms / COMPLETIONS_A_ROUND;
  }
}

async function atMostTwice(name, cluster, baselineName, baselineCluster) {
  const ms = await interleave(
    { value: () => cluster.msPerCompletion(), baseline: () => baselineCluster.msPerCompletion() },
    { rounds: 5, warmUps: 1 },
  );
  printFigure({
    name,
    value: ms.value,
    unit: "ms",
    baseline: { name: baselineName, value: ms.baseline },
    atMost: 2,
  });
}

function backlog(name, strategies) {
  const [short, long] = [10_000, 100_000].map((waiting) => new BusyCluster(strategies, waiting));
  return atMostTwice(`${name}, ${QUEUES} queues, 100,000 waiting`, long, "10,000 waiting", short);
}

async function fairShare() {
  for (const strategy of ["priority-based-fifo", "priority-based-traverse", "backfill", "adaptive"]) {
    const [fair, plain] = ["past-use", "none"].map(
      (fairShare) => new BusyCluster([strategy], 100_000, { queues: 1, users: 1000, fairShare }),
    );
    await atMostTwice(`${strategy}, 1,000 users in one queue, with fair share`, fair, "without", plain);
  }
}

printHeading(`One completion and its pass, on ${NODES} nodes`);
await runNamed({
  ...Object.fromEntries(STRATEGY_NAMES.map((name) => [name, () => backlog(name, [name])])),
  mixed: () => backlog("all strategies mixed", STRATEGY_NAMES),
  "fair-share": fairShare,
});
