import type { Backend, Caller, QueueDefinition } from "../../backend/backend.js";
import { type QueueStatus, ROOT_QUEUE } from "../../engine/index.js";
import { noSuchQueue } from "../../manifest/queue-rules.js";
import type { MovedJob, PastUse, Preview, Queue } from "../api.js";
import type { Move, Moves } from "../forecast/protocol.js";
import { countWaiting } from "../job-lookup.js";
import { describeAssumption } from "./estimates.js";
import { finiteAmounts, isoTime, isoTimeOrNull } from "./values.js";

export function requireQueue(backend: Backend, name: string): QueueStatus {
  const status = backend.engine.queues().find((queue) => queue.name === name);
  if (!status) throw noSuchQueue(backend.listQueues(), name);
  return status;
}

export function definitionsByName(backend: Backend): Map<string, QueueDefinition> {
  return new Map(backend.listQueues().map((definition) => [definition.name, definition]));
}

function jobName(backend: Backend, id: string): string {
  return backend.findJob(id)?.name ?? id;
}

export function viewQueue(
  backend: Backend,
  status: QueueStatus,
  definitions = definitionsByName(backend),
): Queue {
  const { holder, reservation } = status;
  return {
    name: status.name,
    parent: status.parent ?? null,
    children: [...status.children],
    definition: definitions.get(status.name) ?? status.spec,
    strategy: status.strategy,
    closed: status.closed,
    problem: status.problem ?? null,
    running: status.runningJobs,
    waiting: status.waitingJobs,
    allocated: status.allocated,
    deserved: finiteAmounts(status.deserved),
    borrowed: status.borrowed,
    share: Number.isFinite(status.share) ? status.share : null,
    oldestWaiting: isoTimeOrNull(status.oldestWaiting),
    reserveAfter: Number.isFinite(status.reserveAfter) ? status.reserveAfter : null,
    holder: holder
      ? {
          job: holder.job,
          name: jobName(backend, holder.job),
          since: isoTime(holder.since),
          until: isoTimeOrNull(holder.until),
        }
      : null,
    reservation: reservation
      ? { job: reservation.job, name: jobName(backend, reservation.job), at: isoTimeOrNull(reservation.at) }
      : null,
  };
}

export function viewPastUse(backend: Backend, queue: string, { sees }: Caller): PastUse {
  const isOfQueues = queue === ROOT_QUEUE || requireQueue(backend, queue).children.length > 0;
  const isSeen = (name: string): boolean => isOfQueues || (sees?.has(name) ?? true);
  const { halfLife = null, sharers = [], next } = backend.engine.pastUse(queue, backend.now()) ?? {};
  return {
    halfLife,
    sharers: sharers
      .filter(({ name }) => isSeen(name))
      .map((sharer) => ({ ...sharer, resource: sharer.resource ?? null })),
    next: next !== undefined && isSeen(next) ? next : null,
  };
}

export function viewPreview(backend: Backend, moves: Moves): Preview {
  const viewMoves = (list: readonly Move[]): MovedJob[] =>
    list.flatMap(({ job: id, before, after }) => {
      const job = backend.findJob(id);
      if (!job) return [];
      return {
        id,
        name: job.name,
        queue: job.queue,
        before: isoTimeOrNull(before),
        after: isoTimeOrNull(after),
      };
    });
  const { startNow, earlier, later, unchanged } = moves;
  const known = startNow.length + earlier.length + later.length + unchanged;
  const caveat = moves.cutShort ? ", as far ahead as could be forecast in the time allowed" : "";
  return {
    startNow: viewMoves(startNow),
    earlier: viewMoves(earlier),
    later: viewMoves(later),
    unchanged,
    unknown: Math.max(0, countWaiting(backend) - known),
    assumption: describeAssumption(moves.usedHistory) + caveat,
  };
}
