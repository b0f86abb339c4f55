/** Waiting for jobs to end. */

import { call } from "../caller/http.js";
import { throughRestarts } from "../caller/restarts.js";
import type { Job } from "../server/api.js";
import { EXIT_FAILURE } from "./failure.js";
import { describeEnd } from "./job-wording.js";
import { inform } from "./output.js";

/** Waits for them all, says which failed, and gives the first exit code that isn't 0. */
export async function waitForJobs(ids: readonly string[]): Promise<number> {
  let exitCode = 0;
  for (const id of ids) {
    const failed = await throughRestarts(() => firstFailure(id));
    if (!failed) continue;
    inform(describeEnd(failed));
    // A job that was cancelled may have no code, or may have left with 0.
    exitCode ||= (failed.exitCode ?? 0) & 0xff || EXIT_FAILURE;
  }
  return exitCode;
}

async function firstFailure(id: string): Promise<Job | null> {
  for (;;) {
    const { done, failed } = await call("GET /jobs/:id/wait", { target: id });
    if (done) return failed;
  }
}
