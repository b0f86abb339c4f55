import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { STRATEGY_NAMES } from "../../src/engine/index.js";
import type { Comparison } from "../../src/replay/comparison.js";
import { failureOf, freshServer } from "./scenes.js";

const TRACE = "id,submit,duration,gpus\nrunning,0,100,2\nbig,1,100,4\nsmall,2,10,1\n";

test("an uploaded trace is replayed under every strategy, gzipped or not", async () => {
  const server = await freshServer();
  const upload = (body: Buffer) => server.api<Comparison>("POST", "/compare?gpus=4&name=week.csv", body);
  const comparison = await upload(Buffer.from(TRACE));

  const maxWaits = new Map(comparison.results.map(({ strategy, maxWait }) => [strategy, maxWait]));
  expect([...maxWaits.keys()]).toEqual(STRATEGY_NAMES);
  expect(maxWaits.get("priority-based-fifo")).toBe(198);
  expect(maxWaits.get("priority-based-traverse")).toBe(99);
  expect(await upload(gzipSync(TRACE))).toEqual(comparison);
});

test("a file that is no trace is refused by name, and the next comparison still runs", async () => {
  const server = await freshServer();
  const failure = await failureOf(
    server.request("POST", "/compare?name=notes.csv", { body: Buffer.from("a,b\n1,2\n") }),
  );
  expect(failure).toMatchObject({ status: 400, message: expect.stringContaining("notes.csv") });
  expect(await server.api("POST", "/compare?gpus=4", Buffer.from(TRACE))).toMatchObject({ jobs: 3 });
});

test("the server's own history is a trace, and is replayed on its own machine", async () => {
  const server = await freshServer();
  expect((await failureOf(server.request("POST", "/compare"))).message).toContain("No job has finished");
  const id = await server.submit("sleep 0.05", { array: { indexes: [0, 1, 2] } });
  await server.api("GET", `/jobs/${id}/wait`);

  const rows = (await (await server.request("GET", "/history")).text()).trim().split("\n");
  expect(rows).toHaveLength(4);
  expect(rows[0]).toMatch(/^id,submit,duration/);
  expect(await server.api("POST", "/compare")).toMatchObject({ jobs: 3, skipped: 0, capacity: { cpu: 8 } });
});

test("a size changes that much of the machine, and leaves the rest as it was", async () => {
  const server = await freshServer();
  await server.untilState(await server.submit("sleep 0.05"), "succeeded");
  const own = await server.api("POST", "/compare");
  const resized = await server.api("POST", "/compare?gpus=3");
  expect(resized.capacity).toEqual({ ...own.capacity, "nvidia.com/gpu": 3 });
  expect(Object.keys(resized.capacity).sort()).toEqual(["cpu", "memory", "nvidia.com/gpu"]);

  const swf = Buffer.from("; MaxProcs: 16\n1 0 0 10 4 -1 -1 4 20 -1 1 1 1 1 1 1 -1 -1\n");
  expect((await server.api("POST", "/compare?gpus=2", swf)).capacity).toEqual({
    cpu: 16,
    "nvidia.com/gpu": 2,
  });

  const nodes = "name,cpus,gpus\na,8,2\nb,8,2\n";
  const onNodes = (query: string) =>
    server.api("POST", `/compare?nodesBytes=${nodes.length}&${query}`, Buffer.from(nodes + TRACE));
  expect(await onNodes("gpus=4")).toMatchObject({ nodes: 2, skippedByCause: { oversized: 1 } });
  expect(await onNodes("gpus=5")).toMatchObject({
    nodes: 1,
    capacity: { cpu: 16, "nvidia.com/gpu": 5 },
    notes: [expect.stringContaining("the 2 nodes were pooled")],
  });
});
