import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkProgram } from "../../src/local/launcher/exec-limits.js";
import { listPids } from "../../src/local/launcher/proc.js";
import { startMachine, waitFor } from "./machine.js";

const awkwardText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(..." \t\n'\"\\$`#*?;&|<>(){}=-~%", `\${E0}`, "é", "ā", "ă", "ĈÿȈ", "😀"),
    fc.constantFrom(..."ab1"),
  ),
});

test("arguments arrive exactly: printf '[%s]' 'a b' prints [a b]", async () => {
  const machine = await startMachine();
  expect((await machine.run(["printf", "[%s]", "a b"])).output).toBe("[a b]");
});

test("any arguments arrive exactly", async () => {
  const machine = await startMachine();
  const property = fc.asyncProperty(fc.array(awkwardText, { minLength: 1 }), async (words) => {
    const { output } = await machine.run(["/usr/bin/printf", "%s\\0", ...words]);
    expect(output.split("\0").slice(0, -1)).toEqual(words);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("any environment arrives exactly, with names that a shell would drop or change", async () => {
  const machine = await startMachine();
  const name = fc.oneof(
    fc.constantFrom("IFS", "PWD", "_", "E0", "SCRIPT", "-i", "BASH_FUNC_module%%", "a.b"),
    awkwardText.filter((text) => text !== "" && !text.includes("=")),
  );
  const property = fc.asyncProperty(fc.dictionary(name, awkwardText), async (env) => {
    const { id, output } = await machine.run(["/usr/bin/env", "-0"], { env });
    const seen = output.split("\0").filter((entry) => entry !== "" && !entry.startsWith("HEADWAY_TASK="));
    const expected = Object.entries({ ...env, HEADWAY_JOB_ID: id, CUDA_VISIBLE_DEVICES: "" });
    expect(seen.sort()).toEqual(expected.map((entry) => entry.join("=")).sort());
  });
  await fc.assert(property, { seed: 2, numRuns: 20 });
});

test("the largest environment that is accepted can be started, and more is refused at submission", async () => {
  const machine = await startMachine();
  const variables = (count: number, size: number) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`V${i}`, "x".repeat(size)]));
  for (const count of [60, 10_000]) {
    const isAccepted = (size: number) => {
      try {
        checkProgram(machine.submission("true", { env: variables(count, size) }));
        return true;
      } catch {
        return false;
      }
    };
    let size = 0;
    for (let step = 1 << 16; step >= 1; step /= 2)
      if (count * step < 1e7 && isAccepted(size + step)) size += step;
    expect(await machine.run(["/bin/true"], { env: variables(count, size) })).toMatchObject({
      exitCode: 0,
      note: undefined,
      output: "",
    });
    await expect(machine.submit("true", { env: variables(count, size + 1) })).rejects.toThrow(
      "Linux starts no",
    );
  }
});

test.each([
  [{ cwd: `/${"a".repeat(256)}` }, "The working directory is longer than Linux allows"],
  [{ env: { NAME: "\ud800" } }, "The variable NAME is not valid Unicode"],
])("what no process could be given is refused: %#", async (options, message) => {
  await expect((await startMachine()).submit("true", options)).rejects.toThrow(message);
});

test("a job runs in the submitter's directory, finds programs by their PATH, and reads no input", async () => {
  const machine = await startMachine();
  const cwd = join(machine.dir, "my project");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "lr=0.1"), "#!/bin/sh\npwd; /bin/cat; echo done >&2", { mode: 0o755 });

  const job = await machine.run(["lr=0.1"], { cwd, env: { PATH: cwd } });
  expect(job).toMatchObject({ state: "succeeded", exitCode: 0, name: "lr=0.1", output: `${cwd}\ndone\n` });
});

test("a job creates files with its submitter's umask", async () => {
  const machine = await startMachine();
  for (const umask of ["0077", "0002", "0000"]) {
    expect((await machine.run("umask", { umask: Number.parseInt(umask, 8) })).output).toBe(`${umask}\n`);
  }
});

test("a job gets nothing of the job before it: no variable, umask, directory or input", async () => {
  const machine = await startMachine();
  const show = ["/bin/sh", "-c", "/usr/bin/env | /usr/bin/grep -v ^HEADWAY_; umask; /bin/cat"];
  const first = await machine.run(show, { env: {} });
  await machine.run("true", { env: { A: "1", B: "2", C: "3", D: "4", E: "5" }, umask: 0o777, cwd: "/" });
  expect((await machine.run(show, { env: {} })).output).toBe(first.output);
});

test("a job inherits no open file, and ignores or blocks no signal", async () => {
  const machine = await startMachine();
  // The fourth descriptor is the one with which `ls` reads the folder.
  expect((await machine.run(["ls", "/proc/self/fd"])).output).toBe("0\n1\n2\n3\n");
  const { output } = await machine.run(["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]);
  expect(output).toMatch(/^SigBlk:\s0+\nSigIgn:\s0+\n$/);
});

test.each([
  ["exit 3", 3],
  ["exit 75", 75],
  ["kill -KILL $$", 137],
  ["kill -TERM 0", 143],
])("`%s` fails with exit code %i, having run once", async (script, exitCode) => {
  const machine = await startMachine();
  expect(await machine.run(`echo ran; ${script}`)).toMatchObject({
    state: "failed",
    exitCode,
    output: "ran\n",
  });
});

test("a missing program or directory fails the job, and its log says which", async () => {
  const machine = await startMachine();
  expect(await machine.run(["no-such-program"])).toMatchObject({
    state: "failed",
    exitCode: 127,
    output: expect.stringContaining("no-such-program"),
  });
  expect(await machine.run("true", { cwd: "/no/such/folder" })).toMatchObject({
    state: "failed",
    output: expect.stringContaining("/no/such/folder"),
  });
});

test("a secret in the environment is in no command line, record, history or server log", async () => {
  const machine = await startMachine();
  machine.debug = true;
  const secret = `secret-${process.pid}-${Date.now()}`;
  const id = await machine.submit(`echo $$ >pid; ${waitFor("go")}`, { env: { API_KEY: secret } });
  await machine.pids("pid");

  const commandLines = listPids().map((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8");
    } catch {
      return "";
    }
  });
  const shown = [commandLines, machine.job(id), machine.backend.jobHistory(id), machine.logged];
  expect(commandLines.join()).toContain("headway-task");
  expect(JSON.stringify(shown)).not.toContain(secret);
});

test("each job sees only its own GPUs, and none if it asked for none", async () => {
  const machine = await startMachine({ gpus: 4 });
  const env = { CUDA_VISIBLE_DEVICES: "0,1,2,3" };
  for (const gpus of [2, 1, 1, 0]) {
    await machine.submit(`echo "$HEADWAY_JOB_ID:\${CUDA_VISIBLE_DEVICES-unset}" >>seen; sleep 60`, {
      gpus,
      env,
    });
  }
  expect((await machine.lines("seen", 4)).sort()).toEqual(["1:0,1", "2:2", "3:3", "4:"]);
  expect(machine.job("1").placement).toMatchObject([{ gpus: [0, 1] }]);
});

test("replicas start together, with ranks, their own GPUs and one port that rank 0 can listen on", async () => {
  const machine = await startMachine({ gpus: 4 });
  const script = `
    const { RANK, WORLD_SIZE, MASTER_ADDR: host, MASTER_PORT: port, CUDA_VISIBLE_DEVICES } = process.env;
    const net = require("node:net");
    console.log(RANK, "of", WORLD_SIZE, "on", CUDA_VISIBLE_DEVICES);
    const call = () => net.connect({ host, port }, () => process.exit()).on("error", () => setTimeout(call, 20));
    if (RANK === "0") net.createServer(() => process.exit()).listen({ host, port });
    else call();`;
  const job = await machine.run([process.execPath, "-e", script], { replicas: 2, gpus: 2 });

  expect(job).toMatchObject({ state: "succeeded", output: "0 of 2 on 0,1\n1 of 2 on 2,3\n" });
  expect(await machine.output(job.id, { replica: 1 })).toBe("1 of 2 on 2,3\n");
});

test("torchrun finds its gang in the variables that it reads", async () => {
  const machine = await startMachine();
  const script = "echo $PET_NODE_RANK of $PET_NNODES at $PET_MASTER_ADDR $((PET_MASTER_PORT - MASTER_PORT))";
  expect((await machine.run(script, { replicas: 2 })).output).toBe(
    "0 of 2 at 127.0.0.1 0\n1 of 2 at 127.0.0.1 0\n",
  );
});

test("a job that is submitted from inside a gang is no part of it, but keeps what a user set", async () => {
  const machine = await startMachine();
  const environmentOf = async (options) => {
    const { id } = await machine.run(["/usr/bin/env"], options);
    const lines = (await machine.output(id, { replica: 0 })).trim().split("\n");
    return Object.fromEntries(lines.map((line) => line.split("=")));
  };
  const inGang = { ...(await environmentOf({ replicas: 2, env: {} })), TORCHELASTIC_RUN_ID: "x", DATA: "d" };
  expect(Object.keys(await environmentOf({ env: inGang })).sort()).toEqual([
    "CUDA_VISIBLE_DEVICES",
    "DATA",
    "HEADWAY_JOB_ID",
    "HEADWAY_TASK",
  ]);
  const byHand = { RANK: "3", WORLD_SIZE: "4" };
  expect(await environmentOf({ env: byHand })).toMatchObject(byHand);
});

test("when one replica fails, the gang ends with that replica's exit code", async () => {
  const machine = await startMachine();
  const job = await machine.run('[ "$RANK" = 1 ] && exit 9; sleep 600', { replicas: 3 });
  expect(job).toMatchObject({ state: "failed", exitCode: 9, note: "Replica 1 failed with exit code 9." });
});

test("with debug on, the log has the specification's lines for each job that is tried", async () => {
  const machine = await startMachine();
  await machine.run("true");
  expect(machine.logged.join()).not.toContain("Try to allocate");

  machine.debug = true;
  await machine.run("true", { replicas: 2 });
  expect(machine.logged.slice(-2)).toEqual([
    "Try to allocate resource to Jobs in Queue <default> with strategy <priority-based-traverse>",
    expect.stringMatching(/^Try to allocate resource to 2 tasks of Job <.*2>$/),
  ]);
});
