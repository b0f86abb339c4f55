/** Jobs outlive their server, so whoever waits for one waits through its restarts too. */

import { setTimeout as sleep } from "node:timers/promises";
import { call } from "./http.js";
import { ServerUnreachable } from "./server-address.js";

const RETRY_MS = 250;
const GIVE_UP_AFTER_MS = 60_000;

/** Returns once the server is back, if `error` says that it is away. Any other error is thrown again. */
export async function awaitServer(error: unknown): Promise<void> {
  if (!(error instanceof ServerUnreachable)) throw error;
  process.stderr.write(`Lost the server. Waiting up to ${GIVE_UP_AFTER_MS / 1000} s for it.\n`);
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
