// What an open console costs the scheduler, with 100,000 jobs waiting; and the server's memory meanwhile.
//   node bench/console.js [--jobs N] [--array-size N] [--rounds N] [--seconds N]
// Needs Linux, and Chromium at $CHROMIUM or /usr/bin/chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { chromium } from "playwright-core";
import { formatFigure, interleave, percentile, printFigure, printHeading, timeMs } from "./support.js";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const GPU = "nvidia.com/gpu";
const QUEUES = { vision: "backfill", speech: "balance", language: "fifo", robotics: "intelligent" };
const PAGES = ["/queues/vision", "/jobs", "/timeline"];
const SUBMITTERS = 32;
const WARM_UP_SECONDS = 3;
const LONGEST_REST_SECONDS = 20;

const defaults = { jobs: "100000", "array-size": "10", rounds: "3", seconds: "8" };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, preset]) => [name, { type: "string", default: preset }]),
);
const { values } = parseArgs({ options });
const [jobCount, arraySize, rounds, seconds] = Object.keys(defaults).map((name) => Number(values[name]));

const home = mkdtempSync(join(tmpdir(), "headway-bench-"));

/** Runs `work` against a new server on the same state, so that no run inherits another's forecast thread. */
async function withServer(work) {
  const flags = ["--port", "0", "--cpus", "64", "--gpus", "8", "--memory", "64Gi", "--log-level", "warn"];
  const env = { ...process.env, HEADWAY_HOME: home };
  const child = spawn(process.execPath, [CLI, "serve", ...flags], { env, stdio: "inherit" });
  const exited = once(child, "exit");
  const addressFile = join(home, "server.json");
  while (!existsSync(addressFile) && child.exitCode === null) await sleep(20);
  const { url, token } = JSON.parse(readFileSync(addressFile, "utf8"));

  async function send(method, path, body) {
    const headers = { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return text;
  }
  const api = async (method, path, body) =>
    JSON.parse((await send(method, `/api/v1${path}`, body)) || "null");
  const peakMegabytes = () =>
    /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))[1] / 1024;
  try {
    return await work({ url, send, api, peakMegabytes });
  } finally {
    child.kill();
    await exited;
  }
}

function submit(server, command, job) {
  return server.api("POST", "/jobs", { command, cwd: home, env: { PATH: process.env.PATH }, ...job });
}

/** One job takes every GPU, and the rest wait for them. All have limits, so the forecast has work to do. */
async function fill(server) {
  const names = Object.keys(QUEUES);
  await server.api("POST", "/apply", { queues: names.map((name) => ({ name, strategy: QUEUES[name] })) });
  const blocker = await submit(server, ["sleep", "3600"], { resources: { [GPU]: 8 }, limit: 3600 });

  const array =
    arraySize > 1 ? { indexes: Array.from({ length: arraySize }, (_, index) => index) } : undefined;
  let submitted = 0;
  async function submitter() {
    while (submitted * arraySize < jobCount) {
      const number = submitted++;
      await submit(server, ["true"], {
        name: `train-${number}`,
        queue: names[number % names.length],
        priority: 1 + (number % 5),
        resources: { [GPU]: 1 + (number % 7) },
        limit: 600 * (1 + (number % 11)),
        array,
      });
    }
  }
  await Promise.all(Array.from({ length: SUBMITTERS }, submitter));
  return blocker.id;
}

async function withConsole(server, work) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  try {
    const page = await browser.newPage();
    const signedIn = page.waitForResponse((response) => response.url().includes("/queues") && response.ok());
    await page.goto(server.url + (await server.api("POST", "/sign-in-links")).path);
    await signedIn;
    let fetches = 0;
    page.on("response", (response) => {
      // The console asks for /info whether or not its page updates.
      if (response.ok() && /\/api\/v1\/(?!info)/.test(response.url())) fetches += 1;
    });
    return await work(async (path) => {
      await page.goto(server.url + path);
      return () => fetches;
    });
  } finally {
    await browser.close();
  }
}

async function passTotals(server) {
  const metrics = await server.send("GET", "/metrics");
  const read = (part) =>
    Number(new RegExp(`^headway_pass_duration_seconds_${part} (.+)`, "m").exec(metrics)[1]);
  return { sum: read("sum"), count: read("count") };
}

/** Short CPU jobs come and go, which makes passes and keeps the console fetching. */
async function churn(server, forSeconds, samples = { passSeconds: 0, passes: 0, submitsMs: [] }) {
  const before = await passTotals(server);
  for (const end = performance.now() + forSeconds * 1000; performance.now() < end; await sleep(40)) {
    samples.submitsMs.push(await timeMs(() => submit(server, ["true"], { limit: 60 })));
  }
  const after = await passTotals(server);
  samples.passSeconds += after.sum - before.sum;
  samples.passes += after.count - before.count;
  return samples;
}

/** Spends an equal time on each page. `visit` opens one, and gives a count of what the browser has fetched. */
async function measure(server, visit) {
  await visit?.(PAGES[0]);
  await churn(server, WARM_UP_SECONDS);
  let samples;
  for (const path of PAGES) {
    const countFetches = await visit?.(path);
    await churn(server, 1);
    const fetchesBefore = countFetches?.();
    samples = await churn(server, seconds / PAGES.length, samples);
    // The console asks a slow server less often.
    for (let waited = 0; countFetches && countFetches() === fetchesBefore; waited++) {
      if (waited === LONGEST_REST_SECONDS) throw new Error(`${path} did not update live.`);
      samples = await churn(server, 1, samples);
    }
  }
  return {
    passMs: (1000 * samples.passSeconds) / samples.passes,
    submitMs: percentile(samples.submitsMs, 0.99),
  };
}

async function measureMemory(server) {
  const listMs = await timeMs(async () => {
    const { jobs } = await server.api("GET", "/jobs?state=pending");
    if (jobs.length < jobCount) throw new Error(`Only ${jobs.length} jobs were listed.`);
  });
  const held = server.peakMegabytes();
  await withConsole(server, (visit) => measure(server, visit));
  await server.api("PATCH", "/queues/language?dryRun=true", { strategy: "backfill" });

  printFigure({ name: "Peak memory, holding and listing the jobs", value: held, unit: "MB", atMost: 400 });
  const name = "Peak memory, also with the console, its forecasts and a preview";
  printFigure({ name, value: server.peakMegabytes(), unit: "MB" });
  printFigure({ name: "Listing them all", value: listMs, unit: "ms" });
}

printHeading(
  `The console, with ${formatFigure(jobCount)} jobs waiting in ${Object.keys(QUEUES).length} queues`,
);
let blocker;
try {
  await withServer(async (server) => {
    blocker = await fill(server);
    await measureMemory(server);
  });
  const { open, closed } = await interleave(
    {
      closed: () => withServer((server) => measure(server)),
      open: () => withServer((server) => withConsole(server, (visit) => measure(server, visit))),
    },
    { rounds },
  );
  const against = (key) => ({
    value: open[key],
    unit: "ms",
    baseline: { name: "closed", value: closed[key] },
  });
  printFigure({ name: "Mean pass, console open", ...against("passMs"), atMost: 1.5 });
  printFigure({ name: "p99 of a submit, console open", ...against("submitMs") });
} finally {
  // The job that holds the GPUs would outlive the server.
  await withServer(async (server) => {
    if (blocker === undefined) return;
    for (const name of Object.keys(QUEUES)) await server.api("PATCH", `/queues/${name}`, { closed: true });
    await server.api("POST", `/jobs/${blocker}/cancel`);
    await server.api("GET", `/jobs/${blocker}/wait`);
  });
  rmSync(home, { recursive: true, force: true });
}
