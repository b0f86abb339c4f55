import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { jobDetail, jobList } from "../../src/server/schemas/jobs.js";
import { isoTime } from "../../src/server/views/values.js";
import { blockedLine, failureOf, freshServer, gate, submitGpuJob, textReader } from "./scenes.js";

test("a job has every field, null where it does not apply, and never its environment", async () => {
  const server = await freshServer();
  const { running, big, small } = await blockedLine(server);
  await server.submit("true", { queue: "research", env: { SECRET: "hunter2" } });

  const list = await server.api("GET", "/jobs");
  expect(jobList.parse(list)).toEqual(list);
  expect(list.jobs[0]).toMatchObject({
    id: running,
    state: "running",
    position: null,
    reason: null,
    exitCode: null,
  });
  expect(list.jobs[2]).toMatchObject({
    id: small,
    priority: 1,
    resources: { cpu: 1, "nvidia.com/gpu": 1 },
    startedAt: null,
    position: 2,
    reason: {
      code: "Blocked",
      blockedBy: big,
      resource: "nvidia.com/gpu",
      needed: 4,
      available: 2,
      until: null,
    },
  });

  const detail = await server.job(list.jobs[3].id);
  expect(jobDetail.parse(detail)).toEqual(detail);
  expect(detail.strategy).toBe("priority-based-fifo");
  expect(detail.history).not.toEqual([]);
  expect(JSON.stringify([list, detail]) + server.log).not.toContain("hunter2");
});

test("lists are filtered, searched, ordered and paged", async () => {
  const server = await freshServer();
  const { running, big, small } = await blockedLine(server);
  const ids = async (query: string) => (await server.jobs(query)).map((job) => job.id);

  expect(await ids("state=pending")).toEqual([big, small]);
  expect(await ids("state=running,failed")).toEqual([running]);
  expect(await ids("queue=default")).toEqual([]);
  expect(await ids("search=SMAL")).toEqual([small]);
  expect(await ids("search=%25")).toEqual([]);
  expect(await ids("order=newest&offset=1&limit=1")).toEqual([big]);
  expect(await ids("offset=7")).toEqual([]);
  expect(await server.api("GET", "/jobs?limit=0")).toEqual({ total: 3, jobs: [] });
});

test("a list that is longer than a page holds each job once", async () => {
  const server = await freshServer();
  await submitGpuJob(server, 4);
  const array = { indexes: Array.from({ length: 2500 }, (_, index) => index) };
  const id = await submitGpuJob(server, 1, { array });
  expect((await server.job(id)).array).toEqual({ id, index: 0 });
  await server.api("POST", `/jobs/${id}/cancel`);

  for (const query of ["state=cancelled", `id=${id}`]) {
    expect((await server.jobs(query)).map((job) => job.array?.index)).toEqual(array.indexes);
  }
  const page = await server.jobs("state=cancelled&offset=900&limit=1200");
  expect(page.map((job) => job.array?.index)).toEqual(array.indexes.slice(900, 2100));
});

test("hold, release and priority move a job in its line", async () => {
  const server = await freshServer();
  const { big, small } = await blockedLine(server);

  await server.api("POST", `/jobs/${small}/hold`);
  await server.api("POST", `/jobs/${small}/priority`, { priority: 5 });
  expect(await server.job(small)).toMatchObject({ state: "pending", priority: 5, reason: { code: "Held" } });
  await server.api("POST", `/jobs/${small}/release`);
  await server.untilState(small, "running");
  expect((await server.job(big)).position).toBe(1);
});

describe("waiting", () => {
  test("answers when the last job of an array ends, with the first that failed", async () => {
    const server = await freshServer();
    const { wait, open } = gate(server, "go");
    const id = await server.submit(`${wait}; exit $HEADWAY_ARRAY_INDEX`, { array: { indexes: [0, 3, 4] } });
    expect(await server.api("GET", `/jobs/${id}/wait?timeout=0.05`)).toEqual({ done: false, failed: null });

    const outcome = server.api("GET", `/jobs/${id}/wait?timeout=300`);
    open();
    expect(await outcome).toMatchObject({ done: true, failed: { exitCode: 3 } });
  });

  test("sees a job end with its array, or with the job that it depends on", async () => {
    const server = await freshServer();
    const first = await submitGpuJob(server, 4);
    const dependant = await server.submit("true", { after: [first] });
    const array = await submitGpuJob(server, 4, { array: { indexes: [0, 1] } });
    const member = (await server.jobs(`id=${array}`))[1]?.id;
    const outcomes = Promise.all(
      [member, dependant].map((id) => server.api("GET", `/jobs/${id}/wait?timeout=300`)),
    );
    await server.job(dependant);

    for (const id of [array, first]) await server.api("POST", `/jobs/${id}/cancel`);
    expect(await outcomes).toMatchObject([{ done: true }, { done: true }]);
  });
});

test("a followed log answers before the job starts, grows with it, and ends with it", async () => {
  const server = await freshServer();
  const blocker = await submitGpuJob(server, 4);
  const { wait, open } = gate(server, "go");
  const id = await server.submit(`echo '<b>one</b>'; ${wait}; echo two`, {
    resources: { "nvidia.com/gpu": 1 },
  });

  const response = await server.request("GET", `/jobs/${id}/log?follow=true`);
  expect(response.headers.get("content-type")).toBe("text/plain; charset=utf-8");
  const read = textReader(response);
  await server.api("POST", `/jobs/${blocker}/cancel`);
  expect(await read("\n")).toBe("<b>one</b>\n");
  open();
  expect(await read()).toBe("<b>one</b>\ntwo\n");
  expect(await (await server.request("GET", `/jobs/${id}/log?tailBytes=4`)).text()).toBe("two\n");
});

test("bad requests are refused with the cause and the place, and submit nothing", async () => {
  const server = await freshServer();
  const job = { command: ["true"], cwd: "/" };
  for (const [method, path, body, status, message] of [
    ["POST", "/jobs", { ...job, command: [] }, 400, "command: "],
    ["POST", "/jobs", { ...job, command: ["a\0b"] }, 400, "command.0: must not contain a NUL"],
    ["POST", "/jobs", { ...job, cwd: "here" }, 400, "cwd: must be an absolute path"],
    ["POST", "/jobs", { ...job, resources: { "nvidia.com/gpu": -1 } }, 400, "nvidia.com/gpu: "],
    ["POST", "/jobs", { ...job, priority: 2 ** 31 }, 400, "priority: "],
    ["POST", "/jobs", { ...job, replica: 2 }, 400, '"replica"'],
    ["POST", "/jobs", { ...job, array: { indexes: [1, 1] } }, 400, "array.indexes: "],
    ["POST", "/jobs", { ...job, env: { "A=B": "C" } }, 400, "env"],
    ["POST", "/jobs", { ...job, resources: { cpu: 9 } }, 400, "9 CPUs"],
    ["POST", "/jobs", { ...job, env: { BIG: "x".repeat(5 << 20) } }, 413, "limit of 4MiB"],
    ["POST", "/jobs", Buffer.from("{"), 415, "application/json"],
    ["POST", "/queues", { name: "half", weight: 0.5 }, 400, "weight: "],
    ["GET", "/jobs?state=asleep", undefined, 400, "must be one of pending, running"],
    ["GET", "/jobs?limit=many", undefined, 400, "limit: "],
    ["GET", "/jobs/404", undefined, 404, "404"],
    ["GET", "/jobs/404/log", undefined, 404, "404"],
    ["GET", "/jobs/%zz", undefined, 400, "%zz"],
    ["GET", "/job", undefined, 404, "no route GET /api/v1/job"],
  ] as const) {
    const failure = await failureOf(server.request(method, path, { body }));
    expect(failure).toMatchObject({ status, message: expect.stringContaining(message) });
  }
  expect(await server.jobs()).toEqual([]);
});

test("a search needs all its words, knows #ID, and puts the job with that id first", async () => {
  const server = await freshServer();
  const held = (name: string, more = {}) => server.submit("true", { name, hold: true, ...more });
  await held("llama 2 eval");
  await held("sweep", { array: { indexes: [0, 1] } });
  await held("Eval of llama-2");
  await held("fix #2");
  await held("other", { array: { indexes: [2] } });

  // Waiting jobs are searched in memory, and all jobs in the database.
  for (const states of ["state=pending", ""]) {
    const ids = async (search: string, more = "") =>
      (await server.jobs(`search=${encodeURIComponent(search)}&${states}&${more}`)).map((job) => job.id);
    expect(await ids(" eval  LLAMA ")).toEqual(["1", "3"]);
    expect(await ids("llama sweep")).toEqual([]);
    expect(await ids("#3")).toEqual(["3"]);
    expect(await ids("#2")).toEqual(["2_0", "2_1", "4"]);
    expect(await ids("#2_1")).toEqual(["2_1"]);
    expect(await ids("#1 eval")).toEqual(["1"]);
    expect(await ids("2", "order=newest")).toEqual(["2_1", "2_0", "5_2", "4", "3", "1"]);
    expect(await ids("2", "offset=1&limit=2")).toEqual(["2_1", "1"]);
    expect(await ids("2", "offset=3&limit=2")).toEqual(["3", "4"]);
    expect(await ids("2", "user=nobody")).toEqual([]);
    expect((await server.api("GET", `/jobs?search=2&limit=1&${states}`)).total).toBe(6);
  }
});

test("a bad request is refused in plain words that name its field", async () => {
  const server = await freshServer();
  const job = { command: ["true"], cwd: "/" };
  for (const [path, body, field, message] of [
    ["/jobs", { cwd: "/" }, "command", "command: is missing"],
    ["/jobs", { ...job, command: [] }, "command", "command: must not be empty"],
    ["/jobs", { ...job, replicas: 1.5 }, "replicas", "replicas: must be a whole number"],
    ["/jobs", { ...job, resources: { cpu: -1 } }, "resources.cpu", "resources.cpu: must be at least 0"],
    ["/jobs", { ...job, gpus: 1 }, undefined, 'body: has no field named "gpus"'],
    ["/queues", { name: "q", weight: 0 }, "weight", "weight: must be at least 1"],
    ["/jobs?order=up", undefined, "order", "order: must be one of oldest, newest"],
    ["/jobs?limit=many", undefined, "limit", "limit: must be a number"],
    ["/jobs?since=today", undefined, "since", "since: must be a time like 2026-01-31T09:00:00Z"],
  ] as const) {
    const failure = await failureOf(server.request(body ? "POST" : "GET", path, { body }));
    expect(failure).toEqual({ status: 400, kind: "invalid", field, message });
  }
});

test("generated clients can use the API: no field is read-only, and JSON may be named without a body", async () => {
  const server = await freshServer();
  const id = await submitGpuJob(server, 1);
  const headers = { "content-type": "application/json" };

  expect(JSON.stringify(await server.api("GET", "/openapi.json"))).not.toContain('"readOnly":true');
  expect((await server.request("POST", `/jobs/${id}/cancel`, { headers })).status).toBe(204);
  expect((await server.request("POST", "/jobs", { headers })).status).toBe(400);
});

test("a time reads exactly as Date writes it", () => {
  const agrees = (seconds: number) => isoTime(seconds) === new Date(seconds * 1000).toISOString();
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 2e14 }), (ms) => agrees(ms / 1000 + 1e-4)),
    { seed: 1, numRuns: 2000 },
  );
});
