import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { TestServer } from "../support/server.js";
import { blockedLine, freshServer, submitGpuJob } from "./scenes.js";

function readProjectFile(path: string) {
  return readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
}

async function scrape(server: TestServer) {
  const response = await fetch(`${server.url}/metrics`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  const text = await response.text();
  const samples = [...text.matchAll(/^(headway_\S+) (\S+)$/gm)].map(([, series, value]) => [
    series,
    Number(value),
  ]);
  return { text, samples: Object.fromEntries(samples) };
}

test("metrics follow each queue, and go when it does", async () => {
  const server = await freshServer();
  await blockedLine(server);
  await server.api("POST", "/queues", { name: "brief", capability: { cpu: 2 } });

  const { samples } = await scrape(server);
  expect(samples).toMatchObject({
    'headway_queue_waiting_jobs{queue="research"}': 2,
    'headway_waiting_jobs{queue="research",reason="Resources"}': 1,
    'headway_waiting_jobs{queue="research",reason="Blocked"}': 1,
    'headway_queue_running_jobs{queue="research"}': 1,
    'headway_queue_allocated{queue="research",resource="nvidia.com/gpu"}': 2,
    'headway_queue_deserved{queue="research",resource="nvidia.com/gpu"}': 4,
    'headway_queue_wait_seconds_count{queue="research"}': 1,
    'headway_queue_capability{queue="brief",resource="cpu"}': 2,
    'headway_queue_blocked_seconds{queue="default"}': 0,
    'headway_queue_allocated{queue="default",resource="nvidia.com/gpu"}': 0,
    'headway_queue_evictions_total{queue="brief"}': 0,
  });
  expect(samples['headway_queue_blocked_seconds{queue="research"}']).toBeGreaterThan(0);
  expect(samples['headway_queue_oldest_wait_seconds{queue="research"}']).toBeGreaterThan(0);
  expect(samples.headway_pass_duration_seconds_count).toBeGreaterThanOrEqual(3);

  await server.api("DELETE", "/queues/brief");
  expect((await scrape(server)).text).not.toContain("brief");
});

test("an eviction is counted for the victim's queue", async () => {
  const server = await freshServer();
  await server.api("PATCH", "/queues/default", { preemption: "priority" });
  await submitGpuJob(server, 4);
  await server.untilState(await submitGpuJob(server, 4, { priority: 9 }), "running");
  expect((await scrape(server)).samples['headway_queue_evictions_total{queue="default"}']).toBe(1);
});

test("the manual lists every metric and route, and the example alerts use only metrics that exist", async () => {
  const server = await freshServer();
  const exported = [...(await scrape(server)).text.matchAll(/^# TYPE (headway_\w+)/gm)].map(
    ([, name]) => name,
  );
  const namesIn = (path: string) =>
    new Set(
      readProjectFile(path)
        .match(/headway_\w+/g)
        ?.map((name) => name.replace(/_(bucket|count|sum)$/, "")),
    );
  expect(namesIn("docs/monitoring.md")).toEqual(new Set(exported));
  for (const path of ["deploy/prometheus/alerts.yaml", "deploy/helm/headway/monitoring/dashboard.json"]) {
    expect(exported).toEqual(expect.arrayContaining([...namesIn(path)]));
  }

  const { paths } = await server.api("GET", "/openapi.json");
  const served = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods as object).map((method) => `${method.toUpperCase()} ${path.replace("/api/v1", "")}`),
  );
  const documented = [...readProjectFile("docs/api.md").matchAll(/^\| `([A-Z]+ \/\S*)`/gm)].map(
    ([, route]) => route,
  );
  expect(documented.sort()).toEqual(served.sort());
});
