// What each strategy does to public traces: the tables of docs/strategies.md, and adaptive's targets.
// HEADWAY_TEST_DATA=FOLDER node bench/strategies.js [KTH] [CTC] [HPC2N] [NASA] [Philly] [fairness]

import { join } from "node:path";
import { GPU } from "../dist/engine/index.js";
import { compare, readTraceFile } from "../dist/replay/index.js";
import { describeReplay, overallTable, queueTable } from "../dist/replay/results/tables.js";
import { printFigure, printHeading } from "./support.js";

const PHILLY = { file: "traces/philly.csv.gz", capacity: { [GPU]: 800 } };
const TRACES = {
  KTH: { file: "schedules/KTH-SP2.swf.gz", hasTargets: true },
  CTC: { file: "schedules/CTC-SP2.swf.gz", hasTargets: true },
  HPC2N: { file: "traces/HPC2N-2002-2.2-cln.swf.gz", hasTargets: true },
  NASA: { file: "traces/NASA-iPSC-1993-3.1-cln.swf.gz" },
  Philly: { ...PHILLY, columns: { queue: "" } },
};

/** These traces have no priorities, so the creationtime-* strategies equal the priority-* ones. */
const STRATEGIES = [
  "priority-based-fifo",
  "priority-based-traverse",
  "balance",
  "intelligent",
  "backfill",
  "adaptive",
];

const folder = process.env.HEADWAY_TEST_DATA;
const isWanted = (name) => process.argv.length === 2 || process.argv.includes(name);

function printTable(title, { titles, nameColumns, rows }) {
  const alignments = titles.map((_, column) => (column < nameColumns ? "---" : "--:"));
  const lines = [titles, alignments, ...rows.map((row) => row.cells)].map(
    (cells) => `| ${cells.join(" | ")} |`,
  );
  console.log(`\n${title}\n\n${lines.join("\n")}\n`);
}

/** Returns adaptive's slowdown as a part of backfill's. */
async function measure(name, { file, capacity, columns, hasTargets }) {
  const trace = await readTraceFile(join(folder, file), { columns });
  const comparison = compare(trace, { capacity, strategies: STRATEGIES });
  printTable(`${name}: ${describeReplay(comparison)}`, overallTable(comparison));

  const figureOf = (strategy, figure) =>
    comparison.results.find((result) => result.strategy === strategy)[figure];
  const against = (figure, rival, unit, atMost) =>
    printFigure({
      name: `${name}, adaptive's ${figure}`,
      value: figureOf("adaptive", figure),
      unit,
      baseline: { name: rival, value: figureOf(rival, figure) },
      atMost: hasTargets ? atMost : undefined,
    });
  against("meanBoundedSlowdown", "backfill", "");
  against("maxWait", "backfill", "s", 1.5);
  against("meanWait", "priority-based-traverse", "s", 1);
  return figureOf("adaptive", "meanBoundedSlowdown") / figureOf("backfill", "meanBoundedSlowdown");
}

async function measureFairness() {
  const trace = await readTraceFile(join(folder, PHILLY.file));
  const lending = compare(trace, { capacity: PHILLY.capacity, strategies: STRATEGIES });
  printTable("Philly in its 15 queues, of equal weight", overallTable(lending));
  const adaptive = lending.results.filter((result) => result.strategy === "adaptive");
  printTable("The same by queue, under adaptive", queueTable({ ...lending, results: adaptive }));

  const queues = adaptive[0].byQueue.map(({ queue }) => ({ name: queue, preemption: "reclaim" }));
  const reclaiming = compare(trace, { capacity: PHILLY.capacity, strategies: STRATEGIES, queues });
  printTable("Philly in 15 queues that reclaim their loans", overallTable(reclaiming));
}

printHeading("Strategies on public traces");
if (folder) {
  const ratios = [];
  for (const [name, trace] of Object.entries(TRACES).filter(([name]) => isWanted(name))) {
    const ratio = await measure(name, trace);
    if (trace.hasTargets) ratios.push(ratio);
  }
  if (isWanted("fairness")) await measureFairness();
  if (ratios.length === 3) {
    const name = "\nadaptive's slowdown over backfill's, geometric mean of KTH, CTC and HPC2N";
    printFigure({ name, value: Math.cbrt(ratios.reduce((product, ratio) => product * ratio)), atMost: 0.55 });
  }
} else {
  console.log("Skipped, as HEADWAY_TEST_DATA does not name a folder of public traces.");
}
