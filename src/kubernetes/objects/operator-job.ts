/** The jobs of Volcano's, Kubeflow's, Ray's, Spark's and Argo's operators. Each tells of its end in its own way. */

import { z } from "zod";
import type { OperatorKind } from "./kinds.js";
import type { Outcome } from "./outcome.js";
import { condition, type Identity, listOf, parseObject, text, timestamp, wholeNumber } from "./schema.js";
import type { Batch } from "./workload.js";

type Endings = Readonly<Record<string, Outcome["state"]>>;
type Reader = (object: unknown, identity: Identity) => Batch;

const SUCCEEDED_OR_FAILED: Endings = { Succeeded: "succeeded", Complete: "succeeded", Failed: "failed" };
const suspend = z.boolean().nullish();

function objectOf<Spec extends z.ZodRawShape, Status extends z.ZodRawShape>(spec: Spec, status: Status) {
  const orEmpty = (part: unknown): unknown => part ?? {};
  return z.object({
    spec: z.preprocess(orEmpty, z.object(spec)),
    status: z.preprocess(orEmpty, z.object(status)),
  });
}

function outcomeOf(endings: Endings, phase = "", at?: number, reason?: string): Outcome | undefined {
  const state = Object.hasOwn(endings, phase) ? endings[phase] : undefined;
  return state && { state: state === "failed" && reason === "DeadlineExceeded" ? "timeout" : state, at };
}

/** The way of Kubernetes' own Job, which Kubeflow follows. */
export function outcomeInConditions(conditions: readonly z.output<typeof condition>[]): Outcome | undefined {
  const ends = conditions.flatMap(({ type, status, lastTransitionTime, reason }) =>
    status === "True" ? (outcomeOf(SUCCEEDED_OR_FAILED, type, lastTransitionTime, reason) ?? []) : [],
  );
  return ends.find(({ state }) => state !== "succeeded") ?? ends[0];
}

const DEFAULT_MAX_RETRY = 3;
const policies = listOf(z.object({ action: text, event: text, events: listOf(text) }));

const volcanoJob = objectOf(
  {
    schedulerName: text,
    queue: text,
    priorityClassName: text,
    maxRetry: wholeNumber,
    policies,
    tasks: listOf(z.object({ policies })),
  },
  { state: z.object({ phase: text, lastTransitionTime: timestamp }).nullish(), retryCount: wholeNumber },
);

const readVolcanoJob: Reader = (object, { name, uid }) => {
  const { spec, status } = parseObject(volcanoJob, object);
  const endings: Endings = {
    Completed: "succeeded",
    Failed: "failed",
    Terminated: "cancelled",
    Aborted: "cancelled",
  };
  const mayRestart = (status.retryCount ?? 0) + 1 < (spec.maxRetry || DEFAULT_MAX_RETRY);
  // An evicted pod may be seen to fail before it is gone.
  const survivesEviction = [...spec.policies, ...spec.tasks.flatMap((task) => task.policies)]
    .filter(({ event, events }) =>
      [event, ...events].some((it) => /^(?:\*|PodEvicted|PodFailed)$/.test(it ?? "")),
    )
    .every(({ action }) => action?.startsWith("Restart") && mayRestart);
  return {
    schedulerName: spec.schedulerName ?? "volcano",
    groupName: `${name}-${uid}`,
    queue: spec.queue,
    priorityClass: spec.priorityClassName,
    sparePods: survivesEviction ? Infinity : 0,
    outcome: outcomeOf(endings, status.state?.phase, status.state?.lastTransitionTime),
  };
};

const roles = z.record(z.string(), z.object({ restartPolicy: text })).nullish();

const kubeflowJob = objectOf(
  {
    suspend,
    runPolicy: z.object({ suspend }).nullish(),
    pytorchReplicaSpecs: roles,
    tfReplicaSpecs: roles,
    jaxReplicaSpecs: roles,
    paddleReplicaSpecs: roles,
  },
  { conditions: listOf(condition) },
);

const readKubeflowJob: Reader = (object) => {
  const { spec, status } = parseObject(kubeflowJob, object);
  const replicas = Object.values(
    spec.pytorchReplicaSpecs ?? spec.tfReplicaSpecs ?? spec.jaxReplicaSpecs ?? spec.paddleReplicaSpecs ?? {},
  );
  const restarts =
    replicas.length > 0 && replicas.every(({ restartPolicy = "Never" }) => restartPolicy !== "Never");
  return {
    sparePods: restarts ? Infinity : 0,
    suspended: spec.suspend === true || spec.runPolicy?.suspend === true,
    outcome: outcomeInConditions(status.conditions),
  };
};

const rayJob = objectOf(
  { suspend },
  { jobDeploymentStatus: text, jobStatus: text, reason: text, endTime: timestamp },
);

/** `Complete` only says that the operator is done. Older operators write it after a failure too. */
const readRayJob: Reader = (object) => {
  const { spec, status } = parseObject(rayJob, object);
  const ofJob: Endings = { SUCCEEDED: "succeeded", FAILED: "failed", STOPPED: "cancelled" };
  const endings: Endings = {
    Complete: outcomeOf(ofJob, status.jobStatus)?.state ?? "lost",
    Failed: "failed",
    ValidationFailed: "failed",
  };
  return {
    suspended: spec.suspend === true,
    outcome: outcomeOf(endings, status.jobDeploymentStatus, status.endTime, status.reason),
  };
};

const sparkApplication = objectOf(
  { suspend },
  { applicationState: z.object({ state: text }).nullish(), terminationTime: timestamp },
);

const readSparkApplication: Reader = (object) => {
  const { spec, status } = parseObject(sparkApplication, object);
  const endings: Endings = { COMPLETED: "succeeded", FAILED: "failed" };
  return {
    suspended: spec.suspend === true,
    outcome: outcomeOf(endings, status.applicationState?.state, status.terminationTime),
  };
};

const workflow = objectOf({}, { phase: text, finishedAt: timestamp });

const readWorkflow: Reader = (object) => {
  const { status } = parseObject(workflow, object);
  return { outcome: outcomeOf({ ...SUCCEEDED_OR_FAILED, Error: "failed" }, status.phase, status.finishedAt) };
};

export const OPERATOR_READERS: Readonly<Record<OperatorKind, Reader>> = {
  VolcanoJob: readVolcanoJob,
  PyTorchJob: readKubeflowJob,
  TFJob: readKubeflowJob,
  JAXJob: readKubeflowJob,
  XGBoostJob: readKubeflowJob,
  PaddleJob: readKubeflowJob,
  MPIJobV1: readKubeflowJob,
  MPIJob: readKubeflowJob,
  TrainJob: readKubeflowJob,
  RayJob: readRayJob,
  SparkApplication: readSparkApplication,
  Workflow: readWorkflow,
};
