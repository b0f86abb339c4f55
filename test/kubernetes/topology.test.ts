import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { buildTree } from "../../src/kubernetes/placement/hypernode-tree.js";
import { batchJob, gang, node, pod, podGroup, podsOf, queue } from "./support/objects.js";
import { planOf, running } from "./support/plan.js";

const exactly = (type: string, names: string[]) =>
  names.map((name) => ({ type, selector: { exactMatch: { name } } }));
const hyperNode = (name: string, tier: number, members: object[], tierName?: string) => ({
  apiVersion: "topology.volcano.sh/v1alpha1",
  kind: "HyperNode",
  metadata: { name },
  spec: { tier, tierName, members },
});
const parent = (name: string, tier: number, ...children: string[]) =>
  hyperNode(name, tier, exactly("HyperNode", children));

/** Racks a to d of two nodes each. Rows ab and cd. The nodes alternate, so that mere packing crosses racks. */
const nodes = ["1", "2"].flatMap((number) =>
  [..."acbd"].map((rack) => node(rack + number, { labels: { rack, row: rack < "c" ? "ab" : "cd" } })),
);
const tree = [
  hyperNode("a", 1, exactly("Node", ["a1", "a2"]), "rack"),
  hyperNode("b", 1, [{ type: "Node", selector: { regexMatch: { pattern: "(?i)^B" } } }], "rack"),
  ...[..."cd"].map((rack) =>
    hyperNode(rack, 1, [{ type: "Node", selector: { labelMatch: { matchLabels: { rack } } } }]),
  ),
  parent("ab", 2, "a", "b"),
  parent("cd", 2, "c", "d"),
];
const WHOLE = { gpus: 8 };
const busy = (...names: string[]) => names.map((name) => pod(`on-${name}`, { ...WHOLE, ...running(name) }));
const train = (size: number, networkTopology: object) => [
  podGroup("g", { minMember: size, networkTopology }),
  podsOf("g", size, WHOLE),
];
const racksOf = ({ placed }) => [...new Set(Object.values(placed).map((name) => name[0]))].sort().join("");

describe("a network topology", () => {
  test.each([
    ["a tier", { highestTierAllowed: 1 }],
    ["a tier's name", { highestTierName: "rack" }],
  ])("that is hard keeps a gang within %s, or waiting", (_, limit) => {
    expect(racksOf(planOf(nodes, tree, busy("a1", "c1", "d2"), train(2, limit)))).toBe("b");
    expect(planOf(nodes, tree, busy("a1", "b1", "c1", "d2"), train(2, limit)).codes).toEqual({
      g: "Resources",
    });
    expect(planOf(nodes, tree, train(3, limit)).codes).toEqual({ g: "Oversized" });
  });

  test("takes the lowest tier that has room", () => {
    const limit = { highestTierAllowed: 2 };
    expect(racksOf(planOf(nodes, tree, busy("a1", "b1", "c1"), train(2, limit)))).toBe("d");
    expect(racksOf(planOf(nodes, tree, busy("a1", "a2", "c1"), train(3, limit)))).toBe("cd");
  });

  test("that is soft comes as close as it can, and keeps nothing waiting", () => {
    expect(racksOf(planOf(nodes, tree, busy("a1", "b1", "d1"), train(2, { mode: "soft" })))).toBe("c");
    expect(planOf(nodes, tree, train(8, { mode: "soft", highestTierAllowed: 1 })).bound).toHaveLength(8);
    expect(planOf(nodes, train(2, { mode: "soft" })).bound).toHaveLength(2);
  });

  test("is pinned by the pods that run", () => {
    const lostOne = [
      train(2, { highestTierAllowed: 1 }),
      pod("g-0", { group: "g", ...WHOLE, ...running("d1") }),
    ];
    expect(planOf(nodes, tree, lostOne).placed).toEqual({ "g-1": "d2" });
    expect(planOf(nodes, tree, lostOne, busy("d2")).bound).toEqual([]);
  });

  test("holds for preemption", () => {
    const lab = queue("default", { annotations: { "headway/preemption": "priority" } });
    const low = busy("a1", "b1", "c1", "d1").map((it) => ({ ...it, spec: { ...it.spec, priority: -1 } }));
    const { evicted, codes } = planOf(
      nodes,
      tree,
      lab,
      low,
      busy("a2", "b2", "d2"),
      train(2, { highestTierAllowed: 1 }),
    );
    expect({ evicted, codes }).toEqual({ evicted: ["on-c1"], codes: { g: "Preempting" } });
  });

  test.each([
    ["tier 1 or lower", [], { highestTierAllowed: 1 }],
    ["tier 0 or lower", tree, { highestTierAllowed: 0 }],
    ["named 'spine'", tree, { highestTierName: "spine" }],
  ])("waits by name in a cluster with no HyperNode of %s", (text, hyperNodes, limit) => {
    expect(planOf(nodes, hyperNodes, train(1, limit)).reasons.g.message).toContain(text);
  });
});

describe("annotations", () => {
  const metadata = {
    ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name: "g", controller: true }],
  };
  const job = batchJob("g", 2);
  const pods = (annotations = {}) => ["x", "y"].map((name) => pod(name, { ...WHOLE, metadata, annotations }));
  const rack = { "headway/required-topology": "rack" };

  test.each([
    ["Volcano's, on pods", [job, pods({ "volcano.sh/network-topology-highest-tier": "1" })]],
    ["a node label, on pods", [job, pods(rack)]],
    [
      "on the owner",
      [{ ...job, metadata: { name: "g", annotations: { ...job.metadata.annotations, ...rack } } }, pods()],
    ],
    [
      "on a PodGroup",
      [podGroup("g", { minMember: 2, metadata: { annotations: rack } }), podsOf("g", 2, WHOLE)],
    ],
  ])("keep a gang in a rack: %s", (_, objects) => {
    expect(racksOf(planOf(nodes, tree, busy("a1", "b1", "c1"), objects))).toBe("d");
    expect(planOf(nodes, tree, busy("a1", "b1", "c1", "d1"), objects).bound).toEqual([]);
  });

  test("may prefer one label within another", () => {
    const annotations = { "headway/required-topology": "row", "headway/preferred-topology": "rack" };
    const racksBeside = (...names: string[]) =>
      racksOf(planOf(nodes, busy(...names), job, pods(annotations)));
    expect(racksBeside("a1", "b1", "c1")).toBe("d");
    expect(racksBeside("a1", "b1", "c1", "d1", "d2")).toBe("ab");
    expect(racksBeside("a1", "b1", "b2", "c1", "d1", "d2")).toBe("");
  });

  test.each([
    ["node label pod, and no node has", { "headway/required-topology": "pod" }],
    ["named 'one'", { "volcano.sh/network-topology-highest-tier": "one" }],
    ["two different hard topologies", { ...rack, "volcano.sh/network-topology-highest-tier": "1" }],
  ])("that cannot be honoured stop the job: %s", (text, annotations) => {
    expect(planOf(nodes, tree, job, pods(annotations)).reasons.g.message).toContain(text);
  });
});

describe("subgroups", () => {
  const partitioned = (count: number, minSubGroups: number, networkTopology?: object) => [
    podGroup("g", {
      minMember: 2,
      networkTopology,
      subGroupPolicy: [
        {
          name: "part",
          matchLabelKeys: ["part"],
          subGroupSize: 2,
          minSubGroups,
          networkTopology: { highestTierAllowed: 1 },
        },
      ],
    }),
    Array.from({ length: count }, (_, index) =>
      pod(`g-${index}`, { group: "g", ...WHOLE, labels: { part: String(index >> 1) } }),
    ),
  ];

  test("each keep to a domain, within the job's", () => {
    const { placed } = planOf(nodes, tree, busy("a1"), partitioned(4, 2, { highestTierAllowed: 2 }));
    const racks = [0, 1, 2, 3].map((index) => placed[`g-${index}`]?.[0]).join("");
    expect(["ccdd", "ddcc"]).toContain(racks);
  });

  test("start only with their minimum, and beyond it each whole or not at all", () => {
    const crowded = [nodes, tree, busy("a1", "b1", "c1")];
    expect(planOf(crowded, partitioned(4, 2)).bound).toEqual([]);
    expect(planOf(crowded, partitioned(4, 1)).placed).toEqual({ "g-0": "d1", "g-1": "d2" });
  });

  test("wait for their pods to be made", () => {
    expect(planOf(nodes, tree, partitioned(3, 2))).toMatchObject({
      bound: [],
      codes: { g: "GangIncomplete" },
    });
  });
});

describe("a broken tree", () => {
  test.each([
    ["a cycle", [parent("ab", 2, "a", "b", "top"), parent("top", 3, "ab")], /member of itself/],
    [
      "two parents",
      [hyperNode("other", 2, [...exactly("HyperNode", ["a"]), ...exactly("Node", ["e1"])])],
      /shares node a[12] with/,
    ],
  ])("with %s stops only the jobs that need that part", (_, breakage, problem) => {
    const inRow = (row: string) =>
      gang(row, 3, {
        ...WHOLE,
        nodeSelector: { row },
        annotations: { "volcano.sh/network-topology-highest-tier": "2" },
      });
    const { bound, reasons, warnings } = planOf(
      nodes,
      node("e1"),
      tree,
      breakage,
      inRow("cd"),
      inRow("ab"),
      pod("plain"),
    );
    expect(bound).toEqual(["cd-0", "cd-1", "cd-2", "plain"]);
    expect(reasons.ab.message).toMatch(problem);
    expect(warnings[0]).toMatch(problem);
  });

  test("however tangled, gives levels whose domains share no node", () => {
    const names = fc.subarray([..."uvwxyz"]);
    const any = fc.record({
      tier: fc.nat(3),
      children: fc.subarray([..."uvwxyz"], { maxLength: 1 }),
      nodeNames: names,
    });
    const property = fc.property(fc.array(any, { maxLength: 6 }), (hyperNodes) => {
      const { levels } = buildTree(
        new Map(hyperNodes.map((it, index) => ["uvwxyz"[index], it])),
        (it) => it.nodeNames,
      );
      for (const { domains } of levels) {
        const members = domains.flatMap((domain) => domain.nodes);
        expect(new Set(members).size).toBe(members.length);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
