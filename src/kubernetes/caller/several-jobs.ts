/** Kubernetes changes one object at a time, and the scheduler acts on each. So the order of the changes matters. */

import { HeadwayError } from "../../backend/errors.js";
import type { FoundJob, JobFinder } from "./find-job.js";

/** By the ids as they were given. Undefined for a job that took the change. */
export type Refusals = ReadonlyMap<string, HeadwayError | undefined>;

export function isStarted({ pods }: FoundJob): boolean {
  return pods.some(({ node, outcome }) => node !== undefined && !outcome);
}

function submittedAt({ workloads, podGroup, pods }: FoundJob): number {
  return (workloads[0] ?? podGroup ?? pods[0])?.createdAt ?? 0;
}

function priorityOf({ pods }: FoundJob): number {
  return pods[0]?.priority ?? 0;
}

/** Running jobs, and then the line from its head. */
function byTurn(a: FoundJob, b: FoundJob): number {
  return (
    Number(isStarted(b)) - Number(isStarted(a)) ||
    priorityOf(b) - priorityOf(a) ||
    submittedAt(a) - submittedAt(b)
  );
}

/** Jobs leave from the back, so that none of them starts for a moment in the room or the place of another. */
export async function changeJobs(
  finder: JobFinder,
  ids: readonly string[],
  from: "front" | "back",
  change: (job: FoundJob) => Promise<void>,
): Promise<Refusals> {
  const refusals = new Map<string, HeadwayError | undefined>(ids.map((id) => [id, undefined]));
  const attempt = <T>(id: string, work: Promise<T>): Promise<T | undefined> =>
    work.catch((error) => {
      if (!(error instanceof HeadwayError) || error.kind === "unavailable") throw error;
      refusals.set(id, error);
      return undefined;
    });
  const found = [];
  for (const id of refusals.keys()) {
    const job = await attempt(id, finder.find(id));
    if (job) found.push({ id, job });
  }
  found.sort((a, b) => byTurn(a.job, b.job));
  for (const { id, job } of from === "back" ? found.reverse() : found) await attempt(id, change(job));
  return refusals;
}
