import type { Job, Run } from "../jobs/job.js";
import type { TaskEnd } from "../launcher/protocol.js";
import type { TimeLimit } from "./time-limit.js";

export interface ActiveRun {
  readonly job: Job;
  readonly run: Run;
  /** Of its tasks, by rank. */
  readonly keys: readonly string[];
  readonly ends: Map<string, TaskEnd>;
  readonly timeLimit: TimeLimit;
  /** It was sent to more than one launcher, so a late wrapper may yet try to claim it. */
  resent: boolean;
}
