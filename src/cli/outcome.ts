/** Waiting for jobs to end. */

import { call } from "../caller/http.js";
import { throughRestarts } from "../caller/restarts.js";
import type { Job } from "../server/api.js";
import { EXIT_FAILURE } from "./failure.js";
import { describeEnd } from "./job-wording.js";
import { inform, safeText } from "./output.js";

/** Waits for them all, says which failed, and gives the first exit code that isn't 0. */
export async function waitForJobs(ids: readonly string[]): Promise<number> {
  process.once("SIGINT", () => {
    const [subject, named] = ids.length > 1 ? ["The jobs go on", "ID"] : [`Job ${ids[0]} goes on`, ids[0]];
    inform(
      `\n${safeText(`${subject}. 'headway wait ${named}' waits again, and 'headway cancel ${named}' stops it.`)}`,
    );
    // So that a shell's loop sees the interrupt too.
    process.kill(process.pid, "SIGINT");
  });
  let exitCode = 0;
  for (const id of ids) {
    const failed = await throughRestarts(() => firstFailure(id));
    if (!failed) continue;
    inform(describeEnd(failed));
    exitCode ||= exitCodeOfJob(failed);
  }
  return exitCode;
}

/** A job that was cancelled may have no code, or may have left with 0. */
export function exitCodeOfJob({ state, exitCode }: Job): number {
  return state === "succeeded" ? 0 : (exitCode ?? 0) & 0xff || EXIT_FAILURE;
}

async function firstFailure(id: string): Promise<Job | null> {
  for (;;) {
    const { done, failed } = await call("GET /jobs/:id/wait", { target: id });
    if (done) return failed;
  }
}
