import type { GpuPool } from "../gpus/gpu-pool.js";
import { describeEnd, type Job, mayRequeue } from "../jobs/job.js";
import type { LiveJobs } from "../jobs/live-jobs.js";
import { isFailure, type Verdict } from "./verdict.js";

/** Ends a job whose run has ended, or puts it back in line. */
export function settle(
  job: Job,
  verdict: Verdict,
  endedAt: number,
  { live, pool }: { readonly live: LiveJobs; readonly pool: GpuPool },
): void {
  const { retries } = job.template;
  const dead =
    isFailure(verdict) && job.run ? pool.findAll(job.run.gpus.flat()).find(({ fault }) => fault) : undefined;
  const gpuNote = dead && `Its GPU ${dead.number} ${dead.fault}.`;
  if (verdict.state === "preempted") {
    job.preemptedBy = verdict.by;
    if (mayRequeue(job.template)) live.requeue(job, "preempted", verdict.note);
    else live.finish([job], { state: "cancelled", note: verdict.note, at: endedAt });
  } else if (verdict.state === "requeued") {
    // At its old place it would start again at once, and so have no time limit at all.
    live.requeue(job, "requeued", verdict.note, true);
  } else if (gpuNote && mayRequeue(job.template)) {
    live.requeue(job, "gpu-failed", `${gpuNote} It will run again, which uses no retry.`);
  } else if (isFailure(verdict) && job.retriesUsed < retries) {
    job.retriesUsed += 1;
    const withCode = verdict.exitCode ? ` with exit code ${verdict.exitCode}` : "";
    const cause = verdict.note ?? `It ${describeEnd(verdict.state)}${withCode}.`;
    live.requeue(job, "retrying", `${cause} Retry ${job.retriesUsed} of ${retries} follows.`);
  } else {
    live.finish([job], { ...verdict, note: gpuNote ?? verdict.note, at: endedAt });
  }
}
