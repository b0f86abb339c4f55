/** A Pod object -> the little of it that scheduling needs. */

import { z } from "zod";
import type { Labels } from "../../engine/index.js";
import {
  COMPLETION_INDEX,
  COOLDOWN,
  GROUP_NAME,
  isHeld,
  isPreemptable,
  OVERTOOK,
  QUEUE_NAME,
  ROLE,
  readDuration,
  readMinMember,
  readTimeLimit,
  settingIn,
  shortestLimit,
  TASK_PRIORITY,
  type Warn,
  warnOfMisspellings,
} from "./annotations.js";
import { DOOMS, type Marks, readMarks } from "./marks.js";
import {
  type ClaimUse,
  generatedClaims,
  type Needs,
  placementFields,
  readDeviceClaims,
  readNeeds,
  readVolumeClaims,
} from "./needs.js";
import type { Outcome } from "./outcome.js";
import { type Overtaking, readOvertaking } from "./overtaking.js";
import { containerStatus, podRequest } from "./requests.js";
import {
  condition,
  controllerOf,
  type Identity,
  identityOf,
  listOf,
  metadata,
  type Owner,
  parseObject,
  text,
  timestamp,
  wholeNumber,
} from "./schema.js";
import { readTopologyAnnotations, type TopologyWish } from "./topology.js";

/** The reasons of a waiting container that has met no error. */
const STARTING = ["ContainerCreating", "PodInitializing"];
const SYSTEM_CLASSES = ["system-cluster-critical", "system-node-critical"];

const podSpec = placementFields.extend({
  schedulerName: text,
  nodeName: text,
  priority: wholeNumber,
  priorityClassName: text,
  preemptionPolicy: text,
  activeDeadlineSeconds: wholeNumber,
});

const podStatus = z.object({
  phase: text,
  reason: text,
  message: text,
  startTime: timestamp,
  nominatedNodeName: text,
  resourceClaimStatuses: generatedClaims,
  conditions: listOf(condition),
  containerStatuses: listOf(containerStatus),
  initContainerStatuses: listOf(containerStatus),
});

/** Every change to any pod in the cluster passes through here. */
const podObject = z.compile(
  z.object({
    metadata,
    spec: podSpec,
    status: z.preprocess((status) => status ?? {}, podStatus),
  }),
);

export interface Pod extends Identity {
  readonly labels: Labels;
  readonly owner: Owner | undefined;
  readonly schedulerName: string | undefined;
  readonly groupName: string | undefined;
  readonly queue: string | undefined;
  /** The size of its gang, where its template gives that. */
  readonly minMember: number | undefined;
  readonly topology: readonly TopologyWish[];
  /** Empty for a pod without one, which is a role like any other in `minTaskMember`. */
  readonly role: string;
  readonly index: number | undefined;
  readonly priority: number | undefined;
  readonly priorityClass: string | undefined;
  /** Orders it within its job. */
  readonly taskPriority: number | undefined;
  readonly mayPreempt: boolean;
  readonly preemptible: boolean;
  /** Seconds from its start for which it is not evicted. */
  readonly cooldown: number | undefined;
  readonly limit: number | undefined;
  /** The limit that its kubelet enforces. */
  readonly deadline: number | undefined;
  readonly overtaking: Overtaking | undefined;
  readonly held: boolean;
  readonly marks: Readonly<Marks>;
  readonly needs: Needs;
  readonly volumeClaims: readonly ClaimUse[];
  readonly deviceClaims: readonly ClaimUse[];
  readonly node: string | undefined;
  /** Where a scheduler has made room for it. */
  readonly nominatedNode: string | undefined;
  readonly startedAt: number | undefined;
  /** Set while it has a node and does not run yet, or no longer does. `error` is what a container has met. */
  readonly startUp: { readonly error?: string } | undefined;
  readonly running: boolean;
  readonly ready: boolean;
  readonly deleting: boolean;
  readonly outcome: Outcome | undefined;
  /** What its PodScheduled condition says while it waits. */
  readonly explanation: { readonly reason?: string; readonly message?: string } | undefined;
  readonly statusMessage: string | undefined;
}

export function readPod(object: unknown, warn: Warn): Pod {
  const { metadata: meta, spec, status } = parseObject(podObject, object);
  const { annotations } = meta;
  warnOfMisspellings(annotations, warn);
  const scheduled = status.conditions.find(({ type }) => type === "PodScheduled");
  const readiness = status.conditions.find(({ type }) => type === "Ready");
  const resize = status.conditions.find(({ type }) => type === "PodResizePending");
  const isSystem = meta.namespace === "kube-system" || SYSTEM_CLASSES.includes(spec.priorityClassName ?? "");
  const statuses = [...status.containerStatuses, ...status.initContainerStatuses];
  const { namespace, name, uid, version, createdAt } = identityOf("Pod", meta);
  return {
    namespace,
    name,
    uid,
    version,
    createdAt,
    labels: meta.labels,
    owner: controllerOf(meta),
    schedulerName: spec.schedulerName,
    groupName: settingIn(meta, GROUP_NAME),
    queue: settingIn(meta, QUEUE_NAME),
    minMember: readMinMember(meta, warn),
    topology: readTopologyAnnotations(annotations, warn),
    role: settingIn(meta, ROLE) ?? "",
    index: integerIn(annotations[COMPLETION_INDEX] ?? /-(\d{1,4})$/.exec(name)?.[1]),
    priority: spec.priority,
    priorityClass: spec.priorityClassName,
    taskPriority: integerIn(annotations[TASK_PRIORITY]),
    mayPreempt: spec.preemptionPolicy !== "Never",
    preemptible: !isSystem && isPreemptable(meta),
    cooldown: readDuration(annotations, COOLDOWN, warn),
    limit: shortestLimit(spec.activeDeadlineSeconds, readTimeLimit(annotations, warn)),
    needs: readNeeds(meta, spec, podRequest(spec, statuses, resize?.reason === "Infeasible")),
    volumeClaims: readVolumeClaims(meta, spec),
    deviceClaims: readDeviceClaims(meta, spec, status.resourceClaimStatuses),
    deadline: spec.activeDeadlineSeconds,
    overtaking: readOvertaking(annotations[OVERTOOK]),
    held: isHeld(meta),
    marks: readMarks(status.conditions),
    node: spec.nodeName,
    nominatedNode: status.nominatedNodeName,
    startedAt: status.startTime ?? (scheduled?.status === "True" ? scheduled.lastTransitionTime : undefined),
    startUp: spec.nodeName ? readStartUp(status) : undefined,
    running: status.phase === "Running",
    ready: status.phase === "Running" && (readiness?.status ?? "True") === "True",
    deleting: meta.deletionTimestamp !== undefined,
    outcome: readOutcome(status),
    explanation: scheduled?.status === "False" ? scheduled : undefined,
    statusMessage: status.message,
  };
}

function integerIn(value: string | undefined): number | undefined {
  return /^-?\d+$/.test(value ?? "") ? Number(value) : undefined;
}

/** A pod whose init containers run is `Pending` too, and is at work. */
function readStartUp(status: z.output<typeof podStatus>): Pod["startUp"] {
  const states = [...status.initContainerStatuses, ...status.containerStatuses].map(({ state }) => state);
  const error = states.find((it) => it?.waiting?.reason && !STARTING.includes(it.waiting.reason))?.waiting;
  if (error) return { error: [error.reason, error.message].filter(Boolean).join(": ") };
  return (status.phase ?? "Pending") === "Pending" && !states.some((it) => it?.running) ? {} : undefined;
}

function readOutcome(status: z.output<typeof podStatus>): Outcome | undefined {
  if (status.phase !== "Succeeded" && status.phase !== "Failed") return undefined;
  const ends = status.containerStatuses.flatMap(({ state }) => state?.terminated ?? []);
  const at = Math.max(0, ...ends.map((end) => Date.parse(end.finishedAt ?? "") / 1000 || 0)) || undefined;
  if (status.phase === "Succeeded") return { state: "succeeded", exitCode: 0, at };
  if (status.reason === DOOMS.cancelled.reason) return { state: "cancelled", note: status.message };
  const state = status.reason === DOOMS.timeout.reason ? "timeout" : "failed";
  return { state, exitCode: ends.find((end) => end.exitCode)?.exitCode, at };
}
