/** Whether more time for running jobs would break a promise to a waiting one. */

import { Engine, type NodeSpec, type QueueSpec } from "../../engine/index.js";
import type { Job } from "./job.js";
import { type Host, runningSpec, waitingSpec } from "./job-spec.js";

export interface Situation {
  readonly engine: Engine;
  readonly node: NodeSpec;
  readonly host: Host;
  readonly queues: readonly QueueSpec[];
  readonly running: readonly Job[];
  readonly now: number;
  readonly find: (id: string) => Job | undefined;
}

/** The job whose reserved start would be put off, if `extended` got this limit. */
export function findDelayed(
  extended: ReadonlySet<Job>,
  limit: number | undefined,
  situation: Situation,
): Job | undefined {
  const { engine, running, find } = situation;
  const withLimit = (job: Job): Job => (extended.has(job) ? { ...job, limit } : job);
  for (const { reservation } of engine.queues()) {
    const waiting = reservation && find(reservation.job);
    if (!waiting) continue;
    // Where the time is unknown, the promise is that jobs which overtook it do not keep it out any longer.
    const hasOvertaken = (job: Job): boolean =>
      job.limit !== undefined && (job.startedAt ?? 0) > waiting.template.submittedAt;
    const rivals = reservation.at === undefined ? running.filter(hasOvertaken) : running;
    const promised = Math.max(reservation.at ?? 0, earliestStart(waiting, rivals, situation));
    if (earliestStart(waiting, rivals.map(withLimit), situation) > promised) return waiting;
  }
  return undefined;
}

/** Asks an engine of its own, in which nothing else waits, so that the cost is that of the running jobs. */
function earliestStart(
  waiting: Job,
  running: readonly Job[],
  { node, host, queues, now }: Situation,
): number {
  const engine = new Engine();
  engine.setNode(node);
  for (const queue of queues) engine.setQueue({ ...queue, strategy: "backfill", preemption: "none" });
  for (const job of running) engine.setJob(runningSpec(job, now, host, Math.min(job.startedAt ?? now, now)));
  engine.setJob(waitingSpec(waiting, now, undefined));
  if (engine.pass(now).starts.length > 0) return now;
  return engine.queues().find(({ name }) => name === waiting.queue)?.reservation?.at ?? Infinity;
}
