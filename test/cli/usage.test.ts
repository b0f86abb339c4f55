import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createProgram } from "../../dist/cli/program.js";
import { CLI, resultOf } from "../support/server.js";
import { lab, noServer } from "./support.js";

test.each([
  ["sumbit", "Did you mean submit?"],
  ["submit", "Name the command to run"],
  ["submit --gpu 1 -- true", "--gpus"],
  ["submit --memory lots -- true", /--memory.*'lots' is not an amount of memory/],
  ["submit --time 1:30 -- true", "1h30m or 1m30s"],
  ["submit -p 2147483648 -- true", "2147483647"],
  ["submit --array 0-999999999 -- true", "at most 100000 jobs"],
  ["submit --retries 5000 -- true", /--retries.*0 to 1000/],
  ["submit --name= -- true", /--name.*1 to 253 characters/],
  ["submit --time 9999999999 -- true", /--time.*31 years/],
  ["queue set a --strategy lifo", /creationtime-based-fifo, .*, adaptive/],
  ["queue set a", "Name a setting"],
  ["queue create a --capability 4", "gpus=4"],
  ["jobs -o xml", "json"],
  ["apply -f missing.yaml", "Cannot read missing.yaml: there is no such file"],
])("headway %s is refused with exit 2 and the cause, before any server is asked", async (line, cause) => {
  expect(await noServer().refused(line)).toMatch(cause);
});

test("every flag that takes a time or a size refuses a bare number, and offers both readings", async () => {
  const commands = (await createProgram(() => true)).commands.flatMap((it) => [it, ...it.commands]);
  const parsersOf = (placeholder: RegExp) =>
    commands.flatMap(({ options }) => options.filter(({ flags }) => placeholder.test(flags)));
  const times = parsersOf(/(?<!--(since|until)) <(time|duration|limit)>/);
  const sizes = parsersOf(/<(size|quantity)>/);
  expect(Math.min(times.length, sizes.length)).toBeGreaterThan(3);

  for (const { parseArg, flags } of times) {
    for (const text of ["30", " 30", "30.0", "3e1"]) expect(() => parseArg(text), flags).toThrow(/30m.*30s/);
    expect(parseArg("30s")).toBe(30);
  }
  for (const { parseArg, flags } of sizes) {
    expect(() => parseArg("4096"), flags).toThrow(/4096Mi.*4096Gi/);
    expect(() => parseArg("0.5"), flags).toThrow(/0.5Mi.*0.5Gi/);
    expect([parseArg("4096B"), parseArg("1073741824")]).toEqual([4096, 2 ** 30]);
  }
  expect(await noServer().refused("queue set a --capability gpus=1,memory=64")).toMatch(/64Mi.*64Gi/);
});

test.each([
  ["submit -n 4 -- true", /-n \(--namespace\) needs Kubernetes.*--replicas or --cpus/],
  ["submit --image trainer", "--image needs Kubernetes"],
  ["submit --kubeconfig none -- true", "add --image"],
])("headway %s is refused by the flag that belongs to the other driver", async (line, cause) => {
  expect(await (await lab()).refused(line)).toMatch(cause);
});

test("--version and --help print to stdout and succeed", async () => {
  const { ok } = noServer();
  expect(await ok("--version")).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
  expect(await ok("help submit")).toMatch(/--gpus[\s\S]*Examples:/);
});

test("every command's help has examples, and the reference names every flag", async () => {
  const reference = readFileSync("docs/reference.md", "utf8");
  for (const command of (await createProgram(() => true)).commands) {
    let help = "";
    command
      .configureOutput({
        writeOut: (text) => {
          help += text;
        },
      })
      .outputHelp();
    expect(help, command.name()).toContain("Examples:");
    expect(reference).toContain(`headway ${command.name()}`);
    for (const { long, hidden } of [command, ...command.commands].flatMap(({ options }) => options)) {
      if (!hidden) expect(reference, command.name()).toContain(long);
    }
  }
});

test("a client command loads none of the heavy libraries", async () => {
  const { run } = await lab();
  for (const line of ["submit true", "jobs --all", "queue create a"]) {
    const { stderr } = await run(line, [], { env: { NODE_DEBUG: "esm,module" } });
    const loaded = new Set(
      Array.from(stderr.matchAll(/(?:Translating|load) .*?node_modules\/([^/]+)/g), ([, name]) => name),
    );
    expect(loaded).toContain("commander");
    for (const heavy of ["string-width", "yaml", "zod", "fastify", "undici", "@kubernetes"])
      expect(loaded).not.toContain(heavy);
  }
});

test("bash completes commands, flags, strategies, queues and jobs", async () => {
  const { server, ok } = await lab();
  await server.submit("true");
  const script = await ok("completion bash");
  const complete = (...words: string[]) => {
    const session = `headway() { "$NODE" "$CLI" "$@"; }\n${script}\nCOMP_WORDS=(headway "$@"); COMP_CWORD=$#; _headway; echo "\${COMPREPLY[*]}"`;
    const env = { HEADWAY_HOME: server.home, NODE: process.execPath, CLI };
    return execFileSync("/bin/bash", ["-c", session, "bash", ...words], {
      env,
      encoding: "utf8",
      stdio: ["ignore"],
    }).trim();
  };

  expect(complete("que")).toBe("queues queue");
  expect(complete("submit", "--re")).toBe("--resource --replicas --retries");
  expect(complete("queue", "set", "")).toBe("default");
  expect(complete("queue", "set", "default", "--strategy", "ba")).toBe("balance backfill");
  expect(complete("queue", "set", "default", "--block", "=", "r")).toBe("rivals");
  expect(complete("jobs", "--state=ti")).toBe("--state=timeout");
  expect(complete("why", "")).toBe("1");
  expect(complete("submit", "--", "--")).toBe("");
});

test("submit from a directory that was deleted says so", async () => {
  const { server } = await lab();
  const script = 'mkdir gone && cd gone && rmdir ../gone && exec "$0" "$1" submit -- true';
  const options = { cwd: server.dir, env: { PATH: process.env.PATH, HEADWAY_HOME: server.home } };

  const result = await resultOf(spawn("sh", ["-c", script, process.execPath, CLI], options));

  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining("no longer exists") });
});
