/** Generated placement questions. Each is a small cluster of its own: may its probe pod go on its first node? */

import fc from "fast-check";
import { CLAIM_TOPICS } from "./claim-cases.js";
import { GPU, node } from "./objects.js";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const OTHER_NAMESPACE = "other";

const oneOf = fc.constantFrom;
const sometimes = <T>(value: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary: value, weight: 1 }, { arbitrary: fc.constant(undefined), weight: oneIn - 1 });
const few = <T>(item: fc.Arbitrary<T>, maxLength = 2) => fc.array(item, { minLength: 1, maxLength });

const nodeTest = fc.oneof(
  fc.record({ key: oneOf("disk"), operator: oneOf("In", "NotIn"), values: few(oneOf("ssd", "hdd")) }),
  fc.record({ key: oneOf("disk", "rank"), operator: oneOf("Exists", "DoesNotExist") }),
  fc.record({ key: oneOf("rank"), operator: oneOf("Gt", "Lt"), values: few(oneOf("2", "10"), 1) }),
);
const nodeSelector = fc.record({ nodeSelectorTerms: few(fc.record({ matchExpressions: few(nodeTest) })) });
const effect = oneOf("NoSchedule", "NoExecute", "PreferNoSchedule");
const taintKey = oneOf("team", "node.kubernetes.io/unschedulable");
const toleration = fc.oneof(
  fc.record({ key: taintKey, value: oneOf("a", "b"), effect: sometimes(effect, 2) }),
  fc.record({ key: sometimes(taintKey, 2), operator: oneOf("Exists"), effect: sometimes(effect, 2) }),
);
const labels = fc.record({ app: oneOf("web", "db") }, { requiredKeys: [] });
const podTest = fc.oneof(
  fc.record({ key: oneOf("app"), operator: oneOf("In", "NotIn"), values: few(oneOf("web", "db"), 1) }),
  fc.record({ key: oneOf("app"), operator: oneOf("Exists", "DoesNotExist") }),
);
const port = fc.record({
  containerPort: oneOf(80),
  hostPort: oneOf(80, 80, 81),
  protocol: oneOf("TCP", "TCP", "UDP"),
  hostIP: oneOf(undefined, "0.0.0.0", "10.0.0.1", "10.0.0.2"),
});
const resources = fc.record({
  requests: fc.record({ cpu: oneOf("0", "500m", "1", "1500m", "2"), memory: oneOf("0", "1G", "1Gi", "2Gi") }),
  limits: sometimes(fc.record({ [GPU]: oneOf("1", "2") }), 4),
});

const podTerm = (id: string) =>
  fc.record({
    topologyKey: oneOf("kubernetes.io/hostname", "zone"),
    labelSelector: fc.record({ matchLabels: fc.constant({ case: id }), matchExpressions: few(podTest, 1) }),
    namespaces: sometimes(few(oneOf("default", OTHER_NAMESPACE)), 4),
    namespaceSelector: sometimes(
      oneOf({}, { matchLabels: { "kubernetes.io/metadata.name": OTHER_NAMESPACE } }),
      4,
    ),
  });

const nodeOptions = (id: string) =>
  fc.record({
    labels: fc.record({
      zone: oneOf(`${id}-a`, `${id}-a`, `${id}-b`, undefined),
      disk: oneOf("ssd", "hdd", undefined),
      rank: oneOf("1", "3", "11", "high", undefined),
    }),
  });

/** Each topic varies only what it is about, or nearly every answer would be no. */
const TOPICS = {
  requests: () => ({
    probe: fc.record({
      containers: few(fc.record({ resources })),
      initContainers: few(fc.record({ resources, restartPolicy: oneOf("Always", undefined) }), 3),
      runtimeClassName: sometimes(oneOf("sandbox"), 3),
    }),
    resident: fc.record({ containers: few(fc.record({ resources }), 1) }),
    target: fc.record({ podSlots: oneOf("2", "110", "110") }),
  }),
  "node selectors and affinity": () => ({
    probe: fc.record({
      nodeSelector: sometimes(oneOf({ disk: "ssd" }, { rank: "3" }), 5),
      affinity: fc.record({ nodeAffinity: fc.record({ [REQUIRED]: nodeSelector }) }),
    }),
  }),
  "taints and cordons": () => ({
    probe: fc.record({ tolerations: few(toleration) }),
    target: fc.record({
      taints: few(fc.record({ key: oneOf("team"), value: oneOf("a", undefined), effect }), 1),
      unschedulable: sometimes(oneOf(true), 3),
    }),
  }),
  "host ports": () => {
    const spec = fc.record({ containers: few(fc.record({ ports: few(port, 1) }), 1) });
    return { probe: spec, resident: spec };
  },
  "pod affinity": (id: string) => ({
    probe: fc.record({ affinity: fc.record({ podAffinity: fc.record({ [REQUIRED]: few(podTerm(id)) }) }) }),
  }),
  "pod anti-affinity, also the residents'": (id: string) => {
    const podAntiAffinity = sometimes(fc.record({ [REQUIRED]: few(podTerm(id)) }), 2);
    const spec = fc.record({ affinity: fc.record({ podAntiAffinity }) });
    return { probe: spec, resident: spec };
  },
  volumes: (id: string) => ({
    probe: fc.constant({ volumes: [{ name: "data", persistentVolumeClaim: { claimName: id } }] }),
    volume: fc.record({ nodeAffinity: fc.record({ required: nodeSelector }) }),
  }),
};

export const topics = [...Object.keys(TOPICS), ...Object.keys(CLAIM_TOPICS)];

function podIn(id: string, name: string, meta, spec) {
  const named = (containers, prefix: string) =>
    containers?.map((container, index) => ({ name: `${prefix}-${index}`, image: "probe", ...container }));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: meta.namespace, labels: { case: id, ...meta.labels } },
    spec: {
      ...spec,
      containers: named(spec.containers ?? [{}], "main"),
      initContainers: named(spec.initContainers, "init"),
    },
  };
}

function boundVolume(id: string, spec: object) {
  const size = { storage: "1Gi" };
  const accessModes = ["ReadWriteOnce"];
  return [
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: id },
      spec: { ...spec, accessModes, capacity: size, nfs: { server: "storage.example", path: "/" } },
    },
    {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: id },
      spec: { accessModes, resources: { requests: size }, volumeName: id },
    },
  ];
}

function draw<T>(arbitrary: fc.Arbitrary<T>, seed: number) {
  return fc.sample(arbitrary, { seed, numRuns: 1, unbiased: true })[0];
}

/** The probe is named `id`, and waits for the default scheduler. */
export function generateCase(topic: string, id: string, seed: number) {
  if (CLAIM_TOPICS[topic]) return draw(CLAIM_TOPICS[topic](id), seed);
  const { probe, resident = fc.constant({}), target = fc.constant({}), volume } = TOPICS[topic](id);
  const meta = fc.record({ labels, namespace: oneOf("default", "default", "default", OTHER_NAMESPACE) });
  const parts = fc.record({
    probe,
    meta,
    target,
    volume: volume ?? fc.constant(undefined),
    nodes: fc.tuple(nodeOptions(id), nodeOptions(id)),
    residents: few(fc.record({ meta, spec: resident, node: oneOf(0, 0, 1) }), 3),
  });
  const drawn = draw(parts, seed);

  const { podSlots = "110", ...targetSpec } = drawn.target;
  const nodes = drawn.nodes.map((options, index) =>
    node(`${id}-${index}`, { cpu: 5, gpus: 4, ...options, ...(index === 0 && targetSpec) }),
  );
  Object.assign(nodes[0].status.allocatable, { memory: "6Gi", pods: podSlots });
  const residents = drawn.residents.map((it, index) =>
    podIn(id, `${id}-resident-${index}`, it.meta, { ...it.spec, nodeName: `${id}-${it.node}` }),
  );
  const nodeSelector = { ...drawn.probe.nodeSelector, "kubernetes.io/hostname": `${id}-0` };
  return [
    ...nodes,
    ...residents,
    ...(drawn.volume ? boundVolume(id, drawn.volume) : []),
    podIn(
      id,
      id,
      { ...drawn.meta, ...(drawn.volume && { namespace: "default" }) },
      { ...drawn.probe, nodeSelector },
    ),
  ];
}
