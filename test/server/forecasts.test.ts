import fc from "fast-check";
import { expect, test } from "vitest";
import type { Forecast } from "../../src/engine/index.js";
import { compareForecasts } from "../../src/server/forecast/questions.js";
import { timeline } from "../../src/server/schemas/cluster.js";
import { changeResult } from "../../src/server/schemas/queues.js";
import { until } from "../support/server.js";
import { blockedLine, freshServer, HOUR, secondsBetween, submitGpuJob } from "./scenes.js";

test("an estimate follows from the limits, and is fresh after every change", async () => {
  const server = await freshServer();
  const { running, big, small } = await blockedLine(server);
  const { startedAt } = await server.job(running);
  const hoursUntil = async (id: string) =>
    secondsBetween(startedAt, (await server.job(id)).estimatedStart) / HOUR;

  expect(await hoursUntil(big)).toBeCloseTo(1, 3);
  expect(await hoursUntil(small)).toBeCloseTo(3, 3);
  expect((await server.job(small)).estimate).toMatchObject({
    basis: "limits",
    assumption: "if running jobs use their limits and nothing else arrives",
  });

  await submitGpuJob(server, 4, { queue: "research", priority: 9, limit: 10 * HOUR });
  const [listed] = await server.jobs("search=small");
  expect(secondsBetween(startedAt, listed?.estimatedStart) / HOUR).toBeCloseTo(13, 3);
});

test("an estimate says why it is unknown, rather than guess", async () => {
  const server = await freshServer();
  await submitGpuJob(server, 4);
  const id = await submitGpuJob(server, 1);
  expect(await server.job(id)).toMatchObject({
    estimatedStart: null,
    estimate: { start: null, assumption: expect.stringContaining("has no time limit") },
  });
  await server.api("POST", `/jobs/${id}/hold`);
  expect((await server.job(id)).estimate?.assumption).toBe("because it is held");
});

test("the jobs of a throttled array, and their dependant, have expected starts", async () => {
  const server = await freshServer();
  const array = { indexes: Array.from({ length: 2500 }, (_, index) => index), maxRunning: 2 };
  const sweep = await submitGpuJob(server, 1, { array, limit: HOUR });
  const small = await submitGpuJob(server, 1, { after: [`${sweep}_5`] });
  const { startedAt } = await server.job(`${sweep}_0`);
  const hoursUntil = async (id: string) =>
    secondsBetween(startedAt, await until(async () => (await server.job(id)).estimatedStart)) / HOUR;

  expect(await hoursUntil(`${sweep}_4`)).toBeCloseTo(2, 2);
  expect(await hoursUntil(small)).toBeCloseTo(3, 2);
});

test("a dry run tells when a job would start, and submits nothing", async () => {
  const server = await freshServer();
  const { running, big } = await blockedLine(server);
  const rehearse = (options: object) =>
    server.api("POST", "/jobs/preview", { command: ["true"], cwd: "/", queue: "research", ...options });

  const behind = await rehearse({});
  expect(behind).toMatchObject({
    startsNow: false,
    position: 3,
    reason: { code: "Blocked", blockedBy: big },
  });
  expect(secondsBetween((await server.job(running)).startedAt, behind.estimate.start) / HOUR).toBeCloseTo(
    3,
    3,
  );
  expect(await rehearse({ priority: 2 })).toMatchObject({ startsNow: true, reason: null });
  expect(await server.jobs()).toHaveLength(3);
});

test("the preview of a strategy names who gains and who loses, and then comes true", async () => {
  const server = await freshServer();
  const { big, small } = await blockedLine(server);
  // A running job's use is measured in the background.
  const jobs = async () => (await server.jobs()).map(({ use, ...job }) => job);
  const before = await jobs();

  const result = await server.api("PATCH", "/queues/research?dryRun=true", { strategy: "traverse" });
  expect(changeResult.parse(result)).toEqual(result);
  expect(result.preview).toMatchObject({
    startNow: [{ id: small }],
    earlier: [],
    later: [{ id: big }],
    unknown: 0,
  });
  expect(await jobs()).toEqual(before);

  await server.api("PATCH", "/queues/research", { strategy: "traverse" });
  await server.untilState(small, "running");
  const error = secondsBetween(result.preview.later[0].after, (await server.job(big)).estimatedStart);
  expect(error / HOUR).toBeCloseTo(0, 1);
});

test("the timeline has running jobs on their GPUs, then forecast ones", async () => {
  const server = await freshServer();
  const { running, big, small } = await blockedLine(server);
  const answer = await server.api("GET", "/timeline");
  expect(timeline.parse(answer)).toEqual(answer);
  expect(answer.jobs).toMatchObject([
    { id: running, state: "running", placement: [{ gpus: [0, 1] }], end: answer.jobs[1].start },
    { id: big, state: "pending", end: answer.jobs[2].start },
    { id: small, state: "pending" },
  ]);
  expect(await server.api("GET", "/timeline?limit=1")).toMatchObject({ omitted: 1 });
});

/** Job `n` starts at `starts[n]`. Starts after `horizon` were not reached in the time allowed. */
function forecastOf(starts: number[], horizon = Infinity): Forecast {
  const entries = starts
    .map((start, job) => [String(job), { start, end: undefined, basis: "limits" as const }] as const)
    .filter(([, { start }]) => start <= horizon);
  return {
    starts: new Map(entries),
    runs: [],
    rerunsUnknown: new Set(),
    ends: new Map(),
    stoppedBy: horizon === Infinity ? "done" : "budget",
  };
}

test("forecasts that ran out of time never report a move that whole ones would not", () => {
  const time = fc.integer({ min: 1, max: 20 });
  fc.assert(
    fc.property(fc.array(fc.tuple(time, time)), time, time, (jobs, horizonBefore, horizonAfter) => {
      const before = jobs.map(([start]) => start);
      const after = jobs.map(([, start]) => start);
      const moves = compareForecasts(forecastOf(before, horizonBefore), forecastOf(after, horizonAfter), 0);
      const shift = ({ job }: { job: string }) => (after[Number(job)] ?? 0) - (before[Number(job)] ?? 0);
      expect(moves.earlier.filter((move) => shift(move) >= 0)).toEqual([]);
      expect(moves.later.filter((move) => shift(move) <= 0)).toEqual([]);

      const whole = compareForecasts(forecastOf(before), forecastOf(after), 0);
      expect(whole.earlier.length + whole.later.length + whole.unchanged).toBe(jobs.length);
    }),
    { seed: 1 },
  );
});
