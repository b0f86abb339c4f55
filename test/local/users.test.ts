import { execFileSync, spawn, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { resultOf, startServer } from "../support/server.js";
import { ADMIN, isAlive, startMachine, temporaryFolder } from "./machine.js";

test("a token is stored only as its hash, is replaced by the next, and can be revoked", async () => {
  const machine = await startMachine();
  const user = { name: ADMIN.name, admin: false };
  const first = await machine.backend.accounts.issue(user);
  const { token } = await machine.backend.accounts.issue(user);
  await machine.restart();
  const { accounts } = machine.backend;

  expect(readFileSync(join(machine.home, "headway.db")).includes(token)).toBe(false);
  expect([accounts.authenticate(first.token), accounts.authenticate(token)]).toEqual([undefined, user]);
  await accounts.revoke(user.name);
  expect([accounts.authenticate(token), accounts.list()]).toEqual([undefined, []]);
});

test("a server that is not root serves its own user only", async () => {
  const machine = await startMachine();
  const getuid = vi.spyOn(process as Required<typeof process>, "getuid").mockReturnValue(1000);
  onTestFinished(() => getuid.mockRestore());
  await expect(machine.backend.accounts.issue({ name: "nobody", admin: false })).rejects.toThrow(
    "serves only that user",
  );
});

describe("a server that runs as root, with two real Unix users", () => {
  const isRoot = process.getuid?.() === 0;
  const analyst = { name: `hw-test-a${process.pid}`, admin: false };
  const intern = { name: `hw-test-b${process.pid}`, admin: false };
  const group = `hw-test-g${process.pid}`;

  function canRead({ name }: { name: string }, path: string) {
    const as = [`--reuid=${name}`, `--regid=${name}`, "--init-groups"];
    return spawnSync("setpriv", [...as, "test", "-r", path]).status === 0;
  }

  beforeAll(() => {
    if (!isRoot) return;
    execFileSync("groupadd", [group]);
    execFileSync("useradd", [
      "--no-create-home",
      "--no-log-init",
      "--user-group",
      "--groups",
      group,
      analyst.name,
    ]);
    execFileSync("useradd", ["--no-create-home", "--no-log-init", "--user-group", intern.name]);
  });

  beforeEach(({ skip }) => skip(!isRoot, "needs root, to create two Unix users"));

  afterAll(() => {
    if (!isRoot) return;
    for (const { name } of [analyst, intern]) spawnSync("userdel", ["--force", name]);
    spawnSync("groupdel", [group]);
  });

  test("a job runs with its submitter's uid, gid and groups, and nothing of root's", async () => {
    const machine = await startMachine();
    const script = "id -un; id -run; id -Gn; grep -E '^Cap(Eff|Prm)' /proc/self/status | cut -f2";
    const none = "0000000000000000";
    expect((await machine.run(script, { as: analyst })).output.split("\n")).toEqual([
      analyst.name,
      analyst.name,
      `${analyst.name} ${group}`,
      none,
      none,
      "",
    ]);
    expect((await machine.run("id -Gn", { as: intern })).output).toBe(`${intern.name}\n`);
  });

  test("its log is for its owner and root, and the server's state for root alone", async () => {
    const machine = await startMachine();
    const { id } = await machine.run("echo private", { as: analyst });
    const log = join(machine.home, "logs", `${id}.log`);

    expect([canRead(analyst, log), canRead(intern, log)]).toEqual([true, false]);
    for (const name of ["headway.db", "tasks", "logs"])
      expect(canRead(analyst, join(machine.home, name))).toBe(false);
  });

  test("a user's job can open its own /dev/stderr", async () => {
    const machine = await startMachine();
    expect((await machine.run("echo one; echo two >/dev/stderr", { as: analyst })).output).toBe("one\ntwo\n");
  });

  test("the directory is entered as the submitter, not as root", async () => {
    const machine = await startMachine();
    const cwd = join(machine.dir, "roots-own", "open");
    mkdirSync(cwd, { recursive: true });
    chmodSync(join(cwd, ".."), 0o700);
    const job = await machine.run("echo ran", { cwd, as: analyst });
    expect(job).toMatchObject({ state: "failed", output: expect.stringContaining("Permission denied") });
  });

  test("the submitter's environment reaches only their own command", async () => {
    const machine = await startMachine();
    for (const name of ["setpriv", "env"]) {
      writeFileSync(join(machine.dir, name), "#!/bin/sh\necho replaced", { mode: 0o755 });
    }
    // The loader complains of a missing library once for every program that is started with it.
    const env = { PATH: machine.dir, LD_PRELOAD: "/missing.so", DROP_ROOT: "" };
    const { output } = await machine.run(["/usr/bin/id", "-un"], { env, as: analyst });
    expect(output.split("\n")).toEqual([expect.stringContaining("/missing.so"), analyst.name, ""]);
  });

  test("a user's job is adopted after a restart, and its children are cleared", async () => {
    const machine = await startMachine();
    chmodSync(machine.dir, 0o777);
    const id = await machine.submit("setsid sleep 600 & echo $! >child; wait", { as: analyst });
    const [child] = await machine.pids("child");
    await machine.restart();
    await machine.control.cancel(id, analyst);
    expect(await machine.ended(id)).toMatchObject({ state: "cancelled", user: analyst.name });
    expect(isAlive(child)).toBe(false);
  });

  test("a name that is no Unix user gets no token, and its job fails rather than run as root", async () => {
    const machine = await startMachine();
    for (const name of ["hw-test-nobody", "0"]) {
      await expect(machine.backend.accounts.issue({ name, admin: false })).rejects.toThrow("no Unix user");
    }
    const job = await machine.run("echo ran", { as: { name: "hw-test-nobody", admin: false } });
    expect(job).toMatchObject({ state: "failed", output: "", note: expect.stringContaining("no Unix user") });
  });

  test("once added, a user finds the server and a token that only they can read, with nothing set", async () => {
    const usersDirectory = join(temporaryFolder(), "users");
    const server = await startServer(["--cpus", "2"], { HEADWAY_USERS_DIR: usersDirectory });
    onTestFinished(() => server.dispose());
    // The code is loaded as root, because the project's folder may be out of other users' reach.
    const whoIs = async ({ name }: { name: string }) => {
      const script = `import { call } from "${new URL("../../dist/caller/http.js", import.meta.url)}";
        process.setgid("${name}"); process.setuid("${name}");
        console.log(await call("GET /info").then((it) => it.user.name, (error) => error.message));`;
      const env = { HOME: "/nonexistent", HEADWAY_USERS_DIR: usersDirectory };
      return (
        await resultOf(spawn(process.execPath, ["--input-type=module", "-e", script], { env }))
      ).stdout.trim();
    };

    expect((await server.cli(["user", "add", group])).stderr).toContain("add --group");
    expect((await server.cli(["user", "add", "--group", group])).stderr).toBe(`Added ${analyst.name}.\n`);
    expect([await whoIs(analyst), await whoIs(intern)]).toEqual([
      analyst.name,
      expect.stringContaining("user add"),
    ]);
    const tokens = readdirSync(usersDirectory, { recursive: true }).filter((path) => path.endsWith(".token"));
    expect(
      tokens.map((path) => [analyst, intern].map((it) => canRead(it, join(usersDirectory, path)))),
    ).toEqual([[true, false]]);

    const primaryGroup = { name: intern.name };
    expect(await server.api("POST", "/user-groups", primaryGroup)).toMatchObject({
      added: [primaryGroup],
      kept: [],
    });
    expect(await server.api("POST", "/user-groups", primaryGroup)).toEqual({
      added: [],
      kept: [intern.name],
    });
    await server.kill();
    expect(await whoIs(intern)).toContain("Ask an admin to start it");
    await server.start();
    await server.api("DELETE", `/users/${analyst.name}`);
    expect([await whoIs(analyst), await whoIs(intern)]).toEqual([
      expect.stringContaining("user add"),
      intern.name,
    ]);
  });

  test("through the command line, each acts by their own token", async () => {
    const server = await startServer(["--cpus", "2"]);
    onTestFinished(() => server.dispose());
    const clientOf = async ({ name }: { name: string }) => {
      const { token } = await server.api("POST", "/users", { name });
      return (...args: string[]) =>
        server.cli(args, { env: { HEADWAY_URL: server.url, HEADWAY_TOKEN: token } });
    };
    const [asAnalyst, asIntern] = [await clientOf(analyst), await clientOf(intern)];
    const id = (await asAnalyst("submit", "--wait", "--", "id", "-un")).stdout.trim();

    expect((await asAnalyst("logs", id)).stdout).toBe(`${analyst.name}\n`);
    expect(await asIntern("logs", id)).toMatchObject({ code: 1, stdout: "" });
    expect((await asIntern("queue", "close", "default")).code).toBe(1);
  });
});
