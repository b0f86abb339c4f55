import { describe, expect, test } from "vitest";
import { Engine, forecast } from "../../src/engine/index.js";
import { DeviceSelector } from "../../src/kubernetes/objects/device-selector.js";
import { readSlice } from "../../src/kubernetes/objects/devices.js";
import {
  allocated,
  cel,
  claiming,
  claimTemplate,
  deviceClaim,
  deviceClass,
  fromTemplate,
  GPU_DRIVER,
  labelled,
  slice,
} from "./support/claims.js";
import { Model } from "./support/model.js";
import { gang, node, pod, queue } from "./support/objects.js";
import { planOf, running } from "./support/plan.js";

const CLASS = "deviceclass/gpu";
const GPU = `device.attributes["${GPU_DRIVER}"]`;
const ofModel = (model: string, more = {}) => ({ selectors: cel(`${GPU}.model == "${model}"`), ...more });
const cluster = (...slices: unknown[]) => [
  deviceClass(),
  slices.map((devices, index) => [node(`n${index + 1}`), slice(`n${index + 1}`, devices)]),
];
const user = (name: string, requests?, options = {}) => [
  deviceClaim(name, requests),
  pod(name, { ...claiming(name), ...options }),
];
const runner = (name: string, indexes: number[], options = {}) => [
  deviceClaim(name, [{ count: indexes.length }], { status: allocated("n1", indexes) }),
  pod(name, { ...claiming(name), ...running("n1"), ...options }),
];

describe("a device", () => {
  test("goes to one claim, also among pods that are placed in one pass", () => {
    const replicas = gang("g", 4, { minMember: 1, ...fromTemplate("one") });
    const { placed, codes } = planOf(cluster(2, 1), claimTemplate("one"), replicas);
    expect(Object.values(placed).sort()).toEqual(["n1", "n1", "n2"]);
    expect(codes).toEqual({ g: "Resources" });
  });

  test.each([
    ["a pod of ours", runner("old", [0])],
    ["another scheduler's pod", runner("old", [0], { schedulerName: "other" })],
    ["no pod", runner("old", [0]).slice(0, 1)],
  ])("stays with its claim while %s uses that", (_, holder) => {
    expect(planOf(cluster(2), holder, user("p"), user("q")).bound).toEqual(["p"]);
  });

  test("is given out once though two classes take it in", () => {
    const both = [user("p"), user("q", [{ deviceClassName: "any" }])];
    expect(planOf(cluster(1), deviceClass("any"), both).bound).toEqual(["p"]);
  });

  test("counts only in the newest generation of its pool, and not under a taint", () => {
    const tainted = { more: { taints: [{ key: "broken", effect: "NoSchedule" }] } };
    const newer = slice("n1", [{}, tainted], { name: "newer", pool: { name: "n1", generation: 2 } });
    const tolerant = user("r", [{ tolerations: [{ key: "broken", operator: "Exists" }] }]);
    expect(planOf(cluster(4), newer, user("p"), user("q"), tolerant).bound).toEqual(["p", "r"]);
  });

  test("on the network serves the nodes that its slice selects", () => {
    const fabric = slice(undefined, 1, { name: "fabric", nodeSelector: labelled("rack", "b") });
    const nodes = ["a", "b"].map((rack) => node(rack, { labels: { rack } }));
    expect(planOf(nodes, deviceClass(), fabric, user("p"), user("q")).placed).toEqual({ p: "b" });
  });

  test("is freed by preempting its pod", () => {
    const lab = queue("default", { annotations: { "headway/preemption": "priority" } });
    const models = cluster([{ model: "t4" }, { model: "h100" }]);
    const jobs = [
      runner("on-t4", [0]),
      runner("on-h100", [1]),
      user("p", [ofModel("h100")], { priority: 9 }),
    ];
    expect(planOf(models, lab, jobs)).toMatchObject({ evicted: ["on-h100"], codes: { p: "Preempting" } });
  });
});

describe("a claim", () => {
  const mixed = cluster(
    [
      { model: "t4", numa: 0 },
      { model: "t4", numa: 1 },
    ],
    [{ model: "h100", numa: 0 }],
  );

  test("takes the first alternative that a node has free", () => {
    const either = [[ofModel("h100"), ofModel("t4", { count: 2 })]];
    const { placed } = planOf(mixed, user("p", either), user("q", either), user("r", either));
    expect(Object.values(placed).sort()).toEqual(["n1", "n2"]);
  });

  test("for all of a node's devices needs every one of them free", () => {
    const all = user("p", [{ allocationMode: "All" }]);
    expect(planOf(cluster(2), runner("old", [0]), all).bound).toEqual([]);
    expect(planOf(cluster(2), all, user("q")).bound).toEqual(["p"]);
  });

  test("gets devices that match in an attribute", () => {
    const pair = (attribute: string) => [
      deviceClaim("p", [{ count: 2 }], { constraints: [{ matchAttribute: `${GPU_DRIVER}/${attribute}` }] }),
      pod("p", claiming("p")),
    ];
    expect(planOf(mixed, pair("model")).placed).toEqual({ p: "n1" });
    expect(planOf(mixed, pair("numa")).codes).toEqual({ p: "Oversized" });
  });

  test.each([
    ["a gang", gang("g", 2, claiming("shared"))],
    ["separate jobs", ["g-0", "g-1"].map((name) => pod(name, claiming("shared")))],
  ])("that %s share takes one device, and counts once", (_, pods) => {
    const capped = queue("default", { capability: { [CLASS]: "1" } });
    const { placed } = planOf(cluster(1, 1), capped, deviceClaim("shared"), pods);
    expect(placed).toEqual({ "g-0": expect.any(String), "g-1": placed["g-0"] });
  });

  test("that is allocated draws its next pod to that node", () => {
    expect(planOf(cluster(1, 1), runner("old", [0]), pod("p", claiming("old"))).placed).toEqual({ p: "n1" });
  });
});

test("a pod for which the cluster has no device lacks nodes, so an autoscaler may add one", () => {
  const model = new Model(deviceClass(), node("n1"), deviceClaim("p"), pod("p", claiming("p")));
  expect(model.engine.standing("default/p")).toMatchObject({
    lacksNodes: true,
    reason: { code: "Oversized" },
  });
  model.add(node("n2"), slice("n2", 1));
  expect(model.get("Pod", "p").spec.nodeName).toBe("n2");
});

describe("a claim that waits for devices in use", () => {
  const line = (strategy: string) => [
    ...cluster([{ model: "h100" }, { model: "h100" }, { model: "t4" }]).flat(2),
    queue("default", { strategy }),
    ...runner("old", [0], { activeDeadlineSeconds: 600 }),
    ...user("big", [ofModel("h100", { count: 2 })]),
    ...user("long", [ofModel("h100")], { activeDeadlineSeconds: 6000 }),
    ...user("other", [ofModel("t4")], { activeDeadlineSeconds: 6000 }),
  ];

  test.each([
    ["fifo", []],
    ["traverse", ["long", "other"]],
    ["backfill", ["other"]],
  ])("lets, under %s, %j go by", (strategy, bound) => {
    expect(planOf(line(strategy)).bound).toEqual(bound);
  });

  test("is forecast to start when they come free", () => {
    const { engine, now } = new Model(line("backfill"));
    const { starts, ends } = forecast(Engine.restore(engine.snapshot()), { now });
    expect(ends.get("default/old")).toBeGreaterThan(now);
    expect(starts.get("default/big")?.start).toBe(ends.get("default/old"));
  });
});

describe("queues", () => {
  const replicas = (name: string) => gang(name, 4, { queue: name, minMember: 1, ...fromTemplate("one") });

  test("are limited by class, where 0 is no limit as in Volcano", () => {
    const under = (limit: string) =>
      planOf(cluster(4), claimTemplate("one"), queue("a", { capability: { [CLASS]: limit } }), replicas("a"));
    expect(under("2")).toMatchObject({
      bound: ["a-0", "a-1"],
      reasons: { a: { code: "Capability", resource: CLASS } },
    });
    expect(under("0").bound).toHaveLength(4);
  });

  test("share a class by what they deserve", () => {
    const queues = [queue("a", { deserved: { [CLASS]: "1" } }), queue("b", { deserved: { [CLASS]: "3" } })];
    const { bound } = planOf(cluster(4), claimTemplate("one"), queues, replicas("a"), replicas("b"));
    expect(bound).toEqual(["a-0", "b-0", "b-1", "b-2"]);
  });
});

test.each([
  ["Dependency", "ResourceClaim p, which does not exist", [pod("p", claiming("p"))]],
  ["Dependency", "has not been made from its template", [pod("p", fromTemplate("missing"))]],
  ["Dependency", "DeviceClass tpu, which does not exist", user("p", [{ deviceClassName: "tpu" }])],
  [
    "Dependency",
    "no device matches. A selector failed on some: No such key: model",
    user("p", [ofModel("t4")]),
  ],
  ["Unsupported", "adminAccess", user("p", [{ adminAccess: true }])],
  ["Unsupported", "part of a device's capacity", user("p", [{ capacity: { requests: { memory: "1Gi" } } }])],
  [
    "Unsupported",
    "CEL that cannot be compiled",
    user("p", [{ selectors: cel("device.driver.unheardOf()") }]),
  ],
  [
    "Unsupported",
    "distinctAttribute",
    [deviceClaim("p", [{}], { constraints: [{ distinctAttribute: "a/b" }] }), pod("p", claiming("p"))],
  ],
  [
    "Unsupported",
    "devices with consumesCounters",
    [slice("n1", [{ more: { consumesCounters: [{}] } }]), user("p")],
  ],
  [
    "Unsupported",
    `under a capability for ${CLASS}`,
    [queue("default", { capability: { [CLASS]: "1" } }), user("p", [[{ count: 2 }, {}]])],
  ],
])("a pod waits as %s: %s", (code, text, objects) => {
  expect(planOf(cluster(2), objects).reasons.p).toEqual({ code, message: expect.stringContaining(text) });
});

test.each([
  [`${GPU}.model.lowerAscii().startsWith("aaa") && ${GPU}.index in [1, 2]`, true],
  [`${GPU}.firmware.major() == 1 && ${GPU}.firmware == semver("1.2.3")`, true],
  [`device.capacity["${GPU_DRIVER}"].memory.isLessThan(quantity("80G"))`, false],
  [`!has(${GPU}.numa) && size(device.attributes["unknown.example.com"]) == 0`, true],
  [`"unknown.example.com" in device.attributes`, false],
  [`(${GPU}.index > 0 ? "a" : "b") + "c" == "ac" && !(true || false) == false`, true],
  // A backtracking matcher would not finish.
  [`${GPU}.model.matches("^(A+)+$")`, false],
])("the selector %s gives %s", (expression, answer) => {
  const described = { model: `${"A".repeat(60)}!`, index: 1, firmware: { version: "1.2.3" }, memory: "80Gi" };
  const selector = new DeviceSelector(expression);
  expect(selector.matches(readSlice(slice("n1", [described])).devices[0])).toBe(answer);
  expect([selector.problem, selector.failure]).toEqual([undefined, undefined]);
});
