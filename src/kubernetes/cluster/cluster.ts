/** The one translation from a cluster's objects to the engine, which the live scheduler and `plan` share. */

import { isDeepStrictEqual } from "node:util";
import { HeadwayError } from "../../backend/errors.js";
import type { Engine, TaskSpec } from "../../engine/index.js";
import { readPriorityClass } from "../../manifest/priority-class.js";
import { QUEUE_NAME, type Warn } from "../objects/annotations.js";
import { isPlacementKind, type Kind } from "../objects/kinds.js";
import { type Pod, readPod } from "../objects/pod.js";
import { type PodGroup, readPodGroup } from "../objects/pod-group.js";
import { type Queue, readQueue } from "../objects/queue.js";
import { readAnnotations } from "../objects/schema.js";
import { readWorkload, type Workload } from "../objects/workload.js";
import { Placement, type Read, type Translation } from "../placement/placement.js";
import type { Group } from "./group.js";
import { type JobListener, Jobs } from "./jobs.js";
import { groupOfPodGroup, groupOfWorkload, JOB_ID } from "./naming.js";
import { Pods } from "./pods.js";
import { Policies } from "./policies.js";

export interface ClusterOptions {
  readonly engine: Engine;
  readonly schedulerNames: readonly string[];
  readonly now: () => number;
  /** When the scheduler began to admit PodGroups. */
  readonly watchingSince: number;
  readonly jobListener: JobListener;
  readonly queueChanged: (name: string) => void;
}

export class Cluster {
  readonly placement: Placement;
  readonly policies: Policies;
  readonly jobs: Jobs;
  private readonly pods: Pods;
  private readonly podGroups = new Map<string, Group>();
  private readonly reported = new Map<string, string>();

  constructor(private readonly options: ClusterOptions) {
    const { engine, jobListener, watchingSince } = options;
    this.placement = new Placement(engine);
    this.policies = new Policies(engine, this.placement);
    this.jobs = new Jobs(engine, this.policies, this.placement, jobListener, watchingSince);
    this.pods = new Pods({
      engine,
      jobs: this.jobs,
      placement: this.placement,
      isOurs: (pod) => this.isOurs(pod),
    });
  }

  /**
   * Adds or changes an object, and returns what is newly wrong with it. If it cannot be read at all, what was
   * known of it stays.
   */
  set(kind: Kind, key: string, object: unknown): readonly string[] {
    const messages: string[] = [];
    try {
      this.update(kind, key, object, (message) => messages.push(message));
    } catch (error) {
      if (!(error instanceof HeadwayError)) throw error;
      messages.push(`left out, since it cannot be read. ${error.message}`);
    }
    return replace(this.reported, `${kind} ${key}`, messages.join() || undefined) ? messages : [];
  }

  remove(kind: Kind, key: string): void {
    this.reported.delete(`${kind} ${key}`);
    this.update(kind, key, undefined, () => undefined);
  }

  /** Call before a pass. Returns when to call it again even if no object changes. */
  flush(now: number): number | undefined {
    this.placement.tracker.flush();
    const wakeAt = this.jobs.flush(now);
    this.placement.publish();
    return wakeAt;
  }

  /** Takes the names of other namespaces' jobs out of a text. */
  conceal(text: string, seen: ReadonlySet<string>): string {
    return text.replace(JOB_ID, (id, namespace) =>
      this.jobs.namespaces.has(namespace) && !seen.has(namespace) ? "(hidden)" : id,
    );
  }

  /** The names of the other schedulers that have pods waiting. */
  othersWaiting(): string[] {
    const waiting = this.pods.strangers().filter(({ node, outcome }) => node === undefined && !outcome);
    return [...new Set(waiting.map(({ schedulerName = "default-scheduler" }) => schedulerName))];
  }

  /** The task that a pod would be in a queue. The engine knows its pools when this returns. */
  rehearse(pod: Pod, queue: string): Omit<TaskSpec, "name"> {
    const { placement } = this;
    const translate = (): Translation => placement.translate({ pod, node: undefined, job: undefined }, queue);
    const { task } = placement.tracker.track(this, () => undefined, translate);
    placement.publish();
    return task;
  }

  /** `object` is undefined for one that was deleted. */
  private update(kind: Kind, key: string, object: unknown, warn: Warn): void {
    const read: Read = (reader) => (object === undefined ? undefined : reader(object, warn));
    if (kind === "Pod") this.pods.set(key, read(readPod), this.options.now());
    else if (isPlacementKind(kind)) this.placement.update(kind, key, read);
    else if (kind === "PodGroup") this.setPodGroup(key, read(readPodGroup));
    else if (kind === "Queue") this.setQueue(key, read(readQueue));
    else if (kind === "PriorityClass") this.setPriorityClass(key, read(readPriorityClass), warn);
    else this.setWorkload(`${kind} ${key}`, read(readWorkload.bind(undefined, kind)));
    if (kind === "Namespace") this.setHomeQueue(key, read(readAnnotations)?.[QUEUE_NAME] || undefined);
  }

  private setHomeQueue(namespace: string, queue: string | undefined): void {
    if (replace(this.policies.namespaceQueues, namespace, queue)) this.jobs.touchAll();
  }

  private setQueue(name: string, queue: Queue | undefined): void {
    if (!this.policies.setQueue(name, queue)) return;
    this.jobs.touchAll();
    this.options.queueChanged(name);
  }

  private setPriorityClass(
    name: string,
    reading: ReturnType<typeof readPriorityClass> | undefined,
    warn: Warn,
  ): void {
    for (const { message } of reading?.findings ?? []) warn(message);
    if (replace(this.policies.classes, name, reading?.value)) this.jobs.touchAll();
  }

  private setPodGroup(key: string, podGroup: PodGroup | undefined): void {
    const now = this.options.now();
    const old = this.podGroups.get(key);
    if (old && old.podGroup?.uid !== podGroup?.uid) {
      old.podGroup = undefined;
      this.podGroups.delete(key);
      this.jobs.release(old, now);
    }
    if (!podGroup) return;
    const group = this.jobs.obtain(groupOfPodGroup(podGroup), podGroup, now);
    const before = group.podGroup;
    this.jobs.owners.linkReference(group, podGroup.owner);
    // Controllers make the pods only once the group is admitted.
    if (before && before.status.phase !== "Inqueue" && podGroup.status.phase === "Inqueue")
      group.lacksPodsSince = now;
    group.podGroup = podGroup;
    group.lastPodGroup = podGroup;
    this.podGroups.set(key, group);
    this.jobs.touch(group, {
      everyPod: !isDeepStrictEqual(before?.subgroupPolicies, podGroup.subgroupPolicies),
    });
  }

  private setWorkload(key: string, workload: Workload | undefined): void {
    const now = this.options.now();
    const { jobs } = this;
    for (const owner of jobs.owners.set(key, workload)) {
      const makesGroup = !owner.gone && workload?.batch?.schedulerName && this.isOurs(workload.batch);
      if (makesGroup && owner.groups.size === 0) {
        jobs.owners.link(jobs.obtain(groupOfWorkload(workload), workload, now), owner);
      }
      for (const group of [...owner.groups]) {
        if (owner.gone) jobs.release(group, now);
        else jobs.touch(group);
      }
    }
  }

  /** Only a hand-written object can lack a scheduler name. If it joins a PodGroup, it is meant for us. */
  private isOurs({ schedulerName, groupName }: Partial<Pick<Pod, "schedulerName" | "groupName">>): boolean {
    return schedulerName ? this.options.schedulerNames.includes(schedulerName) : groupName !== undefined;
  }
}

/** Sets or deletes an entry. True if that changed anything. */
function replace<T>(map: Map<string, T>, key: string, value: T | undefined): boolean {
  if (isDeepStrictEqual(map.get(key), value)) return false;
  if (value === undefined) map.delete(key);
  else map.set(key, value);
  return true;
}
