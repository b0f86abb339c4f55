/** On Kubernetes a caller sees the jobs of some namespaces. Of the others, only their places in line show. */

import type { Backend, Caller } from "../../backend/backend.js";
import type { Ledger } from "../../backend/ledger.js";

/** The backend as this caller may see it. */
export function visibleTo({ sees: users }: Caller, backend: Backend): Backend {
  if (!users) return backend;
  const listJobs: Backend["listJobs"] = (query) => backend.listJobs({ ...query, users });
  const findJob: Backend["findJob"] = (id) => listJobs({ id }).jobs[0];
  return Object.assign(Object.create(backend), { listJobs, findJob, ledger: partOf(backend.ledger, users) });
}

function partOf(ledger: Ledger, users: ReadonlySet<string>): Ledger {
  const isSeen = ({ user }: { readonly user: string }): boolean => users.has(user);
  return {
    knownSince: ledger.knownSince,
    use: async (period) => (await ledger.use(period)).filter(isSeen),
    totals: async () => (await ledger.totals()).filter(isSeen),
    async *runs(since) {
      for await (const runs of ledger.runs(since)) yield runs.filter(isSeen);
    },
  };
}

/** Reasons, notes and queues name other jobs, so every answer passes through here. */
export function concealFrom(caller: Caller | undefined, backend: Backend, answer: string): string {
  return caller?.sees && backend.conceal ? backend.conceal(answer, caller.sees) : answer;
}
