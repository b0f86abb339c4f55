import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { CLI, resultOf, startServer, type TestServer, until } from "../support/server.js";
import { onTerminal } from "../support/terminal.js";

let server: TestServer;
beforeAll(async () => {
  server = await startServer(["--cpus", "2", "--gpus", "2"]);
});
afterAll(() => server.dispose());

const run = (...args: string[]) => onTerminal(server, process.execPath, [CLI, "run", ...args]);
const newest = async () => (await server.jobs("order=newest&limit=1"))[0];

test("a shell has a real terminal: its size, Ctrl-C, job control, and the exit code", async () => {
  const terminal = run("--gpus", "1", "--", "bash", "--norc");
  await terminal.shows("ready> ");
  await terminal.type('echo "gpu=$CUDA_VISIBLE_DEVICES $(stty size)" >/dev/tty\r', "gpu=0 24 80");
  terminal.resize(100, 30);
  await terminal.type(
    'until [ "$(stty size)" = "30 100" ]; do sleep 0.05; done; echo re$?sized\r',
    "re0sized",
  );
  await terminal.type(`sh -c 'echo a$((1+1)); exec sleep 600'\r`, "a2");
  await terminal.type("\x1a", "Stopped");
  await terminal.type(`sh -c 'echo b$((1+1)); exec sleep 600'\r`, "b2");
  await terminal.type("\x03", "ready> ");
  await terminal.type("echo code=$?; kill -9 %1; disown -a; exit 7\r", "code=130");
  expect(await terminal.exitCode).toBe(7);
  expect(await newest()).toMatchObject({ name: "bash", state: "failed", exitCode: 7 });
});

test("a terminal gets the last of much output", async () => {
  const terminal = run("--", "seq", "50000");
  await terminal.shows("49999\r");
  await terminal.shows("50000");
  expect(await terminal.exitCode).toBe(0);
});

test("a terminal gets line ends as the job wrote them, and is left as it was", async () => {
  const job = "echo cooked; stty -opost; echo raw; echo end";
  const script = `"$0" "$1" run -- sh -c '${job}'; echo after`;
  const terminal = onTerminal(server, "sh", ["-c", script, process.execPath, CLI]);
  await terminal.shows("cooked\r\nraw\nend\n");
  await terminal.shows("after\r\n");
});

test("without a terminal, bytes pass unchanged, errors stay apart, and input ends", async () => {
  const input = randomBytes(3_000_000);
  const child = server.spawn(["run", "--", "sh", "-c", "cat; echo oops >/dev/stderr; sleep 600 & exit 3"]);
  child.stdin.end(input);
  const [output, errors, [code]] = await Promise.all([
    buffer(child.stdout),
    buffer(child.stderr),
    once(child, "close"),
  ]);
  expect([output.equals(input), errors.toString(), code]).toEqual([true, "oops\n", 3]);
});

test("the time limit stops it after a warning, and it says so", async () => {
  const script =
    "trap 'echo warned' USR1; trap 'echo term; exit 0' TERM; echo ready; while :; do sleep 0.05; done";
  const terminal = run("--time", "2h", "--signal", "USR1@1h", "--", "sh", "-c", script);
  await terminal.shows("ready");
  const { id, startedAt } = await newest();
  await server.api("PATCH", `/jobs/${id}`, { limit: 3600.1 });
  await terminal.shows("warned");
  await until(
    async () =>
      (
        await server.request("PATCH", `/jobs/${id}`, {
          body: { limit: (Date.now() - Date.parse(startedAt)) / 1000 + 0.5 },
        })
      ).ok,
  );
  await terminal.shows("term");
  await terminal.shows("stopped at its time limit");
  expect(await terminal.exitCode).toBe(1);
});

test("it says why it waits, and Ctrl-C or a killed client then cancels it", async () => {
  const blocker = await server.submit("sleep 600", { resources: { cpu: 2 } });
  await server.untilState(blocker, "running");
  for (const leave of [(it) => it.type("\x03"), (it) => it.kill("SIGKILL")]) {
    const terminal = run("--", "touch", "ran");
    await terminal.shows("Ctrl-C cancels it");
    await terminal.shows("CPU");
    await leave(terminal);
    expect(await server.untilState((await newest()).id, "cancelled")).toMatchObject({ startedAt: null });
  }
  await server.api("POST", `/jobs/${blocker}/cancel`);
});

test("a session outlives a crash of the server, and its job ends when the client is killed", async () => {
  const terminal = run("--", "bash", "--norc");
  await terminal.shows("ready> ");
  await server.kill();
  await terminal.type("echo $$ >pid; echo a$((1+1))\r", "a2");
  await server.start();
  await terminal.type("echo b$((1+1))\r", "b2");
  terminal.kill("SIGKILL");

  await until(async () => (await newest()).finishedAt);
  expect(() => process.kill(Number(readFileSync(join(server.dir, "pid"), "utf8")), 0)).toThrow("ESRCH");
});

test.skipIf(process.getuid() !== 0)(
  "it runs as the user whose token it has, who cannot rerun it",
  async () => {
    const { token } = await server.api("POST", "/users", { name: "nobody" });
    const options = { env: { HEADWAY_TOKEN: token } };
    expect(await server.cli(["run", "id", "-un"], options)).toMatchObject({ code: 0, stdout: "nobody\n" });
    expect((await server.cli(["rerun", (await newest()).id], options)).stderr).toContain("ran on a terminal");
  },
);

test("what a terminal cannot take is refused by name", async () => {
  expect(await resultOf(server.spawn(["run", "--array", "1-3", "true"]))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--array"),
  });
});
