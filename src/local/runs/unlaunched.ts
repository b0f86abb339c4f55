import { readdirSync } from "node:fs";
import type { Job } from "../jobs/job.js";
import { readBootId } from "../launcher/proc.js";
import type { Home } from "../machine/home.js";
import type { Journal } from "../store/journal.js";

/** More than a crash catches between the record of their start and their launch. */
const FLOOD = 1000;

/**
 * Release 0.1 started any number of jobs without CPUs at once, and crashed before it had launched one. To launch them
 * all now would use up the machine's processes, so they go back in line, where today's limits hold.
 */
export function takeBackFlood(jobs: readonly Job[], home: Home, journal: Journal): void {
  // A power cut can take the claims of jobs that did run.
  const bootId = readBootId();
  const launched = new Set(readdirSync(home.claims).map((key) => key.split(".")[0]));
  const unlaunched = jobs.filter(
    ({ id, state, run }) => run?.bootId === bootId && state === "running" && !run.stop && !launched.has(id),
  );
  if (unlaunched.length <= FLOOD) return;
  for (const job of unlaunched) {
    job.state = "pending";
    job.startedAt = undefined;
    job.run = undefined;
    journal.record(job, "requeued", "It had not been launched when the server stopped.");
  }
}
