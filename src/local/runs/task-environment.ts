import { TORCHRUN_NAMES } from "../../backend/gang-variables.js";
import type { Job, Run } from "../jobs/job.js";

type Variables = Readonly<Record<string, string>>;

const GANG_NAMES = new Set([...Object.entries(TORCHRUN_NAMES).flat(), "LOCAL_RANK"]);
/** What `torchrun` tells its workers on top of that. */
const WORKER_NAMES = /^(TORCHELASTIC_|(LOCAL|GROUP|ROLE)_(RANK|WORLD_SIZE)$|ROLE_NAME$)/;

/** The submitter's environment. A job that was submitted from inside an array or a gang is no part of it. */
export function inheritedVariables(submitted: Variables): Variables {
  const isFromGang = "HEADWAY_JOB_ID" in submitted && "WORLD_SIZE" in submitted;
  const isParents = (name: string): boolean =>
    name === "HEADWAY_ARRAY_INDEX" ||
    name === "HEADWAY_SCRIPT" ||
    (isFromGang && (GANG_NAMES.has(name) || WORKER_NAMES.test(name)));
  return Object.fromEntries(Object.entries(submitted).filter(([name]) => !isParents(name)));
}

/** What Headway tells one replica. */
export function taskVariables(job: Job, run: Run, rank: number): Variables {
  const gpus = run.gpus[rank] ?? [];
  // Empty rather than unset, which would mean all of them.
  const env: Record<string, string> = { CUDA_VISIBLE_DEVICES: gpus.map((gpu) => gpu.name).join(",") };
  env.HEADWAY_JOB_ID = job.id;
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
    for (const [name, alias] of Object.entries(TORCHRUN_NAMES)) env[alias] = env[name] ?? "";
  }
  return env;
}
