/** The owners of pods that Headway reads: Kubernetes' own workloads, and operators' jobs. */

import { z } from "zod";
import {
  AFTER,
  AFTER_ANY,
  ARRAY_INDEXES,
  GROUP_NAME,
  isHeld,
  isPreemptable,
  QUEUE_NAME,
  readMinMember,
  readNames,
  readTimeLimit,
  settingIn,
  shortestLimit,
  type Warn,
  warnOfMisspellings,
} from "./annotations.js";
import { isOperatorKind, OPERATOR_KINDS, type OperatorKind, resourceOf } from "./kinds.js";
import { DOOMS } from "./marks.js";
import { OPERATOR_READERS, outcomeInConditions } from "./operator-job.js";
import type { Outcome } from "./outcome.js";
import {
  condition,
  type Identity,
  identityOf,
  labels,
  listOf,
  type Metadata,
  metadata,
  type Owner,
  parseObject,
  text,
  wholeNumber,
} from "./schema.js";
import { readTopologyAnnotations, type TopologyWish } from "./topology.js";

const BUILT_IN_KINDS = ["Job", "ReplicaSet", "StatefulSet", "DaemonSet"] as const;

export type WorkloadKind = (typeof BUILT_IN_KINDS)[number] | OperatorKind;

const WORKLOAD_KINDS = [...BUILT_IN_KINDS, ...(Object.keys(OPERATOR_KINDS) as OperatorKind[])].map((key) => ({
  key,
  ...resourceOf(key),
}));

const failureRule = z.object({ action: text, onPodConditions: listOf(z.object({ type: text })) });

const DEFAULT_BACKOFF_LIMIT = 6;

const jobSpec = z.object({
  backoffLimit: wholeNumber,
  backoffLimitPerIndex: wholeNumber,
  podFailurePolicy: z.object({ rules: listOf(failureRule) }).nullish(),
  suspend: z.boolean().nullish(),
  completions: wholeNumber,
  parallelism: wholeNumber,
  activeDeadlineSeconds: wholeNumber,
  template: z
    .object({
      metadata: z.object({ annotations: labels, labels }).nullish(),
      spec: z.object({ schedulerName: text, priorityClassName: text }).nullish(),
    })
    .nullish(),
});

const workloadObject = z.object({ metadata });

const jobObject = z.object({
  spec: jobSpec.nullish(),
  status: z.object({ conditions: listOf(condition), succeeded: wholeNumber, failed: wholeNumber }).nullish(),
});

export interface Workload extends Identity {
  readonly kind: WorkloadKind;
  /** Undefined where it declares no gang. */
  readonly minMember: number | undefined;
  readonly queue: string | undefined;
  readonly topology: readonly TopologyWish[];
  readonly limit: number | undefined;
  readonly preemptible: boolean;
  readonly deleting: boolean;
  readonly held: boolean;
  /** The names of the jobs in its namespace that must succeed first, and of those that need only end. */
  readonly after: readonly string[];
  readonly afterAny: readonly string[];
  /** Only for an owner that runs to an end. The others serve. */
  readonly batch?: Batch;
}

export interface Batch {
  /** Of its pods, where it tells. Such an owner takes its place in line before they exist. */
  readonly schedulerName?: string;
  readonly groupName?: string;
  readonly queue?: string;
  readonly priorityClass?: string;
  readonly limit?: number;
  /** It is done when this many pods have succeeded, where it is that simple. */
  readonly completions?: number;
  /** By its own count, which includes pods that have been deleted since. */
  readonly succeeded?: number;
  readonly suspended?: boolean;
  /** How many of its pods may be evicted and would all be made again. Default: none. */
  readonly sparePods?: number;
  readonly arrayIndexes?: string;
  /** It asks that a pod which has timed out is not tried again. */
  readonly endsAtTimeout?: boolean;
  readonly outcome: Outcome | undefined;
}

/** Volcano's own Job has the same kind as the `batch/v1` one. */
export function workloadKindOf({
  apiVersion,
  kind,
}: Pick<Owner, "apiVersion" | "kind">): WorkloadKind | undefined {
  return WORKLOAD_KINDS.find((it) => it.kind === kind && (!apiVersion || apiVersion === it.apiVersion))?.key;
}

export function readWorkload(kind: WorkloadKind, object: unknown, warn: Warn): Workload {
  const { metadata: meta } = parseObject(workloadObject, object);
  warnOfMisspellings(meta.annotations, warn);
  const identity = identityOf(resourceOf(kind).kind, meta);
  const ofOperator = isOperatorKind(kind) ? OPERATOR_READERS[kind](object, identity) : undefined;
  const batch = kind === "Job" ? readJob(object, meta) : ofOperator;
  return {
    ...identity,
    kind,
    minMember: readMinMember(meta, warn),
    queue: settingIn(meta, QUEUE_NAME),
    topology: readTopologyAnnotations(meta.annotations, warn),
    limit: shortestLimit(batch?.limit, readTimeLimit(meta.annotations, warn)),
    preemptible: isPreemptable(meta),
    deleting: meta.deletionTimestamp !== undefined,
    held: isHeld(meta),
    after: readNames(meta.annotations, AFTER),
    afterAny: readNames(meta.annotations, AFTER_ANY),
    batch,
  };
}

function readJob(object: unknown, meta: Metadata): Batch {
  const { spec, status } = parseObject(jobObject, object);
  const template = spec?.template?.metadata ?? { annotations: {}, labels: {} };
  const actionOn = (type: string): string | undefined =>
    spec?.podFailurePolicy?.rules.find(({ onPodConditions }) =>
      onPodConditions.some((it) => it.type === type),
    )?.action;
  const onEviction = actionOn("DisruptionTarget") ?? "Count";
  const mayFail = onEviction === "Count" && spec?.backoffLimitPerIndex !== 0;
  const failuresLeft = (spec?.backoffLimit ?? DEFAULT_BACKOFF_LIMIT) - (status?.failed ?? 0);
  return {
    schedulerName: spec?.template?.spec?.schedulerName,
    groupName: settingIn(template, GROUP_NAME),
    queue: settingIn(template, QUEUE_NAME),
    priorityClass: spec?.template?.spec?.priorityClassName,
    limit: spec?.activeDeadlineSeconds,
    completions: spec?.completions ?? spec?.parallelism ?? 1,
    succeeded: status?.succeeded,
    suspended: spec?.suspend === true || spec?.parallelism === 0,
    sparePods: onEviction === "Ignore" ? Infinity : mayFail ? failuresLeft : 0,
    arrayIndexes: meta.annotations[ARRAY_INDEXES],
    endsAtTimeout: actionOn(DOOMS.timeout.condition) !== undefined,
    outcome: outcomeInConditions(status?.conditions ?? []),
  };
}
