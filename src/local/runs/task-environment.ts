import type { Job, Run } from "../jobs/job.js";

/** The submitter's environment, and what Headway tells one replica. */
export function taskEnvironment(
  submitted: Readonly<Record<string, string>>,
  job: Job,
  run: Run,
  rank: number,
): Record<string, string> {
  const env = { ...submitted };
  // A job that was submitted from inside an array must not pass for a part of it.
  delete env.HEADWAY_ARRAY_INDEX;
  const gpus = run.gpus[rank] ?? [];
  env.HEADWAY_JOB_ID = job.id;
  // Empty rather than unset, which would mean all of them.
  env.CUDA_VISIBLE_DEVICES = gpus.map((gpu) => gpu.name).join(",");
  // CUDA's own order is fastest first. This one is nvidia-smi's, and is the same for every job.
  if (gpus.length > 0) env.CUDA_DEVICE_ORDER = "PCI_BUS_ID";
  if (job.index !== undefined) env.HEADWAY_ARRAY_INDEX = String(job.index);
  if (run.masterPort !== undefined) {
    env.RANK = String(rank);
    // Scripts pick their GPU by it, and each replica sees only its own.
    env.LOCAL_RANK = "0";
    env.WORLD_SIZE = String(job.template.replicas);
    env.MASTER_ADDR = "127.0.0.1";
    env.MASTER_PORT = String(run.masterPort);
  }
  return env;
}
