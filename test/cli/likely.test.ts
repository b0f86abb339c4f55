import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { until } from "../support/server.js";
import { gpus, lab, UNTIL_FINISHED } from "./support.js";

test("why, jobs and a dry run lead with the likely start, which draws on what was known before a restart", async () => {
  const { server, ok, finish } = await lab();
  const job = { limit: 10 * 3600, ...gpus(4) };
  for (const id of [await server.submit("true", job), await server.submit("true", job)]) {
    await server.untilState(id, "succeeded");
  }
  // As if they had run for one hour and for two.
  await server.stop();
  const database = new Database(join(server.home, "headway.db"));
  database.exec(
    "UPDATE jobs SET started_at = finished_at - 3600 * (SELECT count(*) FROM jobs AS earlier WHERE earlier.finished_at <= jobs.finished_at)",
  );
  database.close();
  await server.start();

  await server.submit(UNTIL_FINISHED, job);
  const id = await server.submit("true", job);
  const hoursUntil = async (field: string) =>
    (Date.parse(await until(async () => (await server.job(id))[field])) - Date.now()) / 3.6e6;
  const likely = await hoursUntil("likelyStart");
  expect(likely).toBeGreaterThan(0.9);
  expect(likely).toBeLessThan(2);
  expect(await hoursUntil("estimatedStart")).toBeCloseTo(10, 1);
  const sentence = /\nLikely about .*\d\d:\d\d; by .*\d\d:\d\d if running jobs use their limits\./;
  expect(await ok(`why ${id}`)).toMatch(sentence);
  expect(await ok("submit --dry-run --gpus 4 -- true")).toMatch(sentence);
  expect(await ok("jobs")).toMatch(/~.*\d\d:\d\d/);

  // A record of waits that were twice as long as said.
  const file = join(server.home, "forecasts.json");
  await server.stop();
  const { open } = JSON.parse(readFileSync(file, "utf8"));
  expect(open).toMatchObject([{ job: id }]);
  writeFileSync(file, JSON.stringify({ open, outcomes: Array(900).fill({ queue: "default", ratio: 2 }) }));
  await server.start();
  expect((await hoursUntil("likelyStart")) / likely).toBeCloseTo(2 ** 0.9, 1);

  finish();
  await server.untilState(id, "succeeded");
  await server.submit("sleep 600", job);
  const last = await server.submit("true", job);
  await until(async () => (await server.job(last)).likelyStart);
  await server.stop();
  expect(JSON.parse(readFileSync(file, "utf8")).outcomes).toHaveLength(901);
}, 180_000);
