import { createWriteStream, fstatSync } from "node:fs";

/**
 * Inside a job, our output is a pipe that its other processes write to as well. Node's own streams would make that
 * non-blocking for all of them, and their writes would fail whenever it is full. Call this before any is used.
 */
export function spareSharedOutput(): void {
  if (!process.env.HEADWAY_JOB_ID) return;
  for (const [name, fd] of Object.entries({ stdout: 1, stderr: 2 })) {
    if (!fstatSync(fd).isFIFO()) continue;
    Object.defineProperty(process, name, { value: createWriteStream("", { fd, autoClose: false }) });
  }
}
