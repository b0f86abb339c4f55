/** PersistentVolumes, their claims, and the storage objects that say where a volume can be made and attached. */

import { z } from "zod";
import type { Labels, LabelTest } from "../../engine/index.js";
import {
  controllerOf,
  type Identity,
  identityOf,
  listOf,
  metadata,
  parseObject,
  quantities,
  quantity,
  scalar,
  text,
  wholeNumber,
} from "./schema.js";
import { labelSelector, type NodeSelector, nodeSelector, requireAll } from "./selectors.js";

/** Tells the provisioner where to make the volume. It takes this off again if it cannot. */
export const SELECTED_NODE = "volume.kubernetes.io/selected-node";
const BETA_CLASS = "volume.beta.kubernetes.io/storage-class";
const NO_PROVISIONER = "kubernetes.io/no-provisioner";

/** Older volumes give their place in these labels, with "__" between several zones. */
const PLACE_LABELS = ["zone", "region"].map((level) => ({
  current: `topology.kubernetes.io/${level}`,
  beta: `failure-domain.beta.kubernetes.io/${level}`,
}));

/** Disks that were once built into Kubernetes, and the CSI drivers that now attach them. */
const MIGRATED = [
  { source: "awsElasticBlockStore", provisioner: "kubernetes.io/aws-ebs", driver: "ebs.csi.aws.com" },
  { source: "gcePersistentDisk", provisioner: "kubernetes.io/gce-pd", driver: "pd.csi.storage.gke.io" },
  { source: "azureDisk", provisioner: "kubernetes.io/azure-disk", driver: "disk.csi.azure.com" },
  { source: "cinder", provisioner: "kubernetes.io/cinder", driver: "cinder.csi.openstack.org" },
];

const traits = {
  storageClassName: text,
  volumeMode: text,
  volumeAttributesClassName: text,
  accessModes: listOf(z.string()),
};
const phase = z.object({ phase: text }).nullish();

const claimSpec = z.object({
  ...traits,
  volumeName: text,
  selector: labelSelector,
  resources: z.object({ requests: quantities }).nullish(),
});
const claimObject = z.object({
  metadata,
  spec: z.preprocess((spec) => spec ?? {}, claimSpec),
  status: phase,
});

const volumeSpec = z.looseObject({
  ...traits,
  capacity: quantities,
  claimRef: z.object({ namespace: text, name: text, uid: text }).nullish(),
  csi: z.object({ driver: text }).nullish(),
  nodeAffinity: z.object({ required: nodeSelector }).nullish(),
});
const volumeObject = z.object({
  metadata,
  spec: z.preprocess((spec) => spec ?? {}, volumeSpec),
  status: phase,
});

/** What a claim asks of a volume, or what a volume offers. */
export interface VolumeTraits {
  readonly className: string | undefined;
  readonly mode: string;
  readonly attributesClass: string | undefined;
  readonly accessModes: readonly string[];
  readonly bytes: number;
}

export interface VolumeClaim extends Identity {
  readonly wants: VolumeTraits & { readonly selector: readonly LabelTest[] | undefined };
  /** The volume that it names. It may not be bound to it yet. */
  readonly volume: string | undefined;
  readonly phase: string;
  readonly selectedNode: string | undefined;
  readonly ownerUid: string | undefined;
  readonly deleting: boolean;
}

export interface Volume extends Identity {
  readonly offers: VolumeTraits;
  readonly labels: Labels;
  /** A node must pass them all to reach it. */
  readonly selectors: readonly NodeSelector[];
  readonly driver: string | undefined;
  /** The claim that it is kept for, as "namespace/name". */
  readonly claim: { readonly key: string; readonly uid: string | undefined } | undefined;
  readonly isAvailable: boolean;
}

function readTraits(
  spec: z.output<z.ZodObject<typeof traits>>,
  annotations: Labels,
  bytes = 0,
): VolumeTraits {
  return {
    className: annotations[BETA_CLASS] || spec.storageClassName,
    mode: spec.volumeMode ?? "Filesystem",
    attributesClass: spec.volumeAttributesClassName,
    accessModes: spec.accessModes,
    bytes,
  };
}

export function readVolumeClaim(object: unknown): VolumeClaim {
  const { metadata: meta, spec, status } = parseObject(claimObject, object);
  const bytes = spec.resources?.requests?.storage;
  return {
    ...identityOf("PersistentVolumeClaim", meta),
    wants: { ...readTraits(spec, meta.annotations, bytes), selector: spec.selector },
    volume: spec.volumeName,
    phase: spec.volumeName ? (status?.phase ?? "Bound") : "Pending",
    selectedNode: meta.annotations[SELECTED_NODE],
    ownerUid: controllerOf(meta)?.uid,
    deleting: meta.deletionTimestamp !== undefined,
  };
}

export function readVolume(object: unknown): Volume {
  const { metadata: meta, spec, status } = parseObject(volumeObject, object);
  const { claimRef, nodeAffinity } = spec;
  return {
    ...identityOf("PersistentVolume", meta),
    offers: readTraits(spec, meta.annotations, spec.capacity?.storage),
    labels: meta.labels,
    selectors: [...(nodeAffinity?.required ? [nodeAffinity.required] : []), ...placeSelectors(meta.labels)],
    driver: spec.csi?.driver ?? MIGRATED.find(({ source }) => spec[source])?.driver,
    claim: claimRef
      ? { key: `${claimRef.namespace ?? "default"}/${claimRef.name}`, uid: claimRef.uid }
      : undefined,
    isAvailable: !claimRef && !meta.deletionTimestamp && (status?.phase ?? "Available") === "Available",
  };
}

function placeSelectors(labels: Labels): NodeSelector[] {
  const unplacedNodes = requireAll(
    PLACE_LABELS.flatMap(Object.values).map((key) => ({ key, operator: "DoesNotExist", values: [] })),
  );
  return PLACE_LABELS.flatMap(({ current, beta }) => {
    const values = (labels[current] ?? labels[beta])?.split("__");
    if (!values) return [];
    const inPlace = [current, beta].flatMap((key) => requireAll([{ key, operator: "In", values }]));
    return [[...inPlace, ...unplacedNodes]];
  });
}

const classObject = z.object({
  provisioner: text,
  volumeBindingMode: text,
  allowedTopologies: listOf(
    z.object({ matchLabelExpressions: listOf(z.object({ key: z.string(), values: listOf(scalar) })) }),
  ),
});

export interface StorageClass {
  /** Undefined if all its volumes are made by hand. */
  readonly driver: string | undefined;
  readonly waitsForPod: boolean;
  readonly allowedNodes: NodeSelector | undefined;
}

export function readStorageClass(object: unknown): StorageClass {
  const { provisioner, volumeBindingMode, allowedTopologies } = parseObject(classObject, object);
  const driver = MIGRATED.find((disk) => disk.provisioner === provisioner)?.driver ?? provisioner;
  const terms = allowedTopologies.flatMap(({ matchLabelExpressions }) =>
    requireAll(matchLabelExpressions.map((test) => ({ ...test, operator: "In" }))),
  );
  return {
    driver: driver === NO_PROVISIONER ? undefined : driver,
    waitsForPod: volumeBindingMode === "WaitForFirstConsumer",
    allowedNodes: terms.length > 0 ? terms : undefined,
  };
}

const driverObject = z.object({ spec: z.object({ storageCapacity: z.boolean().nullish() }).nullish() });

/** Whether a CSIDriver publishes CSIStorageCapacity objects. */
export function readReportsCapacity(object: unknown): boolean {
  return parseObject(driverObject, object).spec?.storageCapacity ?? false;
}

const capacityObject = z.object({
  storageClassName: text,
  nodeTopology: labelSelector,
  capacity: quantity.nullish(),
  maximumVolumeSize: quantity.nullish(),
});

export interface StorageCapacity {
  readonly className: string | undefined;
  readonly nodes: readonly LabelTest[] | undefined;
  readonly largestBytes: number;
}

export function readStorageCapacity(object: unknown): StorageCapacity {
  const { storageClassName, nodeTopology, capacity, maximumVolumeSize } = parseObject(capacityObject, object);
  return {
    className: storageClassName,
    nodes: nodeTopology,
    largestBytes: maximumVolumeSize ?? capacity ?? 0,
  };
}

const nodeDriver = z.object({ name: z.string(), allocatable: z.object({ count: wholeNumber }).nullish() });
const csiNodeObject = z.object({ spec: z.object({ drivers: listOf(nodeDriver) }).nullish() });

/** From a CSINode: how many volumes each driver that has a limit can attach. */
export function readAttachLimits(object: unknown): ReadonlyMap<string, number> {
  const drivers = parseObject(csiNodeObject, object).spec?.drivers ?? [];
  return new Map(
    drivers.flatMap(({ name, allocatable }) =>
      allocatable?.count === undefined ? [] : [[name, allocatable.count] as const],
    ),
  );
}

const attachmentObject = z.object({
  spec: z.object({
    attacher: z.string(),
    nodeName: scalar,
    source: z.object({ persistentVolumeName: text }),
  }),
});

export interface Attachment {
  readonly driver: string;
  readonly node: string;
  readonly volume: string | undefined;
}

export function readAttachment(object: unknown): Attachment {
  const { attacher, nodeName, source } = parseObject(attachmentObject, object).spec;
  return { driver: attacher, node: nodeName, volume: source.persistentVolumeName };
}
