import type { JobRecord } from "../backend/backend.js";
import { CPU, GPU, MEMORY } from "../engine/units.js";
import { csvLine } from "./csv.js";

export type HistoryJob = Pick<
  JobRecord,
  | "id"
  | "queue"
  | "user"
  | "priority"
  | "submittedAt"
  | "startedAt"
  | "finishedAt"
  | "resources"
  | "replicas"
  | "limit"
>;

const HEADER = "id,submit,duration,cpus,memory,gpus,replicas,priority,queue,user,limit\n";

/** Clocks tick in milliseconds, and a replay leaves out a job that took no time at all. */
const SHORTEST_DURATION = 0.001;

/** The lines of a trace CSV for those of `jobs` that ran and have ended. */
export function* historyCsv(jobs: Iterable<HistoryJob | undefined>): Iterable<string> {
  yield HEADER;
  for (const job of jobs) {
    if (job?.startedAt === undefined || job.finishedAt === undefined) {
      yield "";
      continue;
    }
    yield csvLine([
      job.id,
      new Date(Math.round(job.submittedAt * 1000)).toISOString(),
      Math.max(SHORTEST_DURATION, Number((job.finishedAt - job.startedAt).toFixed(3))),
      job.resources[CPU] ?? 0,
      job.resources[MEMORY] ?? 0,
      job.resources[GPU] ?? 0,
      job.replicas,
      job.priority,
      job.queue,
      job.user,
      job.limit,
    ]);
  }
}
