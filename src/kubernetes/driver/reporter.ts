/** Writes the status of pods, PodGroups and Queues: only on change, and behind the bindings. */

import type { QueueStatus, Standing } from "../../engine/index.js";
import { hasStatus, STRATEGIC_PATCH } from "../api/client.js";
import type { Group, Member } from "../cluster/group.js";
import { pathOf } from "../objects/kinds.js";
import type { Marks } from "../objects/marks.js";
import { WITHOUT_GATE } from "./admission-gate.js";
import { Backlog } from "./backlog.js";
import type { DriverContext } from "./context.js";
import { type Explanation, Explanations, pastCapability, UNSCHEDULABLE } from "./explanations.js";
import { NodeDemand } from "./node-demand.js";
import {
  boundPodStatus,
  doomedPodStatus,
  phaseOf,
  podGroupStatus,
  queueStatus,
  waitingPodStatus,
} from "./statuses.js";

const MAX_IN_FLIGHT = 8;
/** Each review queues at most this many writes. Their echoes bring on the next review. */
const MAX_PER_REVIEW = 5000;
/** A pod whose gang is still being made is not worth a write yet. */
const SETTLE_SECONDS = 0.5;
const RETRY_SECONDS = 5;

export interface ReporterContext extends DriverContext {
  readonly isBinding: () => boolean;
  /** A write failed, so a review is due. */
  readonly onFailed: () => void;
}

interface Write {
  /** The version of the object that the patch was made for. */
  readonly object: { readonly version: string | undefined };
  readonly path: string;
  readonly status?: object;
  readonly spec?: object;
  readonly contentType?: string;
  readonly isStillWanted?: () => boolean;
  readonly afterwards?: () => void;
}

export class Reporter {
  readonly explanations: Explanations;
  private readonly backlog: Backlog;
  /** When a version of an object may be written to again. After a success, the watch brings a newer one. */
  private readonly restsUntil = new WeakMap<object, number>();
  private readonly queueProblems = new Map<string, string | undefined>();
  private writes: Write[] = [];
  private dueAt = Infinity;
  private lastFailure: string | undefined;

  constructor(private readonly context: ReporterContext) {
    this.explanations = new Explanations(context.cluster);
    this.backlog = new Backlog(() => (context.isBinding() ? 1 : MAX_IN_FLIGHT));
  }

  /** Call right after a pass. Returns when to be called again even if nothing changes. */
  review(now: number): number {
    const { cluster, engine, isBinding } = this.context;
    this.writes = [];
    this.dueAt = Infinity;
    this.explanations.dueAt = Infinity;
    const queues = engine.queues();
    const open = new Set(queues.filter(({ closed }) => !closed).map(({ name }) => name));
    const groups = [...cluster.jobs.byId.values()].filter((group) => group.isOurs);

    // Controllers make no pods until their PodGroup is admitted, so that cannot wait.
    const unadmitted = groups.filter(
      ({ podGroup }) => podGroup && (podGroup.status.phase ?? "Pending") === "Pending",
    );
    for (const group of unadmitted) {
      const isStarting = group.count((member) => member.isPlaced) > 0;
      if (!isStarting && open.has(group.summary.queue)) this.reviewPodGroup(group, true, undefined, now);
    }
    if (isBinding()) this.dueAt = now;
    else this.reviewAll(queues, groups, open, now);

    this.backlog.replace(this.writes.map((write) => () => this.send(write)));
    this.writes = [];
    return Math.min(this.dueAt, this.explanations.dueAt);
  }

  private reviewAll(
    queues: readonly QueueStatus[],
    groups: readonly Group[],
    open: ReadonlySet<string>,
    now: number,
  ): void {
    const { engine, cluster } = this.context;
    for (const status of queues) this.reviewQueue(status, now);
    const standings = new Map<string, Standing>();
    for (const { name, waitingJobs, children } of queues) {
      if (waitingJobs === 0 || children.length > 0) continue;
      for (const standing of engine.line(name)) standings.set(standing.job, standing);
    }
    const demand = new NodeDemand(cluster.policies, queues);
    // The front of each line comes first, in case there is more to write than one review takes on.
    const inLineOrder = [...standings.keys()].flatMap((id) => cluster.jobs.byId.get(id) ?? []);
    for (const group of [...inLineOrder, ...groups.filter(({ id }) => !standings.has(id))]) {
      if (this.writes.length >= MAX_PER_REVIEW) break;
      const mayWait =
        group.spec !== undefined && (!group.wasWhole || group.count((member) => member.isWaiting) > 0);
      const standing = standings.get(group.id) ?? (mayWait ? engine.standing(group.id) : undefined);
      const explanation = this.explanations.of(group, standing, now);
      this.reviewPodGroup(group, open.has(group.summary.queue), explanation, now);
      const marks = { ...group.marks, failingSince: standing?.failingSince };
      const stopped = standing && demand.beyondCapability(group, standing);
      for (const member of group.members.values()) {
        const queue = stopped?.get(member);
        this.reviewPod(member, queue ? pastCapability(queue) : explanation, marks, now);
      }
    }
  }

  private reviewQueue(status: QueueStatus, now: number): void {
    const { cluster, events, log } = this.context;
    const { name, problem } = status;
    const queue = cluster.policies.queues.get(name);
    if (!queue) return;
    if (problem && problem !== this.queueProblems.get(name)) {
      log.warn(`Queue ${name} is stopped: ${problem}`);
      events.record("Queue", { name, uid: queue.uid }, "Misconfigured", `This queue is stopped: ${problem}`);
    }
    this.queueProblems.set(name, problem);
    const patch = queueStatus(queue, status);
    if (patch) this.add({ object: queue, path: `${pathOf("Queue", { name })}/status`, status: patch }, now);
  }

  private reviewPodGroup(
    group: Group,
    isQueueOpen: boolean,
    explanation: Explanation | undefined,
    now: number,
  ): void {
    const { podGroup } = group;
    if (!podGroup) return;
    const status = podGroupStatus(group, podGroup, phaseOf(group, podGroup, isQueueOpen), explanation, now);
    // A PodGroup has no status subresource.
    if (status) this.add({ object: podGroup, path: pathOf("PodGroup", podGroup), status }, now);
  }

  private reviewPod(member: Member, ofGroup: Explanation | undefined, marks: Marks, now: number): void {
    const { pod, obstacle, doom } = member;
    const write = (status: object, extras?: Partial<Write>): void => {
      const path = `${pathOf("Pod", pod)}/status`;
      this.add({ object: pod, path, status, contentType: STRATEGIC_PATCH, ...extras }, now);
    };
    const tidied = pod.node === undefined ? undefined : boundPodStatus(pod);
    if (tidied) write(tidied);
    if (doom) write(doomedPodStatus(doom, now));

    // The API server itself explains a gated pod.
    if (doom || !member.isWaiting || pod.needs.gates.length > 0) return;
    const explanation = obstacle
      ? { reason: obstacle.code, message: `${obstacle.code}: ${obstacle.message}` }
      : ofGroup;
    if (pod.needs.hasAdmissionGate && explanation?.reason === UNSCHEDULABLE && !obstacle) {
      // Its queue would let it in, so an autoscaler should see it.
      this.add(
        { object: pod, path: pathOf("Pod", pod), spec: WITHOUT_GATE, contentType: STRATEGIC_PATCH },
        now,
      );
      return;
    }
    const status = explanation && waitingPodStatus(pod, explanation, marks, now);
    if (!status) return;
    if (now < member.seenAt + SETTLE_SECONDS) {
      this.dueAt = Math.min(this.dueAt, member.seenAt + SETTLE_SECONDS);
      return;
    }
    const announce = (): void => {
      if (pod.explanation?.reason === explanation.reason) return;
      this.context.events.record("Pod", pod, "FailedScheduling", explanation.message);
    };
    write(status, { isStillWanted: () => member.isWaiting, afterwards: announce });
  }

  private add(write: Write, now: number): void {
    const restsUntil = this.restsUntil.get(write.object) ?? now;
    if (restsUntil > now) this.dueAt = Math.min(this.dueAt, restsUntil);
    else this.writes.push(write);
  }

  /** The version is a precondition: a late "not scheduled" must never land on a pod that has been bound. */
  private async send({
    object,
    path,
    status,
    spec,
    contentType,
    isStillWanted,
    afterwards,
  }: Write): Promise<void> {
    const { client, leads, log, now, onFailed } = this.context;
    if (!leads() || isStillWanted?.() === false || (this.restsUntil.get(object) ?? 0) > now()) return;
    this.restsUntil.set(object, now() + RETRY_SECONDS);
    try {
      const body = { metadata: { resourceVersion: object.version }, status, spec };
      await client.request("PATCH", path, {
        body,
        contentType: contentType ?? "application/merge-patch+json",
      });
      afterwards?.();
    } catch (error) {
      if (hasStatus(error, 404, 409) || !leads()) return;
      const failure = (error as Error).message.replace(/"[^"]*"/g, "");
      if (failure !== this.lastFailure) log.warn(`Cannot write a status: ${(error as Error).message}`);
      this.lastFailure = failure;
      onFailed();
    }
  }
}
