/** The cluster's Queues and PriorityClasses. */

import { isDeepStrictEqual } from "node:util";
import type { PriorityClass } from "../../backend/backend.js";
import type { Engine, JobSpec } from "../../engine/index.js";
import { shortestLimit } from "../objects/annotations.js";
import type { Queue } from "../objects/queue.js";
import type { NodeTest } from "../objects/selectors.js";
import type { Group } from "./group.js";

const ROOT = "root";

export class Policies {
  readonly queues = new Map<string, Queue>();
  readonly classes = new Map<string, PriorityClass>();

  constructor(private readonly engine: Engine) {}

  /** Says what has changed, if anything: most updates are only our own status coming back. */
  setQueue(name: string, queue: Queue | undefined): { settings: boolean; nodeGroups: boolean } {
    const old = this.queues.get(name);
    if (queue) this.queues.set(name, queue);
    else this.queues.delete(name);
    const settings = !isDeepStrictEqual(old?.definition, queue?.definition);
    if (settings && queue) this.engine.setQueue(queue.definition);
    else if (settings) this.engine.removeQueue(name);
    const inherits = settings && [...this.queues.values()].some(({ nodeTests }) => nodeTests);
    return { settings, nodeGroups: inherits || !isDeepStrictEqual(old?.nodeTests, queue?.nodeTests) };
  }

  /** The queue and those above it, as far as they exist. */
  lineage(name: string): Queue[] {
    const lineage: Queue[] = [];
    let queue = this.queues.get(name) ?? this.queues.get(ROOT);
    while (queue && !lineage.includes(queue)) {
      lineage.push(queue);
      queue = this.queues.get(queue.definition.parent ?? ROOT);
    }
    return lineage;
  }

  nodeTestsOf(queue: string): readonly NodeTest[] | undefined {
    return this.lineage(queue).find(({ nodeTests }) => nodeTests)?.nodeTests;
  }

  /** A PodGroup speaks for its job. Without one, the first pod does, or the template that will make it. */
  settingsOf(group: Group): Pick<JobSpec, "queue" | "priority" | "limit" | "mayPreempt"> {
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
      queue: source?.queue ?? workload?.batch?.queue ?? "default",
      priority: (podGroup ? ofGroup : (admitted ?? ofGroup)) ?? this.defaultClass()?.value ?? 0,
      limit: shortestLimit(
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
