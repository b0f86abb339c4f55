/** On Kubernetes a caller sees the jobs of some namespaces. Of the others, only their places in line show. */

import type { Backend, Caller } from "../../backend/backend.js";

/** The backend as this caller may see it. */
export function visibleTo({ sees: users }: Caller, backend: Backend): Backend {
  if (!users) return backend;
  const listJobs: Backend["listJobs"] = (query) => backend.listJobs({ ...query, users });
  const findJob: Backend["findJob"] = (id) => listJobs({ id }).jobs[0];
  return Object.assign(Object.create(backend), { listJobs, findJob });
}

/** Reasons, notes and queues name other jobs, so every answer passes through here. */
export function concealFrom(caller: Caller | undefined, backend: Backend, answer: string): string {
  return caller?.sees && backend.conceal ? backend.conceal(answer, caller.sees) : answer;
}
