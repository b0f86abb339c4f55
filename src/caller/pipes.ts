/** Node gives a child sockets for pipes, and `>/dev/stderr` fails on those. These are real ones. */

import { execFileSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const LAST_WORDS_MS = 100;

export interface Pipe {
  readonly ours: Socket;
  /** For `stdio`. Close it once the child has it. */
  readonly theirs: number;
}

export function openPipe(direction: "to-child" | "from-child"): Pipe {
  const folder = mkdtempSync(join(tmpdir(), "headway-pipe-"));
  try {
    const path = join(folder, "pipe");
    execFileSync("mkfifo", [path], { env: { PATH: "/usr/bin:/bin" } });
    // While it is open both ways, neither end waits for the other.
    const both = openSync(path, constants.O_RDWR);
    const [reading, writing] = [openSync(path, constants.O_RDONLY), openSync(path, constants.O_WRONLY)];
    closeSync(both);
    return direction === "to-child"
      ? { ours: new Socket({ fd: writing, readable: false }), theirs: reading }
      : { ours: new Socket({ fd: reading, writable: false }), theirs: writing };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Reads what a child wrote before it ended. A process that it left behind may hold the pipe for ever. */
export async function drainPipe(pipe: Socket): Promise<void> {
  const closed = new Promise((resolve) => (pipe.closed ? resolve(true) : pipe.once("close", resolve)));
  pipe.on("pause", () => pipe.resume()).resume();
  await Promise.race([closed, sleep(LAST_WORDS_MS).then(() => nextTurn())]);
  pipe.destroy();
}
