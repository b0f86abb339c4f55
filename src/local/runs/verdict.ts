/** What the ends of a run's tasks mean for its job. */

import { formatAmount, MEMORY } from "../../engine/index.js";
import type { Stop } from "../jobs/job.js";
import type { Ending } from "../jobs/live-jobs.js";
import type { TaskEnd } from "../launcher/protocol.js";

export type Verdict =
  | Ending
  | { readonly state: "preempted"; readonly by: string; readonly note: string }
  | { readonly state: "requeued"; readonly note: string };

export function judge(ends: readonly TaskEnd[], stop: Stop | undefined, limit = Infinity): Verdict {
  const failed = ends.find((end) => end.exitCode !== 0);
  const exitCode = failed ? failed.exitCode : 0;
  if (stop?.cause === "cancel") return { state: "cancelled", exitCode, note: stop.note };
  if (stop?.cause === "requeue") return { state: "requeued", note: stop.note };
  if (stop?.cause === "memory") return { state: "failed", exitCode, note: stop.note };
  if (stop?.cause === "replica") return failure(stop.exitCode, stop.note);

  // A job that ended by itself just before the signal has done its work, and must not do it again.
  const wasInterrupted = ends.some((end) => end.interrupted);
  if (stop?.cause === "timeout" && wasInterrupted) return { state: "timeout", exitCode };
  if (stop?.cause === "preempt" && wasInterrupted)
    return { state: "preempted", by: stop.by, note: stop.note };
  // With no server there to stop it, a job may have run to its end.
  if (ends.some(({ ranSeconds = 0 }) => ranSeconds > limit)) {
    return { state: "timeout", exitCode, note: "It ran past its time limit before it could be stopped." };
  }
  return failed ? failure(exitCode, failed.problem) : { state: "succeeded", exitCode };
}

export function isFailure({ state }: Verdict): boolean {
  return state === "failed" || state === "lost";
}

/** The reason to stop a gang of which this replica has failed. */
export function replicaFailure(rank: number, { exitCode, problem }: TaskEnd): Stop {
  const what = exitCode === undefined ? "was lost" : `failed with exit code ${exitCode}`;
  return { cause: "replica", exitCode, note: `Replica ${rank} ${what}. ${problem ?? ""}`.trim() };
}

/** The reason to stop a job of which a replica holds `bytes`, or was ended by the kernel as it reached for more. */
export function memoryFailure(limit: number, bytes: number, rank: number | undefined): Stop {
  const who = rank === undefined ? "It" : `Replica ${rank}`;
  const [used, asked] = [bytes, limit].map((amount) => formatAmount(MEMORY, amount));
  const more = bytes > limit ? ", more" : " and needed more";
  return {
    cause: "memory",
    note: `${who} used ${used} of memory${more} than the ${asked} that it asked for.`,
  };
}

function failure(exitCode: number | undefined, note: string | undefined): Ending {
  return { state: exitCode === undefined ? "lost" : "failed", exitCode, note };
}
