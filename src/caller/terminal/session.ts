/** Runs a job on the caller's own terminal, or standard streams. */

import { spawnSync } from "node:child_process";
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { HeadwayError } from "../../backend/errors.js";
import { MAX_NAME_LENGTH } from "../../backend/limits.js";
import { PASSED_ON } from "../../backend/signals.js";
import type { Job, JobDetail, SubmitRequest } from "../../server/api.js";
import { call, openStream } from "../http.js";
import { isServersMachine } from "../program.js";
import { awaitServer } from "../restarts.js";
import { ServerUnreachable } from "../server-address.js";
import { Channel, MEETING_VARIABLE, type Start, type WindowSize } from "./channel.js";

const RELAY = fileURLToPath(new URL("./relay.js", import.meta.url));
const RETRY_MS = 250;
const EXIT_INTERRUPTED = 130;

export interface SessionOptions {
  /** Gives the command a terminal, if the caller has one. */
  readonly terminal: boolean;
  /** Called if the job does not start at once. */
  onWait(job: JobDetail): void;
  onStart?(id: string): void;
}

/** Gives the job as it ended. Ctrl-C while it waits cancels it, and ends this process. */
export async function runAttached(request: SubmitRequest, options: SessionOptions): Promise<Job> {
  if (!(await isServersMachine())) {
    throw new HeadwayError(
      "unsupported",
      "A job can use this terminal only if the server runs its jobs on this machine.",
    );
  }
  const [relaysSecret = "", secret = ""] = [1, 2].map(() => randomBytes(16).toString("hex"));
  const listener = createServer().listen(0, "127.0.0.1").unref();
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  const relay = awaitRelay(listener, relaysSecret);

  const { signal } = request;
  const submitted = call("POST /jobs", {
    body: {
      ...request,
      name: request.name ?? basename(request.command[0] ?? "").slice(0, MAX_NAME_LENGTH),
      command: [process.execPath, RELAY, ...request.command],
      env: { ...request.env, [MEETING_VARIABLE]: `${port}:${relaysSecret}:${secret}` },
      signal: signal && !signal.to && !PASSED_ON.includes(signal.name) ? { ...signal, to: "all" } : signal,
      attached: true,
    },
  });
  const leave = async (): Promise<void> => {
    // Failing this, the server cancels it when it misses us.
    await submitted.then(({ id }) => call("POST /jobs/:id/cancel", { target: id })).catch(() => {});
    process.exit(EXIT_INTERRUPTED);
  };
  process.once("SIGINT", leave);
  const { id } = await submitted;

  let conversation: Promise<void> | undefined;
  let isConnected = false;
  void relay.then((socket) => {
    process.off("SIGINT", leave);
    options.onStart?.(id);
    isConnected = true;
    conversation = converse(new Channel(socket), secret, options.terminal).finally(() => {
      isConnected = false;
    });
  });
  const ended = stayAttached(id, () => isConnected);
  void call("GET /jobs/:id", { target: id }).then(
    (job) => job.state === "pending" && !conversation && options.onWait(job),
    () => {},
  );
  const job = await ended;
  if (conversation) await conversation;
  else if (job.startedAt !== null) await showLog(id);
  return job;
}

/** Any user of the machine can connect. The relay is the one who knows the secret. */
function awaitRelay(listener: Server, secret: string): Promise<Socket> {
  return new Promise((resolve) => {
    listener.on("connection", (socket) => {
      const check = (): void => {
        const given: Buffer | null = socket.read(secret.length);
        if (given === null) return;
        socket.off("readable", check);
        if (given.length === secret.length && timingSafeEqual(given, Buffer.from(secret))) {
          listener.close();
          resolve(socket.ref());
        } else socket.destroy();
      };
      socket
        .unref()
        .on("error", () => {})
        .on("readable", check);
    });
  });
}

/** The server cancels the job if this request ends first. A running session outlasts any outage. */
async function stayAttached(id: string, isConnected: () => boolean): Promise<Job> {
  for (;;) {
    try {
      return await call("POST /jobs/:id/attach", { target: id });
    } catch (error) {
      if (error instanceof ServerUnreachable && isConnected()) await sleep(RETRY_MS);
      else await awaitServer(error);
    }
  }
}

async function converse(channel: Channel, secret: string, wantsTerminal: boolean): Promise<void> {
  const { stdin, stdout, stderr } = process;
  const hasTerminal = wantsTerminal && stdin.isTTY && stdout.isTTY;
  const window = (): WindowSize => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const start: Start = { secret, window: hasTerminal ? window() : undefined };
  channel.send("start", JSON.stringify(start));
  if (hasTerminal) {
    stdin.setRawMode(true);
    // Node's raw mode still turns "\n" into "\r\n", and an editor sends "\n" to move the cursor straight down.
    spawnSync("stty", ["-opost"], { stdio: ["inherit", "ignore", "ignore"] });
    stdout.on("resize", () => channel.send("resize", JSON.stringify(window())));
  } else {
    // A second Ctrl-C ends this process, and with it the job.
    process.once("SIGINT", () => channel.send("interrupt"));
  }
  const endInput = (): void => channel.send("input-end");
  stdin
    .on("data", (bytes) => channel.send("input", bytes, stdin))
    .on("end", endInput)
    .on("error", endInput);

  for await (const { kind, payload } of channel.frames()) {
    await new Promise((resolve) => (kind === "errors" ? stderr : stdout).write(payload, resolve));
  }
  if (hasTerminal) stdin.setRawMode(false);
  stdin.destroy();
}

/** The relay says there why it could not call back. */
async function showLog(id: string): Promise<void> {
  for await (const chunk of await openStream("GET /jobs/:id/log", { target: id }))
    process.stderr.write(chunk);
}
