/** A Pod object -> the little of it that scheduling needs. */

import { z } from "zod";
import type { Labels, LabelTest, Resources } from "../../engine/index.js";
import {
  COMPLETION_INDEX,
  GROUP_NAME,
  isHeld,
  isPreemptable,
  QUEUE_NAME,
  ROLE,
  readTimeLimit,
  shortestLimit,
  TASK_PRIORITY,
  type Warn,
  warnOfMisspellings,
} from "./annotations.js";
import { DOOMS, type Marks, readMarks } from "./marks.js";
import type { Outcome } from "./outcome.js";
import { container, containerStatus, isSidecar, podRequest, requirements } from "./requests.js";
import {
  condition,
  controllerOf,
  type Identity,
  identityOf,
  labels,
  listOf,
  metadata,
  type Owner,
  parseObject,
  quantities,
  scalar,
  text,
  timestamp,
  wholeNumber,
} from "./schema.js";
import {
  equalityTests,
  labelSelector,
  type NodeSelector,
  nodeSelector,
  requireAll,
  type Toleration,
  toleration,
} from "./selectors.js";

/** Disks that two pods on one node may not share, by rules that depend on the disk. */
const EXCLUSIVE_DISKS = ["gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd"];
/** Volcano's device plugin expects the scheduler to choose the card, and to write that on the pod. */
const SHARED_GPU = /^volcano\.sh\/v?gpu-/;
const SYSTEM_CLASSES = ["system-cluster-critical", "system-node-critical"];
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

const podTerm = z.object({
  labelSelector,
  namespaces: listOf(scalar),
  namespaceSelector: labelSelector,
  topologyKey: z.string(),
});
const podTerms = z.object({ [REQUIRED]: listOf(podTerm) }).nullish();

const podSpec = z.object({
  schedulerName: text,
  nodeName: text,
  priority: wholeNumber,
  priorityClassName: text,
  preemptionPolicy: text,
  activeDeadlineSeconds: wholeNumber,
  hostNetwork: z.boolean().nullish(),
  containers: listOf(container),
  initContainers: listOf(container),
  resources: requirements,
  overhead: quantities,
  nodeSelector: labels,
  affinity: z
    .object({
      nodeAffinity: z.object({ [REQUIRED]: nodeSelector }).nullish(),
      podAffinity: podTerms,
      podAntiAffinity: podTerms,
    })
    .nullish(),
  tolerations: listOf(toleration),
  schedulingGates: listOf(z.object({ name: z.string() })),
  topologySpreadConstraints: listOf(z.object({ whenUnsatisfiable: text })),
  resourceClaims: listOf(z.unknown()),
  volumes: listOf(
    z.looseObject({ name: text, persistentVolumeClaim: z.object({ claimName: z.string() }).nullish() }),
  ),
});

const podStatus = z.object({
  phase: text,
  reason: text,
  message: text,
  startTime: timestamp,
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

type PodSpec = z.output<typeof podSpec>;

export interface PodTerm {
  readonly labelSelector: readonly LabelTest[] | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: readonly LabelTest[] | undefined;
  readonly topologyKey: string;
}

export interface HostPort {
  /** Such as "8080/TCP". */
  readonly port: string;
  /** Undefined for every address of the node. */
  readonly address: string | undefined;
}

/** Where a pod may go, and what it takes there. Pods of one template share one such object. */
export interface Needs {
  readonly request: Resources;
  /** A node must pass all of them. */
  readonly selectors: readonly NodeSelector[];
  readonly tolerations: readonly Toleration[];
  readonly near: readonly PodTerm[];
  readonly apart: readonly PodTerm[];
  readonly hostPorts: readonly HostPort[];
  readonly claims: readonly string[];
  readonly gates: readonly string[];
  /** Names a hard constraint that Headway does not implement. */
  readonly unsupported: string | undefined;
}

export interface Pod extends Identity {
  readonly labels: Labels;
  readonly owner: Owner | undefined;
  readonly schedulerName: string | undefined;
  readonly groupName: string | undefined;
  readonly queue: string | undefined;
  /** Empty for a pod without one, which is a role like any other in `minTaskMember`. */
  readonly role: string;
  readonly index: number | undefined;
  readonly priority: number | undefined;
  readonly priorityClass: string | undefined;
  /** Orders it within its job. */
  readonly taskPriority: number | undefined;
  readonly mayPreempt: boolean;
  readonly preemptible: boolean;
  readonly limit: number | undefined;
  readonly held: boolean;
  readonly marks: Readonly<Marks>;
  readonly needs: Needs;
  readonly node: string | undefined;
  readonly startedAt: number | undefined;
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
    groupName: annotations[GROUP_NAME] || undefined,
    queue: annotations[QUEUE_NAME] || undefined,
    role: annotations[ROLE] || meta.labels[ROLE] || "",
    index: integerIn(annotations[COMPLETION_INDEX] ?? /-(\d{1,4})$/.exec(name)?.[1]),
    priority: spec.priority,
    priorityClass: spec.priorityClassName,
    taskPriority: integerIn(annotations[TASK_PRIORITY]),
    mayPreempt: spec.preemptionPolicy !== "Never",
    preemptible: !isSystem && isPreemptable(meta),
    limit: shortestLimit(spec.activeDeadlineSeconds, readTimeLimit(annotations, warn)),
    needs: shared(readNeeds(name, spec, podRequest(spec, statuses))),
    held: isHeld(meta),
    marks: readMarks(status.conditions),
    node: spec.nodeName,
    startedAt: status.startTime ?? (scheduled?.status === "True" ? scheduled.lastTransitionTime : undefined),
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

function readNeeds(name: string, spec: PodSpec, request: Resources): Needs {
  const byLabel = equalityTests(spec.nodeSelector);
  const selectors = [
    byLabel.length > 0 ? requireAll(byLabel) : undefined,
    spec.affinity?.nodeAffinity?.[REQUIRED],
  ];
  return {
    request,
    selectors: selectors.filter((selector) => selector !== undefined),
    tolerations: spec.tolerations,
    near: spec.affinity?.podAffinity?.[REQUIRED] ?? [],
    apart: spec.affinity?.podAntiAffinity?.[REQUIRED] ?? [],
    hostPorts: readHostPorts(spec),
    claims: spec.volumes.flatMap((volume) =>
      volume.ephemeral ? `${name}-${volume.name}` : (volume.persistentVolumeClaim?.claimName ?? []),
    ),
    gates: spec.schedulingGates.map((gate) => gate.name),
    unsupported: findUnsupported(spec, request),
  };
}

function readHostPorts(spec: PodSpec): HostPort[] {
  return [...spec.containers, ...spec.initContainers.filter(isSidecar)]
    .flatMap(({ ports }) => ports)
    .flatMap(({ containerPort, hostPort, hostIP, protocol = "TCP" }) => {
      const number = hostPort || (spec.hostNetwork ? containerPort : undefined);
      return number
        ? { port: `${number}/${protocol}`, address: hostIP === "0.0.0.0" ? undefined : hostIP }
        : [];
    });
}

function findUnsupported(spec: PodSpec, request: Resources): string | undefined {
  if (spec.topologySpreadConstraints.some((spread) => spread.whenUnsatisfiable !== "ScheduleAnyway")) {
    return "topologySpreadConstraints with DoNotSchedule";
  }
  if (spec.resourceClaims.length > 0) return "resourceClaims (dynamic resource allocation)";
  const sharedGpu = Object.keys(request).find((resource) => SHARED_GPU.test(resource));
  if (sharedGpu) return `a shared GPU (${sharedGpu})`;
  const disk = EXCLUSIVE_DISKS.find((source) => spec.volumes.some((volume) => volume[source]));
  return disk && `an inline ${disk} volume`;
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

const MAX_SHARED_NEEDS = 10_000;
const sharedNeeds = new Map<string, Needs>();

/** Saves memory, and lets later steps remember their results by identity. */
function shared(needs: Needs): Needs {
  const key = JSON.stringify(needs);
  const known = sharedNeeds.get(key);
  if (known) return known;
  if (sharedNeeds.size >= MAX_SHARED_NEEDS) sharedNeeds.clear();
  sharedNeeds.set(key, needs);
  return needs;
}
