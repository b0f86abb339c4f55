import { join } from "node:path";
import { expect, test } from "vitest";
import { addPastRuns } from "../../examples/demo/past-runs.js";
import { failureOf, freshServer } from "./scenes.js";

const HOUR = 3600;
const START = Date.parse("2024-03-01T00:00:00Z") / 1000;
const edges = (...hours: number[]) =>
  hours.map((hour) => new Date((START + hour * HOUR) * 1000).toISOString());

function run(user: string, gpus: number, from: number, to: number) {
  const [submit, start, end] = [from, from, to].map((hour) => START + hour * HOUR);
  return { name: "past", queue: "default", user, resources: { "nvidia.com/gpu": gpus }, submit, start, end };
}

test("use over time cuts runs at the steps' edges, however long the ledger, and sums up the lesser users", async () => {
  const server = await freshServer();
  await server.stop();
  // A run is stored when it ends, so a long one lies far from those that began with it.
  const short = Array.from({ length: 9000 }, (_, index) => run("short", 1, index / 3000, (index + 1) / 3000));
  addPastRuns(join(server.home, "headway.db"), [...short, run("long", 4, 0.5, 3), run("little", 1, 2, 2.5)]);
  await server.start();

  const { series, others } = await server.api("GET", `/usage/series?limit=2&edges=${edges(0, 1, 2, 3, 4)}`);
  const hours = (seconds: number[]) => seconds.map((each) => Number((each / HOUR).toFixed(4)));
  expect(series.map(({ name, seconds }) => [name, hours(seconds)])).toEqual([
    ["long", [2, 4, 4, 0]],
    ["short", [1, 1, 1, 0]],
  ]);
  expect(hours(others)).toEqual([0, 0, 0.5, 0]);

  const failure = await failureOf(server.request("GET", `/usage/series?edges=${edges(2, 1)}`));
  expect(failure).toMatchObject({ status: 400, message: "edges: must rise" });
});
