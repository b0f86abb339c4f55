import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { pathOf } from "../../src/kubernetes/objects/kinds.js";
import { until } from "../support/server.js";
import { DEVICE_CLAIMS, SELECTED_NODE } from "./support/claims.js";
import { noControlPlane, TestCluster } from "./support/cluster.js";
import { gang, node, pod } from "./support/objects.js";
import { generateCase, OTHER_NAMESPACE, topics } from "./support/placement-cases.js";
import { planOf, planText } from "./support/plan.js";

const CASES_PER_TOPIC = Number(process.env.PLACEMENT_CASES ?? 40);
const POLL_MS = 1000;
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
    for (const { metadata, status } of objects.filter((it) => it.kind === "ResourceClaim")) {
      await plane.call("PATCH", `${DEVICE_CLAIMS}/${metadata.name}/status`, { status });
    }
    plane.startControllers("persistentvolume-binder,ephemeral-volume,resourceclaim-controller");
    const snapshot = await until(settledSnapshot, "the controllers", 150_000);
    const { bound, warnings } = planText(JSON.stringify(snapshot), "default-scheduler");
    expect(warnings).toEqual([]);
    ours = bound;

    plane.startKubeScheduler();
    theirs = await until(placedByKubeScheduler, "kube-scheduler", 150_000);
  }, 400_000);

  /** Undefined until the controllers have made the pods' claims, and bound those that name a volume. */
  async function settledSnapshot() {
    await sleep(POLL_MS);
    const [pods, claims, volumes] = await Promise.all(
      ["pods", "persistentvolumeclaims", "persistentvolumes"].map((path) => cluster.get(`/api/v1/${path}`)),
    );
    const hasItsClaims = ({ metadata, spec, status }) =>
      (!spec.resourceClaims || status.resourceClaimStatuses) &&
      (!spec.volumes?.[0].ephemeral ||
        claims.items.some((it) => it.metadata.name === `${metadata.name}-scratch`));
    const isSettled =
      pods.items.every(hasItsClaims) &&
      claims.items.every(({ spec, status }) => !spec.volumeName || status.phase === "Bound") &&
      volumes.items.every(({ status }) => status.phase !== "Pending");
    if (!isSettled) return undefined;
    const kinds = ["Namespace", "Node", "StorageClass", "CSIDriver", "CSINode", "CSIStorageCapacity"];
    const others = [...kinds, "DeviceClass", "ResourceSlice", "ResourceClaim"].map((it) =>
      cluster.get(pathOf(it)),
    );
    return [pods, claims, volumes, ...(await Promise.all(others))];
  }

  /** Nobody makes volumes here, so a pod for which one was asked counts as placed. */
  async function placedByKubeScheduler() {
    await sleep(POLL_MS);
    const { items: claims } = await cluster.get("/api/v1/persistentvolumeclaims");
    const asked = claims.filter(({ metadata }) => metadata.annotations?.[SELECTED_NODE]);
    const isPlaced = ({ metadata, spec }) =>
      spec.nodeName || asked.some((claim) => `${claim.metadata.name}-`.startsWith(`${metadata.name}-`));
    const pods = await cluster.pods();
    const isDecided = pods.every(
      (it) => isPlaced(it) || it.status.conditions?.[0]?.reason === "Unschedulable",
    );
    return isDecided && pods.filter(isPlaced).map(({ metadata }) => metadata.name);
  }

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
    ["Oversized", "may use no node", [pod("p", spread("DoNotSchedule"))]],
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
