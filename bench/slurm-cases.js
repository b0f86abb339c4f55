// Runs the sessions of test/slurm/cases.txt against a real Slurm, and says where it prints something else.
// Usage, as root: node bench/slurm-cases.js [--write] [WORD]
// --write puts what it printed into that file. WORD picks the cases that have it in their names.
// Needs Debian's slurm-wlm, slurmdbd, mariadb-server-core, munge and iproute2.

import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { CASES_FILE, formatCase, readCases, runCase } from "../test/slurm/cases.js";
import { inOwnNetwork, SLURM_TUNING, withSlurm } from "./real-slurm.js";

const { values, positionals } = parseArgs({
  options: { write: { type: "boolean" } },
  allowPositionals: true,
});
const CLUSTER = {
  node: "CPUs=8 RealMemory=8192",
  gpus: 4,
  partitions: ["main", "other"],
  settings: SLURM_TUNING,
  accounting: true,
};

async function compare({ dir, env }) {
  const cases = readCases();
  for (const each of cases.filter(({ name }) => name.includes(positionals[0] ?? ""))) {
    const { output } = await runCase(each, dir, env);
    const differs = output !== each.output;
    console.log(
      differs ? `DIFFERS ${formatCase({ ...each, commands: [], output })}` : `same    ${each.name}`,
    );
    if (differs && !values.write) process.exitCode = 1;
    each.output = output;
  }
  if (values.write) writeFileSync(CASES_FILE, cases.map(formatCase).join("\n"));
}

await inOwnNetwork(() => withSlurm(CLUSTER, compare));
