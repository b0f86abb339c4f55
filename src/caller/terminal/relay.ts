/**
 * The program of a `headway run` job. It calls the client back, and joins the real command to it. So that command
 * is a job's process like any other, and the session goes on through a restart of the server.
 */

import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { PASSED_ON } from "../../backend/signals.js";
import { Channel, MEETING_VARIABLE, type Start } from "./channel.js";
import { type Child, startOnPipes, startOnTerminal } from "./child.js";

/** Time for the server to see that the client has gone, and to cancel the job. */
const ORPHAN_MS = 3000;
const HANG_UP_MS = 10_000;

const [port, ownSecret = "", clientsSecret] = (process.env[MEETING_VARIABLE] ?? "").split(":");
delete process.env[MEETING_VARIABLE];

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    if (pid) process.kill(pid, name);
  } catch {
    // It has ended.
  }
}

async function serve(frames: ReturnType<Channel["frames"]>, child: Child): Promise<void> {
  const group = -(child.pid ?? 0);
  for await (const { kind, payload } of frames) {
    if (kind === "input") await child.write(payload);
    else if (kind === "input-end") child.endInput?.();
    else if (kind === "resize") child.resize?.(JSON.parse(payload.toString()));
    else if (kind === "interrupt") signal(group, "SIGINT");
  }
  await sleep(ORPHAN_MS);
  signal(group, "SIGHUP");
  await sleep(HANG_UP_MS);
  signal(group, "SIGKILL");
}

const channel = new Channel(connect(Number(port), "127.0.0.1"));
channel.socket.write(ownSecret);
const frames = channel.frames();
const { value: first } = await frames.next();
const start: Start | undefined = first?.kind === "start" ? JSON.parse(first.payload.toString()) : undefined;
// Somebody else may have taken the port since.
if (start === undefined || start.secret !== clientsSecret) {
  process.stderr.write("headway: the terminal that asked for this job cannot be reached.\n");
  process.exit(1);
}

// The command gets its own, and its last output must still get through.
process.on("SIGTERM", () => {});
const command = process.argv.slice(2);
const child = start.window
  ? await startOnTerminal(command, start.window, channel)
  : startOnPipes(command, channel);
for (const name of PASSED_ON) {
  process.on(name, () => signal(child.pid ?? 0, name));
}
void serve(frames, child);
const exitCode = await child.exitCode;
// Leaving with input unread would reset the connection, and lose output that is on its way.
if (!channel.socket.closed) await new Promise((resolve) => channel.socket.end().once("close", resolve));
process.exit(exitCode);
