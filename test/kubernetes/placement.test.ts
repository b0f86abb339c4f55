import { beforeAll, describe, expect, test } from "vitest";
import { until } from "../support/server.js";
import { noControlPlane, TestCluster } from "./support/cluster.js";
import { gang, node, pod } from "./support/objects.js";
import { generateCase, OTHER_NAMESPACE, topics } from "./support/placement-cases.js";
import { planOf, planText } from "./support/plan.js";

const CASES_PER_TOPIC = Number(process.env.PLACEMENT_CASES ?? 40);
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

describe.skipIf(noControlPlane)("on generated pods and nodes, Headway agrees with kube-scheduler", () => {
  const cluster = new TestCluster();
  const cases = topics.flatMap((topic, topicIndex) =>
    Array.from({ length: CASES_PER_TOPIC }, (_, index) => {
      const id = `case-${topicIndex}-${index}`;
      return { topic, id, objects: generateCase(topic, id, 1000 * index + topicIndex) };
    }),
  );
  let ours: string[];
  let theirs: string[];

  beforeAll(async () => {
    const { plane } = cluster;
    await cluster.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: OTHER_NAMESPACE } });
    await plane.addServiceAccount(OTHER_NAMESPACE);
    const sandbox = { metadata: { name: "sandbox" }, handler: "vm", overhead: { podFixed: { cpu: "750m" } } };
    await plane.call("POST", "/apis/node.k8s.io/v1/runtimeclasses", sandbox);
    const objects = cases.flatMap((it) => it.objects);
    await plane.createAll(objects);
    for (const { metadata } of objects.filter(({ kind }) => kind === "PersistentVolumeClaim")) {
      const path = `/api/v1/namespaces/default/persistentvolumeclaims/${metadata.name}/status`;
      await plane.call("PATCH", path, { status: { phase: "Bound" } });
    }

    const paths = ["namespaces", "nodes", "pods", "persistentvolumes", "persistentvolumeclaims"];
    const lists = await Promise.all(paths.map((path) => cluster.get(`/api/v1/${path}`)));
    const { bound, warnings } = planText(JSON.stringify(lists), "default-scheduler");
    expect(warnings).toEqual([]);
    ours = bound;

    plane.startKubeScheduler();
    const isDecided = ({ spec, status }) =>
      spec.nodeName || status.conditions?.[0]?.reason === "Unschedulable";
    await until(async () => (await cluster.pods()).every(isDecided), "kube-scheduler", 150_000);
    theirs = await cluster.bound();
  });

  test.each(topics)("on %s", (topic) => {
    const asked = cases.filter((it) => it.topic === topic);
    for (const { id, objects } of asked) {
      expect(ours.includes(id), `whether ${id} fits in ${JSON.stringify(objects)}`).toBe(theirs.includes(id));
    }
    const fitting = asked.filter(({ id }) => theirs.includes(id)).length;
    expect(Math.min(fitting, asked.length - fitting), "the rarer answer").toBeGreaterThanOrEqual(5);
  });
});

describe("pods that are placed in one pass see each other", () => {
  const nodes = [node("a1", { labels: { zone: "a" } }), node("b1", { labels: { zone: "b" } })];
  const ownKind = (topologyKey: string) => ({
    [REQUIRED]: [{ topologyKey, labelSelector: { matchLabels: { app: "train" } } }],
  });
  const nodesOf = ({ placed }) => Object.values(placed).sort();

  test.each([
    ["anti-affinity", { affinity: { podAntiAffinity: ownKind("zone") } }],
    ["a host port", { ports: [{ containerPort: 80, hostPort: 80 }] }],
    ["the host's network", { hostNetwork: true, ports: [{ containerPort: 80 }] }],
  ])("%s spreads a gang, and stops one that is too large", (_, options) => {
    const train = (size: number) => gang("train", size, { labels: { app: "train" }, ...options });
    expect(nodesOf(planOf(nodes, train(2)))).toEqual(["a1", "b1"]);
    expect(planOf(nodes, train(3)).bound).toEqual([]);
  });

  test("affinity keeps a gang in one zone, and finds the zone that has room for all of it", () => {
    const train = gang("train", 2, {
      gpus: 8,
      labels: { app: "train" },
      affinity: { podAffinity: ownKind("zone") },
    });
    expect(planOf(nodes, train).bound).toEqual([]);
    expect(nodesOf(planOf(nodes, node("b2", { labels: { zone: "b" } }), train))).toEqual(["b1", "b2"]);
  });
});

describe("a pod that cannot be placed says why", () => {
  const claim = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
  const spread = (whenUnsatisfiable: string) => ({
    topologySpreadConstraints: [{ whenUnsatisfiable, topologyKey: "zone" }],
  });

  test.each([
    ["Unsupported", "topologySpreadConstraints", [pod("p", spread("DoNotSchedule"))]],
    ["Unsupported", "resourceClaims", [pod("p", { resourceClaims: [{ name: "gpu" }] })]],
    ["Unsupported", "inline iscsi", [pod("p", { volumes: [{ name: "disk", iscsi: { lun: 0 } }] })]],
    [
      "Unsupported",
      "shared GPU",
      [pod("p", { containers: [{ resources: { limits: { "volcano.sh/vgpu-number": 1 } } }] })],
    ],
    ["Dependency", "data, which does not exist", [pod("p", claim)]],
    ["Oversized", "1 of 1 do not match its node selector", [pod("p", { nodeSelector: { gpu: "h100" } })]],
    ["Oversized", "taint team", [pod("p"), node("n1", { taints: [{ key: "team", effect: "NoSchedule" }] })]],
  ])("%s: %s", (code, text, objects) => {
    expect(planOf(node("n1"), objects).reasons.p).toMatchObject({
      code,
      message: expect.stringContaining(text),
    });
  });

  test("but a soft constraint keeps nothing waiting", () => {
    expect(planOf(node("n1"), pod("p", spread("ScheduleAnyway"))).bound).toEqual(["p"]);
  });
});
