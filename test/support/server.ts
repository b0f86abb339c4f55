/** Runs the built `headway serve` in a temporary home, for tests that use it as people do. */

import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Job, JobDetail, JobList, SubmitRequest } from "../../src/server/api.js";

export const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

type Env = Record<string, string | undefined>;

export interface CliOptions {
  env?: Env;
  cwd?: string;
  input?: string | Buffer;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RequestOptions {
  body?: unknown;
  /** Default: the server's own. Null sends none. */
  token?: string | null;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Asks until `check` gives something truthy, and returns that. The timeout only catches hangs. */
export async function until<T>(check: () => T | Promise<T>, what = String(check), timeoutMs = 45_000) {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs + 2, 100)) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for: ${what}`);
    await sleep(pauseMs);
  }
}

/** Nothing of the machine's own Headway or Kubernetes settings reaches a test. */
export function spawnCli(home: string, args: readonly string[], { env, cwd }: CliOptions = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(HEADWAY|KUBERNETES)_/.test(name));
  return spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: {
      ...Object.fromEntries(inherited),
      HEADWAY_HOME: home,
      HEADWAY_USERS_DIR: join(home, "users"),
      KUBECONFIG: join(home, "no-kubeconfig"),
      ...env,
    },
  });
}

export async function resultOf(child: ChildProcessWithoutNullStreams): Promise<CliResult> {
  const result = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      result[name] += text;
    });
  }
  const [code] = await once(child, "close");
  return { code, ...result };
}

export class TestServer {
  /** A folder for the test's own files. Jobs from `submit` run in it. */
  readonly dir = mkdtempSync(join(tmpdir(), "headway-test-"));
  readonly home: string;
  url = "";
  token = "";
  /** What the server has written to stderr, over all its runs. */
  log = "";
  private child: ChildProcess | undefined;

  constructor(
    private flags: readonly string[] = [],
    private readonly env: Env = {},
  ) {
    chmodSync(this.dir, 0o755);
    this.home = env.HEADWAY_HOME ?? join(this.dir, "home");
  }

  get pid() {
    return this.child?.pid;
  }

  private get isRunning() {
    return this.child !== undefined && this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Starts on a free port, with the last flags unless others are given. */
  async start(flags = this.flags) {
    this.flags = flags;
    const addressFile = join(this.home, "server.json");
    rmSync(addressFile, { force: true });
    const child = spawnCli(this.home, ["serve", "--port", "0", ...flags], { env: this.env });
    this.child = child;
    child.stdout.resume();
    child.stderr.setEncoding("utf8").on("data", (text) => {
      this.log += text;
    });
    await until(() => existsSync(addressFile) || !this.isRunning, "the server to start");
    if (!this.isRunning) throw new Error(`The server ended with ${child.exitCode}:\n${this.log}`);
    ({ url: this.url, token: this.token } = JSON.parse(readFileSync(addressFile, "utf8")));
    return this;
  }

  /** Returns the server's exit code. Its jobs go on. */
  async stop(signal: NodeJS.Signals = "SIGTERM") {
    if (this.child && this.isRunning) {
      this.child.kill(signal);
      await once(this.child, "exit");
    }
    return this.child?.exitCode;
  }

  /** `kill -9` */
  kill() {
    return this.stop("SIGKILL");
  }

  async restart(flags = this.flags) {
    await this.stop();
    return this.start(flags);
  }

  /** Cancels the jobs that are left, stops the server and removes its files. */
  async dispose() {
    try {
      if (!this.flags.includes("--kubernetes") && this.url.startsWith("http:")) await this.cancelEverything();
    } finally {
      await this.stop();
      rmSync(this.dir, { recursive: true, force: true });
    }
  }

  private async cancelEverything() {
    if (!this.isRunning) await this.start();
    for (const state of ["pending", "running"]) {
      const ids = new Set((await this.jobs(`state=${state}`)).map((job) => job.array?.id ?? job.id));
      for (const id of ids) await this.request("POST", `/jobs/${id}/cancel`);
    }
    await until(async () => (await this.jobs("state=running&limit=1")).length === 0, "jobs to end");
  }

  /** Starts a client command and leaves it running. */
  spawn(args: readonly string[], options: CliOptions = {}) {
    return spawnCli(this.home, args, { cwd: this.dir, ...options, env: { ...this.env, ...options.env } });
  }

  /** Runs a client command to its end, whatever its exit code. */
  cli(args: readonly string[], options: CliOptions = {}) {
    const child = this.spawn(args, options);
    child.stdin.on("error", () => {}).end(options.input);
    return resultOf(child);
  }

  /** `path` is below `/api/v1`. A body that is not a Buffer is sent as JSON. */
  request(method: string, path: string, { body, token = this.token, headers, signal }: RequestOptions = {}) {
    const isJson = body !== undefined && !Buffer.isBuffer(body);
    return fetch(`${this.url}/api/v1${path}`, {
      method,
      signal,
      body: isJson ? JSON.stringify(body) : (body as Uint8Array<ArrayBuffer> | undefined),
      headers: {
        ...(token !== null && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && {
          "content-type": isJson ? "application/json" : "application/octet-stream",
        }),
        ...headers,
      },
    });
  }

  /** The JSON of an answer that must succeed. */
  // biome-ignore lint/suspicious/noExplicitAny: tests need no types
  async api<T = any>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await this.request(method, path, { body });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text === "" ? (undefined as T) : JSON.parse(text);
  }

  /** Submits over HTTP, which is much quicker than the CLI, and returns the id. A string runs in `sh`. */
  async submit(command: string | string[], options: Partial<SubmitRequest> = {}) {
    const { id } = await this.api<{ id: string }>("POST", "/jobs", {
      command: typeof command === "string" ? ["sh", "-c", command] : command,
      cwd: this.dir,
      env: { PATH: process.env.PATH },
      ...options,
    });
    return id;
  }

  job(id: string) {
    return this.api<JobDetail>("GET", `/jobs/${encodeURIComponent(id)}`);
  }

  async jobs(query = "") {
    return (await this.api<JobList>("GET", `/jobs?${query}`)).jobs;
  }

  async untilState(id: string, state: Job["state"]) {
    await until(async () => (await this.job(id)).state === state, `job ${id} to be ${state}`);
    return this.job(id);
  }

  async output(id: string) {
    return (await this.request("GET", `/jobs/${encodeURIComponent(id)}/log`)).text();
  }
}

/** The caller must `dispose` it: `onTestFinished(() => server.dispose())`, or in `afterAll`. */
export function startServer(flags: readonly string[] = [], env: Env = {}) {
  return new TestServer(flags, env).start();
}
