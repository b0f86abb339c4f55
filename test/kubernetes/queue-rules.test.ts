import { describe, expect, test } from "vitest";
import { Model } from "./support/model.js";
import { gang, node, pod, priorityClass, queue, volcanoJob } from "./support/objects.js";

const only = (users: string, more = {}) => ({ annotations: { "headway/users": users, ...more } });
const namespace = (name: string, annotations = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, annotations },
});

describe("a job that breaks its queue's rules", () => {
  const rules = { "headway/preemption": "all", "headway/max-priority": "5" };
  const cluster = () =>
    new Model(
      node("n1"),
      priorityClass("high", 8),
      queue("a", { strategy: "fifo", ...only("default", rules) }),
    );

  test.each([
    [
      "Namespace b is not among the users of queue a.",
      [pod("bad", { namespace: "b", queue: "a", priority: 3 })],
    ],
    [
      "Its priority is 8, and the highest in queue a is 5.",
      [pod("bad", { queue: "a", priorityClassName: "high" })],
    ],
    [
      "Its priority is 8, and the highest in queue a is 5.",
      gang("bad", 2, { queue: "a", priorityClassName: "high" }),
    ],
    [
      "Its priority is 8, and the highest in queue a is 5.",
      [volcanoJob("bad", { queue: "a", priorityClassName: "high" })],
    ],
  ])("waits, and evicts and blocks nobody: %s", (message, objects) => {
    const model = cluster();
    model.add(gang("good", 2, { queue: "a", gpus: 4 }), objects, pod("next", { queue: "a", gpus: 0 }));
    expect(model.why("bad")).toEqual({ code: "Forbidden", message });
    expect(model.engine.pass(model.now).evictions).toEqual([]);
    expect(model.job("next")?.state).toBe("running");
  });

  test("is barred by a queue further up, and starts once the rule is lifted", () => {
    const model = new Model(node("n1"), queue("lab", only("a")), queue("leaf", { parent: "lab" }));
    model.add(pod("job", { queue: "leaf" }));
    expect(model.why("job")?.message).toContain("users of queue lab");
    model.add(queue("lab", only("a,default")));
    expect(model.job("job")?.state).toBe("running");
  });

  test("is not charged to that queue by binding itself", () => {
    const model = cluster();
    model.add(pod("bad", { namespace: "b", queue: "a", nodeName: "n1" }));
    expect(model.job("bad")).toMatchObject({ state: "running", queue: "default" });
  });
});

test("a job that names no queue goes to its namespace's, else to the one leaf that names it, else to default", () => {
  const model = new Model(
    namespace("a", { "scheduling.volcano.sh/queue-name": "shared" }),
    queue("parent", only("a,b,c,default")),
    queue("own", { parent: "parent", ...only("a,b,c,default") }),
    queue("shared", only("a,c")),
    ["a", "b", "c", "d"].map((name) => pod(name, { namespace: name })),
    gang("group", 1, { queue: "default" }),
    pod("named", { namespace: "b", queue: "default" }),
  );
  const queues = ["a", "b", "c", "d", "group", "named"].map((name) => model.job(name)?.queue);
  expect(queues).toEqual(["shared", "own", "default", "default", "own", "default"]);
});

test("a job gets its queue's default time, may not pass the longest above it, and a pod that serves gets neither", () => {
  const limited = (time: string) => ({ queue: "leaf", annotations: { "headway/time-limit": time } });
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: "web", uid: "1", controller: true },
  ];
  const model = new Model(
    node("n1"),
    queue("lab", { annotations: { "headway/max-time": "2h" } }),
    queue("leaf", { parent: "lab", annotations: { "headway/default-time": "1h" } }),
    queue("other", { parent: "lab" }),
    [pod("plain", { queue: "leaf" }), pod("elsewhere", { queue: "other" }), pod("exact", limited("2h"))],
    [pod("long", limited("3h")), pod("web-1", { queue: "leaf", metadata: { ownerReferences } })],
  );
  const limits = ["plain", "elsewhere", "exact", "web"]
    .map((name) => model.job(name))
    .map((it) => [it.state, it.limit]);
  expect(limits).toEqual([3600, 7200, 7200, undefined].map((limit) => ["running", limit]));
  expect(model.why("long")).toEqual({
    code: "Forbidden",
    message: "Its time limit is 3h, and the longest in queue leaf is 2h.",
  });
});
