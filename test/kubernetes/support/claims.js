// Builders for volumes and devices, and for the claims on them.

const STORAGE = "storage.k8s.io/v1";
const DEVICES = "resource.k8s.io/v1";

export const DEVICE_CLAIMS = `/apis/${DEVICES}/namespaces/default/resourceclaims`;
export const DISK_DRIVER = "disk.example.com";
export const GPU_DRIVER = "gpu.example.com";
export const SELECTED_NODE = "volume.kubernetes.io/selected-node";

export function labelled(key, ...values) {
  return { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values }] }] };
}

export function storageClass(name, { zones, ...more } = {}) {
  return {
    apiVersion: STORAGE,
    kind: "StorageClass",
    metadata: { name },
    provisioner: DISK_DRIVER,
    volumeBindingMode: "WaitForFirstConsumer",
    allowedTopologies: zones && [{ matchLabelExpressions: [{ key: "zone", values: zones }] }],
    ...more,
  };
}

export function handMadeClass(name) {
  return storageClass(name, { provisioner: "kubernetes.io/no-provisioner" });
}

export function volumeClaim(name, storageClassName, { size = "1Gi", metadata, status, ...spec } = {}) {
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name, ...metadata },
    spec: {
      storageClassName,
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: size } },
      ...spec,
    },
    status,
  };
}

/** `on` is the name of the one node that reaches it. */
export function volume(
  name,
  storageClassName,
  { size = "1Gi", on, driver = DISK_DRIVER, labels, ...spec } = {},
) {
  return {
    apiVersion: "v1",
    kind: "PersistentVolume",
    metadata: { name, labels },
    spec: {
      storageClassName,
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: size },
      csi: { driver, volumeHandle: name },
      nodeAffinity: on && { required: labelled("kubernetes.io/hostname", on) },
      ...spec,
    },
  };
}

export function attachLimit(node, count, driver = DISK_DRIVER) {
  const drivers = [{ name: driver, nodeID: node, allocatable: { count } }];
  return { apiVersion: STORAGE, kind: "CSINode", metadata: { name: node }, spec: { drivers } };
}

export function capacityDriver(name = DISK_DRIVER) {
  return { apiVersion: STORAGE, kind: "CSIDriver", metadata: { name }, spec: { storageCapacity: true } };
}

export function storageCapacity(storageClassName, node, capacity, more = {}) {
  const nodeTopology = { matchLabels: { "kubernetes.io/hostname": node } };
  const metadata = { name: `${storageClassName}-${node}` };
  return {
    apiVersion: STORAGE,
    kind: "CSIStorageCapacity",
    metadata,
    storageClassName,
    nodeTopology,
    capacity,
    ...more,
  };
}

/** Options for a pod. */
export function mounting(...claims) {
  return { volumes: claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })) };
}

export function scratchVolume(storageClassName) {
  const { spec } = volumeClaim("", storageClassName);
  return { volumes: [{ name: "scratch", ephemeral: { volumeClaimTemplate: { spec } } }] };
}

export function cel(...expressions) {
  return expressions.map((expression) => ({ cel: { expression } }));
}

export function deviceClass(name = "gpu", driver = GPU_DRIVER, more = {}) {
  const spec = { selectors: cel(`device.driver == "${driver}"`), ...more };
  return { apiVersion: DEVICES, kind: "DeviceClass", metadata: { name }, spec };
}

/** `devices` is a number, or each device's attributes as plain values, with `memory` as its capacity. */
export function slice(
  nodeName,
  devices,
  { driver = GPU_DRIVER, name = `${nodeName}-${driver}`, ...spec } = {},
) {
  const typed = (value) =>
    typeof value === "object" ? value : { [typeof value === "number" ? "int" : "string"]: value };
  const list = typeof devices === "number" ? Array.from({ length: devices }, () => ({})) : devices;
  return {
    apiVersion: DEVICES,
    kind: "ResourceSlice",
    metadata: { name },
    spec: {
      driver,
      nodeName,
      pool: { name: nodeName ?? name, generation: 1, resourceSliceCount: 1 },
      devices: list.map(({ memory, more, ...attributes }, index) => ({
        name: `gpu-${index}`,
        attributes: Object.fromEntries(
          Object.entries(attributes).flatMap(([key, value]) =>
            value === undefined ? [] : [[key, typed(value)]],
          ),
        ),
        capacity: memory && { memory: { value: memory } },
        ...more,
      })),
      ...spec,
    },
  };
}

/** Each request is an `exactly`, or a list of alternatives. */
function deviceSpec(requests, more) {
  const option = (given) => ({ deviceClassName: "gpu", ...given });
  const named = requests.map((request, index) =>
    Array.isArray(request)
      ? {
          name: `r${index}`,
          firstAvailable: request.map((it, place) => ({ name: `o${place}`, ...option(it) })),
        }
      : { name: `r${index}`, exactly: option(request) },
  );
  return { devices: { requests: named, ...more } };
}

export function deviceClaim(name, requests = [{}], { status, ...more } = {}) {
  return {
    apiVersion: DEVICES,
    kind: "ResourceClaim",
    metadata: { name },
    spec: deviceSpec(requests, more),
    status,
  };
}

export function claimTemplate(name, requests = [{}], more = {}) {
  const spec = { spec: deviceSpec(requests, more) };
  return { apiVersion: DEVICES, kind: "ResourceClaimTemplate", metadata: { name }, spec };
}

/** The status of a claim whose first request has these devices of a node. */
export function allocated(node, indexes, driver = GPU_DRIVER) {
  const results = indexes.map((index) => ({
    request: "r0",
    driver,
    pool: node,
    device: `gpu-${index}`,
  }));
  const matchFields = [{ key: "metadata.name", operator: "In", values: [node] }];
  return { allocation: { devices: { results }, nodeSelector: { nodeSelectorTerms: [{ matchFields }] } } };
}

/** Options for a pod. */
export function claiming(resourceClaimName) {
  return { gpus: 0, resourceClaims: [{ name: "devices", resourceClaimName }] };
}

export function fromTemplate(resourceClaimTemplateName) {
  return { gpus: 0, resourceClaims: [{ name: "devices", resourceClaimTemplateName }] };
}
