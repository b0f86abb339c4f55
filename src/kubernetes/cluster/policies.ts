/** The cluster's Queues and PriorityClasses. */

import { isDeepStrictEqual } from "node:util";
import type { PriorityClass, QueueDefinition } from "../../backend/backend.js";
import { defaultLimit, highestPriority, homeQueue, whyBarred } from "../../backend/queue-access.js";
import { lineageOf } from "../../backend/queue-tree.js";
import { DEFAULT_QUEUE, type Engine, type JobSpec, type Reason } from "../../engine/index.js";
import { shortestLimit } from "../objects/annotations.js";
import type { Queue } from "../objects/queue.js";
import { whyForbidden } from "../objects/queue-rules.js";
import type { Placement } from "../placement/placement.js";
import type { Group } from "./group.js";

type Settings = Pick<JobSpec, "queue" | "priority" | "limit" | "mayPreempt">;

const SERVING_KINDS = new Set(["ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController"]);

export class Policies {
  readonly queues = new Map<string, Queue>();
  readonly classes = new Map<string, PriorityClass>();
  /** The queues that namespaces name for themselves. */
  readonly namespaceQueues = new Map<string, string>();
  private readonly homes = new Map<string, string>();

  constructor(
    private readonly engine: Engine,
    private readonly placement: Placement,
  ) {}

  /** True if its settings have changed: most updates are only our own status coming back. */
  setQueue(name: string, queue: Queue | undefined): boolean {
    const settingsOf = (it: Queue | undefined): unknown =>
      it && [it.definition, it.nodeGroups, it.groupLimits];
    const isSame = isDeepStrictEqual(settingsOf(this.queues.get(name)), settingsOf(queue));
    if (queue) this.queues.set(name, queue);
    else this.queues.delete(name);
    if (isSame) return false;
    this.homes.clear();
    const { tracker, queues: rules } = this.placement;
    rules.set(name, queue);
    if (queue) {
      tracker.keepUp(`Queue ${name}`, () =>
        this.engine.setQueue({ ...queue.definition, ...rules.specOf(name) }),
      );
    } else {
      tracker.forget(`Queue ${name}`);
      this.engine.removeQueue(name);
    }
    return true;
  }

  /** The queue and those above it, as far as they exist. */
  lineage(name: string): Queue[] {
    return lineageOf(
      name,
      (it) => this.queues.get(it),
      ({ definition }) => definition.parent,
    );
  }

  rulesOf(queue: string): QueueDefinition[] {
    return this.lineage(queue).map(({ definition }) => definition);
  }

  /** For a job that names no queue. */
  homeOf(namespace: string): string {
    const home =
      this.homes.get(namespace) ??
      homeQueue(
        [...this.queues.values()].map(({ definition }) => definition),
        namespace,
      );
    this.homes.set(namespace, home);
    return this.namespaceQueues.get(namespace) ?? home;
  }

  /**
   * What a job gets, and why it may not start if it asks for more. A pod can bind itself, and its annotations can
   * change while it runs. That must not charge it to another team's queue, or lift it above its own queue's ceiling.
   */
  settingsOf(group: Group): Settings & { readonly forbidden?: Reason } {
    const { namespace } = group.naming;
    const own = group.state === "running" ? group.summary.queue : this.homeOf(namespace);
    const asked = { ...this.wishesOf(group), queue: namedQueue(group) ?? own };
    const rules = this.rulesOf(asked.queue);
    const isTimed = !serves(group);
    const getsDefault = isTimed && group.marks.overstayedAt === undefined;
    const wanted = { ...asked, limit: asked.limit ?? (getsDefault ? defaultLimit(rules) : undefined) };
    const message = whyForbidden(rules, { ...wanted, namespace, limit: isTimed ? wanted.limit : undefined });
    if (message === undefined) return wanted;
    const forbidden: Reason = { code: "Forbidden", message };
    if (group.count((member) => member.isPlaced) === 0) return { ...wanted, forbidden };
    const queue = whyBarred(rules, namespace) ? own : wanted.queue;
    const priority = Math.min(wanted.priority, highestPriority(this.rulesOf(queue)));
    return { ...wanted, queue, priority, forbidden };
  }

  /** A PodGroup speaks for its job. Without one, the first pod does, or the template that will make it. */
  private wishesOf(group: Group): Omit<Settings, "queue"> {
    const { lastPodGroup: podGroup, workload, firstPod } = group;
    const source = podGroup ?? firstPod ?? workload?.batch;
    const className = source?.priorityClass;
    const priorityClass = className === undefined ? this.defaultClass() : this.classes.get(className);
    // Admission writes the class's value into the pod, where it outlasts the class.
    const admitted = firstPod?.priorityClass === className ? firstPod?.priority : undefined;
    const ofGroup = priorityClass?.value ?? (className === undefined ? 0 : admitted);
    const podLimits = [...group.members.values()].map(({ pod }) => pod.limit ?? Infinity);
    const longestPod = podLimits.reduce((longest, limit) => Math.max(longest, limit), 0);
    return {
      priority: (podGroup ? ofGroup : (admitted ?? ofGroup)) ?? this.defaultClass()?.value ?? 0,
      limit:
        group.marks.overstayedAt !== undefined
          ? undefined
          : shortestLimit(
              podGroup?.limit,
              workload?.limit,
              Number.isFinite(longestPod) && longestPod > 0 ? longestPod : undefined,
            ),
      mayPreempt: priorityClass?.mayPreempt !== false && group.count(({ pod }) => !pod.mayPreempt) === 0,
    };
  }

  /** Should a race leave several, Kubernetes takes the lowest. */
  defaultClass(): PriorityClass | undefined {
    const defaults = [...this.classes.values()].filter(({ globalDefault }) => globalDefault);
    return defaults.sort((a, b) => a.value - b.value)[0];
  }
}

/** Its pods are meant to run for ever. */
function serves({ firstPod, podGroup }: Group): boolean {
  return SERVING_KINDS.has((firstPod ?? podGroup)?.owner?.kind ?? "");
}

/** Volcano fills in `default` on a PodGroup or a Volcano Job that names no queue, so there it stands for none. */
function namedQueue({ lastPodGroup, firstPod, workload, naming }: Group): string | undefined {
  const ofGroup = lastPodGroup ?? (workload?.kind === "VolcanoJob" ? workload.batch : undefined);
  const ofPods = (firstPod ?? workload?.batch)?.queue ?? workload?.queue;
  if (!ofGroup) return ofPods;
  if (ofGroup.queue !== DEFAULT_QUEUE || ofPods === DEFAULT_QUEUE) return ofGroup.queue;
  // The PodGroup that Volcano makes by itself has overlooked a queue in a label, or on the owner.
  return naming.needsPodGroup ? undefined : ofPods;
}
