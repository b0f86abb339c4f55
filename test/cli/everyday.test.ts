import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { resultOf } from "../support/server.js";
import { lab, noServer, UNTIL_FINISHED } from "./support.js";

test("--each makes an array of a file's commands however it was saved, and rerun --failed repeats the failed", async () => {
  const { ok, run, write, server } = await lab();
  const text = "# a sweep\n\necho 'é one' | cat\n  # none\ntest -n \"$FIXED\"\n";
  write("plain", text);
  write("windows", Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"));
  for (const file of ["plain", "windows"]) {
    const { stdout } = await run(`submit --wait --each ${file}`);
    const jobs = await server.jobs(`id=${stdout.trim()}`);
    expect(jobs).toMatchObject([{ name: file, state: "succeeded" }, { state: "failed" }]);
    expect(await server.output(jobs[0].id)).toBe("é one\n");
  }

  const { stdout } = await run("rerun 1 --failed", [], { env: { FIXED: "yes" } });
  expect(stdout).toBe("3\n");
  await ok("wait 3");
  expect(await server.job("3")).toMatchObject({ id: "3_1", command: ["/bin/sh", "-c", 'test -n "$FIXED"'] });
});

test.each([
  ["--each f", "# nothing\n", "f has no commands"],
  ["--each f", "a \\\n b\n", "line 1, ends with a backslash"],
  ["--each f", Buffer.from("a\ncaf\xe9\n", "latin1"), "line 2, is not UTF-8"],
  ["--each f --array 0-2", "a\nb\n", "0 to 1"],
  ["--each f -- true", "a\n", "give none"],
  ["--script f", "#!/bin/sh\r\ntrue\r\n", "Windows"],
  ["--script f", "\ufeff#!/bin/sh\n", "byte-order mark"],
  ["--signal USR1@5m -- true", "", "needs a longer --time"],
  ["--signal USR1@60 --time 1h -- true", "", /60m.*60s/],
  ["--log %x -- true", "", "'%x' stands for nothing"],
])("submit %s with %j is refused", async (flags, content, cause) => {
  const { refused, write } = noServer();
  write("f", content);
  expect(await refused(`submit ${flags}`)).toMatch(cause);
});

test("--script runs the file as it was, --hold waits for release, and why shows the directory and log", async () => {
  const { ok, write, server } = await lab();
  write("job.sh", 'echo "first $1"\n');
  const id = await ok("submit --hold --log out-%j --script job.sh -- argument");
  write("job.sh", "echo second\n");
  expect(await ok(`why ${id}`)).toMatch(
    new RegExp(`job.sh[^]*held[^]*\nDirectory: ${server.dir}\nLog: ${server.dir}/out-1$`),
  );
  await ok(`set ${id} --time 2h -p 4`);
  await ok(`release ${id}`);
  await ok(`submit --wait --after-any ${id} -- true`);
  expect(readFileSync(join(server.dir, "out-1"), "utf8")).toBe("first argument\n");
  expect(await server.job(id)).toMatchObject({ limit: 7200, priority: 4 });
});

test("a file's #SBATCH lines count however it is submitted, and our flags beat them", async () => {
  const { ok, refused, write, server } = await lab();
  write(
    "train.sh",
    '#!/bin/sh\n#SBATCH --gres=gpu:2 -c 2\n#SBATCH -t 30\necho "$CUDA_VISIBLE_DEVICES $SLURM_CPUS_PER_TASK $1"\n',
  );
  for (const [how, output] of [
    ["./train.sh x", "0,1 2 x\n"],
    ["-- bash train.sh x", "0,1 2 x\n"],
    ["--gpus 1 --cpus 3 --script train.sh", "0 3 \n"],
  ]) {
    const id = await ok(`submit --wait ${how}`);
    expect(await server.output(id)).toBe(output);
    expect(await server.job(id)).toMatchObject({ name: "train.sh", limit: 1800 });
  }
  write("train.sh", "#!/bin/sh\n\n#SBATCH --nodes=2\n");
  expect(await refused("submit ./train.sh")).toMatch(/train.sh, line 3: --nodes=2: There is only one node/);
});

test("a program that could not start is refused at once, unless the job waits for one that may make it", async () => {
  const { ok, refused, write, server } = await lab();
  for (const [name, text, mode] of [
    ["plain", "true\n", 0o644],
    ["dos", "#!/bin/sh\r\n", 0o755],
    ["odd", "#!/no/python\n", 0o755],
  ]) {
    write(name, text);
    chmodSync(join(server.dir, name), mode);
  }
  mkdirSync(join(server.dir, "folder"));
  for (const [line, cause] of [
    ["pyhton", "no program pyhton on your PATH"],
    ["odd", "write ./odd"],
    ["./plain", "not executable"],
    ["./dos", "Windows line ends"],
    ["./odd", "/no/python"],
    ["./folder", "no program ./folder"],
    ["--log no/%j true", "no folder"],
  ]) {
    expect(await refused(`submit ${line}`)).toContain(cause);
  }
  const maker = await server.submit("cp /bin/true made", { hold: true });
  const user = await ok(`submit --after ${maker} ./made`);
  await ok(`release ${maker}`);
  await server.untilState(user, "succeeded");
  rmSync(join(server.dir, "made"));
  expect(await refused(`rerun ${user}`)).toContain("no program ./made");
});

test("Ctrl-C on --wait says that the job goes on, and it does", async () => {
  const { server, finish } = await lab();
  const waiting = server.spawn(["submit", "--wait", "--", "sh", "-c", UNTIL_FINISHED]);
  const result = resultOf(waiting);
  await once(waiting.stdout, "data");
  waiting.kill("SIGINT");
  expect((await result).stderr).toContain("Job 1 goes on");
  expect(waiting.signalCode).toBe("SIGINT");
  finish();
  await server.untilState("1", "succeeded");
});

test("closing the root configures it, and only an admin is told how to open a queue", async () => {
  const { ok, run, json } = await lab();
  expect(await ok("queue close root")).toBe("queue/root configured");
  expect((await run("submit true")).stderr).toContain("headway queue open root");
  if (process.getuid() !== 0) return;
  const { token } = await json("user add nobody");
  expect((await run("submit true", [], { env: { HEADWAY_TOKEN: token } })).stderr).toMatch(
    /closed\. Use another queue, or ask an admin/,
  );
});

test("--each takes as many lines as an array has jobs", async () => {
  const { json, write } = await lab();
  write("many", "true\n".repeat(100_000));
  expect(await json("submit --dry-run --each many")).toMatchObject({ jobs: 100_000, startsNow: true });
});
