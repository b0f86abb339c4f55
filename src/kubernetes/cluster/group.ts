/** A job on Kubernetes: the pods of one PodGroup, of one owner, or a single pod. */

import type { JobEvent, JobState } from "../../backend/backend.js";
import type { Allocation, JobSpec, Reason, Resources, TaskSpec } from "../../engine/index.js";
import type { Doom, Marks } from "../objects/marks.js";
import type { Outcome } from "../objects/outcome.js";
import type { Overtaking } from "../objects/overtaking.js";
import type { Pod } from "../objects/pod.js";
import type { PodGroup } from "../objects/pod-group.js";
import type { Workload } from "../objects/workload.js";
import type { Obstacle } from "../placement/claims.js";
import type { GroupName } from "./naming.js";
import type { KnownOwner } from "./owners.js";
import type { Subgroup } from "./subgroups.js";

const MAX_HISTORY = 50;
const NO_PODS_YET = { request: {}, replicas: 1 };

export class Member {
  /** The node that the engine chose. It counts as taken from then on, unless the start is taken back. */
  chosenNode: string | undefined = undefined;
  /** The volumes and devices that the engine chose with it, by the uid of their claim. */
  choices: ReadonlyMap<string, Allocation> | undefined = undefined;
  /** The API server accepted the binding, though the watch may not show it yet. */
  bindAccepted = false;
  placedAt: number | undefined = undefined;
  /** Its binding was refused, and it sits out until then. */
  refusal: { readonly reason: Reason; readonly until: number; readonly count: number } | undefined =
    undefined;
  /** What the engine was last told of it. */
  task: TaskSpec | undefined = undefined;
  /** The uid of the object behind each of that task's claims. */
  claimUids: readonly string[] = [];
  subgroup: Subgroup | undefined = undefined;
  obstacle: Obstacle | undefined = undefined;
  /** As this process bound it. The pod has a copy, which its owner could remove. */
  promise: Overtaking | undefined = undefined;
  /** It waits, and must never run. */
  doom: Doom | undefined = undefined;
  stale = true;
  gone = false;

  constructor(
    public pod: Pod,
    readonly group: Group,
    readonly seenAt: number,
  ) {}

  get job(): Group {
    return this.group;
  }

  get node(): string | undefined {
    return this.pod.node ?? this.chosenNode;
  }

  get overtaking(): Overtaking | undefined {
    return this.promise ?? this.pod.overtaking;
  }

  get isBound(): boolean {
    return this.pod.node !== undefined || this.bindAccepted;
  }

  /** It has not ended, and is not on its way out. */
  get isActive(): boolean {
    return !this.gone && !this.pod.outcome && !this.pod.deleting;
  }

  /** Active, and on a node or on its way to one. */
  get isPlaced(): boolean {
    return this.isActive && this.node !== undefined;
  }

  get isWaiting(): boolean {
    return this.isActive && this.node === undefined;
  }

  get isBinding(): boolean {
    return this.isActive && this.chosenNode !== undefined && !this.isBound;
  }
}

export class Group {
  /** By pod uid. */
  readonly members = new Map<string, Member>();
  podGroup: PodGroup | undefined = undefined;
  /** The last PodGroup that it had. Controllers delete it at the end of a job, and for a restart. */
  lastPodGroup: PodGroup | undefined = undefined;
  /** Of its pods and its PodGroup. The first speaks for the job. */
  owners: readonly KnownOwner[] = [];
  /** Pods of other schedulers that name its PodGroup. */
  strangers = 0;

  /** What the engine was last told. Undefined while the engine does not have it. */
  spec: JobSpec | undefined = undefined;
  /** The last spec that there was, without its tasks. */
  summary: Pick<JobSpec, "queue" | "priority" | "limit" | "mayPreempt"> = { queue: "default", priority: 0 };
  /** Whether its PodGroup and its owner let it be evicted, as its pods were last translated. */
  preemptible = true;
  /** What its waiting pods keep for the next scheduler. */
  readonly marks: Marks = {};
  lacksPodsSince: number | undefined = undefined;
  /** Its whole gang has been bound, so that a missing pod is one that it lost. Undefined before the first look. */
  wasWhole: boolean | undefined = undefined;
  /** Its eviction was cut short, so what is left of it does not count as a gang that merely lost a pod. */
  mustBeWhole = false;

  state: JobState | undefined = undefined;
  startedAt: number | undefined = undefined;
  finishedAt: number | undefined = undefined;
  outcome: Outcome | undefined = undefined;
  /** How a pod of its last run failed. It outlasts the pod. */
  failure: Outcome | undefined = undefined;
  /** Outlasts its pods. */
  size: { readonly request: Resources; readonly replicas: number } = NO_PODS_YET;
  preemptedBy: string | undefined = undefined;
  note: string | undefined = undefined;
  history: readonly JobEvent[] = [];

  constructor(
    public id: string,
    public naming: GroupName,
    public submittedAt: number,
    /** Breaks ties in `submittedAt`, which has whole seconds only. */
    readonly firstVersion: number,
  ) {}

  get workload(): Workload | undefined {
    return this.owners[0]?.workload;
  }

  get minMember(): number {
    return this.declaredMinimum ?? 1;
  }

  /** The size of its gang, unless its pods are mere replicas. Volcano makes a PodGroup of 1 for those too. */
  get declaredMinimum(): number | undefined {
    const { lastPodGroup: podGroup, naming } = this;
    if (podGroup && (naming.needsPodGroup || podGroup.minMember > 1)) return podGroup.minMember;
    return this.workload?.minMember ?? this.firstPod?.minMember;
  }

  /** A PodGroup whose pods all belong to another scheduler is that scheduler's to manage. */
  get isOurs(): boolean {
    return this.members.size > 0 || (this.strangers === 0 && this.hasLiveSource);
  }

  /** Something exists that will make, or name, its pods. */
  get hasLiveSource(): boolean {
    return this.podGroup !== undefined || this.owners.some(({ workload, gone }) => workload?.batch && !gone);
  }

  get isHeld(): boolean {
    return (
      this.podGroup?.held ||
      this.owners.some(({ workload }) => workload?.held) ||
      this.count(({ pod }) => pod.held) > 0
    );
  }

  get firstPod(): Pod | undefined {
    return this.members.values().next().value?.pod;
  }

  count(test: (member: Member) => boolean): number {
    let count = 0;
    for (const member of this.members.values()) if (test(member)) count += 1;
    return count;
  }

  get succeeded(): number {
    const present = this.count(({ pod }) => pod.outcome?.state === "succeeded");
    return Math.max(present, this.workload?.batch?.succeeded ?? 0);
  }

  get bound(): number {
    return this.count((member) => member.isActive && member.isBound);
  }

  /** Some of its gang is bound, and the rest never was. */
  get isBoundInPart(): boolean {
    return this.wasWhole === false && this.bound > 0;
  }

  /** It stands in line from the making of the object that it is known by, however often its parts are made anew. */
  takePlaceOfSource(): void {
    const source = this.naming.kind === "PodGroup" ? this.podGroup : this.workload?.batch && this.workload;
    if (source?.createdAt !== undefined) this.submittedAt = source.createdAt;
  }

  record(at: number, kind: string, message: string): void {
    this.history = [...this.history.slice(1 - MAX_HISTORY), { at, kind, message }];
  }
}

export function bySubmission(a: Group, b: Group): number {
  return a.submittedAt - b.submittedAt || a.firstVersion - b.firstVersion;
}
