/** Nothing hard is ignored: it is honoured, or the job waits and is told what it used. Hints are listed. */

import { describe, expect, test } from "vitest";
import { batchJob, GPU, gang, node, pod, podGroup, podsOf, queue } from "./support/objects.js";
import { NOW, planOf, planText, running } from "./support/plan.js";

const MIN_MEMBER = "scheduling.volcano.sh/group-min-member";
const QUEUE_NAME = "scheduling.volcano.sh/queue-name";
const ownedBy = (kind: string, name: string) => ({ ownerReferences: [{ kind, name, controller: true }] });

describe("a gang's size and queue", () => {
  const job = { ...batchJob("train", 2), metadata: { name: "train" } };
  const pods = (options: object) =>
    ["a", "b"].map((name) => pod(name, { gpus: 8, metadata: ownedBy("Job", "train"), ...options }));
  const labelledJob = (labels: object) => ({ ...job, metadata: { name: "train", labels } });
  const automatic = podGroup("podgroup-Job/train", {
    minMember: 1,
    queue: "default",
    metadata: ownedBy("Job", "train"),
  });

  test.each([
    ["on the pod template", (setting) => [job, pods({ annotations: setting })]],
    ["as the pods' label", (setting) => [job, pods({ labels: setting })]],
    ["as the owner's label", (setting) => [labelledJob(setting), pods({})]],
    ["where Volcano's controller overlooks them", (setting) => [job, automatic, pods({ labels: setting })]],
  ])("count %s", (_, objects) => {
    expect(planOf(node("n1"), objects({ [MIN_MEMBER]: "2" })).codes).toEqual({ train: "Oversized" });
    expect(planOf(node("n1"), objects({ [QUEUE_NAME]: "nowhere" })).codes).toEqual({
      train: "QueueNotFound",
    });
  });

  test("get no warning where Volcano gives an elastic job larger roles than its minimum", () => {
    const elastic = [podGroup("g", { minMember: 2, minTaskMember: { "": 4 } }), podsOf("g", 4, { gpus: 4 })];
    expect(planOf(node("n1"), elastic)).toMatchObject({ bound: ["g-0", "g-1"], warnings: [] });
  });
});

test.each([
  ["spec.schedulingGroup", { schedulingGroup: { podGroupName: "g" } }],
  ["spec.workloadRef", { workloadRef: { name: "w", podGroup: "g" } }],
  ["scheduling.x-k8s.io/pod-group", { labels: { "scheduling.x-k8s.io/pod-group": "g" } }],
  ["numa-topology-policy: restricted", { annotations: { "volcano.sh/numa-topology-policy": "restricted" } }],
  ["huawei.com/npu-core", { containers: [{ resources: { limits: { "huawei.com/npu-core": 8 } } }] }],
])("a pod with %s waits, and is told so", (name, options) => {
  expect(planOf(node("n1"), pod("p", options))).toMatchObject({
    reasons: { p: { code: "Unsupported", message: expect.stringContaining(name) } },
    warnings: [],
  });
});

test("a PodGroup with a topology affinity to other groups waits, and is told so", () => {
  const apart = podGroup("g", { topologyAffinity: { podGroupAntiAffinity: {} } });
  expect(planOf(node("n1"), apart, podsOf("g", 1)).reasons.g.message).toContain("uses topologyAffinity");
  const linked = podGroup("g", { deviceTopology: { mode: "hard" } });
  expect(planOf(node("n1"), linked, podsOf("g", 1)).reasons.g.message).toContain("uses deviceTopology");
});

describe("another scheduler's pod", () => {
  const other = { schedulerName: "default-scheduler", gpus: 0 };

  test("keeps the room that was freed for it", () => {
    const critical = pod("critical", { ...other, cpu: 64, status: { nominatedNodeName: "n1" } });
    expect(planOf(node("n1"), node("n2"), critical, pod("p")).placed).toEqual({ p: "n2" });
  });

  test.each([
    ["Infeasible", ["p"]],
    ["Deferred", []],
  ])("whose resize is %s leaves room for %j", (reason, bound) => {
    const status = {
      conditions: [{ type: "PodResizePending", status: "True", reason }],
      containerStatuses: [{ name: "main", allocatedResources: { cpu: "1" } }],
    };
    const resized = pod("resized", { ...other, cpu: 64, gpus: 7, nodeName: "n1", status });
    expect(planOf(node("n1"), resized, pod("p"), pod("q")).bound).toEqual(bound);
  });
});

test("Volcano's admission gate holds no pod by itself, but beside another gate it does", () => {
  const gate = { name: "scheduling.volcano.sh/queue-allocation-gate" };
  const pods = [
    pod("p", { schedulingGates: [gate] }),
    pod("q", { schedulingGates: [gate, { name: "data" }] }),
  ];
  expect(planOf(node("n1"), pods)).toMatchObject({ bound: ["p"], codes: { q: "Held" } });
});

test("a pod is not evicted within its cooldown", () => {
  const evictedAfter = (seconds: number) =>
    planOf(
      node("n1"),
      queue("default", { annotations: { "headway/preemption": "priority" } }),
      pod("low", {
        gpus: 8,
        nodeName: "n1",
        annotations: { "volcano.sh/cooldown-time": "600s" },
        status: { phase: "Running", startTime: new Date((NOW - seconds) * 1000).toISOString() },
      }),
      pod("high", { priority: 9 }),
    ).evicted;
  expect([evictedAfter(599), evictedAfter(600)]).toEqual([[], ["low"]]);
});

describe("a queue's limits for node groups", () => {
  const nodes = ["a100", "h100"].map((name) => node(name, { labels: { "volcano.sh/nodegroup-name": name } }));
  const limited = (limits: string) =>
    queue("lab", { annotations: { "volcano.sh/nodegroup-resource-limits": limits } });

  test("hold for each group, and count what already runs there", () => {
    const lab = limited(JSON.stringify({ h100: { [GPU]: "3" }, a100: { [GPU]: 1 } }));
    const pods = [
      pod("old", { queue: "lab", ...running("h100") }),
      gang("g", 5, { queue: "lab", minMember: 1 }),
    ];
    const { placed, reasons } = planOf(nodes, lab, pods);
    expect(Object.values(placed).sort()).toEqual(["a100", "h100", "h100"]);
    expect(reasons.g.message).toMatch(/node group [ah]100/);
  });

  test("stop the queue's pods if they cannot be read", () => {
    expect(planOf(nodes, limited('{"h100": 2}'), pod("p", { queue: "lab" }), pod("free"))).toMatchObject({
      bound: ["free"],
      reasons: { p: { message: expect.stringContaining("nodegroup-resource-limits") } },
      warnings: [expect.stringMatching(/cannot be read.*h100/)],
    });
  });
});

test("a plan lists each hint that is not used once, and nothing that Volcano only records", () => {
  const annotations = { "volcano.sh/task-topology-affinity": "ps,worker", "volcano.sh/job-version": "0" };
  const tree = queue("lab", { annotations: { "volcano.sh/hierarchy": "root/lab" } });
  expect(planOf(node("n1"), tree, gang("g", 3, { annotations }))).toMatchObject({
    bound: ["g-0", "g-1", "g-2"],
    warnings: [
      "volcano.sh/hierarchy is not used (on Queue lab). Give queues spec.parent and spec.weight.",
      expect.stringContaining("task-topology-affinity is not used (on Pod default/g-0 and 2 more)."),
    ],
  });
});

test("a node's setting that is not used is listed however many other warnings there are", () => {
  const revocable = node("n1", { labels: { "volcano.sh/revocable-zone": "night" } });
  const annotations = { "headway/time-limit": "soon" };
  const { warnings } = planOf(revocable, gang("g", 60, { annotations, gpus: 0 }));
  expect(warnings.slice(-2)).toEqual([
    "And 10 more.",
    "volcano.sh/revocable-zone is not used (on Node n1). Any pod may use such a node at any time, unless you taint it.",
  ]);
});

test("full-width letters are read as plain ones, in any word of a snapshot", () => {
  const text = JSON.stringify({
    kind: "List",
    items: [node("n1"), gang("g", 2, { gpus: 8 }), pod("p")].flat(),
  });
  const widen = (word: string) => word.replace(/./g, (it) => String.fromCharCode(it.charCodeAt(0) + 0xfee0));
  const escaped = (json: string) => json.replace(/[^ -~]/g, (it) => `\\u${it.charCodeAt(0).toString(16)}`);
  for (const word of new Set(text.match(/(?<=")[\w./-]+(?=")/g))) {
    const wide = text.replaceAll(`"${word}"`, `"${widen(word)}"`);
    expect(planText(wide), word).toEqual(planText(text));
    expect(planText(escaped(wide)), word).toEqual(planText(text));
  }
});
