// adaptive beside backfill on changed logs and made-up labs, to show where its gains hold.
// HEADWAY_TEST_DATA=FOLDER node bench/adaptive.js. Without the folder, only the made-up labs are replayed.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { GPU } from "../dist/engine/index.js";
import { compare, readTrace, readTraceFile } from "../dist/replay/index.js";
import { printHeading } from "./support.js";

const GENERATOR = fileURLToPath(new URL("../examples/synthetic-gpu-jobs.js", import.meta.url));
const SEEDS = [11, 12, 13, 14, 15];
const STRATEGIES = ["adaptive", "backfill"];

const FILES = {
  KTH: "schedules/KTH-SP2.swf.gz",
  CTC: "schedules/CTC-SP2.swf.gz",
  HPC2N: "traces/HPC2N-2002-2.2-cln.swf.gz",
  NASA: "traces/NASA-iPSC-1993-3.1-cln.swf.gz",
  Philly: "traces/philly.csv.gz",
};

const each = (change) => (jobs) => jobs.map((job) => ({ ...job, ...change(job) }));
const part = (number, of) => (jobs) =>
  jobs.slice(((number - 1) * jobs.length) / of, (number * jobs.length) / of);
const load = (factor) => each(({ submit }) => ({ submit: Math.round(submit / factor) }));
const faster = (factor) =>
  each((job) => ({
    submit: job.submit / factor,
    duration: job.duration / factor,
    limit: job.limit / factor,
  }));

/** The log, what is changed, the change, and the machine where the log states none. */
const WORKLOADS = [
  ["KTH", "middle third", part(2, 3)],
  ["CTC", "second quarter", part(2, 4)],
  ["HPC2N", "last fifth", part(5, 5)],
  ["KTH", "load x 0.9", load(0.9)],
  ["KTH", "load x 1.1", load(1.1)],
  ["CTC", "load x 0.9", load(0.9)],
  ["CTC", "load x 1.1", load(1.1)],
  ["KTH", "all times / 60", faster(60)],
  ["KTH", "no users", each(() => ({ user: undefined }))],
  ["KTH", "no limits", each(() => ({ limit: undefined }))],
  ["NASA", "(no limits) load x 1.25", load(1.25)],
  ["NASA", "(no limits) load x 1.4", load(1.4)],
  ["Philly", "(no limits or users) on 640 GPUs", (jobs) => jobs, { [GPU]: 640 }],
];

function printRow(name, trace, capacity) {
  const [adaptive, backfill] = compare(trace, { capacity, strategies: STRATEGIES }).results;
  const ratios = [
    adaptive.meanBoundedSlowdown / backfill.meanBoundedSlowdown,
    adaptive.maxWait / backfill.maxWait,
    adaptive.meanWait / backfill.meanWait,
  ];
  const isMet = ratios[0] <= 1 && ratios[1] <= 1.5;
  console.log(
    `| ${name} | ${ratios.map((ratio) => ratio.toFixed(2)).join(" | ")} |${isMet ? "" : " MISSED"}`,
  );
  if (!isMet) process.exitCode = 1;
}

printHeading("adaptive on other workloads. Targets: at most 1 for slowdown, and 1.5 for the worst wait");
console.log("| Workload | Slowdown / backfill's | Max wait / backfill's | Mean wait / backfill's |");
console.log("|---|--:|--:|--:|");
const folder = process.env.HEADWAY_TEST_DATA;
for (const [log, changed, change, capacity] of folder ? WORKLOADS : []) {
  const trace = await readTraceFile(join(folder, FILES[log]), { columns: { queue: "" } });
  printRow(`${log} ${changed}`, { ...trace, jobs: change(trace.jobs) }, capacity);
}
for (const seed of SEEDS) {
  const trace = await readTrace([execFileSync(process.execPath, [GENERATOR, String(seed)])]);
  printRow(`Synthetic lab, seed ${seed}`, trace, { [GPU]: 64 });
}
