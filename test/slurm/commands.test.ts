/** What is Headway's own in the Slurm commands. What is as in Slurm is in cases.txt. */

import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/server.js";
import { onTerminal } from "../support/terminal.js";
import { runCase } from "./cases.js";
import { slurmLab } from "./lab.js";

const { server, bin, env } = slurmLab();
const shell = (...commands: string[]) => runCase({ commands }, server.dir, env);

test("install replaces its own files, and writes nothing beside a real Slurm", async () => {
  expect(await server.cli(["slurm", "install", bin])).toMatchObject({ code: 0 });
  expect(readdirSync(bin)).toEqual(["sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"]);
  for (const [folder, make] of [
    ["real", (path) => writeFileSync(path, "\x7fELF")],
    ["linked", (path) => symlinkSync("/not/mounted", path)],
  ]) {
    mkdirSync(join(server.dir, folder));
    make(join(server.dir, folder, "sinfo"));
    expect(await server.cli(["slurm", "install", folder])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("sinfo"),
    });
    expect(readdirSync(join(server.dir, folder))).toEqual(["sinfo"]);
  }
  expect(readFileSync(join(server.dir, "real/sinfo"), "latin1")).toBe("\x7fELF");
});

test("what cannot be honoured is refused with its line, unless a flag replaces it, and what does nothing gets one note", async () => {
  const { output } = await shell(
    "script '#SBATCH -A lab --mail-type=END' '#SBATCH -N 2' '#SBATCH --mail-user=x'",
    "sbatch job.sh 2>&1; sbatch -N1 --parsable job.sh 2>&1 >/dev/null",
  );
  expect(output.split("\n")).toEqual([
    expect.stringMatching(/^sbatch: error: job.sh, line 3: --nodes=2: There is only one node/),
    "sbatch: note: --account, --mail-type, --mail-user have no effect here.",
  ]);
});

test("squeue has our reasons and forecast, in the forms that Nextflow and Snakemake ask for", async () => {
  await server.api("POST", "/queues", { name: "strict", strategy: "creationtime-based-fifo" });
  const { output } = await shell(
    "for gpus in 2 4 1; do sbatch -Q -p strict -J line -t 60 -G $gpus --wrap 'sleep 600'; done",
    "squeue --noheader -o '%i %t %r' -t all -p strict -u $(id -un) -S i | cut -d' ' -f2-",
    "squeue '--format=%i|%T' --states=all --noheader --name line | cut -d'|' -f2 | xargs",
    "until ! squeue --start -h -p strict | grep -q N/A; do sleep 0.2; done",
    "for start in $(squeue --start -h -p strict -o %S); do echo $(( ($(date -d $start +%s) - $(date +%s) + 1800) / 3600 )); done",
    "scancel --me -p strict",
  );
  expect(output.split("\n")).toEqual([
    "R None",
    "PD Resources",
    "PD Priority",
    "PENDING PENDING RUNNING",
    "1",
    "2",
  ]);
});

test("a partition's limits are those of its queue and the queues above", async () => {
  await server.api("POST", "/queues", { name: "team", maxTime: 86_400 });
  await server.api("POST", "/queues", { name: "short", parent: "team", defaultTime: 1800 });
  expect((await shell("sinfo -h -p team,short -o '%P %l %L'")).output).toBe("short 1-00:00:00 30:00");
});

test("sacct's output replays", async () => {
  await shell("sbatch -QW -J 'a|b' -a 1-2 -c2 -G1 --mem=1536 -t 5 --wrap 'sleep 1.1'");
  const { output } = await shell(
    "sacct --allusers --allocations --parsable2 --starttime now-30days --name 'a|b' --format JobID,JobName,User,Partition,Submit,Start,Elapsed,Timelimit,State,AllocTRES",
  );
  const { stdout, stderr } = await server.cli(["simulate", "-", "--cpus", "8", "--gpus", "1", "-o", "json"], {
    input: output,
  });
  expect(JSON.parse(stdout || "{}"), stderr).toMatchObject({ jobs: 2 });
});

test("a job of an array is known by its number, and one that it submits is told nothing of it", async () => {
  const { output } = await shell(
    `script 'squeue -h -j $SLURM_JOB_ID -o "%K %t"' 'sbatch -QW -o inner --wrap "echo [\\$SLURM_ARRAY_TASK_ID\\$SLURM_NTASKS]"'`,
    "sbatch -QW -n1 -a 120 -o outer job.sh; cat outer inner",
  );
  expect(output).toBe("120 R\n[]");
});

test("a script's bytes reach the job unchanged, and a name cannot act on the terminal", async () => {
  const { output } = await shell(
    String.raw`printf '#!/bin/sh\n# caf\xe9\nprintf "\xe9" | od -An -tx1\n' | sbatch -QW -o out -J $'a\e[2J\nb' /dev/stdin; xargs <out`,
    "squeue -h -t all -o %j | grep 2J",
  );
  expect(output).toBe(String.raw`e9${"\n"}a\u001b[2J\nb`);
});

test("srun and headway leave a job's output blocking, so that no write to it fails", async () => {
  const { output } = await shell(
    "flags='grep flags /proc/self/fdinfo/2'",
    `script "$flags" "srun sh -c '[ \\$SLURM_PROCID = 0 ] && exit 1; until grep -q Exited out; do sleep 0.1; done; $flags'" \\`,
    `  "${process.execPath} ${CLI} submit --wait --after-any \\$SLURM_JOB_ID true &" "until grep -q '^[0-9]' out; do sleep 0.1; done; $flags"`,
    "sbatch -QW -n2 -o out job.sh; grep flags out | uniq -c",
  );
  expect(output).toMatch(/^ *3 flags:\s+\d+$/);
});

test("a job that passes its memory is OUT_OF_MEMORY", async () => {
  const { output } = await shell(
    `id=$(sbatch --parsable -W --mem=20 --wrap '${process.execPath} -e "a = Buffer.alloc(1e8, 1); setInterval(() => a, 1e3)"')`,
    "sacct -nXP -j $id -o State",
  );
  expect(output).toBe("OUT_OF_MEMORY");
});

test("srun --pty gives a shell a terminal", async () => {
  const terminal = onTerminal(
    server,
    join(bin, "srun"),
    ["--gres=gpu:1", "--pty", "bash", "--norc"],
    env.PATH,
  );
  await terminal.shows("ready> ");
  await terminal.type(`sh -c 'echo a$((1+1)); exec sleep 600'\r`, "a2");
  await terminal.type("\x03", "ready> ");
  await terminal.type("srun printenv SLURM_GPUS_ON_NODE SLURM_JOB_NAME; exit 5\r", "1\r");
  expect(await terminal.exitCode).toBe(5);
});
