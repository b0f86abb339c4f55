// How the CPU time of `simulate` grows with distinct requests and with queues. node bench/growth.js [CASE...]
// NODES=100 makes a smaller cluster, for a quick look. The targets are for the full size.

import assert from "node:assert/strict";
import { GPU } from "../dist/engine/index.js";
import { simulate } from "../dist/index.js";
import { readTrace } from "../dist/replay/index.js";
import { cpuMs, interleave, printFigure, printHeading, runNamed, seededDraws } from "./support.js";

const NODES = Number(process.env.NODES ?? 1000);
const nodes = Array.from({ length: NODES }, (_, n) => ({
  name: `node-${n}`,
  capacity: { [GPU]: 8, cpu: 96, memory: 512 * 2 ** 30 },
}));

const JOBS = 5 * NODES;
const POOLED = { capacity: { [GPU]: 256, cpu: 3072, memory: 16 * 2 ** 40 } };

/** Jobs of 4 or 8 GPUs that all come at once. `describe` gives what is particular to the nth. */
async function replayOf(count, options, describe) {
  const below = seededDraws();
  const rows = Array.from({ length: count }, (_, n) => {
    const { cpus = 32, memory = 128 * 1024, queue = "default" } = describe(n);
    return [n, 0, 60 + below(3600), 4 + 4 * below(2), cpus, `${memory}Mi`, queue].join(",");
  });
  const trace = await readTrace([["id,submit,duration,gpus,cpus,memory,queue", ...rows].join("\n")]);
  return () => cpuMs(() => assert.equal(simulate(trace, options).jobs, count));
}

async function tenfold(what, few, replayWith) {
  const contenders = { few: await replayWith(few), many: await replayWith(10 * few) };
  const ms = await interleave(contenders, { rounds: 3, warmUps: 1 });
  const baseline = { name: String(few), value: ms.few };
  printFigure({ name: `${10 * few} ${what}`, value: ms.many, unit: "ms", baseline, atMost: 15 });
}

/** CPUs fall as memory rises, so no request's failure tells of another's. */
const nthRequest = (n) => ({ cpus: (40_000 - n) / 1000, memory: 100_000 + n });

function requests() {
  return tenfold(`distinct requests among ${JOBS} jobs`, JOBS / 10, (count) =>
    replayOf(JOBS, { nodes }, (n) => nthRequest(n % count)),
  );
}

function ownRequests() {
  return tenfold("jobs, each with its own request, on 256 GPUs", NODES, (count) =>
    replayOf(count, POOLED, nthRequest),
  );
}

function queues() {
  return tenfold(`queues that share ${JOBS} jobs`, NODES / 10, (count) =>
    replayOf(JOBS, { nodes }, (n) => ({ queue: `team-${n % count}` })),
  );
}

function ownQueues() {
  return tenfold("queues of 10 jobs each, on 256 GPUs", NODES / 10, (count) =>
    replayOf(10 * count, POOLED, (n) => ({ queue: `team-${n % count}` })),
  );
}

/** Chains of 8 departments, each with a team of its own beside the next department. */
function nested() {
  const DEPTH = 8;
  return tenfold(`teams, nested ${DEPTH} deep, that share ${JOBS} jobs`, 2 * DEPTH, (count) => {
    const tree = Array.from({ length: count }, (_, n) => [
      { name: `department-${n}`, parent: n % DEPTH > 0 ? `department-${n - 1}` : undefined },
      { name: `team-${n}`, parent: `department-${n}` },
    ]);
    return replayOf(JOBS, { nodes, queues: tree.flat() }, (n) => ({ queue: `team-${n % count}` }));
  });
}

printHeading(`Replay of jobs that all come at once, in CPU time, on ${NODES} nodes of 8 GPUs unless said`);
await runNamed({ requests, "own-requests": ownRequests, queues, "own-queues": ownQueues, nested });
