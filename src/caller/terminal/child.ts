/** The command of a `headway run`, on a pseudo-terminal or on pipes. */

import { spawn } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { exitCodeOf } from "../../backend/signals.js";
import { drainPipe, openPipe } from "../pipes.js";
import type { Channel, WindowSize } from "./channel.js";

const CANNOT_RUN = 127;

export interface Child {
  /** It leads a process group. */
  readonly pid: number | undefined;
  /** Resolves once all its output has been handed to the channel. */
  readonly exitCode: Promise<number>;
  write(bytes: Buffer): Promise<void> | void;
  endInput?(): void;
  resize?(size: WindowSize): void;
}

export async function startOnTerminal(
  [program = "", ...args]: readonly string[],
  { columns, rows }: WindowSize,
  channel: Channel,
): Promise<Child> {
  const pty = await import("@lydell/node-pty");
  const env = { ...process.env };
  const terminal = pty.spawn(program, args, { name: env.TERM, cols: columns, rows, env, encoding: null });
  // If the last holder closed it, Node would drop what it has not read yet.
  openSync((terminal as unknown as { ptsName: string }).ptsName, constants.O_RDWR | constants.O_NOCTTY);
  let hasEnded = false;
  process.once("SIGCHLD", () => {
    hasEnded = true;
    terminal.resume();
  });
  terminal.onData((bytes) => channel.send("output", bytes, hasEnded ? undefined : terminal));
  return {
    pid: terminal.pid,
    exitCode: new Promise((resolve) =>
      terminal.onExit(({ exitCode, signal }) => resolve(signal ? 128 + signal : exitCode)),
    ),
    write: (bytes) => terminal.write(bytes as unknown as string),
    resize: (size) => hasEnded || terminal.resize(size.columns, size.rows),
  };
}

export function startOnPipes([program = "", ...args]: readonly string[], channel: Channel): Child {
  const [input, output, errors] = [openPipe("to-child"), openPipe("from-child"), openPipe("from-child")];
  const stdio = [input.theirs, output.theirs, errors.theirs];
  const child = spawn(program, args, { stdio, detached: true });
  for (const descriptor of stdio) closeSync(descriptor);
  // A command need not read its input.
  input.ours.on("error", () => {});
  output.ours.on("data", (bytes) => channel.send("output", bytes, output.ours));
  errors.ours.on("data", (bytes) => channel.send("errors", bytes, errors.ours));
  const ended = new Promise<number>((resolve) => {
    child.once("exit", (code, signal) => resolve(exitCodeOf(code, signal)));
    child.once("error", (error) => {
      channel.send("errors", `headway: cannot run ${program}: ${error.message}\n`);
      resolve(CANNOT_RUN);
    });
  });
  return {
    pid: child.pid,
    exitCode: ended.finally(() => Promise.all([drainPipe(output.ours), drainPipe(errors.ours)])),
    write: (bytes) => new Promise((resolve) => input.ours.write(bytes, () => resolve())),
    endInput: () => input.ours.end(),
  };
}
