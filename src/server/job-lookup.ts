import type { Backend, JobQuery, JobRecord, JobState } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import { ROOT_QUEUE } from "../engine/index.js";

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

/**
 * A list that may be read slowly, while jobs start and end: each job is as it is when its turn comes. `undefined`
 * marks a place to pause. Returns the total.
 */
export function* matchingJobs(backend: Backend, query: JobQuery): Generator<JobRecord | undefined, number> {
  for (const batches = backend.scanJobs?.(query) ?? inOneBatch(backend, query); ; ) {
    const batch = batches.next();
    if (batch.done) return batch.value;
    for (const listed of batch.value) {
      const job = isFinished(listed.state) ? listed : backend.findJob(listed.id);
      if (job && (query.states?.includes(job.state) ?? true)) yield job;
    }
    yield undefined;
  }
}

function* inOneBatch(backend: Backend, query: JobQuery): Generator<readonly JobRecord[], number> {
  const { jobs, total } = backend.listJobs(query);
  yield jobs;
  return total;
}
