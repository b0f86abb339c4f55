import { z } from "zod";
import { CPU, MEMORY, type Resources } from "../../engine/index.js";
import { isHeld, isPreemptable, readTimeLimit, type Warn, warnOfMisspellings } from "./annotations.js";
import type { Outcome } from "./outcome.js";
import {
  condition,
  controllerOf,
  type Identity,
  identityOf,
  listOf,
  metadata,
  type Owner,
  parseObject,
  quantities,
  text,
  wholeNumber,
} from "./schema.js";
import {
  networkTopology,
  readNetworkTopology,
  readSubgroupPolicy,
  readTopologyAnnotations,
  type SubgroupPolicy,
  subgroupPolicy,
  type TopologyWish,
} from "./topology.js";

const UNSUPPORTED_FIELDS = ["topologyAffinity", "subGroupTopologyAffinity", "deviceTopology"] as const;

/** The phase is `Completed` after a failure too, so Headway adds this condition, with one of these reasons. */
export const ENDED = "Ended";
export const END_REASONS: Readonly<Record<Outcome["state"], string>> = {
  succeeded: "Succeeded",
  failed: "Failed",
  timeout: "DeadlineExceeded",
  cancelled: "Cancelled",
  lost: "OutcomeUnknown",
};

const podGroupStatus = z.object({
  phase: text,
  running: wholeNumber,
  succeeded: wholeNumber,
  failed: wholeNumber,
  conditions: listOf(condition),
});

const UNREADABLE: Resources = {};

const podGroupSpec = z.object({
  minMember: wholeNumber,
  minTaskMember: z.record(z.string(), z.coerce.number().int()).nullish(),
  queue: text,
  priorityClassName: text,
  /** The CRD takes any string here. */
  minResources: quantities.catch(UNREADABLE),
  networkTopology,
  subGroupPolicy: listOf(subgroupPolicy),
  topologyAffinity: z.object({}).nullish(),
  subGroupTopologyAffinity: z.object({}).nullish(),
  deviceTopology: z.object({}).nullish(),
});

const podGroupObject = z.object({
  metadata,
  spec: z.preprocess((spec) => spec ?? {}, podGroupSpec),
  status: z.preprocess((status) => status ?? {}, podGroupStatus),
});

export interface PodGroup extends Identity {
  readonly owner: Owner | undefined;
  readonly queue: string;
  readonly minMember: number;
  readonly minByRole: Readonly<Record<string, number>> | undefined;
  readonly priorityClass: string | undefined;
  readonly limit: number | undefined;
  readonly preemptible: boolean;
  readonly held: boolean;
  readonly minResources: Resources | undefined;
  readonly topology: readonly TopologyWish[];
  readonly subgroupPolicies: readonly SubgroupPolicy[];
  /** Names a constraint that Headway does not implement. */
  readonly unsupported: string | undefined;
  /** Set if it says that its job is over. */
  readonly outcome: Outcome | undefined;
  readonly status: z.output<typeof podGroupStatus>;
}

export function readPodGroup(object: unknown, warn: Warn): PodGroup {
  const { metadata: meta, spec, status } = parseObject(podGroupObject, object);
  warnOfMisspellings(meta.annotations, warn);
  const minMember = Math.max(1, spec.minMember ?? 1);
  const roleTotal = Object.values(spec.minTaskMember ?? {}).reduce((sum, count) => sum + count, 0);
  const network = readNetworkTopology(spec.networkTopology, warn);
  return {
    ...identityOf("PodGroup", meta),
    owner: controllerOf(meta),
    queue: spec.queue ?? "default",
    minMember,
    // As in Volcano, whose own controller writes larger ones for an elastic job.
    minByRole: roleTotal > 0 && roleTotal <= minMember ? (spec.minTaskMember ?? undefined) : undefined,
    priorityClass: spec.priorityClassName,
    limit: readTimeLimit(meta.annotations, warn),
    preemptible: isPreemptable(meta),
    held: isHeld(meta),
    unsupported:
      spec.minResources === UNREADABLE
        ? "a minResources with an amount that is no quantity"
        : UNSUPPORTED_FIELDS.find((field) => spec[field]),
    minResources: readMinResources(spec.minResources ?? {}),
    topology: [...(network ? [network] : []), ...readTopologyAnnotations(meta.annotations, warn)],
    subgroupPolicies: spec.subGroupPolicy.map((policy, index) => readSubgroupPolicy(policy, index, warn)),
    outcome: readOutcome(spec.minMember ?? 0, status),
    status,
  };
}

/** KubeRay leaves the phase of a finished job as it is, and sets `minMember` to 0. */
function readOutcome(minMember: number, status: z.output<typeof podGroupStatus>): Outcome | undefined {
  if (status.phase !== "Completed" && !(minMember === 0 && status.phase === "Running")) return undefined;
  const end = status.conditions.find(({ type }) => type === ENDED);
  const states = Object.keys(END_REASONS) as Outcome["state"][];
  const recorded = states.find((state) => END_REASONS[state] === end?.reason);
  if (recorded) return { state: recorded, at: end?.lastTransitionTime };
  if (status.failed) return { state: "failed" };
  return { state: (status.succeeded ?? 0) >= Math.max(1, minMember) ? "succeeded" : "lost" };
}

/** Volcano's controllers write it as a quota's usage, with keys such as `limits.cpu` and `count/pods`. */
function readMinResources(usage: Resources): Resources | undefined {
  const isOfNodes = (resource: string): boolean =>
    [CPU, MEMORY, "ephemeral-storage"].includes(resource) ||
    /^hugepages-|^(?!count\/|limits\.|.*\.storage\.k8s\.io\/).*\//.test(resource);
  const amounts = Object.entries(usage)
    .map(([key, amount]) => [key.replace(/^requests\./, ""), amount] as const)
    .filter(([resource, amount]) => amount > 0 && isOfNodes(resource));
  return amounts.length > 0 ? Object.fromEntries(amounts) : undefined;
}
