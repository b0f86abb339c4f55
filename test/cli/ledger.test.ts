import { userInfo } from "node:os";
import { expect, test } from "vitest";
import { parseInstant } from "../../src/cli/period.js";
import { gpus, lab } from "./support.js";

test("usage and history show every attempt, by user or queue and for any period", async () => {
  const { server, ok, json, refused } = await lab();
  await server.api("POST", "/queues", { name: "vision" });
  await server.untilState(
    await server.submit("exit 3", { ...gpus(2), retries: 2, name: "=flaky" }),
    "failed",
  );
  const since = new Date().toISOString();
  await server.untilState(await server.submit("sleep 0.1", { queue: "vision" }), "succeeded");
  await server.untilState(await server.submit("true", { after: ["1"] }), "cancelled");

  expect(await json("usage")).toEqual([
    {
      name: userInfo().username,
      jobs: 2,
      seconds: { cpu: expect.any(Number), "nvidia.com/gpu": expect.any(Number) },
    },
  ]);
  expect(await ok("usage --by queue")).toMatch(
    /^QUEUE +JOBS +GPU-HOURS +CPU-HOURS +GPU SHARE\ndefault +1 .* 100% +█{24}\nvision +1 +0 .* 0%$/,
  );
  expect(await ok(`usage --by queue --since ${since} -o csv`)).toMatch(
    /^queue,jobs,gpu_hours,cpu_hours\nvision,1,0,0\.\d+$/,
  );
  expect(await refused("usage --since 1d --until 2d")).toContain("until");

  expect((await ok("history")).match(/,failed,'=flaky,/g)).toHaveLength(3);
  expect((await json(`history --since ${since}`)).map((it) => it.state)).toEqual(["succeeded", "cancelled"]);
});

test("a point in time is a date, a time, a word or an age, and nothing that could be misread", () => {
  const now = new Date(2026, 2, 10, 15, 30);
  for (const [text, expected] of [
    ["2026-03", new Date(2026, 2, 1)],
    ["2026-03-02 14:00", new Date(2026, 2, 2, 14)],
    ["2026-03-02T14:00:05+02:00", new Date("2026-03-02T12:00:05Z")],
    ["yesterday", new Date(2026, 2, 9)],
    ["90m", new Date(2026, 2, 10, 14)],
    ["2 hours ago", new Date(2026, 2, 10, 13, 30)],
  ] as const) {
    expect(parseInstant(text, now), text).toBe(expected.toISOString());
  }
  for (const text of [
    "",
    "7",
    "2026",
    "14:00:00",
    "2026-02-30",
    "2026-13",
    "03/02/2026",
    "2026-03-02 25:00",
  ]) {
    expect(() => parseInstant(text, now), text).toThrow("Give a date");
  }
});
