/** Evicts through the Eviction API: for a preemptor, and to send a job back that holds room to no purpose. */

import type { Eviction } from "../../engine/index.js";
import { hasStatus } from "../api/client.js";
import { WAIT_FOR_PODS_SECONDS } from "../cluster/gang.js";
import type { Group, Member } from "../cluster/group.js";
import { type SendBack, SendBacks } from "../cluster/send-backs.js";
import { BUDGETS, type Budget, beyondBudgets, readBudget } from "../objects/budget.js";
import { pathOf } from "../objects/kinds.js";
import type { DriverContext } from "./context.js";

/** How long a gang whose pods all exist may stay bound in part. */
const PART_BOUND_SECONDS = 10;
const RETRY_SECONDS = 10;
const MAX_IN_FLIGHT = 16;

export interface EvictorContext extends DriverContext {
  readonly onEvicted: (group: Group) => void;
  /** The engine was told of a refusal, so a pass is due. */
  readonly onRefused: () => void;
}

interface Victim {
  readonly eviction: Eviction;
  readonly group: Group;
  readonly members: readonly Member[];
}

export class Evictor {
  private readonly partBoundSince = new Map<Group, number>();

  private readonly sendBacks: SendBacks;

  constructor(private readonly context: EvictorContext) {
    this.sendBacks = new SendBacks(context.cluster, context.engine, context.now);
  }

  preempt(evictions: readonly Eviction[]): void {
    const byPreemptor = new Map<string, Victim[]>();
    for (const eviction of evictions) {
      const group = this.context.cluster.jobs.byId.get(eviction.job);
      if (!group) continue;
      const members = eviction.tasks.flatMap((uid) => group.members.get(uid) ?? []);
      const victims = byPreemptor.get(eviction.preemptor) ?? [];
      byPreemptor.set(eviction.preemptor, [...victims, { eviction, group, members }]);
    }
    for (const victims of byPreemptor.values()) void this.makeRoom(victims);
  }

  /** Evicts the gangs that have stayed bound in part for too long. Returns when to look again. */
  clearPartBound(now: number): number | undefined {
    const { cluster, engine } = this.context;
    for (const group of this.partBoundSince.keys()) {
      if (!cluster.jobs.boundInPart.has(group)) this.partBoundSince.delete(group);
    }
    for (const group of cluster.jobs.boundInPart) {
      const since = this.partBoundSince.get(group) ?? now;
      this.partBoundSince.set(group, since);
      const hasAllPods = group.count((member) => member.isActive) + group.succeeded >= group.minMember;
      if (now < since + (hasAllPods ? PART_BOUND_SECONDS : WAIT_FOR_PODS_SECONDS)) continue;
      const isAboutToBeWhole =
        group.bound + group.succeeded >= group.minMember ||
        group.count((member) => member.isBinding) > 0 ||
        engine.standing(group.id)?.reason.code === "Preempting";
      if (isAboutToBeWhole) continue;
      this.partBoundSince.set(group, now);
      void this.evictPart(group);
    }
    return this.partBoundSince.size > 0 ? now + 1 : undefined;
  }

  /** Returns when to look again. */
  sendBackDue(): number {
    const { due, wakeAt } = this.sendBacks.findDue();
    for (const sendBack of due) void this.sendBack(sendBack);
    return wakeAt;
  }

  /** A new leader gives every such gang its full time. */
  forget(): void {
    this.partBoundSince.clear();
    this.sendBacks.forget();
  }

  /** Evicts all of one preemptor's victims or, if any would be refused, none. */
  private async makeRoom(victims: readonly Victim[]): Promise<void> {
    const { engine, log, now, onRefused } = this.context;
    let refusals = await this.rehearse(victims.flatMap(({ members }) => members));
    for (const victim of victims) {
      if (refusals.size === 0) {
        refusals = await this.evictAll(victim.members, false);
        this.tellVictim(victim, refusals);
        if (refusals.size === 0) continue;
      }
      const { eviction, members } = victim;
      const cause = members.map((member) => refusals.get(member)).find(Boolean);
      if (cause) log.warn(`Cannot evict ${eviction.job} for ${eviction.preemptor}: ${cause}`);
      engine.refuseEviction(eviction.job, now() + (cause ? RETRY_SECONDS : 0));
      onRefused();
    }
  }

  private async rehearse(members: readonly Member[]): Promise<Map<Member, string>> {
    const refusals = await this.evictAll(members, true);
    const pods = new Map(members.map((member) => [member.pod, member]));
    try {
      for (const [pod, budget] of beyondBudgets(await this.budgetsOver(members), [...pods.keys()])) {
        refusals.set(pods.get(pod) as Member, `the PodDisruptionBudget ${budget} does not allow it.`);
      }
    } catch (error) {
      for (const member of members) refusals.set(member, (error as Error).message);
    }
    return refusals;
  }

  private async budgetsOver(members: readonly Member[]): Promise<Budget[]> {
    const namespaces = [...new Set(members.map(({ pod }) => pod.namespace))];
    const lists = namespaces.map((namespace) => this.context.client.list(pathOf(BUDGETS, { namespace })));
    return (await Promise.all(lists)).flat().map(readBudget);
  }

  private tellVictim({ eviction, group, members }: Victim, refusals: ReadonlyMap<Member, string>): void {
    const evicted = members.filter((member) => !refusals.has(member));
    if (evicted.length === 0) return;
    const why =
      eviction.cause === "priority" ? "which has a higher priority" : "whose queue took back a loan";
    const message = `Preempted by job ${eviction.preemptor}, ${why}.`;
    group.preemptedBy = eviction.preemptor;
    this.announce(group, evicted, "Preempted", message);
    // A budget that changed after the rehearsal has left a part of the gang, which must go too.
    if (eviction.wholeJob && refusals.size > 0) group.mustBeWhole = true;
  }

  /** Evicts all of its pods or, if any would be refused, none. */
  private async sendBack({ group, members, cause, message }: SendBack): Promise<void> {
    const rehearsed = await this.rehearse(members);
    const refusals = rehearsed.size > 0 ? rehearsed : await this.evictAll(members, false);
    const [refusal] = refusals.values();
    const note = refusal && `It cannot be sent back in line: ${refusal}`;
    if (note && note !== group.note) this.context.log.warn(`Job ${group.id}: ${note}`);
    group.note = note;
    if (rehearsed.size > 0 || refusals.size === members.length) return;
    if (cause === "TimeLimitExceeded") group.marks.overstayedAt = this.context.now();
    if (refusals.size > 0) group.mustBeWhole = true;
    this.announce(
      group,
      members.filter((member) => !refusals.has(member)),
      cause,
      message,
    );
  }

  private announce(
    group: Group,
    evicted: readonly Member[],
    cause: "Preempted" | SendBack["cause"],
    message: string,
  ): void {
    const { cluster, events, log, now, onEvicted } = this.context;
    const shown = cluster.conceal(message, new Set([group.naming.namespace]));
    for (const { pod } of evicted) events.record("Pod", pod, cause, shown);
    if (group.podGroup) events.record("PodGroup", group.podGroup, cause, shown);
    if (group.workload) events.record(group.workload.kind, group.workload, cause, shown);
    group.note = message;
    group.record(now(), cause === "Preempted" ? "preempted" : "evicted", message);
    log.info(`Job ${group.id}: ${message}`);
    cluster.jobs.touch(group);
    onEvicted(group);
  }

  private async evictPart(group: Group): Promise<void> {
    const { events, log, now } = this.context;
    const members = [...group.members.values()].filter((member) => member.isActive && member.isBound);
    const message = `Evicted, because only ${members.length} of the ${group.minMember} pods of its gang could be bound.`;
    const refusals = await this.evictAll(members, false);
    const [cause] = refusals.values();
    if (cause) log.warn(`Cannot evict the bound part of gang ${group.id}: ${cause}`);
    if (refusals.size === members.length) return;
    for (const member of members) {
      if (!refusals.has(member)) events.record("Pod", member.pod, "GangIncomplete", message);
    }
    group.note = message;
    group.record(now(), "evicted", message);
    log.warn(`Job ${group.id}: ${message}`);
  }

  /** Gives the cause for each pod that was refused. */
  private async evictAll(members: readonly Member[], dryRun: boolean): Promise<Map<Member, string>> {
    const refusals = new Map<Member, string>();
    for (let first = 0; first < members.length; first += MAX_IN_FLIGHT) {
      const batch = members.slice(first, first + MAX_IN_FLIGHT);
      await Promise.all(
        batch.map((member) =>
          this.evict(member, dryRun).catch((error) => refusals.set(member, error.message)),
        ),
      );
    }
    return refusals;
  }

  private async evict({ pod }: Member, dryRun: boolean): Promise<void> {
    if (!this.context.leads()) throw new Error("this replica no longer leads.");
    const body = {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name: pod.name, namespace: pod.namespace },
      deleteOptions: { preconditions: { uid: pod.uid } },
    };
    const path = `${pathOf("Pod", pod)}/eviction${dryRun ? "?dryRun=All" : ""}`;
    try {
      await this.context.client.request("POST", path, { body, waitIfThrottled: false });
    } catch (error) {
      const isGone = hasStatus(error, 404) || (hasStatus(error, 409) && /UID/.test((error as Error).message));
      if (!isGone) throw error;
    }
  }
}
