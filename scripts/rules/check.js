// Runs many seeds through the checkers, and shrinks what fails. npm run rules -- FIRST[-LAST] [SUITE...]

import { loadRules } from "./bundle.js";

const { SUITES, describeFailure, failureOf } = await loadRules();
const [range = "", ...named] = process.argv.slice(2);
const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
if (!(Number(first) <= Number(last)) || named.some((name) => !Object.hasOwn(SUITES, name))) {
  console.error(
    `Give a seed or a range, such as 0-99999, and then any of: ${Object.keys(SUITES).join(", ")}.`,
  );
  process.exit(2);
}

for (const name of named.length > 0 ? named : Object.keys(SUITES)) {
  const before = process.cpuUsage();
  const seedsByRule = new Map();
  const count = Math.ceil((last - first + 1) / (SUITES[name].isSlow && named.length === 0 ? 10 : 1));
  for (let seed = Number(first); seed < Number(first) + count; seed++) {
    const failure = failureOf(SUITES[name], SUITES[name].scenario(seed));
    if (!failure) continue;
    if (!seedsByRule.has(failure.rule)) console.log(`\n${describeFailure(name, seed)}\n`);
    seedsByRule.set(failure.rule, [...(seedsByRule.get(failure.rule) ?? []), seed]);
    process.exitCode = 1;
  }
  const { user, system } = process.cpuUsage(before);
  const failures = [...seedsByRule.values()].flat().length;
  console.log(`${name}: ${count} seeds, ${failures} failed, ${((user + system) / 1e6).toFixed(1)} s of CPU`);
  for (const [rule, seeds] of seedsByRule)
    console.log(`  ${rule}: ${seeds.length}, such as ${seeds.slice(0, 8).join(" ")}`);
}
