import type { Backend, JobQuery, JobRecord, JobState } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { searchedId } from "../backend/job-search.js";
import { ROOT_QUEUE } from "../engine/index.js";

const BATCH_JOBS = 250;

export function isFinished(state: JobState): boolean {
  return state !== "pending" && state !== "running";
}

export function countWaiting(backend: Backend): number {
  const topLevel = backend.engine.queues().filter(({ parent }) => parent === undefined);
  return topLevel.reduce((sum, { waitingJobs }) => sum + waitingJobs, 0);
}

/** The queue with this name and all below it, or undefined for the whole tree. */
export function branchOf(backend: Backend, top: string | undefined): ReadonlySet<string> | undefined {
  if (top === undefined || top === ROOT_QUEUE) return undefined;
  const branch = new Set([top]);
  for (const { name, parent } of backend.engine.queues()) {
    if (parent !== undefined && branch.has(parent)) branch.add(name);
  }
  return branch;
}

/** The job with this id, or the one that speaks for the array with this id. */
export function requireJob(backend: Backend, id: string): JobRecord {
  const job = backend.findJob(id);
  if (job === undefined) throw new HeadwayError("not-found", `There is no job ${id}.`);
  return job;
}

/** As `Backend.scanJobs`, for any backend. The job or array whose id was searched for comes first. */
export function* matchingJobs(backend: Backend, query: JobQuery): Generator<readonly JobRecord[], number> {
  const id = query.id === undefined ? searchedId(query.search) : undefined;
  if (id === undefined) return yield* scan(backend, query);
  const { offset = 0, limit = Infinity } = query;
  const named = yield* scan(backend, { ...query, id });
  const given = Math.min(limit, Math.max(0, named - offset));
  const rest = { except: id, offset: Math.max(0, offset - named), limit: limit - given };
  return named + (yield* scan(backend, { ...query, ...rest }));
}

/** Jobs start and end while it is read, and each is as it is at its turn. */
function* scan(backend: Backend, query: JobQuery): Generator<readonly JobRecord[], number> {
  if (backend.scanJobs) return yield* backend.scanJobs(query);
  const { jobs, total } = backend.listJobs(query);
  for (let first = 0; first < jobs.length; first += BATCH_JOBS) {
    yield jobs
      .slice(first, first + BATCH_JOBS)
      .flatMap((job) => (isFinished(job.state) ? job : (backend.findJob(job.id) ?? [])))
      .filter((job) => query.states?.includes(job.state) ?? true);
  }
  return total;
}
