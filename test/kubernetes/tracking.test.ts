/** The model redoes only what a change touches. That must come to the same as reading the cluster afresh. */

import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine } from "../../src/engine/index.js";
import { Cluster } from "../../src/kubernetes/cluster/cluster.js";
import { keyOf, resourceOf } from "../../src/kubernetes/objects/kinds.js";
import {
  allocated,
  attachLimit,
  capacityDriver,
  claiming,
  deviceClaim,
  deviceClass,
  mounting,
  slice,
  storageCapacity,
  storageClass,
  volume,
  volumeClaim,
} from "./support/claims.js";
import { node, pod, queue } from "./support/objects.js";
import { NOW, running } from "./support/plan.js";

const spread = { topologyKey: "zone", labelSelector: { matchLabels: { app: "web" } } };
const rack = { annotations: { "headway/required-topology": "zone" } };
const web = { labels: { app: "web" } };
const podVariants = (name: string) =>
  [
    mounting("data"),
    mounting("logs"),
    claiming("x"),
    claiming("y"),
    rack,
    web,
    { ...web, topologySpreadConstraints: [spread] },
  ].flatMap((options) => [
    pod(name, options),
    pod(name, { ...options, ...running("n1") }),
    pod(name, { ...options, ...running("n2"), schedulerName: "other" }),
  ]);

/** Several versions of each of a few objects. */
const OBJECTS = [
  ...["n1", "n2"].flatMap((name) => [
    node(name, { gpus: 1 }),
    node(name, { gpus: 1, labels: { zone: name } }),
    node(name, { unschedulable: true }),
    ...[0, 1].map((count) => attachLimit(name, count)),
    ...[1, 2].map((count) => slice(name, count)),
    storageCapacity("ssd", name, "9Gi"),
  ]),
  ...[undefined, ["n2"]].map((zones) => storageClass("ssd", { zones })),
  capacityDriver(),
  ...["data", "logs"].flatMap((name) => [
    volumeClaim(name, "ssd"),
    volumeClaim(name, "ssd", { volumeName: "v" }),
  ]),
  volume("v", "ssd", { on: "n1" }),
  volume("v", "ssd", { claimRef: { name: "data" } }),
  deviceClass(),
  deviceClass("gpu", "other.example.com"),
  ...["x", "y"].flatMap((name, index) => [
    deviceClaim(name),
    deviceClaim(name, [{}], { status: allocated("n1", [index]) }),
  ]),
  queue("default", { capability: { "deviceclass/gpu": "1" } }),
];

function newCluster() {
  const engine = new Engine();
  const jobListener = { changed() {}, dropped() {}, awaitsOwner() {} };
  const cluster = new Cluster({
    engine,
    schedulerNames: ["headway"],
    now: () => NOW,
    watchingSince: NOW,
    jobListener,
    queueChanged() {},
  });
  const place = ({ kind, metadata: { name } }) =>
    [kind, keyOf({ name, namespace: resourceOf(kind).global ? undefined : "default" })] as const;
  return { engine, cluster, place };
}

/** Whether the probe starts, or else why not. */
function verdict({ engine, cluster }) {
  cluster.flush(NOW);
  const starts = engine.pass(NOW).starts.some(({ job }) => job === "default/probe");
  return starts || engine.standing("default/probe")?.reason.code;
}

test("after any changes, a pod fits just where it would in a cluster that was read afresh", () => {
  const residents = ["a", "b"].flatMap(podVariants).filter(({ spec }) => spec.nodeName);
  const change = fc.record({
    object: fc.oneof(
      { arbitrary: fc.constantFrom(...OBJECTS), weight: 6 },
      { arbitrary: fc.constantFrom(...residents), weight: 1 },
    ),
    isRemoval: fc.constantFrom(false, false, false, true),
  });
  const probes = fc.constantFrom(...podVariants("probe").filter(({ spec }) => !spec.nodeName));
  const verdicts = new Set();
  const property = fc.property(
    probes,
    fc.array(change, { minLength: 50, maxLength: 70 }),
    (probe, changes) => {
      const [followed, afresh] = [newCluster(), newCluster()];
      const stored = new Map();
      for (const [index, { object: given, isRemoval }] of [
        { object: probe, isRemoval: false },
        ...changes,
      ].entries()) {
        // A pod's spec never changes, so each version is another pod.
        const object = {
          ...given,
          metadata: { ...given.metadata, uid: given.kind === "Pod" ? `pod-${index}` : undefined },
        };
        const [kind, key] = followed.place(object);
        if (isRemoval) followed.cluster.remove(kind, key);
        else followed.cluster.set(kind, key, object);
        stored.set(`${kind} ${key}`, isRemoval ? undefined : object);
        followed.cluster.flush(NOW);
      }
      for (const object of [...stored.values()].filter(Boolean))
        afresh.cluster.set(...afresh.place(object), object);
      const expected = verdict(afresh);
      verdicts.add(expected);
      expect(verdict(followed)).toBe(expected);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect([...verdicts]).toEqual(expect.arrayContaining([true, "Dependency", "Oversized", "Resources"]));
});
