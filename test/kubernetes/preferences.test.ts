import { describe, expect, test } from "vitest";
import { gang, node, pod, queue } from "./support/objects.js";
import { planOf, running } from "./support/plan.js";

const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
const HOST = "kubernetes.io/hostname";
const GROUP = "volcano.sh/nodegroup-name";

const nodes = ["a1", "a2", "b1"].map((name) => node(name, { labels: { zone: name[0], [GROUP]: name } }));
const web = { labels: { app: "web" } };
const labelSelector = { matchLabels: web.labels };
const spread = (topologyKey: string, whenUnsatisfiable: string) => ({
  topologySpreadConstraints: [{ topologyKey, whenUnsatisfiable, maxSkew: 1, labelSelector }],
});
const byPods = { [PREFERRED]: [{ weight: 1, podAffinityTerm: { topologyKey: HOST, labelSelector } }] };
const nodesOf = ({ placed }) => Object.values(placed).sort();

describe.each([
  ["a gang", 3],
  ["replicas", 1],
])("three pods of %s", (_, minMember) => {
  test.each([
    ["must spread", spread(HOST, "DoNotSchedule")],
    ["would rather spread", spread(HOST, "ScheduleAnyway")],
    ["prefer to be apart", { affinity: { podAntiAffinity: byPods } }],
  ])("that %s share no node", (_, options) => {
    expect(nodesOf(planOf(nodes, gang("g", 3, { minMember, ...web, ...options })))).toEqual([
      "a1",
      "a2",
      "b1",
    ]);
  });
});

test("a hard spread keeps a pod waiting, and a soft one does not", () => {
  const full = pod("full", { gpus: 8, ...running("b1") });
  const replicas = (kind: string) => gang("g", 3, { minMember: 1, ...web, ...spread("zone", kind) });
  expect(planOf(nodes, full, replicas("DoNotSchedule")).bound).toEqual(["g-0"]);
  expect(planOf(nodes, full, replicas("ScheduleAnyway")).bound).toHaveLength(3);
});

test("a pod on its way out does not count towards a spread", () => {
  const leaving = pod("old", { ...web, ...running("a1"), metadata: { deletionTimestamp: "2030-01-01" } });
  const full = pod("full", { gpus: 8, ...running("b1") });
  expect(
    planOf(nodes, leaving, full, pod("p", { ...web, ...spread("zone", "DoNotSchedule") })).bound,
  ).toEqual(["p"]);
});

describe("a preference outweighs packing, but keeps no pod waiting", () => {
  const inZoneB = {
    weight: 1,
    preference: { matchExpressions: [{ key: "zone", operator: "In", values: ["b"] }] },
  };
  const shunned = ["a1", "a2"].map((name) =>
    node(name, { taints: [{ key: "spot", effect: "PreferNoSchedule" }] }),
  );
  const byGroups = (kind: string, ...groups: string[]) =>
    queue("default", { affinity: { [kind]: { [PREFERRED]: groups } } });

  test.each([
    ["node affinity", [pod("p", { affinity: { nodeAffinity: { [PREFERRED]: [inZoneB] } } })]],
    [
      "pod affinity",
      [pod("p", { affinity: { podAffinity: byPods } }), pod("web", { gpus: 0, ...web, ...running("b1") })],
    ],
    ["PreferNoSchedule", [pod("p"), shunned]],
    ["a nominated node", [pod("p", { status: { nominatedNodeName: "b1" } })]],
    ["a queue's preferred node group", [pod("p"), byGroups("nodeGroupAffinity", "b1")]],
    ["those that it avoids", [pod("p"), byGroups("nodeGroupAntiAffinity", "a1", "a2")]],
  ])("%s", (_, objects) => {
    const fuller = pod("fuller", { gpus: 7, ...running("a1") });
    expect(planOf(nodes, fuller, objects).placed).toEqual({ p: "b1" });
    expect(planOf(nodes, fuller, objects, pod("full", { gpus: 8, ...running("b1") })).placed).toEqual({
      p: "a1",
    });
  });
});
