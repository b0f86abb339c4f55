// Reads and runs cases.txt: shell sessions, with what a real Slurm prints for each on stdout.

import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const CASES_FILE = new URL("./cases.txt", import.meta.url);

const HELPERS = `
ended() { until sacct -nXP -j "$1" -o State | grep -q . && ! sacct -nXP -j "$1" -o State | grep -qE 'PEND|RUNN'; do sleep 0.2; done; }
appears() { until [ -s "$1" ]; do sleep 0.1; done; }
script() { printf '%s\\n' '#!/bin/bash' "$@" >job.sh; }
`;

/** A case is a line of "## name", its commands after "$ ", and then its output. */
export function readCases() {
  const blocks = readFileSync(CASES_FILE, "utf8").split(/^## /m).slice(1);
  return blocks.map((block) => {
    const [name, ...lines] = block.trimEnd().split("\n");
    const commands = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
    return { name, commands, output: lines.slice(commands.length).join("\n") };
  });
}

export function formatCase({ name, commands, output }) {
  return [`## ${name}`, ...commands.map((command) => `$ ${command}`), output, ""].join("\n");
}

/** In a new folder below `parent`. The ends of lines are trimmed. */
export function runCase({ commands }, parent, env) {
  const options = { cwd: mkdtempSync(join(parent, "case-")), env, timeout: 120_000 };
  return new Promise((resolve) => {
    const child = execFile("bash", ["-c", [HELPERS, ...commands].join("\n")], options, (_, stdout, stderr) =>
      resolve({ output: stdout.replace(/ +$/gm, "").trimEnd(), stderr }),
    );
    child.stdin.end();
  });
}
