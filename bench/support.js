// What every benchmark shares. A figure is only ever judged against a baseline from the same run.

import { availableParallelism, cpus } from "node:os";

/** The value below which `fraction` of `values` lie (nearest rank). */
export function percentile(values, fraction) {
  const sorted = [...values].sort((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(fraction * sorted.length) - 1)];
}

export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** How long `work` takes, in milliseconds. */
export async function timeMs(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The CPU time that `work` takes, in milliseconds. Other programs disturb it far less than they do the clock. */
export function cpuMs(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** Runs the cases that the command line names, or all of them. */
export async function runNamed(cases) {
  const wanted = process.argv.slice(2);
  const unknown = wanted.find((name) => !Object.hasOwn(cases, name));
  if (unknown)
    throw new Error(`There is no case "${unknown}". Use any of: ${Object.keys(cases).join(", ")}.`);
  for (const name of wanted.length > 0 ? wanted : Object.keys(cases)) await cases[name]();
}

/** Gives a function that draws whole numbers below its argument, the same ones in every run. */
export function seededDraws() {
  let state = 1;
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

/**
 * Runs each contender once a round, taking turns to go first, so that a busy spell hits them alike.
 * A contender returns a number, or an object of numbers. The result has the medians, in the same shape.
 */
export async function interleave(contenders, { rounds = 5, warmUps = 0 } = {}) {
  const names = Object.keys(contenders);
  const samples = new Map(names.map((name) => [name, []]));
  for (let round = 0; round < warmUps + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      const sample = await contenders[name]();
      if (round >= warmUps) samples.get(name).push(sample);
    }
  }
  return Object.fromEntries(names.map((name) => [name, medianOfSamples(samples.get(name))]));
}

function medianOfSamples(samples) {
  if (typeof samples[0] === "number") return median(samples);
  const keys = Object.keys(samples[0]);
  return Object.fromEntries(keys.map((key) => [key, median(samples.map((sample) => sample[key]))]));
}

/** Names the benchmark and the machine that it runs on. */
export function printHeading(title) {
  console.log(`\n${title}`);
  console.log(`Node ${process.versions.node}, ${availableParallelism()} cores, ${cpus()[0]?.model}\n`);
}

export function formatFigure(value) {
  const digits = Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", digits);
}

/**
 * Prints a figure beside its baseline, their ratio and the target. `atMost` or `atLeast` bounds the ratio,
 * or the figure itself where there is no baseline. A missed target makes the process exit with 1.
 */
export function printFigure({ name, value, unit = "", baseline, atMost, atLeast }) {
  const withUnit = (amount) => `${formatFigure(amount)} ${unit}`.trim();
  const judged = baseline ? value / baseline.value : value;
  const formatJudged = baseline ? (ratio) => `${formatFigure(ratio)}x` : withUnit;
  const parts = [`${name}: ${withUnit(value)}`];
  if (baseline) parts.push(`${baseline.name}: ${withUnit(baseline.value)}`, `ratio ${formatJudged(judged)}`);

  const met = judged <= (atMost ?? Infinity) && judged >= (atLeast ?? -Infinity);
  if (atMost !== undefined || atLeast !== undefined) {
    const bound = atMost === undefined ? "at least" : "at most";
    parts.push(`target ${bound} ${formatJudged(atMost ?? atLeast)}: ${met ? "met" : "MISSED"}`);
  }
  console.log(parts.join(" | "));
  if (!met) process.exitCode = 1;
}
