/** The ceilings on a gang that are not the tree's quotas. */

import type { Resources } from "../model.js";
import type { Cluster } from "../nodes/cluster.js";
import type { Ration, View } from "../nodes/restriction.js";
import type { Queue } from "../queues/queue.js";
import type { QueueTree } from "../queues/tree.js";
import { amountOf, type Need } from "../resources/amounts.js";
import type { Gang } from "./gang.js";
import type { Job } from "./job.js";
import type { Meter, Meters } from "./meters.js";

/** `now` is the present and the time after all comings and goings, both. `empty` is with nothing running. */
export type When = "now" | "later" | "empty";

export interface Limit {
  /** `protected`: no loan for a job that can't be evicted. `guarantee`: what other queues keep free in a pool. */
  readonly kind: "user" | "protected" | "pool" | "guarantee";
  readonly queue: Queue;
  /** Without one, it binds on every node. */
  readonly pool?: string;
  readonly description?: string;
  readonly left: Map<number, number>;
  /** Whether that job's tasks count against it. */
  readonly covers: (job: Job) => boolean;
}

const NO_LIMITS: readonly Limit[] = [];

export class Limits {
  constructor(
    private readonly cluster: Cluster,
    private readonly tree: QueueTree,
    private readonly meters: Meters,
  ) {}

  of(gang: Gang, when: When): readonly Limit[] {
    const { job } = gang;
    if (!this.meters.isInUse && !job.isProtected && this.tree.keptPools.size === 0) return NO_LIMITS;
    return [
      ...this.forUser(job, when),
      ...this.forProtected(gang, when),
      ...this.inPools(job.queue, when),
      ...this.besideGuarantees(job.queue, when),
    ];
  }

  private forUser({ queue, spec }: Job, when: When): Limit[] {
    return (queue.capsUsers ? queue.path() : []).map((level) => ({
      kind: "user",
      queue: level,
      left: this.leftUnder(level.spec.userCapability, this.meters.ofUser(level, spec.user), when),
      covers: (job) => job.spec.user === spec.user && job.queue.isWithin(level),
    }));
  }

  private forProtected({ job, tasks }: Gang, when: When): Limit[] {
    const isEvictable = job.runningTasks > 0 && tasks.every(({ spec }) => spec.preemptible !== false);
    // Held room was judged when it was won. Loans that began since are other jobs' loans.
    if (!job.isProtected || isEvictable || tasks[0]?.isHeld) return [];
    const named = job.queue.path().filter(({ givenDeserved, parent }) => givenDeserved.size > 0 && parent);
    return named.map((level) => {
      const left = new Map<number, number>();
      for (const [resource, deserved] of level.givenDeserved) {
        const allocated = (): number => amountOf(level.allocated, resource);
        const held = when === "now" ? Math.max(allocated(), this.tree.atPresent(allocated)) : allocated();
        left.set(
          resource,
          Math.max(deserved, amountOf(level.guaranteed, resource)) - (when === "empty" ? 0 : held),
        );
      }
      return { kind: "protected", queue: level, left, covers: (other) => other.queue.isWithin(level) };
    });
  }

  private inPools(queue: Queue, when: When): Limit[] {
    return (queue.spec.poolLimits ?? []).map(({ pool, limit, description }) => ({
      kind: "pool",
      queue,
      pool,
      description,
      left: this.leftUnder(limit, this.meters.ofPool(queue, pool), when),
      covers: (job) => job.queue === queue,
    }));
  }

  /** Where guarantees add up to more than a pool has, each queue may still use its own. */
  private besideGuarantees(queue: Queue, when: When): Limit[] {
    const unused = ({ quota }: Queue, resource: number): number =>
      when === "empty" ? amountOf(quota.guarantee, resource) : quota.unusedGuarantee(resource);
    return [...this.tree.keptPools].flatMap(([pool, keepers]): Limit[] => {
      const others = keepers.filter((keeper) => !queue.isWithin(keeper));
      const [first] = others;
      if (!first) return [];
      const { capacity, free, lag } = this.cluster.tallyOf(pool);
      const left = new Map<number, number>();
      capacity.forEach((whole, resource) => {
        const sum = (queues: readonly Queue[]): number =>
          queues.reduce((total, each) => total + unused(each, resource), 0);
        const isCounted = (keeper: Queue): boolean =>
          when !== "empty" || !others.some((above) => above !== keeper && keeper.isWithin(above));
        const leftOf = (room: number): number => {
          const kept = sum(others.filter(isCounted));
          const own = sum(keepers.filter((keeper) => queue.isWithin(keeper)));
          return kept > 0 ? Math.max(own, room - kept) : Infinity;
        };
        const later = when === "empty" ? whole : amountOf(free, resource);
        const atPresent = (): number => leftOf(later - amountOf(lag, resource));
        const least = Math.min(leftOf(later), when === "now" ? this.tree.atPresent(atPresent) : Infinity);
        if (least < Infinity) left.set(resource, least);
      });
      const covers = (job: Job): boolean => !others.some((keeper) => job.queue.isWithin(keeper));
      return left.size > 0 ? [{ kind: "guarantee", queue: first, pool, left, covers }] : [];
    });
  }

  private leftUnder(
    ceiling: Resources | undefined,
    { held, transit }: Meter,
    when: When,
  ): Map<number, number> {
    const left = this.cluster.resources.toMap(ceiling);
    for (const [resource, amount] of when === "empty" ? [] : left) {
      const lingering = when === "now" ? Math.max(0, amountOf(transit, resource)) : 0;
      left.set(resource, amount - amountOf(held, resource) - lingering);
    }
    return left;
  }
}

/** The first need that a limit on all nodes has no room for. */
export function findOverLimit(
  limits: readonly Limit[],
  needs: readonly Need[],
): { limit: Limit; need: Need } | undefined {
  for (const limit of limits) {
    const need = limit.pool === undefined ? findBeyond(limit, needs) : undefined;
    if (need) return { limit, need };
  }
  return undefined;
}

export function findBeyond({ left }: Limit, needs: readonly Need[]): Need | undefined {
  return needs.find(({ resource, amount }) => amount > (left.get(resource) ?? Infinity));
}

/** The limits on pools, as the search takes them. */
export function rationsOf(limits: readonly Limit[]): View {
  const rations = limits.flatMap(({ pool, left }): Ration[] => (pool === undefined ? [] : [{ pool, left }]));
  return rations.length > 0 ? [{ rations }] : [];
}
