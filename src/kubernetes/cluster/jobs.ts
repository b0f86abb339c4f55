/** Keeps the groups, and the engine's job for each, in step with their pods. */

import { isDeepStrictEqual } from "node:util";
import type { Engine, JobSpec, Reason, Start } from "../../engine/index.js";
import { isOperatorKind } from "../objects/kinds.js";
import type { Doom } from "../objects/marks.js";
import { jobTag, type Overtaking } from "../objects/overtaking.js";
import type { Identity } from "../objects/schema.js";
import type { Placement } from "../placement/placement.js";
import { Dependencies } from "./dependencies.js";
import { formGang, WAIT_FOR_PODS_SECONDS } from "./gang.js";
import { bySubmission, Group, type Member } from "./group.js";
import { type GroupName, jobIds } from "./naming.js";
import { type KnownOwner, Owners } from "./owners.js";
import type { Policies } from "./policies.js";
import { updateProgress } from "./progress.js";
import { describeSubgroups, subgroupOf } from "./subgroups.js";
import { confinementsOf, promisedTo } from "./wishes.js";

const HELD: Reason = { code: "Held", message: "It is held. `headway release` puts it back in line." };
const TIMED_OUT: Doom = {
  state: "timeout",
  message: "An earlier try ran out of time, and that is not retried.",
};

export interface JobListener {
  /** It is new, or its state, queue or priority has changed. */
  changed(group: Group): void;
  /** After every change to it or its pods. */
  synced?(group: Group, now: number): void;
  /** The cluster has no trace of it any more. */
  dropped(group: Group): void;
  /** It names an owner that has not been seen. See `Jobs.ownerIsGone`. */
  awaitsOwner(group: Group, owner: KnownOwner): void;
}

export class Jobs {
  /** By id, in the order in which they were first seen. */
  readonly byId = new Map<string, Group>();
  readonly boundInPart = new Set<Group>();
  /** Those that have had a job. */
  readonly namespaces = new Set<string>();
  readonly owners = new Owners();
  private readonly dependencies = new Dependencies(this.byId);
  private readonly byPodGroup = new Map<string, Group>();
  private readonly changed = new Set<Group>();
  /** When a group must be looked at again, though nothing happens to it. */
  private readonly alarms = new Map<Group, number>();

  constructor(
    private readonly engine: Engine,
    private readonly policies: Policies,
    private readonly placement: Placement,
    private readonly listener: JobListener,
    /** Nobody could have made a group's pods before this, for want of its admission. */
    private readonly watchingSince: number,
  ) {}

  find({ namespace, podGroup }: Pick<GroupName, "namespace" | "podGroup">): Group | undefined {
    return this.byPodGroup.get(`${namespace}/${podGroup}`);
  }

  /** `first` is the object by which the group came to be known, which sets its place in line. */
  obtain(naming: GroupName, first: Identity, now: number): Group {
    let group = this.find(naming);
    if (!group) {
      // The pods of a deleted job take a while to go, and its name may be used again at once.
      const [id, qualified] = jobIds(naming);
      const namesake = this.byId.get(id);
      if (namesake?.owners[0]?.isDeleted) this.rename(namesake, `${qualified}:${namesake.naming.podGroup}`);
      group = new Group(this.freeId(naming), naming, first.createdAt ?? now, Number(first.version) || 0);
      this.byId.set(group.id, group);
      this.namespaces.add(naming.namespace);
      this.byPodGroup.set(`${naming.namespace}/${naming.podGroup}`, group);
    } else if (group.naming.kind === "PodGroup" && isOperatorKind(naming.kind)) {
      // Its pods came before its PodGroup, and only that tells whose they are.
      group.naming = naming;
      this.rename(group, this.freeId(naming));
    }
    this.changed.add(group);
    return group;
  }

  touch(group: Group, options?: { readonly everyPod: boolean }): void {
    if (this.byId.get(group.id) !== group) return;
    if (options?.everyPod) for (const member of group.members.values()) member.stale = true;
    this.changed.add(group);
  }

  touchAll(): void {
    for (const group of this.byId.values()) this.changed.add(group);
  }

  touchMember(member: Member): void {
    member.stale = true;
    this.touch(member.group);
  }

  /** Forgets a group at once if nothing is left of it, so that a successor of the same name gets its id. */
  release(group: Group, now: number): void {
    this.touch(group);
    if (group.members.size === 0 && group.strangers === 0 && !group.hasLiveSource) this.sync(group, now);
  }

  ownerIsGone(owner: KnownOwner): void {
    owner.gone = true;
    for (const group of owner.groups) this.touch(group);
  }

  /** Its node is gone, or not ready. Kubernetes takes minutes to give such a pod up. */
  isStranded({ node }: Member): boolean {
    return node !== undefined && !this.placement.pools.items.get(node)?.isReady;
  }

  /** Notes where the engine put a job's pods. */
  assume({ job, tasks, overtook = [] }: Start, now: number): Member[] {
    return tasks.flatMap(({ name, node, allocations }) => {
      const member = this.byId.get(job)?.members.get(name);
      if (!member) return [];
      member.chosenNode = node;
      member.choices =
        allocations && new Map(allocations.map((it, index) => [member.claimUids[index] ?? "", it]));
      member.placedAt = now;
      member.promise = promiseOf(member, overtook, now);
      this.placement.notePod(member);
      return member;
    });
  }

  /** Undoes `assume` for a pod that was not bound. */
  takeBack(member: Member): void {
    if (member.chosenNode === undefined) return;
    member.chosenNode = undefined;
    member.choices = undefined;
    member.bindAccepted = false;
    member.promise = undefined;
    member.placedAt = undefined;
    this.placement.notePod(member, member.gone);
    this.engine.requeue(member.group.id, [member.pod.uid]);
    this.touchMember(member);
  }

  /** Tells the engine of all changes. Returns when to be called again even if there are none. */
  flush(now: number): number | undefined {
    for (const [group, at] of this.alarms) if (at <= now) this.touch(group, { everyPod: true });
    for (const group of this.changed) group.takePlaceOfSource();
    // The engine breaks ties by first sight, but a list comes in the order of names.
    while (this.changed.size > 0)
      for (const group of [...this.changed].sort(bySubmission)) this.sync(group, now);
    let wakeAt: number | undefined;
    for (const at of this.alarms.values()) wakeAt = Math.min(wakeAt ?? at, at);
    return wakeAt;
  }

  private freeId(naming: GroupName): string {
    const ids = jobIds(naming);
    return ids.find((id) => !this.byId.has(id)) ?? `${ids[0]}:${naming.podGroup}`;
  }

  private rename(group: Group, id: string): void {
    this.engine.removeJob(group.id);
    this.byId.delete(group.id);
    group.spec = undefined;
    group.id = id;
    this.byId.set(id, group);
    // The engine has forgotten where it put the pods, so their tasks must say.
    this.touch(group, { everyPod: true });
  }

  private sync(group: Group, now: number): void {
    this.changed.delete(group);
    this.alarms.delete(group);
    const { state, summary, spec: oldSpec } = group;
    const isKnown = group.isOurs || state !== undefined;
    recallMarks(group);
    const forbidden = group.isOurs ? this.translate(group, now) : undefined;
    const progressed = isKnown && updateProgress(group, (member) => this.isStranded(member), now);
    if (progressed) for (const dependant of this.dependencies.noteChange(group)) this.touch(dependant);
    if (state === undefined) group.lacksPodsSince = Math.max(group.submittedAt, this.watchingSince);
    const spec = group.isOurs ? this.describe(group, forbidden, now) : undefined;

    if (spec && !isDeepStrictEqual(spec, oldSpec)) this.engine.setJob(spec);
    else if (!spec && oldSpec?.tasks.length && group.outcome?.state !== "cancelled" && group.outcome) {
      this.engine.finishJob(group.id, now);
    } else if (!spec) {
      if (oldSpec) this.engine.removeJob(group.id);
      if (progressed && group.outcome) this.learnFrom(group);
    }
    group.spec = spec;
    if (group.isBoundInPart) this.boundInPart.add(group);
    else this.boundInPart.delete(group);

    this.listener.synced?.(group, now);
    if (isKnown && (progressed || !isDeepStrictEqual(summary, group.summary))) this.listener.changed(group);
    for (const owner of group.owners) if (owner.isAwaited) this.listener.awaitsOwner(group, owner);
    if (group.members.size > 0 || group.strangers > 0 || group.hasLiveSource) return;
    this.byId.delete(group.id);
    this.byPodGroup.delete(`${group.naming.namespace}/${group.naming.podGroup}`);
    this.dependencies.forget(group);
    this.owners.unlink(group);
    this.placement.tracker.forget(group);
    if (isKnown) this.listener.dropped(group);
  }

  private describe(group: Group, forbidden: Reason | undefined, now: number): JobSpec | undefined {
    const wait = this.dependencies.check(group, now);
    noteDooms(group, wait?.doom);
    const { tracker, topologies } = this.placement;
    const confined = tracker.track(
      group,
      () => this.touch(group),
      () => confinementsOf(group, topologies),
    );
    const gang = formGang(group, now, confined.obstacle);
    group.lacksPodsSince = gang?.lacksPods ? Math.min(group.lacksPodsSince ?? now, now) : undefined;
    if (!gang) return undefined;
    if (group.lacksPodsSince !== undefined && !gang.ineligible) {
      this.setAlarm(group, group.lacksPodsSince + WAIT_FOR_PODS_SECONDS);
    }
    return {
      id: group.id,
      user: group.naming.namespace,
      submittedAt: group.submittedAt,
      ...group.summary,
      tasks: gang.members.flatMap(({ task }) => task ?? []),
      minTasks: gang.minTasks,
      minTasksByRole: gang.minTasksByRole,
      independent: group.declaredMinimum === undefined,
      topology: confined.rule,
      ...describeSubgroups(group, gang.members, confined.byPolicy),
      minResources: promisedTo(group),
      ineligible: forbidden ?? (group.isHeld ? HELD : undefined) ?? wait?.ineligible ?? gang.ineligible,
      prerequisites: forbidden || group.isHeld ? undefined : wait?.prerequisites,
      failingSince: group.marks.failingSince,
    };
  }

  /** Gives the reason why the job may not use its queue, if that is so. */
  private translate(group: Group, now: number): Reason | undefined {
    const { forbidden, ...summary } = this.policies.settingsOf(group);
    const preemptible = group.podGroup?.preemptible !== false && group.workload?.preemptible !== false;
    if (summary.queue !== group.summary.queue || preemptible !== group.preemptible) {
      for (const member of group.members.values()) member.stale = true;
    }
    group.summary = summary;
    group.preemptible = preemptible;
    for (const member of group.members.values()) {
      const { pod, refusal } = member;
      if (pod.node !== undefined) member.placedAt ??= Math.min(pod.startedAt ?? now, now);
      const sitsOut = refusal !== undefined && refusal.until > now && member.isWaiting;
      if (sitsOut) this.setAlarm(group, refusal.until);
      const cooledAt = pod.cooldown && member.isPlaced ? (member.placedAt ?? now) + pod.cooldown : now;
      if (cooledAt > now) this.setAlarm(group, cooledAt);
      if (!member.stale) continue;
      this.translateMember(member, preemptible && cooledAt <= now);
      if (sitsOut) member.obstacle ??= refusal.reason;
    }
    return forbidden;
  }

  /** Tasks are named by uid, since a StatefulSet gives a new pod the name of the one before. */
  private translateMember(member: Member, preemptible: boolean): void {
    const { pod, node, group } = member;
    const translation = this.placement.tracker.track(
      member,
      () => this.touchMember(member),
      () => (pod.outcome ? undefined : this.placement.translate(member, group.summary.queue)),
    );
    member.stale = false;
    member.subgroup = subgroupOf(pod, group.podGroup?.subgroupPolicies);
    member.obstacle = member.isWaiting ? translation?.obstacle : undefined;
    member.claimUids = translation?.claimUids ?? [];
    const task = translation && {
      name: pod.uid,
      ...translation.task,
      role: pod.role,
      subgroup: member.subgroup?.name,
      preemptible: pod.preemptible && preemptible,
      node,
      startedAt: member.placedAt,
      leaving: node !== undefined && pod.deleting,
    };
    if (!isDeepStrictEqual(task, member.task)) member.task = task;
  }

  private setAlarm(group: Group, at: number): void {
    this.alarms.set(group, Math.min(at, this.alarms.get(group) ?? at));
  }

  /** Jobs whose end the engine did not see still tell forecasts how long such jobs take. */
  private learnFrom(group: Group): void {
    const { startedAt, firstPod, outcome } = group;
    if (startedAt === undefined || outcome?.at === undefined || outcome.at <= startedAt || !firstPod) return;
    this.engine.learnRunTime({
      user: group.naming.namespace,
      queue: group.summary.queue,
      limit: group.summary.limit,
      runTime: outcome.at - startedAt,
      endedAt: outcome.at,
      waited: Math.max(0, startedAt - group.submittedAt),
      request: firstPod.needs.request,
      tasks: group.minMember,
    });
  }
}

/** A limit that Kubernetes enforces cannot be outstayed. */
function promiseOf({ group, pod }: Member, overtook: readonly string[], now: number): Overtaking | undefined {
  const { limit } = group.summary;
  if (
    overtook.length === 0 ||
    limit === undefined ||
    [pod.deadline, group.workload?.batch?.limit].includes(limit)
  )
    return undefined;
  return { promisedEnd: now + limit, jobs: overtook.map(jobTag) };
}

/** Another scheduler, before this one or beside it, may have known the job. */
function recallMarks(group: Group): void {
  for (const { pod, isWaiting } of group.members.values()) {
    group.marks.releasedAt ??= pod.marks.releasedAt;
    group.marks.overstayedAt ??= pod.marks.overstayedAt;
    if (isWaiting && group.state === undefined) group.marks.failingSince ??= pod.marks.failingSince;
  }
}

/** A Job cannot tell a timeout from another failure, and so makes a new pod for the same index. */
function noteDooms(group: Group, ofAll: Doom | undefined): void {
  const members = [...group.members.values()];
  const ends = group.workload?.batch?.endsAtTimeout ? members : [];
  const timedOut = new Set(
    ends.filter(({ pod }) => pod.outcome?.state === "timeout").map(({ pod }) => pod.index),
  );
  for (const member of members) {
    member.doom = member.isWaiting
      ? (ofAll ?? (timedOut.has(member.pod.index) ? TIMED_OUT : undefined))
      : undefined;
    if (member.doom) member.obstacle = { code: "Held", message: member.doom.message };
  }
}
