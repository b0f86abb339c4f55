/** Generated questions on spread rules, volumes and devices. Each has nodes, classes and drivers of its own. */

import fc from "fast-check";
import {
  allocated,
  attachLimit,
  capacityDriver,
  cel,
  claimTemplate,
  deviceClaim,
  deviceClass,
  fromTemplate,
  mounting,
  scratchVolume,
  slice,
  storageCapacity,
  storageClass,
  volume,
  volumeClaim,
} from "./claims.js";
import { node, pod } from "./objects.js";

const oneOf = fc.constantFrom;
const upTo = <T>(maxLength: number, item: fc.Arbitrary<T>, minLength = 0) =>
  fc.array(item, { minLength, maxLength });
const size = oneOf("1Gi", "1Gi", "5Gi");

function podIn(id: string, name: string, options: object) {
  return pod(name, { gpus: 0, schedulerName: "default-scheduler", nodeSelector: { case: id }, ...options });
}

function nodeIn(id: string, index: number, options = {}) {
  return node(`${id}-${index}`, { ...options, labels: { case: id, ...options.labels } });
}

function spread(id: string) {
  const constraint = (topologyKey: string) =>
    fc.record({
      topologyKey: oneOf(topologyKey),
      whenUnsatisfiable: oneOf("DoNotSchedule"),
      maxSkew: oneOf(1, 1, 2),
      minDomains: oneOf(undefined, undefined, 3),
      labelSelector: oneOf({ matchLabels: { app: "web" } }, { matchLabels: { case: id } }),
      matchLabelKeys: oneOf(undefined, undefined, ["release"]),
      nodeAffinityPolicy: oneOf(undefined, "Ignore"),
      nodeTaintsPolicy: oneOf(undefined, "Honor"),
    });
  const labels = fc.record({
    case: oneOf(id),
    app: oneOf("web", "web", "db"),
    release: oneOf("1", "1", "2"),
  });
  const [zone, rack] = [`${id}-zone`, `${id}-rack`];
  const nodeOptions = fc.record({
    labels: fc.record({
      [zone]: oneOf("a", "a", "b", "b", "c", undefined),
      [rack]: oneOf("1", "2"),
      case: oneOf(id, id, "elsewhere"),
    }),
    taints: oneOf(undefined, undefined, [{ key: "team", effect: "NoSchedule" }]),
  });
  const parts = fc.record({
    nodes: upTo(4, nodeOptions, 3),
    residents: upTo(
      5,
      fc.record({ labels, on: oneOf(0, 0, 0, 1, 2), namespace: oneOf("default", "default", "other") }),
      2,
    ),
    labels,
    constraints: fc.oneof(fc.tuple(constraint(zone)), fc.tuple(constraint(zone), constraint(rack))),
  });
  // Only the first node has a GPU. A selector for it would leave the others out of the count.
  return parts.map(({ nodes: [first, ...others], residents, labels, constraints }) => [
    nodeIn(id, 0, { labels: { ...first.labels, case: id } }),
    ...others.map((options, index) => nodeIn(id, index + 1, { ...options, gpus: 0 })),
    ...residents.map(({ on, ...options }, index) =>
      podIn(id, `${id}-resident-${index}`, { ...options, nodeName: `${id}-${on}` }),
    ),
    podIn(id, id, { gpus: 1, labels, topologySpreadConstraints: constraints }),
  ]);
}

function newVolumes(id: string) {
  const driver = `${id}.example.com`;
  const parts = fc.record({
    zones: oneOf(undefined, ["a"], ["a", "b"], ["c"]),
    reportsCapacity: fc.boolean(),
    capacities: upTo(2, fc.record({ capacity: size, maximumVolumeSize: oneOf(undefined, "2Gi") })),
    size,
    isEphemeral: fc.boolean(),
    limits: fc.tuple(oneOf(undefined, 1, 2, 3), oneOf(0, 1)),
    attached: oneOf(0, 1, 2),
  });
  return parts.map(({ zones, reportsCapacity, capacities, size, isEphemeral, limits, attached }) => [
    ...["a", "b"].map((zone, index) => nodeIn(id, index, { labels: { zone } })),
    ...limits.flatMap((count, index) =>
      count === undefined ? [] : attachLimit(`${id}-${index}`, count, driver),
    ),
    storageClass(id, { zones, provisioner: driver }),
    ...(reportsCapacity ? [capacityDriver(driver)] : []),
    ...capacities.map(({ capacity, ...more }, index) =>
      storageCapacity(id, `${id}-${index}`, capacity, more),
    ),
    ...Array.from({ length: attached }, (_, index) => `${id}-old-${index}`).flatMap((name) => [
      volume(name, id, { driver, claimRef: { namespace: "default", name } }),
      volumeClaim(name, id, { volumeName: name }),
      ...["x", "y"].map((user) => podIn(id, `${name}-${user}`, { ...mounting(name), nodeName: `${id}-0` })),
    ]),
    ...(isEphemeral ? [] : [volumeClaim(id, id, { size })]),
    podIn(id, id, isEphemeral ? scratchVolume(id) : mounting(id)),
  ]);
}

function readyMadeVolumes(id: string) {
  const volumeMode = oneOf(undefined, undefined, undefined, undefined, "Block");
  const offer = fc.record({
    size: oneOf("1Gi", "5Gi", "5Gi"),
    volumeMode,
    on: oneOf(`${id}-0`, `${id}-0`, `${id}-1`, undefined),
    labels: fc.record({ speed: oneOf("fast", "slow") }),
    accessModes: oneOf(["ReadWriteOnce"], ["ReadWriteOnce", "ReadWriteMany"]),
  });
  const wish = fc.record({
    size,
    volumeMode,
    selector: oneOf(undefined, undefined, { matchLabels: { speed: "fast" } }),
    accessModes: oneOf(["ReadWriteOnce"], ["ReadWriteOnce"], ["ReadWriteMany"]),
  });
  const provisioner = oneOf(
    { provisioner: "kubernetes.io/no-provisioner" },
    { zones: ["b"] },
    { zones: ["c"] },
  );
  return fc
    .tuple(upTo(4, offer, 1), upTo(2, wish, 1), provisioner)
    .map(([offers, wishes, options]) => [
      ...["a", "b"].map((zone, index) => nodeIn(id, index, { labels: { zone } })),
      storageClass(id, options),
      ...offers.map((it, index) => volume(`${id}-${index}`, id, it)),
      ...wishes.map((it, index) => volumeClaim(`${id}-${index}`, id, it)),
      podIn(id, id, mounting(...wishes.map((_, index) => `${id}-${index}`))),
    ]);
}

function devices(id: string) {
  const driver = `${id}.example.com`;
  const [attributes, capacity] = ["attributes", "capacity"].map((field) => `device.${field}["${driver}"]`);
  const device = fc.record({
    model: oneOf("a100", "h100", "h100"),
    numa: oneOf(0, 1, undefined),
    firmware: fc.record({ version: oneOf("1.9.0", "1.10.0", "1.10.0-rc.1") }),
    memory: oneOf("40Gi", "80Gi", "80G"),
  });
  const expression = oneOf(
    `${attributes}.model == "h100"`,
    `${attributes}.model.matches("(?i)^[A-C]1")`,
    `has(${attributes}.numa) && ${attributes}.numa < 1`,
    `${attributes}.?numa.orValue(1) in [1, 2]`,
    `!has(device.attributes["other.example.com"].model)`,
    `${capacity}.memory.compareTo(quantity("80Gi")) >= 0`,
    `cel.bind(gpu, ${attributes}, gpu.firmware.isGreaterThan(semver("1.9.5")))`,
  );
  const option = fc
    .tuple(upTo(1, expression), oneOf({}, {}, { count: 2 }, { allocationMode: "All" }))
    .map(([expressions, amount]) => ({ deviceClassName: id, selectors: cel(...expressions), ...amount }));
  const parts = fc.record({
    slices: fc.tuple(upTo(4, device, 2), upTo(2, device)),
    requests: upTo(2, fc.oneof(option, option, upTo(2, option, 2)), 1),
    constraints: oneOf(
      undefined,
      undefined,
      [{ matchAttribute: `${driver}/numa` }],
      [{ matchAttribute: `${driver}/model` }],
    ),
    isOneTaken: oneOf(false, false, true),
  });
  return parts.map(({ slices, requests, constraints, isOneTaken }) => [
    ...slices.flatMap((list, index) => [nodeIn(id, index), slice(`${id}-${index}`, list, { driver })]),
    deviceClass(id, driver),
    ...(isOneTaken
      ? [deviceClaim(`${id}-taken`, [{ deviceClassName: id }], { status: allocated(`${id}-0`, [0], driver) })]
      : []),
    // Where all of a node's devices break a constraint, kube-scheduler gives an error and no answer.
    claimTemplate(id, requests, requests.flat().some((it) => it.allocationMode) ? {} : { constraints }),
    podIn(id, id, fromTemplate(id)),
  ]);
}

/** Each gives the objects of a case whose probe is named `id`, and waits for the default scheduler. */
export const CLAIM_TOPICS = {
  "topology spread": spread,
  "volumes to be made, and attach limits": newVolumes,
  "ready-made volumes": readyMadeVolumes,
  "device claims": devices,
};
