/** Changes to what jobs were submitted with. Each is stored before it is made, or else not made at all. */

import type { Caller } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { JobChange } from "../../backend/job-options.js";
import type { Steps } from "../../backend/steps.js";
import type { Engine, NodeSpec } from "../../engine/index.js";
import { formatDuration } from "../../manifest/duration.js";
import type { Queues } from "../queues.js";
import type { Runs } from "../runs/runs.js";
import { findDelayed } from "./extension.js";
import type { IntakeContext } from "./intake.js";
import type { Job, Terms } from "./job.js";

export interface ChangesContext extends IntakeContext {
  readonly engine: Engine;
  readonly node: () => NodeSpec;
  readonly queues: Queues;
  readonly runs: Runs;
}

export class Changes {
  constructor(private readonly context: ChangesContext) {}

  *setHeld(candidates: readonly Job[], held: boolean, caller: Caller): Steps<number> {
    const jobs = candidates.filter((job) => job.held !== held);
    const kind = held ? "held" : "released";
    yield* this.store(jobs, { held }, kind, `User ${caller.name} ${kind} it.`);
    for (const job of jobs) {
      this.context.live.setHeld(job, held);
      yield;
    }
    return jobs.length;
  }

  /** The jobs are those of one submission. */
  *setTerms(jobs: readonly Job[], change: JobChange, caller: Caller): Steps<number> {
    const { live, runs } = this.context;
    const terms = this.admit(jobs, change, caller);
    if ("limit" in terms)
      this.checkLimit(
        jobs.filter(({ state }) => state === "running"),
        terms.limit,
        caller,
      );
    const kind = Object.keys(terms).join() === "priority" ? "priority" : "changed";
    yield* this.store(jobs, terms, kind, `User ${caller.name} set its ${describeTerms(terms)}.`);
    for (const job of jobs) {
      live.setTerms(job, terms);
      runs.limitChanged(job);
      yield;
    }
    return jobs.length;
  }

  /** What a job is given must pass where a submission with it would. */
  private admit(jobs: readonly Job[], { limit, queue, priority }: JobChange, caller: Caller): Partial<Terms> {
    const { admission, clock } = this.context;
    const terms: Partial<Terms> = {
      ...(limit !== undefined && { limit: limit ?? undefined }),
      ...(queue && { queue }),
    };
    if (queue !== undefined && limit === undefined && jobs.every((job) => job.limit === undefined)) {
      const usual = admission.defaultLimitIn(queue);
      if (usual !== undefined) terms.limit = usual;
    }
    const unlike = new Map(jobs.map((job) => [`${job.queue} ${job.priority} ${job.limit}`, job]));
    for (const job of unlike.values()) {
      const changed = { ...job, ...terms };
      // An admin may make an exception.
      if (!caller.admin && (queue !== undefined || limit !== undefined))
        admission.checkLimit(changed.queue, changed.limit);
      if (queue !== undefined) admission.checkPlace(changed, caller, clock.now());
      if (queue === undefined && priority === undefined) continue;
      const allowed = admission.resolvePriority(priority ?? job.priority, queue ?? job.queue, caller);
      if (priority !== undefined) terms.priority = allowed.priority;
    }
    return terms;
  }

  private checkLimit(running: readonly Job[], limit: number | undefined, caller: Caller): void {
    const { engine, node, queues, runs, live, clock } = this.context;
    const now = clock.now();
    const overdue = running.find(({ startedAt = now }) => now - startedAt >= (limit ?? Infinity));
    if (overdue) {
      const ran = formatDuration(Math.floor(now - (overdue.startedAt ?? now)));
      throw new HeadwayError(
        "conflict",
        `Job ${overdue.id} has run for ${ran}, so that limit would stop it at once. A limit counts from the start.`,
      );
    }
    const extended = new Set(running.filter((job) => (limit ?? Infinity) > (job.limit ?? Infinity)));
    if (caller.admin || extended.size === 0) return;
    const situation = {
      engine,
      node: node(),
      host: live.host,
      queues: queues.list(),
      running: runs.jobs(),
      now,
      find: (id: string) => live.get(id),
    };
    const delayed = findDelayed(extended, limit, situation);
    if (delayed) {
      throw new HeadwayError(
        "forbidden",
        `That limit would delay job ${delayed.id}, which has a reservation. Only an admin can give it.`,
      );
    }
  }

  private *store(jobs: readonly Job[], change: Partial<Job>, kind: string, message: string): Steps {
    const { journal, store, clock } = this.context;
    const event = { at: clock.now(), kind, message };
    function* write(): Steps {
      for (const job of jobs) {
        store.save({ ...job, ...change });
        store.addEvent(job, event);
        yield;
      }
    }
    yield* journal.transaction(write());
    journal.announce(jobs.map((job) => job.id));
  }
}

function describeTerms(terms: Partial<Terms>): string {
  const { queue, priority, limit } = terms;
  const parts = [
    queue !== undefined && `queue to ${queue}`,
    priority !== undefined && `priority to ${priority}`,
    "limit" in terms && `time limit to ${limit === undefined ? "none" : formatDuration(limit)}`,
  ];
  return parts.filter(Boolean).join(" and its ");
}
