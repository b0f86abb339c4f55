import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { resultOf, spawnCli } from "../support/server.js";
import { batchJob, GPU, gang, node, pod, podGroup, podsOf, priorityClass, queue } from "./support/objects.js";
import { NOW, planOf, planText, running } from "./support/plan.js";

const classes = [priorityClass("low", 1), priorityClass("high", 9)];
const preempting = (name: string, kind: string, spec = {}) =>
  queue(name, { annotations: { "headway/preemption": kind }, ...spec });
const createdAt = (secondsAgo: number) => ({
  metadata: { creationTimestamp: new Date((NOW - secondsAgo) * 1000).toISOString() },
});

describe("a hand-written snapshot", () => {
  test("needs no status, uid, timestamp, namespace, scheduler name or pod capacity", () => {
    const result = planText(`
      - {kind: Node, metadata: {name: n1}, status: {capacity: {cpu: 2, memory: 4G}}}
      - {kind: Queue, metadata: {name: q}}
      - {kind: PodGroup, metadata: {name: g}, spec: {queue: q}}
      - kind: Pod
        metadata: {name: a, annotations: &group {scheduling.k8s.io/group-name: g}, creationTimestamp: null}
        spec: {nodeName: "", containers: [{resources: {requests: {cpu: 1.5}}}]}
      - {kind: Pod, metadata: {name: b, annotations: *group}, spec: {containers: [{resources: {limits: {cpu: 1}}}]}}
      - {kind: Pod, metadata: {name: c, annotations: *group}, spec: {containers: [{}]}}
    `);
    expect(result).toMatchObject({ placed: { a: "n1", c: "n1" }, codes: { g: "Resources" }, warnings: [] });
    expect(result.placed.b).toBeUndefined();
  });

  test("is in line in the order of the file, unless it has timestamps", () => {
    const whole = { gpus: 8 };
    expect(planOf(node("n1"), pod("zulu", whole), pod("alpha", whole)).bound).toEqual(["zulu"]);
    const dated = [pod("zulu", { ...whole, ...createdAt(5) }), pod("alpha", { ...whole, ...createdAt(9) })];
    expect(planOf(node("n1"), dated).bound).toEqual(["alpha"]);
  });

  test("may have its objects in any order", () => {
    const objects = [
      ...classes,
      node("n1"),
      queue("lab", { strategy: "fifo" }),
      ...gang("small", 1, { queue: "lab", priorityClassName: "low" }),
      ...gang("big", 2, { queue: "lab", gpus: 4, priorityClassName: "high" }),
    ];
    expect(planOf(objects).bound).toEqual(["big-0", "big-1"]);
    expect(planOf(objects.toReversed()).plan).toEqual(planOf(objects).plan);
  });

  test("keeps apart pods of one name in two namespaces", () => {
    const twins = ["a", "b"].flatMap((namespace) => [
      pod("busy", { namespace, gpus: 4, schedulerName: "other", ...running("n1") }),
      pod("twin", { namespace, gpus: 1 }),
    ]);
    const { plan } = planOf(node("n1", { gpus: 9 }), twins);
    expect(plan.bind).toEqual([{ pod: "a/twin", node: "n1" }]);
    expect(plan.waiting).toMatchObject([{ job: "b/twin", reason: { code: "Resources" } }]);
  });

  test("shares between queues where nodes give no pod capacity", () => {
    const bare = { ...node("n1"), status: { allocatable: { cpu: "64", [GPU]: "4" } } };
    const jobs = ["a", "b"].map((name) => [queue(name), gang(name, 4, { queue: name, minMember: 1 })]);
    expect(planOf(bare, jobs).bound).toEqual(["a-0", "a-1", "b-0", "b-1"]);
  });

  test.each([
    [podGroup("g", { minMembers: 2 }), /PodGroup default\/g: spec.minMembers: .*'minMember'/],
    [pod("p", { nodename: "n1" }), /Pod default\/p: spec.nodename: .*'nodeName'/],
    [
      pod("p", { containers: [{ resources: { request: {} } }] }),
      /containers.0.resources.request: .*'requests'/,
    ],
    [pod("p", { annotations: { "headway/timelimit": "1h" } }), /Did you mean 'headway\/time-limit'/],
    [pod("p", { annotations: { "headway/time-limit": "soon" } }), /'soon' is not a duration/],
    [pod("p", { priorityClassName: "gold" }), /PriorityClass gold is not in the snapshot/],
    [pod("p", { schedulerName: undefined }), /wait for the scheduler default-scheduler are left out/],
    [pod("p", { cpu: "lots" }), /snapshot.yaml:\d+: Pod default\/p: left out.*"lots" is not a quantity/],
    [{ ...queue("q"), kind: "Queu" }, /The kind Queu is unknown.*'Queue'/],
    [{ ...podGroup("g"), apiVersion: "scheduling.x-k8s.io/v1alpha1" }, /This PodGroup is left out/],
    [queue("q", { strategy: "lifo" }), /Invalid dequeue strategy 'lifo' for queue 'q'/],
    [queue("q", { parent: "q" }), /Queue q: /],
  ])("gets a warning for slip %#, which stops nothing else", (object, warning) => {
    const { warnings, bound } = planOf(node("n1"), object, pod("fine"));
    expect(warnings).toEqual([expect.stringMatching(warning)]);
    expect(bound).toContain("fine");
  });

  test.each([
    ["a list in place of a spec", { ...pod("p"), spec: [] }],
    ["no name", { ...pod("p"), metadata: {} }],
    ["no metadata", { kind: "Node" }],
    ["text in place of a status", { ...node("n2"), status: "Ready" }],
    ["a negative request", pod("p", { cpu: -1 })],
    ["half a member", podGroup("g", { minMember: 0.5 })],
    ["a mapping for a name", { ...queue("q"), metadata: { name: { toString: 1 } } }],
  ])("leaves out an object with %s", (_, object) => {
    const { warnings, bound } = planOf(node("n1"), object, pod("fine"));
    expect(warnings).toEqual([expect.stringContaining("left out")]);
    expect(bound).toEqual(["fine"]);
  });
});

describe("gangs", () => {
  const ownedByTrain = {
    ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name: "train", controller: true }],
  };

  test("start whole or not at all", () => {
    const { bound, reasons } = planOf(node("n1"), gang("big", 3, { gpus: 4 }), gang("fits", 2, { gpus: 4 }));
    expect(bound).toEqual(["fits-0", "fits-1"]);
    expect(reasons.big).toMatchObject({ code: "Oversized", needed: 12, available: 8 });
  });

  test("take as many elastic pods as fit, after the waiting gangs", () => {
    const { bound } = planOf(node("n1", { gpus: 4 }), gang("wide", 9, { minMember: 2 }), gang("late", 1));
    expect(bound).toEqual(["late-0", "wide-0", "wide-1", "wide-2"]);
  });

  test("fill each role's minimum first, and pods without a role are a role too", () => {
    const master = pod("master", { group: "g", labels: { "volcano.sh/task-spec": "master" } });
    const group = podGroup("g", { minMember: 2, minTaskMember: { master: 1, "": 1 } });
    const early = podsOf("g", 3, { priority: 5 });
    expect(planOf(node("n1", { gpus: 2 }), group, early, master).bound).toEqual(["g-0", "master"]);
    expect(planOf(node("n1"), group, early).codes).toEqual({ g: "GangIncomplete" });
  });

  test("count running and succeeded pods towards their minimum", () => {
    const done = pod("done", { group: "g", nodeName: "n1", status: { phase: "Succeeded" } });
    const members = [done, pod("busy", { group: "g", ...running("n1") }), pod("last", { group: "g" })];
    expect(planOf(node("n1", { gpus: 2 }), podGroup("g", { minMember: 3 }), members).bound).toEqual(["last"]);
  });

  test("hold their place in a FIFO line for 30 s while they lack pods", () => {
    const after = (seconds: number) =>
      planOf(
        node("n1"),
        queue("default", { strategy: "fifo" }),
        podGroup("early", { minMember: 2, ...createdAt(seconds) }),
        podsOf("early", 1),
        pod("late"),
      ).codes;
    expect(after(29)).toEqual({ early: "GangIncomplete", late: "Blocked" });
    expect(after(30)).toEqual({ early: "GangIncomplete" });
  });

  test("of a Job take their size from it, and say so if it is missing", () => {
    const pods = ["a", "b"].map((name) => pod(name, { gpus: 8, metadata: ownedByTrain }));
    expect(planOf(node("n1"), pods, batchJob("train", 2)).codes).toEqual({ train: "Oversized" });
    expect(planOf(node("n1"), pods)).toMatchObject({
      bound: ["a"],
      warnings: [expect.stringContaining("Job default/train is not in the snapshot")],
    });
  });

  test("of a Job that is suspended, or between two tries, say so and block nobody", () => {
    const line = [node("n1"), queue("default", { strategy: "fifo" })];
    const job = batchJob("train", 1);
    const suspended = { ...job, spec: { ...job.spec, suspend: true } };
    const failed = pod("try", { nodeName: "n1", status: { phase: "Failed" }, metadata: ownedByTrain });
    expect(planOf(line, suspended, pod("later")).codes).toEqual({ train: "Held" });
    expect(planOf(line, job, failed, pod("later")).codes).toEqual({ train: "GangIncomplete" });
  });

  test("keep their Job's name when Volcano's controller has made a PodGroup for them", () => {
    const metadata = { ownerReferences: [{ ...ownedByTrain.ownerReferences[0], uid: "1234" }] };
    const group = podGroup("podgroup-1234", { minMember: 2, metadata });
    const patched = pod("a", { gpus: 8, group: "podgroup-1234", metadata });
    const notYetPatched = pod("b", { gpus: 8, metadata });
    expect(planOf(node("n1"), group, patched, notYetPatched).codes).toEqual({ train: "Oversized" });
  });

  test.each([
    ["QueueNotFound", gang("g", 1, { queue: "nowhere" })],
    ["QueueClosed", [queue("shut", { status: { state: "Closed" } }), gang("g", 1, { queue: "shut" })]],
    ["GangIncomplete", podsOf("g", 1)],
    ["Unsupported", [podGroup("g", { networkTopology: { highestTierAllowed: 1 } }), podsOf("g", 1)]],
    ["Held", gang("g", 2, { schedulingGates: [{ name: "example.com/data" }] })],
  ])("wait as %s", (code, objects) => {
    expect(planOf(node("n1"), objects)).toMatchObject({ bound: [], codes: { g: code } });
  });
});

describe("preemption", () => {
  const lab = [...classes, node("n1", { gpus: 2 }), preempting("lab", "priority")];
  const urgent = (options = {}) => gang("urgent", 1, { queue: "lab", priorityClassName: "high", ...options });
  const low = (name: string, size: number, options = {}) =>
    gang(name, size, { queue: "lab", priorityClassName: "low", ...running("n1"), ...options });
  const guarded = { labels: { "volcano.sh/preemptable": "false" } };

  test("is off unless the preemptor's queue asks for it", () => {
    expect(planOf(lab, queue("lab"), low("g", 2), urgent()).evicted).toEqual([]);
  });

  test("takes a whole gang, and the preemptor binds later", () => {
    const result = planOf(lab, low("g", 2), urgent());
    expect(result).toMatchObject({ evicted: ["g-0", "g-1"], bound: [], codes: { urgent: "Preempting" } });
  });

  test("takes an elastic pod alone, whichever of the pods is protected", () => {
    for (const [safe, other] of [
      ["g-0", "g-1"],
      ["g-1", "g-0"],
    ]) {
      const override = pod(safe, { group: "g", ...running("n1"), ...guarded });
      expect(planOf(lab, low("g", 2, { minMember: 1 }), override, urgent()).evicted).toEqual([other]);
    }
  });

  test("takes the pod of the lowest priority within a job", () => {
    const important = pod("g-1", { group: "g", ...running("n1"), priority: 5 });
    expect(planOf(lab, low("g", 2, { minMember: 1 }), important, urgent()).evicted).toEqual(["g-0"]);
  });

  test("frees a pod slot, or room in a capability, when that is what lacks", () => {
    const oneSlot = { ...node("n1"), status: { allocatable: { cpu: "8", [GPU]: "8", pods: "1" } } };
    expect(planOf(lab, oneSlot, low("g", 1, { gpus: 0, cpu: 0 }), urgent()).evicted).toEqual(["g-0"]);
    const capped = preempting("lab", "priority", { capability: { [GPU]: "1" } });
    expect(planOf(lab, capped, low("g", 1), urgent()).evicted).toEqual(["g-0"]);
  });

  test.each([
    ["volcano.sh/preemptable: false", [low("g", 2, guarded), urgent()]],
    ["preemptionPolicy: Never on the pod", [low("g", 2), urgent({ preemptionPolicy: "Never" })]],
    ["it on the class", [low("g", 2), urgent(), priorityClass("high", 9, { preemptionPolicy: "Never" })]],
    [
      "kube-system",
      [pod("p", { queue: "lab", gpus: 2, namespace: "kube-system", ...running("n1") }), urgent()],
    ],
    ["another scheduler's pods", [low("g", 2, { schedulerName: "other" }), urgent()]],
    ["an equal priority", [low("g", 2), urgent({ priorityClassName: "low" })]],
    [
      "pods that are on their way out",
      [low("g", 2, { metadata: { deletionTimestamp: "2030-01-01" } }), urgent()],
    ],
  ])("respects %s", (_, objects) => {
    const { evicted, bound, warnings } = planOf(lab, objects);
    expect({ evicted, bound, warnings }).toEqual({ evicted: [], bound: [], warnings: [] });
  });

  test("goes round a disruption budget", () => {
    const budget = (disruptionsAllowed: number) => ({
      kind: "PodDisruptionBudget",
      metadata: { name: "guard" },
      spec: { selector: { matchLabels: { app: "db" } } },
      status: { disruptionsAllowed },
    });
    const jobs = [low("old", 1), low("young", 1, { labels: { app: "db" } })];
    expect(planOf(lab, jobs, urgent(), budget(1)).evicted).toEqual(["young-0"]);
    expect(planOf(lab, jobs, urgent(), budget(0)).evicted).toEqual(["old-0"]);
    expect(planOf(lab, jobs, urgent({ gpus: 2 }), budget(0))).toMatchObject({
      evicted: [],
      codes: { urgent: "Resources" },
    });
  });

  test("reclaims a loan, but not from a queue that is not reclaimable", () => {
    const objects = [
      node("n1", { gpus: 3 }),
      preempting("owner", "reclaim"),
      gang("loan", 3, { queue: "borrower", minMember: 1, ...running("n1") }),
      gang("home", 1, { queue: "owner" }),
    ];
    expect(planOf(objects, queue("borrower")).evicted).toEqual(["loan-2"]);
    expect(planOf(objects, queue("borrower", { reclaimable: false })).evicted).toEqual([]);
  });
});

describe("headway plan", () => {
  const items = [
    node("n1"),
    queue("lab", { strategy: "creationtime-based-traverse" }),
    pod("busy", { gpus: 4, ...running("n1") }),
    pod("big", { queue: "lab", gpus: 8 }),
    pod("small", { queue: "lab", schedulerName: "volcano" }),
  ];

  function run(args: string[], input = "") {
    const dir = mkdtempSync(join(tmpdir(), "headway-plan-"));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    writeFileSync(join(dir, "dump.yaml"), stringify({ apiVersion: "v1", items, kind: "List" }));
    const child = spawnCli(dir, ["plan", ...args], { cwd: dir });
    child.stdin.end(input);
    return resultOf(child);
  }

  test("prints binds, evictions and reasons as JSON", async () => {
    const { code, stdout, stderr } = await run(["-f", "dump.yaml", "-o", "json"]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(JSON.parse(stdout)).toMatchObject({
      bind: [{ pod: "default/small", node: "n1" }],
      evict: [],
      waiting: [{ job: "default/big", reason: { code: "Resources", resource: GPU, needed: 8 } }],
    });
  });

  test("lets a later file change a queue", async () => {
    const change = JSON.stringify(queue("lab", { strategy: "balance" }));
    const { stdout } = await run(["-f", "dump.yaml", "-f", "-"], change);
    expect(stdout).toMatch(/wait +default\/small +Blocked: /);
  });

  test("takes --legacy-blocking and --scheduler-name", async () => {
    expect((await run(["-f", "dump.yaml", "--legacy-blocking"])).stdout).toContain("Blocked");
    expect((await run(["-f", "dump.yaml", "--scheduler-name", "headway"])).stdout).not.toContain("small");
  });

  test("refuses a file with nothing to plan", async () => {
    expect(await run(["-f", "-"], "kind: Secret")).toMatchObject({ code: 2, stdout: "" });
  });
});
