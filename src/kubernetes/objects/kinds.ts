/** The kinds of object that Headway reads, and where the API server keeps them. */

export const VOLCANO_API = "scheduling.volcano.sh/v1beta1";

/** Jobs that an operator runs. They say how they ended, and scheduling goes on without them. */
export const OPERATOR_KINDS = {
  VolcanoJob: { apiVersion: "batch.volcano.sh/v1alpha1", plural: "jobs", kind: "Job", optional: true },
  PyTorchJob: { apiVersion: "kubeflow.org/v1", plural: "pytorchjobs", optional: true },
  TFJob: { apiVersion: "kubeflow.org/v1", plural: "tfjobs", optional: true },
  JAXJob: { apiVersion: "kubeflow.org/v1", plural: "jaxjobs", optional: true },
  XGBoostJob: { apiVersion: "kubeflow.org/v1", plural: "xgboostjobs", optional: true },
  PaddleJob: { apiVersion: "kubeflow.org/v1", plural: "paddlejobs", optional: true },
  MPIJobV1: { apiVersion: "kubeflow.org/v1", plural: "mpijobs", kind: "MPIJob", optional: true },
  MPIJob: { apiVersion: "kubeflow.org/v2beta1", plural: "mpijobs", optional: true },
  TrainJob: { apiVersion: "trainer.kubeflow.org/v1alpha1", plural: "trainjobs", optional: true },
  RayJob: { apiVersion: "ray.io/v1", plural: "rayjobs", optional: true },
  SparkApplication: {
    apiVersion: "sparkoperator.k8s.io/v1beta2",
    plural: "sparkapplications",
    optional: true,
  },
  Workflow: { apiVersion: "argoproj.io/v1alpha1", plural: "workflows", optional: true },
} as const;

export type OperatorKind = keyof typeof OPERATOR_KINDS;

const STORAGE_API = "storage.k8s.io/v1";
const DEVICE_API = "resource.k8s.io/v1";

/** What says where pods can go. */
const PLACEMENT_KINDS = {
  Namespace: { apiVersion: "v1", plural: "namespaces", global: true },
  Node: { apiVersion: "v1", plural: "nodes", global: true },
  HyperNode: {
    apiVersion: "topology.volcano.sh/v1alpha1",
    plural: "hypernodes",
    global: true,
    optional: true,
  },
  PersistentVolume: { apiVersion: "v1", plural: "persistentvolumes", global: true },
  PersistentVolumeClaim: { apiVersion: "v1", plural: "persistentvolumeclaims" },
  StorageClass: { apiVersion: STORAGE_API, plural: "storageclasses", global: true },
  CSIDriver: { apiVersion: STORAGE_API, plural: "csidrivers", global: true },
  CSINode: { apiVersion: STORAGE_API, plural: "csinodes", global: true },
  CSIStorageCapacity: { apiVersion: STORAGE_API, plural: "csistoragecapacities" },
  VolumeAttachment: { apiVersion: STORAGE_API, plural: "volumeattachments", global: true },
  DeviceClass: { apiVersion: DEVICE_API, plural: "deviceclasses", global: true, optional: true },
  ResourceSlice: { apiVersion: DEVICE_API, plural: "resourceslices", global: true, optional: true },
  ResourceClaim: { apiVersion: DEVICE_API, plural: "resourceclaims", optional: true },
} as const;

export type PlacementKind = keyof typeof PLACEMENT_KINDS;

export const KINDS = {
  ...PLACEMENT_KINDS,
  PriorityClass: { apiVersion: "scheduling.k8s.io/v1", plural: "priorityclasses", global: true },
  Queue: { apiVersion: VOLCANO_API, plural: "queues", global: true },
  PodGroup: { apiVersion: VOLCANO_API, plural: "podgroups" },
  Job: { apiVersion: "batch/v1", plural: "jobs" },
  ReplicaSet: { apiVersion: "apps/v1", plural: "replicasets" },
  StatefulSet: { apiVersion: "apps/v1", plural: "statefulsets" },
  DaemonSet: { apiVersion: "apps/v1", plural: "daemonsets" },
  ...OPERATOR_KINDS,
  Pod: { apiVersion: "v1", plural: "pods" },
} as const;

export type Kind = keyof typeof KINDS;

export interface ApiResource {
  readonly apiVersion: string;
  readonly plural: string;
  /** What objects call it, where that is not its key in `KINDS`. */
  readonly kind?: string;
  /** A cluster need not have it. */
  readonly optional?: boolean;
  /** Its objects are in no namespace. */
  readonly global?: boolean;
}

export function resourceOf(kind: Kind): ApiResource & { readonly kind: string } {
  return { kind, ...KINDS[kind] };
}

export function isPlacementKind(kind: string): kind is PlacementKind {
  return Object.hasOwn(PLACEMENT_KINDS, kind);
}

export function isOperatorKind(kind: string): kind is OperatorKind {
  return Object.hasOwn(OPERATOR_KINDS, kind);
}

export function apiRoot(apiVersion: string): string {
  return apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
}

/** The path of a collection or, with a name, of one object in it. */
export function pathOf(
  resource: Kind | ApiResource,
  place: { readonly namespace?: string; readonly name?: string } = {},
): string {
  const { apiVersion, plural } = typeof resource === "string" ? KINDS[resource] : resource;
  const namespace = place.namespace ? `/namespaces/${encodeURIComponent(place.namespace)}` : "";
  const name = place.name ? `/${encodeURIComponent(place.name)}` : "";
  return `${apiRoot(apiVersion)}${namespace}/${plural}${name}`;
}

/** How an object is named in logs and looked up: "namespace/name", or the name alone. */
export function keyOf(place: { readonly namespace?: string; readonly name?: string }): string {
  return place.namespace ? `${place.namespace}/${place.name}` : String(place.name);
}
