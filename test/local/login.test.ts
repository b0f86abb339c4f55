import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lacksFolder } from "../../src/local/machine/login.js";
import { isRoot, serverOwner } from "../../src/local/machine/unix-users.js";
import { temporaryFolder } from "./machine.js";

function lackingFor(user: string) {
  const open = temporaryFolder();
  mkdirSync(join(open, "private/inner"), { recursive: true, mode: 0o700 });
  writeFileSync(join(open, "file"), "");
  const names = ["", "missing", "file", "private/inner", "private/missing"];
  return Promise.all(names.map((name) => lacksFolder(user, join(open, name))));
}

test("a job's directory must be a folder", async () => {
  expect(await lackingFor(serverOwner().name)).toEqual([false, true, true, false, true]);
});

test.runIf(isRoot())("nobody learns what another's private folder holds", async () => {
  expect(await lackingFor("nobody")).toEqual([false, true, true, true, true]);
});
