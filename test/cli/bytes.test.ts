import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { CLI } from "../support/server.js";
import { lab } from "./support.js";

test("bytes that are not UTF-8 are refused by name, and a real replacement character is passed on", async () => {
  const { server, ok } = await lab();
  const inShell = (script: string) =>
    spawnSync("sh", ["-c", `bad=$(printf 'caf\\351'); ${script}`, "sh", process.execPath, CLI, "submit"], {
      cwd: server.dir,
      env: { PATH: process.env.PATH, HEADWAY_HOME: server.home },
      encoding: "utf8",
    });
  for (const [script, message] of [
    ['"$@" -- echo "$bad"', "The argument caf\\xe9 has bytes that are not UTF-8"],
    ['DATA=$bad "$@" -- true', "The variable DATA has bytes"],
    [
      'mkdir "$bad"; (cd "$bad"; unset PWD; "$@" -- true); code=$?; rmdir "$bad"; exit $code',
      "/caf\\xe9 has bytes",
    ],
  ] as const) {
    expect(inShell(script)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
  expect(await ok("logs", await ok("submit --wait -- echo", "caf\ufffd"))).toBe("caf\ufffd");
});
