/** Which room a job can count on, as `plan` shows it. */

import { describe, expect, test } from "vitest";
import { Model } from "./support/model.js";
import { GPU, gang, node, pod, podGroup, queue } from "./support/objects.js";
import { planOf, running } from "./support/plan.js";

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const WHOLE = { gpus: 8 };
const preempting = (name: string, kind: string, spec = {}) =>
  queue(name, { annotations: { "headway/preemption": kind }, ...spec });
const singles = (prefix: string, count: number, options = {}) =>
  Array.from({ length: count }, (_, index) => pod(`${prefix}-${index}`, options));

describe("a gang of unlike pods", () => {
  const ofSizes = (sizes: object[]) => [
    podGroup("g", { minMember: sizes.length }),
    sizes.map((size, index) => pod(`g-${index}`, { group: "g", ...size })),
  ];

  test("starts where only one node can take its server beside two workers", () => {
    const worker = { gpus: 4, cpu: 16 };
    const members = ofSizes([worker, worker, worker, worker, { gpus: 0, cpu: 30 }]);
    expect(planOf(node("small", { cpu: 32 }), node("large"), members).bound).toHaveLength(5);
  });

  test("starts where only one way of packing fits", () => {
    const members = ofSizes([4, 3, 3, 2, 2, 2].map((gpus) => ({ gpus })));
    expect(planOf(node("n1"), node("n2"), members).bound).toHaveLength(6);
  });
});

describe("a gang that must share a rack", () => {
  const racks = (...names: string[]) => names.map((name) => node(name, { labels: { rack: name[0] } }));
  const affinity = {
    podAffinity: { [REQUIRED]: [{ topologyKey: "rack", labelSelector: { matchLabels: { job: "big" } } }] },
  };
  const big = gang("big", 2, { ...WHOLE, labels: { job: "big" }, affinity });

  test("claims no room if no rack is large enough", () => {
    const others = [queue("other"), singles("other", 4, { ...WHOLE, queue: "other" })];
    const { bound, codes } = planOf(racks("a1", "b1", "c1", "d1"), big, others);
    expect([bound.length, codes]).toEqual([4, { big: "Oversized" }]);
  });

  test("preempts in the rack that is, though a node elsewhere is idle", () => {
    const low = ["b1", "b2"].map((name) => pod(`on-${name}`, { ...WHOLE, priority: -1, ...running(name) }));
    const { evicted } = planOf(racks("a1", "b1", "b2"), preempting("default", "priority"), low, big);
    expect(evicted).toEqual(["on-b1", "on-b2"]);
  });
});

describe("only room that could be used is divided", () => {
  test("a guarantee is not kept on a cordoned node", () => {
    const prod = queue("prod", { guarantee: { resource: { [GPU]: "4" } } });
    expect(
      planOf(node("up"), node("down", { unschedulable: true }), prod, singles("p", 8)).bound,
    ).toHaveLength(4);
  });

  test("nor on a node that its queue may not use", () => {
    const nodes = ["a100", "h100"].map((name) =>
      node(name, { labels: { "volcano.sh/nodegroup-name": name } }),
    );
    const affinity = { nodeGroupAffinity: { [REQUIRED]: ["h100"] } };
    const queues = [
      queue("prod", { affinity, guarantee: { resource: { [GPU]: "8" } } }),
      queue("train", { affinity }),
    ];
    expect(planOf(nodes, queues, pod("t", { ...WHOLE, queue: "train" })).bound).toEqual([]);
  });

  test("a node whose taint nobody tolerates does not stop a reclaim", () => {
    const nodes = [node("up"), node("other", { taints: [{ key: "dedicated", effect: "NoSchedule" }] })];
    const pods = [singles("a", 8, { queue: "a", ...running("up") }), singles("b", 4, { queue: "b" })];
    expect(planOf(nodes, queue("a"), preempting("b", "reclaim"), pods).evicted).toHaveLength(4);
  });
});

test("a pod without GPUs leaves a GPU node the CPUs that its GPUs need", () => {
  const nodes = [node("cpu1", { cpu: 32, gpus: 0 }), node("gpu1", { cpu: 32, gpus: 4 })];
  const pods = [
    pod("old", { cpu: 4, ...running("gpu1") }),
    pod("etl", { cpu: 28, gpus: 0 }),
    pod("train", { cpu: 4 }),
  ];
  expect(planOf(nodes, pods).placed).toEqual({ etl: "cpu1", train: "gpu1" });
});

describe("a second replica", () => {
  const metadata = {
    ownerReferences: [{ apiVersion: "apps/v1", kind: "ReplicaSet", name: "llm", uid: "1", controller: true }],
  };
  const replicaSet = (annotations = {}) => ({
    kind: "ReplicaSet",
    metadata: { name: "llm", uid: "1", annotations },
  });
  const automatic = podGroup("podgroup-1", { minMember: 1, queue: "serve", metadata });

  test.each([
    ["reclaims as a job of its own would", [replicaSet()], ["t"]],
    ["does so in the PodGroup that Volcano makes by itself", [replicaSet(), automatic], ["t"]],
    [
      "does not above a declared minimum",
      [replicaSet({ "scheduling.volcano.sh/group-min-member": "1" })],
      [],
    ],
  ])("%s", (_, owner, evicted) => {
    const queues = [
      preempting("serve", "all", { deserved: { [GPU]: "16" } }),
      queue("train", { deserved: { [GPU]: "0" } }),
    ];
    const replica = { ...WHOLE, queue: "serve", metadata };
    const pods = [pod("llm-0", { ...replica, ...running("n1") }), pod("llm-1", replica)];
    const borrower = pod("t", { ...WHOLE, queue: "train", ...running("n2") });
    expect(planOf(node("n1"), node("n2"), queues, owner, pods, borrower).evicted).toEqual(evicted);
  });
});

describe("minResources", () => {
  const spark = [node("n1"), queue("default", { capability: { cpu: "2" } })];
  const usage = { cpu: "2", "requests.cpu": "2", "limits.cpu": "9", "count/pods": "2", pods: "2" };
  const app = (name: string) => [podGroup(name, { minMember: 1, minResources: usage }), part(name, "driver")];
  const part = (group: string, role: string) => pod(`${group}-${role}`, { gpus: 0, group });

  test("keeps drivers from filling a queue, and lets an executor go before them", () => {
    const model = new Model(...spark, app("one"), app("two"));
    const bound = () =>
      ["one-driver", "one-executor", "two-driver"].filter((it) => model.get("Pod", it)?.spec.nodeName);
    expect(bound()).toEqual(["one-driver"]);
    model.restart();
    expect(bound()).toEqual(["one-driver"]);
    model.add(part("one", "executor"));
    expect(bound()).toEqual(["one-driver", "one-executor"]);
  });

  test("serves a waiting executor first in a plan", () => {
    const started = pod("one-driver", { gpus: 0, group: "one", ...running("n1") });
    expect(planOf(spark, app("two"), app("one"), started, part("one", "executor")).bound).toEqual([
      "one-executor",
    ]);
  });

  test("keeps a job waiting that could never have it all", () => {
    const leader = [podGroup("g", { minMember: 1, minResources: { [GPU]: "16" } }), part("g", "leader")];
    expect(planOf(node("n1"), leader)).toMatchObject({ bound: [], codes: { g: "Oversized" } });
  });
});
