// A real `headway serve` in a temporary folder, for the one-machine benchmarks and the soak.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { readClaim } from "../dist/local/launcher/claim.js";
import {
  isStillRunning,
  listPids,
  readLockLimit,
  readProcess,
  TICKS_PER_SECOND,
  trySignal,
} from "../dist/local/launcher/proc.js";
import { marksOf } from "../dist/local/launcher/wrapper.js";
import { StandInGpus } from "../examples/demo/stand-in-gpus.js";

export const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/** Asks until `check` gives something truthy. The deadline only catches hangs. */
export async function until(check, { everyMs = 10, withinMs = 300_000 } = {}) {
  for (const deadline = performance.now() + withinMs; performance.now() < deadline; await sleep(everyMs)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${check}`);
}

export function readLines(path) {
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
}

/** Calls `work(0)` to `work(count - 1)`, `width` at a time. */
export async function inParallel(count, width, work) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** A job that notes when it began and when it ended, in nanoseconds. */
export function stampedScript(path) {
  return `date +%s%N >>${path}; sleep 0.05; date +%s%N >>${path}`;
}

/** From the stamps of jobs that ran one after another: each one's end to the next one's start. */
export function gapsMs(path) {
  const stamps = readLines(path).map(BigInt);
  const gaps = [];
  for (let end = 1; end + 1 < stamps.length; end += 2) gaps.push(Number(stamps[end + 1] - stamps[end]) / 1e6);
  return gaps;
}

export class LocalServer {
  dir = mkdtempSync(join(tmpdir(), "headway-bench-"));
  home = join(this.dir, "home");
  env = { ...process.env, HEADWAY_HOME: this.home, HEADWAY_URL: undefined, HEADWAY_TOKEN: undefined };
  #agent = new Agent({ keepAlive: true });
  #flags;
  #child;
  #address;

  /** With `standInGpus`, it watches that many through a stand-in for `nvidia-smi`. It never sees real ones. */
  constructor(flags, { standInGpus } = {}) {
    this.#flags = flags;
    this.smi = standInGpus && new StandInGpus(join(this.dir, "smi"), standInGpus);
    Object.assign(this.env, this.smi?.env ?? { CUDA_VISIBLE_DEVICES: "" });
  }

  get pid() {
    return this.#child.pid;
  }

  get log() {
    return readLines(join(this.dir, "server.log"));
  }

  /** Of the server's children, only the launcher leads a session. */
  get #launcherPid() {
    const leaders = listPids()
      .map(readProcess)
      .filter((it) => it?.alive && it.session === it.pid);
    return leaders.find(({ parent }) => parent === this.#child.pid)?.pid;
  }

  get #isRunning() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** Returns at once. `ready` waits until it serves. */
  spawn() {
    rmSync(join(this.home, "server.json"), { force: true });
    const log = openSync(join(this.dir, "server.log"), "a");
    const args = [CLI, "serve", "--port", "0", ...this.#flags];
    this.#child = spawn(process.execPath, args, { env: this.env, stdio: ["ignore", "ignore", log] });
    closeSync(log);
    return this;
  }

  async ready() {
    const path = join(this.home, "server.json");
    await until(() => existsSync(path) || !this.#isRunning);
    if (!this.#isRunning) throw new Error(`The server did not start:\n${this.log.join("\n")}`);
    this.#address = JSON.parse(readFileSync(path, "utf8"));
    return this;
  }

  async stop(signal = "SIGTERM") {
    if (!this.#isRunning) return;
    this.#child.kill(signal);
    await once(this.#child, "exit");
  }

  async killLauncher() {
    trySignal(await until(() => this.#launcherPid), "SIGKILL");
  }

  /** Of up to `count` running tasks, alone or with the shells and the copier around it. Returns their jobs' ids. */
  killWrappers(count, withHelpers) {
    const folder = join(this.home, "tasks");
    const claims = readdirSync(folder).map((key) => ({
      key,
      wrapper: readClaim(join(folder, key))?.wrapper,
    }));
    const chosen = claims.filter(({ wrapper }) => wrapper && isStillRunning(wrapper)).slice(0, count);
    for (const { key, wrapper } of chosen) {
      const { helper } = marksOf(key);
      const helpers = withHelpers ? listPids().filter((pid) => readLockLimit(pid) === helper) : [];
      for (const pid of [wrapper.pid, ...helpers]) trySignal(pid, "SIGKILL");
    }
    return chosen.map(({ key }) => key.split(".")[0]);
  }

  /** Of the server, its launcher, and their children that have ended. */
  cpuSeconds() {
    const ticks = [this.#child.pid, this.#launcherPid].flatMap((pid) =>
      readFileSync(`/proc/${pid}/stat`, "latin1").split(") ")[1].split(" ").slice(11, 15),
    );
    return ticks.reduce((sum, field) => sum + Number(field), 0) / TICKS_PER_SECOND;
  }

  /** Ends the jobs that run, stops the server and removes its files. */
  async dispose() {
    try {
      if (!this.#isRunning) return;
      for (const { name } of (await this.api("GET", "/queues")).queues) {
        await this.api("PATCH", `/queues/${name}`, { closed: true });
      }
      for (const { id } of (await this.api("GET", "/jobs?state=running")).jobs) {
        await this.send("POST", `/jobs/${id}/cancel`);
      }
      await until(async () => (await this.count("running")) === 0);
    } finally {
      await this.stop();
      this.#agent.destroy();
      rmSync(this.dir, { recursive: true, force: true });
    }
  }

  /** `VmRSS` is the memory in use now, and `VmHWM` its peak. Both count the server and its launcher. */
  memoryMb(field = "VmRSS") {
    const kilobytes = (pid) =>
      Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`))[1]);
    return ((kilobytes(this.#child.pid) + kilobytes(this.#launcherPid)) * 1024) / 1e6;
  }

  async send(method, path, body) {
    const { url, token } = this.#address;
    const headers = { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) };
    const response = await new Promise((resolve, reject) => {
      request(`${url}/api/v1${path}`, { method, headers, agent: this.#agent }, resolve)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
    const answer = await text(response);
    return { status: response.statusCode, body: answer && JSON.parse(answer) };
  }

  /** The body of an answer that must succeed. */
  async api(method, path, body) {
    const answer = await this.send(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(answer)}`);
    return answer.body;
  }

  /** With the whole environment, as the command line sends it. */
  async submit(command, options = {}) {
    return (await this.api("POST", "/jobs", { command, cwd: this.dir, env: this.env, ...options })).id;
  }

  async count(states) {
    return (await this.api("GET", `/jobs?state=${states}&limit=1`)).total;
  }

  async succeeded(id) {
    const { failed } = await until(async () => {
      const outcome = await this.api("GET", `/jobs/${id}/wait`);
      return outcome.done && outcome;
    });
    if (failed) throw new Error(`A job failed: ${JSON.stringify(failed)}`);
  }
}

export async function withServer(flags, use, options) {
  const server = new LocalServer(flags, options);
  try {
    return await use(await server.spawn().ready());
  } finally {
    await server.dispose();
  }
}
