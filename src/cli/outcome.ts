/** Waiting for jobs to end. Jobs outlive their server, so these wait through its restarts too. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Job } from "../server/api.js";
import { call } from "./client/http.js";
import { ServerUnreachable } from "./client/server-address.js";
import { EXIT_FAILURE } from "./failure.js";
import { describeEnd } from "./job-wording.js";
import { inform } from "./output.js";

const RETRY_MS = 250;
const GIVE_UP_AFTER_MS = 60_000;

/** Returns once the server is back, if `error` says that it is away. Any other error is thrown again. */
export async function awaitServer(error: unknown): Promise<void> {
  if (!(error instanceof ServerUnreachable)) throw error;
  inform(`Lost the server. Waiting up to ${GIVE_UP_AFTER_MS / 1000} s for it.`);
  const lostAt = performance.now();
  for (;;) {
    await sleep(RETRY_MS);
    try {
      await call("GET /info");
      return;
    } catch (again) {
      if (!(again instanceof ServerUnreachable) || performance.now() - lostAt > GIVE_UP_AFTER_MS) throw again;
    }
  }
}

/** Repeats `attempt` after each outage of the server. */
export async function throughRestarts<T>(attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      await awaitServer(error);
    }
  }
}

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
