// One machine with a million finished jobs and arrays of 100,000: does any request hold up the others?
// Usage: node bench/big.js [stalls] [fan-in] [listing] [--finished 1000000] [--array 100000]

import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { finished as ended } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import Sqlite from "better-sqlite3";
import { CLI, withServer } from "./local-server.js";
import { formatFigure, interleave, printFigure, printHeading, timeMs } from "./support.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { finished: { type: "string", default: "1000000" }, array: { type: "string", default: "100000" } },
});
const [finished, arraySize] = [values.finished, values.array].map(Number);

const arrayOf = (count) => ({ array: { indexes: [...Array(count).keys()] } });
const times = (count, work) => Promise.all(Array.from({ length: count }, work));

/** What the process's main thread has used. Unlike the time of day, it does not depend on what else the machine does. */
function cpuMs(pid) {
  return Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6;
}

/** Reads the answer and drops it. */
async function fetchAll(url, options) {
  const [response] = await once(get(url, options), "response");
  if (response.statusCode !== 200) throw new Error(`${url} gave ${response.statusCode}`);
  await ended(response.resume());
}

/** In a thread of its own: asks /healthz without a pause to speak of, and reports its worst wait when it is asked. */
async function probe({ url, pid }) {
  const agent = new Agent({ keepAlive: true });
  let worst = { ms: 0, cpuMs: 0 };
  let isAsked = false;
  parentPort.on("message", () => {
    isAsked = true;
  });
  for (;;) {
    const [wasAsked, before] = [isAsked, cpuMs(pid)];
    const ms = await timeMs(() => fetchAll(`${url}/healthz`, { agent }));
    worst = { ms: Math.max(worst.ms, ms), cpuMs: Math.max(worst.cpuMs, cpuMs(pid) - before) };
    if (wasAsked) {
      parentPort.postMessage(worst);
      [worst, isAsked] = [{ ms: 0, cpuMs: 0 }, false];
    }
    await sleep(2);
  }
}

/** Job 1 has really run. Copies of its rows make it an ended array, and make all the other finished jobs. */
function multiplyFirstJob(home) {
  const database = new Sqlite(join(home, "headway.db"));
  const copy = (table, where, count, changes) => {
    const columns = database.pragma(`table_info(${table})`).map(({ name }) => changes[name] ?? `"${name}"`);
    database.exec(`WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${count})
      INSERT INTO ${table} SELECT ${columns} FROM copies CROSS JOIN (SELECT * FROM ${table} WHERE ${where})`);
  };
  const user = "'user-' || (n % 20)";
  database.transaction(() => {
    copy("submissions", "id = 1", finished - arraySize, { id: "n + 1", user });
    for (const table of ["jobs", "events", "runs"]) {
      copy(table, "submission = 1", finished - arraySize, {
        id: "NULL",
        submission: "n + 1",
        array_index: -1,
        user,
      });
      copy(table, "submission = 1", arraySize - 1, { id: "NULL", array_index: "n" });
    }
  })();
  database.close();
}

/** With no other variables, since some of them slow every start of Node. */
function runCli(server, ...args) {
  const options = { env: { HEADWAY_HOME: server.home }, maxBuffer: 1e9 };
  return promisify(execFile)(process.execPath, [CLI, ...args], options);
}

function stalls() {
  return withServer(["--cpus", "1"], async (server) => {
    await server.succeeded(await server.submit(["true"], arrayOf(1)));
    await server.stop();
    multiplyFirstJob(server.home);
    const startMs = await timeMs(() => server.spawn().ready());
    printFigure({ name: `Start with ${formatFigure(finished)} finished jobs`, value: startMs, unit: "ms" });
    const gate = await server.submit(["sleep", "3600"]);
    const { queues } = await interleave(
      { queues: () => timeMs(() => runCli(server, "queues")) },
      { rounds: 9, warmUps: 1 },
    );

    const { url, token } = JSON.parse(readFileSync(join(server.home, "server.json"), "utf8"));
    const read = (path) => () =>
      fetchAll(`${url}/api/v1${path}`, { headers: { authorization: `Bearer ${token}` } });
    const job = { command: ["true"], cwd: "/", ...arrayOf(arraySize) };
    let id;
    const submit = (options) => async () => {
      id = await server.submit(["true"], { ...arrayOf(arraySize), ...options });
    };
    const change = (action, body) => () => server.api("POST", `/jobs/${id}/${action}`, body);
    const requests = {
      "Five waits for an ended array": () => times(5, read("/jobs/1/wait")),
      "Its details and jobs": () => Promise.all(["/jobs/1", "/jobs?id=1"].map((path) => read(path)())),
      "20 dry runs of an array": () =>
        times(20, () => server.api("POST", "/jobs/preview", { ...job, after: ["1"] })),
      "Submit an array": submit(),
      "Ask why it waits": () => read(`/jobs/${id}`)(),
      "List it": read("/jobs?state=pending"),
      "Its line, the timeline and the metrics": () =>
        Promise.all(["/queues/default/line", "/timeline", "/../../metrics"].map((path) => read(path)())),
      "Hold it": change("hold"),
      "Release it": change("release"),
      "Change its priority": change("priority", { priority: 0 }),
      "Change its queue's strategy": () => server.api("PATCH", "/queues/default", { strategy: "backfill" }),
      "Cancel it": change("cancel"),
      "Read its log": () => read(`/jobs/${id}/log`)(),
      "Submit an array after a job": submit({ after: [gate] }),
      "Cancel that job, and so the array": async () => {
        await server.api("POST", `/jobs/${gate}/cancel`);
        await read(`/jobs/${id}/wait?timeout=300`)();
      },
      "Run an array that asks for no CPUs, and cancel it": async () => {
        id = await server.submit(["sleep", "3600"], { ...arrayOf(arraySize), resources: { cpu: 0 } });
        if ((await server.count("running")) !== 512) throw new Error("The bound on such jobs did not hold.");
        await change("cancel")();
        await read(`/jobs/${id}/wait?timeout=300`)();
      },
      "The newest 50 of all jobs": read("/jobs?order=newest&limit=50"),
      "Search all jobs": read("/jobs?search=nothing&limit=50"),
      "One user's jobs": read("/jobs?user=user-7"),
      "All history": read("/history"),
      "All usage": read("/usage"),
    };

    const prober = new Worker(new URL(import.meta.url), { workerData: { url, pid: server.pid } });
    const worstWait = async () => {
      prober.postMessage("report");
      return (await once(prober, "message"))[0];
    };
    try {
      await worstWait();
      for (const [name, request] of Object.entries(requests)) {
        const tookMs = await timeMs(request);
        const { ms, cpuMs } = await worstWait();
        printFigure({
          name: `${name} (${formatFigure(tookMs)} ms). Longest wait of /healthz (${formatFigure(cpuMs)} ms of CPU)`,
          value: ms,
          unit: "ms",
          baseline: { name: "headway queues", value: queues },
          atMost: 1,
        });
      }
    } finally {
      await prober.terminate();
    }
  });
}

/** The server's CPU time, from the submission of an array that waits for many jobs until the last of those has ended. */
function fanIn() {
  const cost = (parents, dependants) => () =>
    withServer(["--cpus", "1"], async (server) => {
      const gate = await server.submit(["sleep", "3600"]);
      const after = [];
      while (after.length < parents) after.push(await server.submit(["true"]));
      // It keeps the array from running once its wait is over.
      await server.submit(["sleep", "3600"]);
      const before = cpuMs(server.pid);
      await server.submit(["true"], { ...arrayOf(dependants), after });
      await server.api("POST", `/jobs/${gate}/cancel`);
      await server.succeeded(after.at(-1));
      return cpuMs(server.pid) - before;
    });
  const dependants = arraySize / 2;
  return interleave(
    { both: cost(200, dependants), parents: cost(200, 1), dependants: cost(1, dependants) },
    { rounds: 3 },
  ).then((ms) =>
    printFigure({
      name: `${formatFigure(dependants)} jobs after 200`,
      value: ms.both,
      unit: "ms of CPU",
      baseline: { name: "1 after 200, plus all after 1", value: ms.parents + ms.dependants },
      atMost: 1.5,
    }),
  );
}

function listing() {
  return withServer(["--cpus", "8", "--gpus", "8"], async (server) => {
    const gpus = (count) => ({ resources: { "nvidia.com/gpu": count }, limit: 3600 });
    await server.submit(["sleep", "3600"], gpus(8));
    for (let count = 0; count < 1000; count++) await server.submit(["true"], gpus(1 + (count % 8)));
    const command = (name) => () => timeMs(() => runCli(server, name));
    const ms = await interleave(
      { jobs: command("jobs"), queues: command("queues") },
      { rounds: 31, warmUps: 3 },
    );
    const baseline = { name: "headway queues", value: ms.queues };
    printFigure({
      name: "headway jobs, with 1,000 waiting",
      value: ms.jobs,
      unit: "ms",
      baseline,
      atMost: 1.4,
    });
  });
}

if (isMainThread) {
  printHeading("One machine with many jobs");
  for (const [name, measure] of Object.entries({ stalls, "fan-in": fanIn, listing })) {
    if (positionals.length === 0 || positionals.includes(name)) await measure();
  }
} else {
  await probe(workerData);
}
