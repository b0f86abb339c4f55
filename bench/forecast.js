// How far a forecast made at a job's submission is from its real start, on a recorded trace.
//   node bench/forecast.js [TRACE] [--cpus N] [--every N] [--strategy S]... [--limits L]...
// The default trace is the KTH SP2 log, in the folder that $HEADWAY_TEST_DATA names.

import { join } from "node:path";
import { parseArgs } from "node:util";
import TinyQueue from "tinyqueue";
import { CPU, Engine, forecast, likelyStarts, TrackRecord } from "../dist/engine/index.js";
import { readTraceFile } from "../dist/replay/index.js";
import { totalOf } from "../dist/replay/trace.js";
import { formatFigure, median, percentile, printHeading } from "./support.js";

const HOUR = 3600;
/** The baseline: "you will wait as long as the last jobs that had to". */
const RECENT_WAITS = 20;

/** What the scheduler is told of a job's run time. */
const LIMITS = {
  exact: (job) => job.duration,
  "as logged": (job) => job.limit,
  none: () => undefined,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cpus: { type: "string" },
    every: { type: "string", default: "20" },
    limits: { type: "string", multiple: true, default: Object.keys(LIMITS) },
    strategy: {
      type: "string",
      multiple: true,
      default: ["priority-based-fifo", "priority-based-traverse", "backfill", "adaptive"],
    },
  },
});
const data = process.env.HEADWAY_TEST_DATA;
const path = positionals[0] ?? (data && join(data, "schedules", "KTH-SP2.swf.gz"));
if (!path) {
  console.log("Skipped: name a trace, or set HEADWAY_TEST_DATA to the folder of public traces.");
  process.exit(0);
}
const trace = await readTraceFile(path);
const cpus = Number(values.cpus ?? trace.machine?.[CPU]);
if (!(cpus > 0)) throw new Error("The trace does not state its machine's size: add --cpus.");
const jobs = trace.jobs.filter((job) => totalOf(job.demand, CPU) <= cpus);

/** Replays the trace, and forecasts the start of every Nth job that cannot start at once. */
function replayWithForecasts(strategy, limitOf) {
  const engine = new Engine();
  engine.setNode({ name: "machine", capacity: { [CPU]: cpus } });
  engine.setQueue({ name: "default", strategy });
  const running = new TinyQueue([], (a, b) => a.end - b.end);
  const samples = new Map();
  const record = new TrackRecord();
  const waits = [];
  let arrived = 0;
  let hadToWait = 0;
  let wakeAt;

  for (;;) {
    const now = Math.min(
      jobs[arrived]?.submit ?? Infinity,
      running.peek()?.end ?? Infinity,
      wakeAt ?? Infinity,
    );
    if (now === Infinity) return [...samples.values()];
    while (running.peek()?.end === now) engine.finishJob(running.pop().id, now);

    const newcomers = new Set();
    for (; jobs[arrived]?.submit === now; arrived++) {
      const job = jobs[arrived];
      const id = String(arrived);
      const tasks = [{ name: "0", request: { [CPU]: totalOf(job.demand, CPU) } }];
      const { user, priority } = job;
      engine.setJob({ id, queue: "default", user, priority, submittedAt: now, limit: limitOf(job), tasks });
      newcomers.add(id);
    }

    const result = engine.pass(now);
    wakeAt = result.wakeAt;
    for (const { job: id } of result.starts) {
      running.push({ id, end: now + jobs[id].duration });
      if (!newcomers.delete(id)) waits.push(now - jobs[id].submit);
      if (samples.has(id)) samples.get(id).actual = now;
      record.settle(id, now);
    }
    for (const id of newcomers) {
      if (++hadToWait % Number(values.every) !== 0) continue;
      const snapshot = engine.snapshot();
      const newCopy = () => Engine.restore(snapshot);
      const byLimits = forecast(newCopy(), { now, until: id });
      const { starts, predictions } = likelyStarts(newCopy, {
        now,
        byLimits,
        biases: record.biases,
        until: id,
      });
      for (const prediction of predictions) record.note(prediction);
      samples.set(id, {
        submitted: now,
        likely: starts.get(id),
        expected: byLimits.starts.get(id)?.start,
        guessed: now + (waits.length > 0 ? median(waits.slice(-RECENT_WAITS)) : 0),
      });
    }
  }
}

const hours = (seconds) => (Number.isNaN(seconds) ? "" : `${formatFigure(seconds / HOUR)} h`);
const percent = (part, whole) =>
  whole.length > 0 ? `${Math.round((100 * part.length) / whole.length)}%` : "";

/** Where there is no likely start, the baseline's guess stands in, so that saying nothing can't improve the figure. */
function summarise(samples) {
  const errorsOf = (some, guess) => some.map((sample) => Math.abs(guess(sample) - sample.actual));
  const errors = errorsOf(samples, ({ likely, guessed }) => likely ?? guessed);
  const baseline = median(errorsOf(samples, ({ guessed }) => guessed));
  const ratio = median(errors) / baseline;
  const withLikely = samples.filter(({ likely }) => likely !== undefined);
  const withExpected = samples.filter(({ expected }) => expected !== undefined);
  const inTime = withExpected.filter(({ expected, actual }) => actual <= expected);
  const cells = {
    Forecasts: formatFigure(samples.length),
    "Median wait": hours(median(samples.map(({ actual, submitted }) => actual - submitted))),
    "Likely: known": percent(withLikely, samples),
    "Median error": hours(median(errors)),
    "p90 error": hours(percentile(errors, 0.9)),
    "Baseline's median error": hours(baseline),
    Ratio: ratio.toFixed(2),
    "By limits: known": percent(withExpected, samples),
    "Its median error": hours(median(errorsOf(withExpected, ({ expected }) => expected))),
    "Started by then": percent(inTime, withExpected),
  };
  return { cells, ratio };
}

printHeading(`Forecast error on ${trace.name}: ${formatFigure(jobs.length)} jobs on ${cpus} CPUs`);
const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
const titles = ["Strategy", "Limits", ...Object.keys(summarise([]).cells)];
printRow(titles);
printRow(titles.map(() => "---"));
const ratios = [];
for (const strategy of values.strategy) {
  for (const name of values.limits) {
    const { cells, ratio } = summarise(replayWithForecasts(strategy, LIMITS[name]));
    printRow([`\`${strategy}\``, name, ...Object.values(cells)]);
    if (name !== "exact" && !Number.isNaN(ratio)) ratios.push(ratio);
  }
}
const geometricMean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(
  "\nThe likely start's median error over the baseline's, without exact limits (targets: 0.8 and 0.5):",
);
console.log(`worst ratio ${Math.max(...ratios).toFixed(2)}, geometric mean ${geometricMean.toFixed(2)}`);
