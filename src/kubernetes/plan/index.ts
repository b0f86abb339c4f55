/** One pass over a dump of a cluster's objects. It reads no kubeconfig and changes nothing. */

import { Engine, type Eviction, type Reason } from "../../engine/index.js";
import type { SourceObject } from "../../manifest/objects.js";
import type { Cluster } from "../cluster/cluster.js";
import { reasonOf } from "../cluster/gang.js";
import type { Group, Member } from "../cluster/group.js";
import { refineReason, waitingMembers } from "../cluster/reasons.js";
import { type Budget, beyondBudgets } from "../objects/budget.js";
import { keyOf } from "../objects/kinds.js";
import type { Pod } from "../objects/pod.js";
import { loadSnapshot, type SnapshotOptions } from "./snapshot.js";

export interface PlanOptions extends SnapshotOptions {
  readonly legacyBlocking?: boolean;
}

export interface Plan {
  readonly bind: readonly { readonly pod: string; readonly node: string }[];
  readonly evict: readonly string[];
  readonly waiting: readonly { readonly job: string; readonly reason: Reason }[];
}

export function plan(objects: readonly SourceObject[], options: PlanOptions): Plan {
  const { now, legacyBlocking } = options;
  const engine = new Engine({ legacyBlocking });
  const { cluster, budgets } = loadSnapshot(objects, engine, options);
  const bound: Member[] = [];
  const evicted: Pod[] = [];

  // As on a live cluster, another pass follows when a disruption budget refuses an eviction, or when a start
  // settles a claim that other pods share.
  for (let isFinal = false; !isFinal; ) {
    const { starts, evictions } = engine.pass(now);
    for (const start of starts) bound.push(...cluster.jobs.assume(start, now));
    isFinal = !starts.some(({ tasks }) => tasks.some(({ allocations }) => allocations?.length));
    if (!isFinal) cluster.flush(now);
    for (const preemptor of new Set(evictions.map((eviction) => eviction.preemptor))) {
      const victims = evictions.filter((eviction) => eviction.preemptor === preemptor);
      const guarded = guardedAmong(cluster, budgets, evicted, victims);
      if (guarded.length === 0) {
        evicted.push(...podsOf(cluster, victims));
        continue;
      }
      isFinal = false;
      for (const victim of victims)
        engine.refuseEviction(victim.job, guarded.includes(victim) ? now + 1 : now);
    }
  }
  return {
    bind: bound.map(({ pod, node = "" }) => ({ pod: keyOf(pod), node })),
    evict: evicted.map(keyOf),
    waiting: listWaiting(engine, cluster),
  };
}

function podsOf({ jobs }: Cluster, evictions: readonly Eviction[]): Pod[] {
  return evictions.flatMap(({ job, tasks }) =>
    tasks.flatMap((uid) => jobs.byId.get(job)?.members.get(uid)?.pod ?? []),
  );
}

function guardedAmong(
  cluster: Cluster,
  budgets: readonly Budget[],
  evictedBefore: readonly Pod[],
  victims: readonly Eviction[],
): Eviction[] {
  if (budgets.length === 0) return [];
  const refused = beyondBudgets(budgets, [...evictedBefore, ...podsOf(cluster, victims)]);
  return victims.filter((victim) => podsOf(cluster, [victim]).some((pod) => refused.has(pod)));
}

function obstacleOf(group: Group): Reason | undefined {
  const obstacle = waitingMembers(group)[0]?.obstacle;
  return obstacle && reasonOf(obstacle);
}

/** Queue by queue in line order, and then the jobs that are in no line. */
function listWaiting(engine: Engine, cluster: Cluster): Plan["waiting"] {
  const { byId } = cluster.jobs;
  const inLine = new Map(
    engine.queues().flatMap(({ name }) => engine.line(name).map((it) => [it.job, it.reason])),
  );
  return [...new Set([...inLine.keys(), ...byId.keys()])].flatMap((job) => {
    const group = byId.get(job) as Group;
    const reason = inLine.get(job) ?? engine.standing(job)?.reason ?? obstacleOf(group);
    return reason ? { job, reason: refineReason(cluster, group, reason) } : [];
  });
}
