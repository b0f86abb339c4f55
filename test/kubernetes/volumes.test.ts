import { describe, expect, test } from "vitest";
import {
  attachLimit,
  capacityDriver,
  DISK_DRIVER,
  handMadeClass,
  mounting,
  SELECTED_NODE,
  scratchVolume,
  storageCapacity,
  storageClass,
  volume,
  volumeClaim,
} from "./support/claims.js";
import { gang, node, pod, podGroup } from "./support/objects.js";
import { planOf, running } from "./support/plan.js";

const nodes = [node("a1", { labels: { zone: "a" } }), node("b1", { labels: { zone: "b" } })];
const user = (name: string, className: string, claim = {}, options = {}) => [
  volumeClaim(name, className, claim),
  pod(name, { ...mounting(name), ...options }),
];

describe("a claim that waits for its first pod", () => {
  test("sends the pod where its class allows", () => {
    expect(planOf(nodes, storageClass("ssd", { zones: ["b"] }), user("p", "ssd")).placed).toEqual({
      p: "b1",
    });
  });

  test("sends it where the driver reports the capacity, if it reports any", () => {
    const capacities = [storageCapacity("ssd", "a1", "5Gi"), storageCapacity("ssd", "b1", "20Gi")];
    const cluster = [nodes, storageClass("ssd"), capacities];
    expect(planOf(cluster, capacityDriver(), user("p", "ssd", { size: "10Gi" })).placed).toEqual({ p: "b1" });
    expect(planOf(cluster, capacityDriver(), user("p", "ssd", { size: "1Ti" })).reasons.p.message).toMatch(
      /a volume of 1Ti in class ssd .* storage capacity/,
    );
    expect(planOf(cluster, user("p", "ssd", { size: "1Ti" })).bound).toEqual(["p"]);
  });

  test("keeps it to the node for which the volume is already being made", () => {
    const metadata = { annotations: { [SELECTED_NODE]: "b1" } };
    expect(planOf(nodes, storageClass("ssd"), user("p", "ssd", { metadata })).placed).toEqual({ p: "b1" });
  });

  test("sends it to the volume that is kept for the claim", () => {
    const kept = volume("v", "local", { on: "b1", claimRef: { namespace: "default", name: "p" } });
    expect(
      planOf(nodes, handMadeClass("local"), kept, user("other", "local"), user("p", "local")).placed,
    ).toEqual({
      p: "b1",
    });
  });

  test("keeps the pods that share it on one node, unless it is for many", () => {
    const shared = (mode: string) => [
      storageClass("ssd"),
      volumeClaim("data", "ssd", { accessModes: [mode] }),
      gang("g", 2, { gpus: 8, ...mounting("data") }),
    ];
    expect(planOf(nodes, shared("ReadWriteOnce")).bound).toEqual([]);
    expect(planOf(nodes, shared("ReadWriteMany")).bound).toEqual(["g-0", "g-1"]);
  });

  test("may be an ephemeral volume's, of the default class", () => {
    const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
    const byDefault = storageClass("ssd", { zones: ["b"], metadata: { name: "ssd", annotations } });
    expect(planOf(nodes, byDefault, pod("p", scratchVolume(undefined))).placed).toEqual({ p: "b1" });
  });
});

describe("ready-made volumes", () => {
  const local = [nodes, handMadeClass("local")];

  test("each go to one claim, and draw the pod to their node", () => {
    const volumes = [volume("va", "local", { on: "a1" }), volume("vb", "local", { on: "b1" })];
    const { placed, codes } = planOf(
      local,
      volumes,
      ["p", "q", "r"].map((name) => user(name, "local")),
    );
    expect(Object.values(placed).sort()).toEqual(["a1", "b1"]);
    expect(Object.keys(codes)).toEqual(["r"]);
  });

  test("are taken smallest first, so that a large claim still finds one", () => {
    const volumes = [
      volume("large", "local", { on: "a1", size: "9Gi" }),
      volume("small", "local", { on: "a1" }),
    ];
    expect(planOf(local, volumes, user("p", "local"), user("q", "local", { size: "5Gi" })).bound).toEqual([
      "p",
      "q",
    ]);
  });

  test("are found for a whole gang, or for none of it", () => {
    const members = ["p", "q"].map((name) => user(name, "local", {}, { group: "g" }));
    expect(planOf(local, volume("v", "local"), podGroup("g", { minMember: 2 }), members).bound).toEqual([]);
  });

  test("are passed over for a new one, but only where one can be made", () => {
    const cluster = [nodes, storageClass("ssd", { zones: ["b"] }), volume("v", "ssd", { on: "a1" })];
    const users = ["p", "q"].map((name) => user(name, "ssd", {}, { nodeSelector: { zone: "a" } }));
    expect(planOf(cluster, users, user("r", "ssd")).placed).toEqual({ p: "a1", r: "b1" });
  });
});

describe("a node's attach limit", () => {
  const cluster = [nodes, storageClass("ssd"), attachLimit("a1", 1), attachLimit("b1", 1)];
  const bound = (name: string) => [
    volume(name, "ssd", { claimRef: { name } }),
    volumeClaim(name, "ssd", { volumeName: name }),
  ];

  test("counts new volumes, and those of other schedulers' pods", () => {
    const resident = [
      bound("old"),
      pod("old", { ...mounting("old"), ...running("a1"), schedulerName: "other" }),
    ];
    const { placed, reasons } = planOf(cluster, resident, user("p", "ssd"), user("q", "ssd"));
    expect(placed).toEqual({ p: "b1" });
    expect(reasons.q).toMatchObject({ resource: "attachable-volumes-csi-disk.example.com" });
  });

  test("counts a volume once, however many pods use it there", () => {
    const sharers = ["x", "y"].map((name) => pod(name, { ...mounting("data"), ...running("a1") }));
    const onA1 = { nodeSelector: { zone: "a" } };
    const more = [user("p", "ssd", {}, onA1), pod("z", { ...mounting("data"), ...onA1 })];
    expect(planOf(cluster, attachLimit("a1", 2), bound("data"), sharers, more).bound).toEqual(["p", "z"]);
  });

  test("counts a volume that is still attached after its pod has gone", () => {
    const spec = { attacher: DISK_DRIVER, nodeName: "a1", source: { persistentVolumeName: "old" } };
    const lingering = [bound("old"), { kind: "VolumeAttachment", metadata: { name: "old" }, spec }];
    expect(planOf(cluster, lingering, user("p", "ssd"), user("q", "ssd")).placed).toEqual({ p: "b1" });
  });

  test("leaves nodes without one unlimited", () => {
    const users = ["p", "q", "r"].map((name) => user(name, "ssd"));
    expect(planOf(nodes, storageClass("ssd"), attachLimit("a1", 0), users).placed).toEqual({
      p: "b1",
      q: "b1",
      r: "b1",
    });
  });
});

test.each([
  [
    "binds immediately, without a scheduler",
    [storageClass("ssd", { volumeBindingMode: "Immediate" }), user("p", "ssd")],
  ],
  ["StorageClass ssd does not exist", user("p", "ssd")],
  ["has no StorageClass", user("p", "")],
  ["the class has no provisioner", [handMadeClass("local"), user("p", "local")]],
  ["has lost its volume v", user("p", "ssd", { volumeName: "v", status: { phase: "Lost" } })],
  ["is being deleted", user("p", "ssd", { metadata: { deletionTimestamp: "2030-01-01" } })],
  [
    "was made for another pod",
    [
      pod("p", scratchVolume("ssd")),
      volumeClaim("p-scratch", "ssd", {
        metadata: { ownerReferences: [{ kind: "Pod", name: "p", uid: "earlier", controller: true }] },
      }),
    ],
  ],
])("a pod is told that its claim %s", (text, objects) => {
  expect(planOf(nodes, objects).reasons.p).toEqual({
    code: "Dependency",
    message: expect.stringContaining(text),
  });
});
