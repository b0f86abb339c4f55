import { readFileSync, rmSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/server.js";
import { gpus, lab, UNTIL_FINISHED } from "./support.js";

/** Job 1 had ended at the backup, 2 ran and 3 waited. Since then all have ended, 4 came and went, and a token was revoked. */
async function labWithBackup() {
  const shell = await lab();
  const { server, ok, finish } = shell;
  const { token } = await server.api("POST", "/users", { name: userInfo().username });
  await server.api("POST", "/queues", { name: "team" });
  await server.untilState(await server.submit("true", { queue: "team" }), "succeeded");
  await server.submit(`echo 2 >>runs; ${UNTIL_FINISHED}`, gpus(4));
  await server.submit("echo $NUMBER >>runs", { ...gpus(1), env: { NUMBER: "3" } });
  await ok("backup saved.db");

  await server.api("POST", `/jobs/${await server.submit("true", gpus(1))}/cancel`);
  await server.api("DELETE", `/users/${userInfo().username}`);
  const runs = () => readFileSync(join(server.dir, "runs"), "utf8");
  const endAll = async () => {
    finish();
    await server.untilState("3", "succeeded");
    await server.stop();
  };
  return { ...shell, token, runs, endAll };
}

test("after a restore no job runs twice, no id is used again, and a revoked token stays revoked", async () => {
  const { server, run, ok, token, runs, endAll } = await labWithBackup();
  expect(statSync(join(server.dir, "saved.db")).mode & 0o777).toBe(0o600);
  expect((await run("backup saved.db")).stderr).toContain("exists already");
  expect((await run("restore saved.db")).stderr).toContain("Stop it before you restore");
  await server.stop();
  expect((await run("restore saved.db")).stderr).toContain("Jobs are still running: 2.");
  await server.start();
  await endAll();

  await ok("restore saved.db");
  await server.start();
  expect((await server.jobs()).map((job) => job.reason?.code ?? job.queue)).toEqual(["team", "Held", "Held"]);
  expect((await server.request("GET", "/info", { token })).status).toBe(401);
  expect(await server.submit("true")).toBe("5");
  expect(runs()).toBe("2\n3\n");
  await server.api("POST", "/jobs/3/release");
  await until(() => runs() === "2\n3\n3\n");
});

test("the same holds when the whole state was lost, and a file that is no backup changes nothing", async () => {
  const { server, ok, refused, write, token, endAll } = await labWithBackup();
  await endAll();
  const saved = readFileSync(join(server.dir, "saved.db"));
  const before = readFileSync(join(server.home, "headway.db"));
  for (const content of ["", "id,submit\n", saved.subarray(0, saved.length / 2)]) {
    write("wrong.db", content);
    expect(await refused("restore wrong.db")).toContain("wrong.db");
  }
  expect(readFileSync(join(server.home, "headway.db")).equals(before)).toBe(true);

  rmSync(server.home, { recursive: true });
  await ok("restore saved.db");
  await server.start();
  expect((await server.request("GET", "/info", { token })).status).toBe(401);
  expect(Number(await server.submit("true"))).toBeGreaterThan(4);
});
