import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { STRATEGY_NAMES } from "../../src/engine/strategy-names.js";
import { readManifests } from "../../src/manifest/manifests.js";
import { readNode } from "../../src/manifest/node.js";
import { readQueue } from "../../src/manifest/queue.js";
import { queueManifest } from "../../src/manifest/queue-manifest.js";

const STRATEGY = "volcano.sh/dequeue-strategy";
const GPU = "nvidia.com/gpu";

function read({ annotations = {}, ...rest } = {}) {
  const { value, findings } = readQueue({ kind: "Queue", metadata: { name: "lab", annotations }, ...rest });
  const messages = (level) => findings.filter((it) => it.level === level).map((it) => it.message);
  return { queue: value, errors: messages("error"), warnings: messages("warning"), notes: messages("note") };
}

describe("the strategy", () => {
  test("comes from the annotation, else from spec.dequeueStrategy", () => {
    const spec = { dequeueStrategy: "fifo" };
    expect(read({ spec, annotations: { [STRATEGY]: "PaiStrategyBalance" } }).queue.strategy).toBe("balance");
    expect(read({ spec }).queue.strategy).toBe("priority-based-fifo");
  });

  test("falls back to the default when unknown, with the specified warning", () => {
    expect(read({ annotations: { [STRATEGY]: "lifo" }, spec: { dequeueStrategy: "fifo" } })).toMatchObject({
      queue: { strategy: "priority-based-traverse" },
      warnings: [
        "Invalid dequeue strategy 'lifo' for queue 'lab', using default strategy 'priority-based-traverse'",
      ],
    });
  });

  test("is left to the default when missing, with the specified log line", () => {
    expect(read()).toEqual({
      queue: { name: "lab" },
      errors: [],
      warnings: [],
      notes: [
        "No dequeue strategy annotation found for queue 'lab', using default strategy 'priority-based-traverse'",
      ],
    });
  });
});

test("a capability of 0 is no limit for CPUs and memory, and none at all for GPUs", () => {
  expect(read({ spec: { capability: { cpu: 0, memory: "0", [GPU]: 0 } } }).queue.capability).toEqual({
    [GPU]: 0,
  });
});

test.each([
  ["Open", false],
  ["Closing", true],
  ["Closed", true],
  [undefined, undefined],
])("status.state %s gives closed: %s", (state, closed) => {
  expect(read({ status: { state } }).queue.closed).toBe(closed);
});

test.each([
  [{ spec: { wieght: 2 } }, "spec.wieght: unknown, so it is ignored. Did you mean 'weight'?"],
  [{ spec: { capacity: { cpu: 2 } } }, "Did you mean 'capability'?"],
  [{ spec: { capabilities: { cpu: 2 } } }, "Did you mean 'capability'?"],
  [{ spec: { strategy: "fifo" } }, "Did you mean 'dequeueStrategy'?"],
  [{ specs: {} }, "Did you mean 'spec'?"],
  [{ spec: { capability: { memroy: "1Gi" } } }, "Did you mean 'memory'?"],
  [{ spec: { capability: { gpsu: 1 } } }, "Did you mean 'nvidia.com/gpu'?"],
  [{ spec: { capability: { "nvida.com/gpu": 1 } } }, "Did you mean 'nvidia.com/gpu'?"],
  [{ weight: 2 }, "weight: ignored here. Indent it under 'spec'."],
  [{ labels: {} }, "labels: ignored here. Indent it under 'metadata'."],
  [{ spec: { guarantee: { resources: { cpu: 1 } } } }, "Did you mean 'resource'?"],
  [{ annotations: { "volcano.sh/deque-strategy": "fifo" } }, `Did you mean '${STRATEGY}'?`],
  [{ annotations: { "headway/dequeue-strategy": "fifo" } }, `Did you mean '${STRATEGY}'?`],
  [{ annotations: { "headway/strategy": "fifo" } }, `Did you mean '${STRATEGY}'?`],
  [{ annotations: { "headway/patiense": "1m" } }, "Did you mean 'headway/patience'?"],
  [{ annotations: { "volcano.sh/patience": "1m" } }, "Did you mean 'headway/patience'?"],
  [{ metadata: { name: "lab", labels: { [STRATEGY]: "fifo" } } }, "Move it to metadata.annotations"],
])("the slip in %j gets a warning with the likely name", (object, hint) => {
  expect(read(object).warnings).toEqual([expect.stringContaining(hint)]);
});

test("what kubectl and Volcano add to a queue gets no warning", () => {
  const annotations = {
    "kubectl.kubernetes.io/last-applied-configuration": "{}",
    "volcano.sh/hierarchy": "root/lab",
    "example.com/users": "x",
  };
  const metadata = {
    name: "lab",
    uid: "1",
    generation: 1,
    creationTimestamp: null,
    managedFields: [],
    annotations,
  };
  const spec = { parent: "", dequeueStrategy: "traverse", guarantee: {}, type: "kube", extendClusters: [] };
  expect(read({ metadata, spec, status: { allocated: { cpu: "0" } } })).toMatchObject({
    errors: [],
    warnings: [],
  });
});

test("other letter case, everyday resource names and quoted values give the same queue", () => {
  const { queue } = read({
    annotations: { "Headway/Aging_Interval": "2 min", "headway/block": " Rivals " },
    Spec: { Weight: "3", reclaimable: "no", deserved: { GPU: "2" }, guarantee: { CPU: 1 } },
  });
  expect(queue).toEqual({
    name: "lab",
    weight: 3,
    reclaimable: false,
    deserved: { [GPU]: 2 },
    guarantee: { cpu: 1 },
    agingInterval: 120,
    block: "rivals",
  });
});

test("a bad field is reported and left out, and the rest of the queue is read", () => {
  expect(
    read({ annotations: { "headway/patience": "soon" }, spec: { weight: 0, priority: 5 } }),
  ).toMatchObject({
    queue: { name: "lab", priority: 5 },
    errors: [
      "spec.weight: '0' is not a whole number from 1 to 65535.",
      "metadata.annotations.headway/patience: 'soon' is not a duration. Write it like 90s, 10m, 1h30m or 2d.",
    ],
  });
});

test("memory without a unit is bytes, with a warning where that can hardly be meant", () => {
  expect(read({ spec: { capability: { memory: 64, cpu: 64 } } })).toMatchObject({
    queue: { capability: { memory: 64, cpu: 64 } },
    warnings: ["spec.capability.memory: '64' is read as 64 bytes of memory. Did you mean 64Mi or 64Gi?"],
  });
});

test("every definition reads back from its manifest", () => {
  const amounts = fc.dictionary(fc.constantFrom("cpu", "memory", GPU), fc.integer({ min: 1e6 }), {
    minKeys: 1,
    noNullPrototype: true,
  });
  const name = fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/);
  const definition = fc.record(
    {
      name,
      parent: name,
      weight: fc.integer({ min: 1, max: 65_535 }),
      priority: fc.nat(),
      reclaimable: fc.boolean(),
      closed: fc.boolean(),
      capability: amounts,
      deserved: amounts,
      guarantee: amounts,
      strategy: fc.constantFrom(...STRATEGY_NAMES),
      patience: fc.nat(1e6),
      agingInterval: fc.integer({ min: 1, max: 1e6 }),
      reserveAfter: fc.nat(1e6),
      fifoPriority: fc.integer(),
      block: fc.constantFrom("all", "rivals"),
      oversized: fc.constantFrom("block", "skip"),
      preemption: fc.constantFrom("none", "priority", "reclaim", "all"),
      users: fc.uniqueArray(name),
      maxPriority: fc.integer(),
      minRuntime: fc.nat(1e6),
      halfLife: fc.integer({ min: 1, max: 1e6 }),
      fairShare: fc.constant("none"),
      userCapability: amounts,
      defaultTime: fc.integer({ min: 1, max: 1e3 }),
      maxTime: fc.integer({ min: 1e3, max: 1e6 }),
    },
    { requiredKeys: ["name"], noNullPrototype: true },
  );
  fc.assert(
    fc.property(definition, (queue) => {
      expect(readManifests(JSON.stringify(queueManifest(queue)), "q.json")).toMatchObject({
        queues: [queue],
        warnings: [],
      });
    }),
    { seed: 1, numRuns: 300 },
  );
});

describe("a file of manifests", () => {
  test("gives its priority classes", () => {
    const text =
      "kind: PriorityClass\nmetadata: {name: low}\nvalue: -5\nglobalDefault: yes\npreemptionPolicy: Never";
    expect(readManifests(text, "q.yaml").priorityClasses).toEqual([
      { name: "low", value: -5, globalDefault: true, mayPreempt: false },
    ]);
  });

  test("is refused whole, with every fault and its line", () => {
    const documents = [
      "kind: Queue\nmetadata: {name: a}\nspec:\n  capability:\n    memory: lots",
      "kind: Queue\nmetadata: {name: b}",
      "kind: Queue\nmetadata: {name: b}",
      "kind: Qeue",
      "kind: PodGroup",
      "kind: PriorityClass\nmetadata: {name: high}",
    ];
    expect(() => readManifests(documents.join("\n---\n"), "q.yaml")).toThrow(
      [
        "q.yaml:5: spec.capability.memory: 'lots' is not an amount of memory. Write it like 512Mi or 16Gi.",
        "q.yaml:11: queue b is defined twice, first at q.yaml:7.",
        "q.yaml:13: Unknown kind 'Qeue'. Did you mean 'Queue'?",
        "q.yaml:15: A PodGroup needs Kubernetes: give it to kubectl. Headway applies Queue and PriorityClass objects, and takes jobs by 'headway submit'.",
        "q.yaml:17: value: this field is required.",
      ].join("\n"),
    );
  });

  test("is read as Volcano's own examples are written", ({ skip }) => {
    const data = process.env.HEADWAY_TEST_DATA;
    if (!data) return skip("HEADWAY_TEST_DATA is not set");
    const folder = join(data, "volcano/manifests");
    const files = readdirSync(folder).filter((name) => name.startsWith("queue"));
    const queues = files.flatMap(
      (name) => readManifests(readFileSync(join(folder, name), "utf8"), name).queues,
    );
    expect(queues).toContainEqual({
      name: "queue1",
      reclaimable: true,
      deserved: { cpu: 2, memory: 8 * 2 ** 30 },
    });
    expect(queues).toContainEqual({ name: "backend-team", parent: "engineering", weight: 1 });
  });
});

test("a node offers what is allocatable, else its capacity", () => {
  const metadata = { name: "n1", labels: { zone: "a" } };
  const capacity = { cpu: "8", [GPU]: "4" };
  expect(readNode({ metadata, status: { capacity, allocatable: { cpu: "7500m" } } }).value).toEqual({
    name: "n1",
    labels: { zone: "a" },
    capacity: { cpu: 7.5 },
  });
  expect(readNode({ metadata, status: { capacity } }).value.capacity).toEqual({ cpu: 8, [GPU]: 4 });
});

test.each(["amd.com/gpu", "google.com/tpu", "huawei.com/npu", "nvidia.com/mig-1g.5gb", "pods"])(
  "a quota of %s is no slip, and gets no warning",
  (resource) => {
    const { findings } = readQueue({ metadata: { name: "a" }, spec: { capability: { [resource]: 1 } } });
    expect(findings.filter(({ level }) => level !== "note")).toEqual([]);
  },
);
