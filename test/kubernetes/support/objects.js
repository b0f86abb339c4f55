// Builders for the objects that the tests and the benchmark put into a cluster or a snapshot.

export const GPU = "nvidia.com/gpu";
export const VOLCANO = "scheduling.volcano.sh/v1beta1";

const CLUSTER_SCOPED = [
  "Node",
  "Namespace",
  "Queue",
  "PriorityClass",
  "PersistentVolume",
  "StorageClass",
  "CSIDriver",
  "CSINode",
  "DeviceClass",
  "ResourceSlice",
  "HyperNode",
  "CustomResourceDefinition",
];

/** The collection that an object belongs in. */
export function pathOfObject({ apiVersion, kind, metadata }) {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  const namespace = CLUSTER_SCOPED.includes(kind) ? "" : `/namespaces/${metadata.namespace ?? "default"}`;
  return `${root}${namespace}/${kind.toLowerCase().replace(/s$/, "se").replace(/y$/, "ie")}s`;
}

export function node(name, { gpus = 8, cpu = 64, labels = {}, ...spec } = {}) {
  const allocatable = { cpu: String(cpu), memory: "512Gi", pods: "110", [GPU]: String(gpus) };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { "kubernetes.io/hostname": name, ...labels } },
    spec,
    status: { allocatable, capacity: allocatable, conditions: [{ type: "Ready", status: "True" }] },
  };
}

/** Options that it doesn't know go into the pod's spec. */
export function pod(name, options = {}) {
  const {
    gpus = 1,
    cpu = 1,
    group,
    queue,
    namespace,
    labels,
    annotations,
    ports,
    status,
    metadata,
    ...spec
  } = options;
  const limits = gpus > 0 ? { [GPU]: String(gpus) } : undefined;
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: {
      name,
      namespace,
      labels,
      annotations: {
        ...(group && { "scheduling.k8s.io/group-name": group }),
        ...(queue && { "scheduling.volcano.sh/queue-name": queue }),
        ...annotations,
      },
      ...metadata,
    },
    spec: {
      schedulerName: "headway",
      containers: [
        { name: "main", image: "trainer", ports, resources: { requests: { cpu: String(cpu) }, limits } },
      ],
      ...spec,
    },
    status,
  };
}

export function podGroup(name, { metadata, status, ...spec } = {}) {
  return { apiVersion: VOLCANO, kind: "PodGroup", metadata: { name, ...metadata }, spec, status };
}

/** Pods NAME-0, NAME-1 and so on, in the PodGroup NAME. */
export function podsOf(name, count, options = {}) {
  return Array.from({ length: count }, (_, index) => pod(`${name}-${index}`, { ...options, group: name }));
}

export function gang(name, size, { queue, priorityClassName, minMember = size, ...options } = {}) {
  return [podGroup(name, { minMember, queue, priorityClassName }), ...podsOf(name, size, options)];
}

export function queue(name, { strategy, annotations, status, ...spec } = {}) {
  const all = { ...(strategy && { "volcano.sh/dequeue-strategy": strategy }), ...annotations };
  return { apiVersion: VOLCANO, kind: "Queue", metadata: { name, annotations: all }, spec, status };
}

export function priorityClass(name, value, more = {}) {
  return { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name }, value, ...more };
}

export function batchJob(name, size, options = {}) {
  const { metadata, spec } = pod(name, { ...options, restartPolicy: "Never" });
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, annotations: { "scheduling.volcano.sh/group-min-member": String(size) } },
    spec: {
      parallelism: size,
      completions: size,
      template: { metadata: { annotations: metadata.annotations }, spec },
    },
  };
}

export function volcanoJob(name, { phase, ...spec } = {}) {
  const template = { spec: { containers: [{ name: "main", image: "trainer" }] } };
  return {
    apiVersion: "batch.volcano.sh/v1alpha1",
    kind: "Job",
    metadata: { name },
    spec: { schedulerName: "headway", tasks: [{ name: "main", replicas: 1, template }], ...spec },
    status: { state: { phase } },
  };
}

/** The metadata of an object that `owner` controls. */
export function ownedBy({ apiVersion, kind, metadata: { name, uid } }) {
  return { ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
}
