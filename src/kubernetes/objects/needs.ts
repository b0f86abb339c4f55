/** The fields of a Pod that say where it may go, and where it would rather go. */

import { z } from "zod";
import type { Labels, LabelTest, Resources } from "../../engine/index.js";
import { GROUP_NAME, settingIn } from "./annotations.js";
import { container, isSidecar, requirements } from "./requests.js";
import { labels, listOf, type Metadata, quantities, scalar, text, wholeNumber } from "./schema.js";
import {
  equalityTests,
  labelSelector,
  type NodeSelector,
  nodeSelector,
  nodeTerm,
  requireAll,
  type Toleration,
  toleration,
} from "./selectors.js";

/** Volcano's webhook adds it, and only the scheduler lifts it. */
export const ADMISSION_GATE = "scheduling.volcano.sh/queue-allocation-gate";
export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
export const NUMA_POLICY = "volcano.sh/numa-topology-policy";
export const STRICT_NUMA_POLICIES = ["restricted", "single-numa-node"];

/** Disks that two pods on one node may not share, by rules that depend on the disk. */
const EXCLUSIVE_DISKS = ["gcePersistentDisk", "awsElasticBlockStore", "iscsi", "rbd"];
/** These device plugins expect the scheduler to choose the card, and to write that on the pod. */
const SHARED_CARD = /^volcano\.sh\/v?gpu-|^huawei\.com\/(?:npu-core|Ascend.*-(?:memory|core))$/;
const COSCHEDULING_LABELS = [
  "scheduling.x-k8s.io/pod-group",
  "pod-group.scheduling.sigs.k8s.io",
  "pod-group.scheduling.sigs.k8s.io/name",
];

const podTerm = z.object({
  labelSelector,
  matchLabelKeys: listOf(scalar),
  mismatchLabelKeys: listOf(scalar),
  namespaces: listOf(scalar),
  namespaceSelector: labelSelector,
  topologyKey: z.string(),
});
const podTerms = z
  .object({
    [REQUIRED]: listOf(podTerm),
    [PREFERRED]: listOf(z.object({ weight: wholeNumber, podAffinityTerm: podTerm })),
  })
  .nullish();
const nodeAffinity = z.object({
  [REQUIRED]: nodeSelector,
  [PREFERRED]: listOf(z.object({ weight: wholeNumber, preference: nodeTerm })),
});
const spreadConstraint = z.object({
  topologyKey: z.string(),
  whenUnsatisfiable: text,
  maxSkew: wholeNumber,
  minDomains: wholeNumber,
  labelSelector,
  matchLabelKeys: listOf(scalar),
  nodeAffinityPolicy: text,
  nodeTaintsPolicy: text,
});

export const placementFields = z.object({
  hostNetwork: z.boolean().nullish(),
  containers: listOf(container),
  initContainers: listOf(container),
  resources: requirements,
  overhead: quantities,
  nodeSelector: labels,
  affinity: z
    .object({ nodeAffinity: nodeAffinity.nullish(), podAffinity: podTerms, podAntiAffinity: podTerms })
    .nullish(),
  tolerations: listOf(toleration),
  schedulingGates: listOf(z.object({ name: z.string() })),
  topologySpreadConstraints: listOf(spreadConstraint),
  resourceClaims: listOf(z.object({ name: text, resourceClaimName: text })),
  volumes: listOf(
    z.looseObject({ name: text, persistentVolumeClaim: z.object({ claimName: scalar }).nullish() }),
  ),
  schedulingGroup: z.object({}).nullish(),
  workloadRef: z.object({}).nullish(),
});

export const generatedClaims = listOf(z.object({ name: text, resourceClaimName: text }));

type Spec = z.output<typeof placementFields>;

export interface PodTerm {
  readonly labelSelector: readonly LabelTest[] | undefined;
  readonly namespaces: readonly string[];
  readonly namespaceSelector: readonly LabelTest[] | undefined;
  readonly topologyKey: string;
}

export interface Spread {
  readonly isHard: boolean;
  readonly topologyKey: string;
  readonly labelSelector: readonly LabelTest[] | undefined;
  readonly maxSkew: number;
  readonly minDomains: number | undefined;
  /** Whether nodes that the pod's selectors, or their taints, rule out are left out of the count. */
  readonly heedsSelectors: boolean;
  readonly heedsTaints: boolean;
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
  readonly spread: readonly Spread[];
  readonly preferredNodes: readonly { readonly weight: number; readonly selector: NodeSelector }[];
  readonly preferredPods: readonly {
    readonly weight: number;
    readonly kind: "near" | "apart";
    readonly term: PodTerm;
  }[];
  readonly hostPorts: readonly HostPort[];
  /** Without the admission gate. */
  readonly gates: readonly string[];
  readonly hasAdmissionGate: boolean;
  /** Names a hard constraint that Headway does not implement. */
  readonly unsupported: string | undefined;
}

/** A PersistentVolumeClaim or ResourceClaim that a pod uses. */
export interface ClaimUse {
  readonly name: string;
  /** A controller makes it for this pod alone. Until then a ResourceClaim has the name of its entry in the pod. */
  readonly isGenerated: boolean;
  /** "namespace/name". Undefined until the pod has been told the name. */
  readonly key: string | undefined;
}

export function readNeeds(meta: Metadata, spec: Spec, request: Resources): Needs {
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  const byLabel = equalityTests(spec.nodeSelector);
  const selectors = [byLabel.length > 0 ? requireAll(byLabel) : undefined, nodeAffinity?.[REQUIRED]];
  const readTerm = (term: z.output<typeof podTerm>): PodTerm => ({
    labelSelector: withOwnLabels(term, meta.labels),
    namespaces: term.namespaces,
    namespaceSelector: term.namespaceSelector,
    topologyKey: term.topologyKey,
  });
  const preferred = (kind: "near" | "apart", terms: z.output<typeof podTerms>): Needs["preferredPods"] =>
    (terms?.[PREFERRED] ?? []).map(({ weight = 1, podAffinityTerm }) => {
      return { weight, kind, term: readTerm(podAffinityTerm) };
    });
  const gates = spec.schedulingGates.map((gate) => gate.name);
  return shared({
    request,
    selectors: selectors.filter((selector) => selector !== undefined),
    tolerations: spec.tolerations,
    near: podAffinity?.[REQUIRED].map(readTerm) ?? [],
    apart: podAntiAffinity?.[REQUIRED].map(readTerm) ?? [],
    spread: spec.topologySpreadConstraints.map((constraint) => readSpread(constraint, meta.labels)),
    preferredNodes: (nodeAffinity?.[PREFERRED] ?? []).map(({ weight = 1, preference }) => {
      return { weight, selector: [preference] };
    }),
    preferredPods: [...preferred("near", podAffinity), ...preferred("apart", podAntiAffinity)],
    hostPorts: readHostPorts(spec),
    gates: gates.filter((gate) => gate !== ADMISSION_GATE),
    hasAdmissionGate: gates.includes(ADMISSION_GATE),
    unsupported: findUnsupported(meta, spec, request),
  });
}

export function readVolumeClaims({ name: pod, namespace }: Metadata, { volumes }: Spec): ClaimUse[] {
  const uses = volumes.flatMap((volume) => {
    const name = volume.ephemeral ? `${pod}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
    return name ? { name, isGenerated: Boolean(volume.ephemeral), key: `${namespace}/${name}` } : [];
  });
  return withoutRepeats(uses);
}

export function readDeviceClaims(
  { namespace }: Metadata,
  { resourceClaims }: Spec,
  generated: z.output<typeof generatedClaims>,
): ClaimUse[] {
  const uses = resourceClaims.flatMap(({ name: entry = "", resourceClaimName: given }) => {
    const status = generated.find(({ name }) => name === entry);
    const name = given ?? status?.resourceClaimName;
    // A status without a name says that no claim was needed.
    if (status && !name) return [];
    return { name: name ?? entry, isGenerated: !given, key: name && `${namespace}/${name}` };
  });
  return withoutRepeats(uses);
}

function withoutRepeats(uses: ClaimUse[]): ClaimUse[] {
  return uses.filter(({ key }, index) => uses.findIndex((other) => other.key === key) === index);
}

/** The API server does this when it admits a pod, but a hand-written one has not been there. */
function withOwnLabels(
  term: Pick<z.output<typeof podTerm>, "labelSelector" | "matchLabelKeys"> & {
    readonly mismatchLabelKeys?: readonly string[];
  },
  own: Labels,
): LabelTest[] | undefined {
  const tests = (operator: "In" | "NotIn", keys: readonly string[] = []): LabelTest[] =>
    keys.flatMap((key) => (typeof own[key] === "string" ? { key, operator, values: [own[key]] } : []));
  const { labelSelector: given, matchLabelKeys, mismatchLabelKeys } = term;
  return given && [...given, ...tests("In", matchLabelKeys), ...tests("NotIn", mismatchLabelKeys)];
}

function readSpread(constraint: z.output<typeof spreadConstraint>, own: Labels): Spread {
  return {
    isHard: constraint.whenUnsatisfiable !== "ScheduleAnyway",
    topologyKey: constraint.topologyKey,
    labelSelector: withOwnLabels(constraint, own),
    maxSkew: constraint.maxSkew ?? 1,
    minDomains: constraint.minDomains,
    heedsSelectors: constraint.nodeAffinityPolicy !== "Ignore",
    heedsTaints: constraint.nodeTaintsPolicy === "Honor",
  };
}

function readHostPorts(spec: Spec): HostPort[] {
  return [...spec.containers, ...spec.initContainers.filter(isSidecar)]
    .flatMap(({ ports }) => ports)
    .flatMap(({ containerPort, hostPort, hostIP, protocol = "TCP" }) => {
      const number = hostPort || (spec.hostNetwork ? containerPort : undefined);
      return number
        ? { port: `${number}/${protocol}`, address: hostIP === "0.0.0.0" ? undefined : hostIP }
        : [];
    });
}

function findUnsupported(meta: Metadata, spec: Spec, request: Resources): string | undefined {
  const card = Object.keys(request).find((resource) => SHARED_CARD.test(resource));
  if (card) return `a shared GPU or NPU (${card})`;
  const disk = EXCLUSIVE_DISKS.find((source) => spec.volumes.some((volume) => volume[source]));
  if (disk) return `an inline ${disk} volume`;
  const numa = meta.annotations[NUMA_POLICY] ?? "";
  if (STRICT_NUMA_POLICIES.includes(numa)) return `${NUMA_POLICY}: ${numa}`;
  return settingIn(meta, GROUP_NAME) ? undefined : findOtherGang(meta, spec);
}

/** Were such a pod placed by itself, its gang could start in part. */
function findOtherGang(meta: Metadata, spec: Spec): string | undefined {
  if (spec.schedulingGroup) return "a gang of Kubernetes' own (spec.schedulingGroup)";
  if (spec.workloadRef) return "a gang of Kubernetes' own (spec.workloadRef)";
  const label = COSCHEDULING_LABELS.find((key) => meta.labels[key]);
  return label && `a coscheduling gang (the label ${label})`;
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
