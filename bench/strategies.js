// What each strategy does to public traces: the tables of docs/strategies.md, and adaptive's targets.
// HEADWAY_TEST_DATA=FOLDER node bench/strategies.js [KTH] [CTC] [HPC2N] [NASA] [Philly] [fair-share]

import { join } from "node:path";
import { GPU } from "../dist/engine/index.js";
import { compare, readTraceFile } from "../dist/replay/index.js";
import { describeReplay, overallTable } from "../dist/replay/results/tables.js";
import { formatSlowdown, formatWait, nameOf } from "../dist/replay/wording.js";
import { printFigure, printHeading } from "./support.js";

const TRACES = {
  KTH: { file: "schedules/KTH-SP2.swf.gz", hasTargets: true },
  CTC: { file: "schedules/CTC-SP2.swf.gz", hasTargets: true },
  HPC2N: { file: "traces/HPC2N-2002-2.2-cln.swf.gz", hasTargets: true },
  NASA: { file: "traces/NASA-iPSC-1993-3.1-cln.swf.gz" },
  Philly: { file: "traces/philly.csv.gz", capacity: { [GPU]: 800 }, columns: { queue: "" } },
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

/** Fair share between users, on the logs that have users. */
async function measureFairShare(name) {
  const trace = await readTraceFile(join(folder, TRACES[name].file));
  const { results } = compare(trace, {
    strategies: ["backfill", "adaptive"],
    fairShare: ["none", "past-use"],
  });
  const rows = results.map((result) => {
    const { lighterUsers: light, meanWait, maxWait, meanBoundedSlowdown } = result;
    const waits = [light.meanWait, light.p99Wait, meanWait, maxWait].map(formatWait);
    return { cells: [nameOf(result), ...waits, formatSlowdown(meanBoundedSlowdown)] };
  });
  const titles = [
    "Strategy",
    "Lighter half: mean wait",
    "p99 wait",
    "All: mean wait",
    "Max wait",
    "Slowdown",
  ];
  const [{ lighterUsers, byUser }] = results;
  const title = `${name}: the lighter ${lighterUsers.users} of ${byUser.length} users have ${lighterUsers.jobs} jobs`;
  printTable(title, { titles, nameColumns: 1, rows });
}

printHeading("Strategies on public traces");
if (folder) {
  const ratios = [];
  for (const [name, trace] of Object.entries(TRACES).filter(([name]) => isWanted(name))) {
    const ratio = await measure(name, trace);
    if (trace.hasTargets) ratios.push(ratio);
  }
  for (const name of isWanted("fair-share") ? ["KTH", "CTC", "HPC2N"] : []) await measureFairShare(name);
  if (ratios.length === 3) {
    const name = "\nadaptive's slowdown over backfill's, geometric mean of KTH, CTC and HPC2N";
    printFigure({ name, value: Math.cbrt(ratios.reduce((product, ratio) => product * ratio)), atMost: 0.4 });
  }
} else {
  console.log("Skipped, as HEADWAY_TEST_DATA does not name a folder of public traces.");
}
