/** Opens the built console, served by a real server, in a real Chromium. */

import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { addPastRuns } from "../../examples/demo/past-runs.js";
import { startServer, TestServer } from "../support/server.js";

// The first is the same engine without a window's parts, and opens a page in far less time.
const BROWSER_NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];
const MISSING = "no Chromium was found: put one on PATH, or set HEADWAY_TEST_CHROMIUM to its path";

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = BROWSER_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.HEADWAY_TEST_CHROMIUM ?? onPath.find((path) => existsSync(path));
}

const executablePath = findChromium();
let browser: Promise<Browser> | undefined;

export function describeInBrowser(title: string, tests: () => void) {
  if (!executablePath) {
    if (process.env.CI === "true") throw new Error(`Cannot test ${title}: ${MISSING}`);
    process.stderr.write(`Skipped the tests of ${title}: ${MISSING}\n`);
  }
  describe.skipIf(!executablePath)(title, tests);
}

afterAll(async () => (await browser)?.close());

const MACHINE = ["--gpus", "8", "--cpus", "16", "--memory", "64Gi"];

/** A server with 8 counted GPUs, for this test alone. */
export async function startLab(...flags: string[]) {
  const server = await startServer([...MACHINE, ...flags]);
  onTestFinished(() => server.dispose());
  return server;
}

/** One server for all the tests of a suite. A job named "busy" holds its 8 GPUs, with a limit of two hours. */
export function busyLab() {
  const server = new TestServer(MACHINE);
  beforeAll(async () => {
    await server.start();
    await submit(server, "busy", 8, { limit: 7200 });
  });
  afterAll(() => server.dispose());
  return server;
}

/** One server for all the tests of a suite, whose ledger has these runs. */
export function labWithPast(runs: object[]) {
  const server = new TestServer(MACHINE);
  beforeAll(async () => {
    mkdirSync(server.home, { recursive: true, mode: 0o700 });
    addPastRuns(join(server.home, "headway.db"), runs);
    await server.start();
  });
  afterAll(() => server.dispose());
  return server;
}

const BEGAN = Math.floor(Date.now() / 1000);

/** It started at once, and ran between so many hours ago. */
export function pastRun(user: string, gpus: number, from: number, to: number) {
  const [start, end] = [from, to].map((hours) => BEGAN - 3600 * hours);
  return {
    name: "past",
    queue: "default",
    user,
    resources: { "nvidia.com/gpu": gpus },
    submit: start,
    start,
    end,
  };
}

/** A job that holds its GPUs until it is cancelled. */
export function submit(server: TestServer, name: string, gpus: number, more = {}) {
  return server.submit(["sleep", "600"], { name, resources: { "nvidia.com/gpu": gpus }, ...more });
}

/** A page with no cookie. Its test fails if it throws, breaks the security policy or asks another origin. */
export async function openBrowser(server: { url: string }, options: BrowserContextOptions = {}) {
  browser ??= chromium.launch({ executablePath });
  const context = await (await browser).newContext({
    baseURL: server.url,
    viewport: { width: 1400, height: 900 },
    ...options,
  });
  context.setDefaultTimeout(30_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy/i.test(message.text())) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== server.url) faults.push(`asked for ${request.url()}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export async function openConsole(server: TestServer, path = "/", options: BrowserContextOptions = {}) {
  const page = await openBrowser(server, options);
  const link = await server.api("POST", "/sign-in-links");
  await page.goto(path + link.path.slice(1));
  await page.getByText(/^Live/).waitFor();
  return page;
}

export function textOf(locator: Locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join("\n").replace(/\s+/g, " "), {
    timeout: 30_000,
  });
}

export function row(page: Page, name: string) {
  const link = page.getByRole("rowheader").getByRole("link", { name, exact: true });
  return page.getByRole("row").filter({ has: link });
}
