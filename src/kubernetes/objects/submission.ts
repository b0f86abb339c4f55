/** What `submit --image` asks for, and the Indexed Job that it becomes. The server's dry run reads the same. */

import type { PodPlacement, PriorityClass, QueueDefinition, Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { TORCHRUN_NAMES } from "../../backend/gang-variables.js";
import { lineageIn } from "../../backend/queue-tree.js";
import { CPU, type Labels } from "../../engine/index.js";
import { formatQuantities } from "../../manifest/queue-manifest.js";
import {
  AFTER,
  AFTER_ANY,
  ARRAY_INDEX,
  ARRAY_INDEXES,
  COMPLETION_INDEX,
  MIN_MEMBER,
  QUEUE_NAME,
  REQUIRED_TOPOLOGY,
  SUBMISSION,
} from "./annotations.js";
import { formatIndexes, readIndexes } from "./array-indexes.js";
import { DOOMS } from "./marks.js";
import { whyForbidden } from "./queue-rules.js";

/** Every pod has its own address, so one port does for all jobs. */
const MASTER_PORT = 29500;
/** An array without a `%` has this many pods at a time, so that it does not flood the API server. */
const MAX_ARRAY_PODS = 1000;
/** From here up, classes are for the scheduler itself and for the system. */
const SCHEDULERS_PRIORITY = 1e9;
const SHARED_MEMORY = "/dev/shm";

export type ClaimMount = NonNullable<PodPlacement["volume"]>[number];

export interface ImageSubmission
  extends Pick<Submission, "name" | "resources" | "replicas" | "limit" | "retries" | "array"> {
  /** Default: the namespace's own. */
  readonly queue?: string;
  /** Jobs of the same namespace. */
  readonly after?: readonly string[];
  readonly afterAny?: readonly string[];
  readonly hold?: boolean;
  readonly env?: Labels;
  readonly volume?: readonly ClaimMount[];
  readonly nodeSelector?: Labels;
  /** A node label, of which all its replicas must share one value. */
  readonly topology?: string;
  readonly image: string;
  /** Empty runs the image's own entry point. */
  readonly command: readonly string[];
  /** The name of a PriorityClass, or the value of one. */
  readonly priority?: number | string;
  readonly schedulerName?: string;
}

export function checkMayUse(
  queues: readonly QueueDefinition[],
  job: Parameters<typeof whyForbidden>[1],
): void {
  const message = whyForbidden(lineageIn(queues, job.queue), job);
  if (message) throw new HeadwayError("forbidden", message);
}

/** How many pods there are at a time, and in all. */
export function podCounts({ array, replicas }: Pick<Submission, "array" | "replicas">): {
  parallelism: number;
  completions: number;
} {
  if (!array) return { parallelism: replicas, completions: replicas };
  if (replicas > 1) {
    throw new HeadwayError(
      "unsupported",
      "On Kubernetes each job of an array is one pod. Leave out --replicas, or submit each gang by itself.",
    );
  }
  const completions = array.indexes.length;
  return { parallelism: Math.min(completions, array.maxRunning ?? MAX_ARRAY_PODS), completions };
}

/** A pod cannot state a priority. It must name a class, or it is never made. */
export function choosePriorityClass(
  classes: readonly PriorityClass[],
  priority: number | string,
): PriorityClass {
  const found = classes.find(({ name, value }) => name === priority || value === priority);
  if (found) return found;
  const choices = classes
    .filter(({ value }) => value < SCHEDULERS_PRIORITY)
    .map(({ name, value }) => `${name} (${value})`);
  const hint =
    choices.length > 0 ? `There are: ${choices.join(", ")}.` : "Create one, or leave the priority out.";
  const fault = typeof priority === "number" ? `has the value ${priority}` : `is named ${priority}`;
  throw new HeadwayError("invalid", `No PriorityClass ${fault}. ${hint}`);
}

export function jobManifest(name: string, submission: ImageSubmission, priorityClassName?: string): object {
  const { replicas, retries, array, after, afterAny } = submission;
  const rule = (action: string, type: string): object => ({ action, onPodConditions: [{ type }] });
  const annotations = {
    [MIN_MEMBER]: String(replicas),
    [REQUIRED_TOPOLOGY]: submission.topology,
    [SUBMISSION]: JSON.stringify(whatARerunKeeps(submission)),
    [AFTER]: after?.join() || undefined,
    [AFTER_ANY]: afterAny?.join() || undefined,
    [ARRAY_INDEXES]: array && !countsFromZero(array) ? formatIndexes(array.indexes) : undefined,
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, annotations },
    spec: {
      completionMode: "Indexed",
      ...podCounts(submission),
      suspend: submission.hold,
      // Counted for each replica, the delay before a preempted gang's new pods does not grow with its size.
      backoffLimitPerIndex: retries,
      // A gang fails as one. The jobs of an array do not.
      ...(!array && { maxFailedIndexes: 0, backoffLimit: retries * replicas }),
      podFailurePolicy: {
        rules: [
          // A preemption uses up no retry.
          rule("Ignore", "DisruptionTarget"),
          rule("FailIndex", DOOMS.timeout.condition),
          rule("FailJob", DOOMS.cancelled.condition),
        ],
      },
      template: {
        metadata: { annotations: { [QUEUE_NAME]: submission.queue } },
        spec: { ...podSpec(name, submission), priorityClassName },
      },
    },
  };
}

/** The command and the indexes may be long, and the Job has them anyway. */
function whatARerunKeeps(submission: ImageSubmission): object {
  const { command: _command, after: _after, afterAny: _afterAny, hold: _hold, array, ...kept } = submission;
  return { ...kept, array: array && { maxRunning: array.maxRunning } };
}

export interface SubmittedJob {
  readonly metadata: { readonly annotations?: Labels };
  readonly spec: {
    readonly completions: number;
    readonly template: {
      readonly spec: { readonly containers: readonly { readonly command?: readonly string[] }[] };
    };
  };
  readonly status?: { readonly completedIndexes?: string };
}

/** What a Job from `jobManifest` was made of, without its hold and dependencies. */
export function submissionOf({ metadata: { annotations = {} }, spec }: SubmittedJob): ImageSubmission {
  const kept: ImageSubmission = JSON.parse(annotations[SUBMISSION] ?? "{}");
  const command = spec.template.spec.containers[0]?.command?.map((word) => word.replaceAll("$$", "$")) ?? [];
  const indexes = readIndexes(annotations[ARRAY_INDEXES] ?? `0-${spec.completions - 1}`);
  return { ...kept, command, array: kept.array && { ...kept.array, indexes } };
}

function countsFromZero({ indexes }: NonNullable<Submission["array"]>): boolean {
  return indexes.every((index, position) => index === position);
}

/** The kubelet expands $(NAME) in a command or a variable, and reads $$ as $. */
function exactly(text: string): string {
  return text.replaceAll("$", () => "$$");
}

export function podSpec(jobName: string, submission: ImageSubmission): object {
  const { image, command, resources, replicas, limit, schedulerName = "headway" } = submission;
  const wanted = Object.entries(resources).filter(([, amount]) => amount > 0);
  const requests = formatQuantities(Object.fromEntries(wanted));
  // GPUs need a limit. One on CPUs would only throttle the job on an idle node.
  const { [CPU]: _, ...limits } = requests;
  const { volumes, volumeMounts } = storageOf(submission.volume ?? []);
  const container = {
    name: "main",
    image,
    command: command.length > 0 ? command.map(exactly) : undefined,
    env: environment(jobName, submission),
    volumeMounts,
    resources: { requests, limits },
  };
  return {
    schedulerName,
    restartPolicy: "Never",
    subdomain: replicas > 1 ? jobName : undefined,
    // On the Job itself, the time spent waiting would count.
    activeDeadlineSeconds: limit === undefined ? undefined : Math.ceil(limit),
    // By convention, nodes with a device carry a taint of its name, to keep out pods that don't need it.
    tolerations: Object.keys(requests)
      .filter((resource) => resource.includes("/"))
      .map((key) => ({ key, operator: "Exists", effect: "NoSchedule" })),
    nodeSelector: submission.nodeSelector,
    containers: [container],
    volumes,
  };
}

/** A container's own /dev/shm has 64 MB, which PyTorch's data loaders soon fill. This one counts as the job's memory. */
function storageOf(mounts: readonly ClaimMount[]): { volumes: object[]; volumeMounts: object[] } {
  const claims = [...new Set(mounts.map(({ claim }) => claim))];
  const shared = mounts.some(({ path }) => path === SHARED_MEMORY) ? [] : ["shared-memory"];
  return {
    volumes: [
      ...claims.map((claimName, index) => ({ name: `claim-${index}`, persistentVolumeClaim: { claimName } })),
      ...shared.map((name) => ({ name, emptyDir: { medium: "Memory" } })),
    ],
    volumeMounts: [
      ...mounts.map(({ claim, path, readOnly }) => ({
        name: `claim-${claims.indexOf(claim)}`,
        mountPath: path,
        readOnly,
      })),
      ...shared.map((name) => ({ name, mountPath: SHARED_MEMORY })),
    ],
  };
}

function environment(jobName: string, { replicas, array, env = {} }: ImageSubmission): object[] {
  const fromField = (fieldPath: string): object => ({ fieldRef: { fieldPath } });
  const annotation = (key: string): object => fromField(`metadata.annotations['${key}']`);
  const ours = [
    { name: "POD_NAMESPACE", valueFrom: fromField("metadata.namespace") },
    { name: "HEADWAY_JOB_ID", value: `$(POD_NAMESPACE)/${jobName}` },
    ...(array
      ? [
          {
            name: "HEADWAY_ARRAY_INDEX",
            valueFrom: annotation(countsFromZero(array) ? COMPLETION_INDEX : ARRAY_INDEX),
          },
          { name: "RANK", value: "0" },
        ]
      : [{ name: "RANK", valueFrom: annotation(COMPLETION_INDEX) }]),
    { name: "WORLD_SIZE", value: String(replicas) },
    { name: "MASTER_ADDR", value: replicas > 1 ? `${jobName}-0.${jobName}` : "127.0.0.1" },
    { name: "MASTER_PORT", value: String(MASTER_PORT) },
    ...(replicas > 1 ? Object.entries(TORCHRUN_NAMES) : []).map(([name, alias]) => ({
      name: alias,
      value: `$(${name})`,
    })),
  ];
  const taken = ours.find(({ name }) => Object.hasOwn(env, name));
  if (taken) throw new HeadwayError("invalid", `Headway sets ${taken.name} itself, so --env cannot.`);
  return [...ours, ...Object.entries(env).map(([name, value]) => ({ name, value: exactly(value) }))];
}
