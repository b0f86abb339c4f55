/** Running jobs that have lost pods, or whose pods wait or cannot start. */

import { describe, expect, test } from "vitest";
import { Model } from "./support/model.js";
import { batchJob, gang, node, ownedBy, pod, podGroup, queue, volcanoJob } from "./support/objects.js";

/** A Job of two pods that fill a node each. */
function runningGang({ job = {}, pods = {}, timeout = "10m", minimum = 2 } = {}) {
  const model = new Model(
    node("n1"),
    node("n2"),
    queue("root", { annotations: { "headway/gang-timeout": timeout } }),
  );
  const { spec, ...rest } = batchJob("train", minimum);
  const metadata = ownedBy(model.add({ ...rest, spec: { ...spec, completions: 2, ...job } }));
  model.add(["a", "b"].map((name) => pod(name, { gpus: 8, metadata, ...pods })));
  return model;
}

function loseNodeOf(model: Model, name: string) {
  const { nodeName } = model.get("Pod", name).spec;
  model.update("Node", nodeName, { status: { conditions: [{ type: "Ready", status: "Unknown" }] } });
  return model.sentBack();
}

describe("a gang below its minimum", () => {
  test("is degraded at once, says what it lacks, and is sent back after its timeout", () => {
    const model = runningGang();
    expect(loseNodeOf(model, "b")).toEqual([]);
    expect(model.job("train")).toMatchObject({ state: "running", pods: { degraded: true } });
    expect(model.job("train")?.pods?.trouble).toMatch(/has 1 of the 2 pods.*Pod b is on node n2.*After 10m/);
    model.wait(599);
    expect(model.sentBack()).toEqual([]);
    model.wait(1);
    expect(model.sentBack()).toEqual(["train"]);
  });

  test.each([
    ["its queue's gang timeout is never", { timeout: "never" }],
    ["it is protected", { pods: { annotations: { "volcano.sh/preemptable": "false" } } }],
    ["its controller would not make all its pods again", { job: { backoffLimit: 1 } }],
  ])("keeps its room if %s", (cause, options) => {
    const model = runningGang(options);
    loseNodeOf(model, "b");
    model.wait(1e6);
    expect(model.sentBack()).toEqual([]);
    expect(model.job("train")?.pods?.trouble).toContain(cause);
  });

  test("keeps its room if its pods have no controller", () => {
    const model = new Model(node("n1"), node("n2"), gang("g", 2, { gpus: 8 }));
    loseNodeOf(model, "g-1");
    model.wait(1e6);
    expect([model.job("g")?.pods?.degraded, model.sentBack()]).toEqual([true, []]);
  });

  test.each([
    [[], ["train"]],
    [[{ event: "PodEvicted", action: "RestartJob" }], ["train"]],
    [[{ event: "*", action: "TerminateJob" }], []],
  ])("that is a Volcano Job with the policies %j", (policies, sentBack) => {
    const model = new Model(node("n1"), node("n2"));
    const owner = model.add(volcanoJob("train", { policies }));
    const [group, metadata] = [`train-${owner.metadata.uid}`, ownedBy(owner)];
    model.add(
      podGroup(group, { minMember: 2, metadata }),
      ["a", "b"].map((name) => pod(name, { gpus: 8, group, metadata })),
    );
    loseNodeOf(model, "b");
    model.wait(600);
    expect(model.sentBack()).toEqual(sentBack);
  });

  test("has its full time again once it has been whole", () => {
    const model = runningGang();
    loseNodeOf(model, "b");
    model.wait(500);
    model.add(node("n2"));
    expect([model.job("train")?.pods?.degraded, model.sentBack()]).toEqual([false, []]);
    loseNodeOf(model, "b");
    model.wait(500);
    expect(model.sentBack()).toEqual([]);
  });
});

test("a pod that succeeded counts towards its gang, also once it is deleted", () => {
  const model = runningGang();
  model.end("a", 0);
  model.update("Job", "train", { status: { succeeded: 1 } });
  model.remove("Pod", "a");
  expect(model.job("train")?.pods).toEqual({ pending: 0, stuck: 0, degraded: false, trouble: undefined });
});

test("replicas that declare no gang are not degraded, and their pending pods show", () => {
  const model = runningGang({ minimum: 1 });
  model.remove("Node", "n2");
  model.add(pod("b", { gpus: 8, metadata: ownedBy(model.get("Job", "train")) }));
  expect(model.job("train")?.pods).toMatchObject({
    degraded: false,
    pending: 1,
    trouble: "1 of its pods is pending.",
  });
});

test.each([
  [{ waiting: { reason: "ContainerCreating" } }, 30, undefined],
  [
    { waiting: { reason: "ContainerCreating" } },
    200,
    "Pod p has not started in 3m: `kubectl describe pod` says what it waits for.",
  ],
  [
    { waiting: { reason: "ErrImagePull", message: "not found" } },
    0,
    "Pod p cannot start: ErrImagePull: not found.",
  ],
  [{ running: {} }, 200, undefined],
])("a bound pod whose first container is %j for %d s", (state, seconds, trouble) => {
  const model = new Model(node("n1"), pod("p"));
  model.update("Pod", "p", {
    status: { phase: "Pending", initContainerStatuses: [{ name: "init", state }] },
  });
  model.wait(seconds);
  expect(model.job("p")?.pods).toMatchObject({ stuck: trouble ? 1 : 0, trouble });
});

describe("a pod that outstays its time limit", () => {
  const limited = (limit: string) => ({
    queue: "lab",
    gpus: 4,
    annotations: { "headway/time-limit": limit },
  });

  /** `wide` reserves the node for when `first` ends, in an hour. */
  function overtakenBy(isOwned: boolean) {
    const model = new Model(node("n1"), queue("lab", { strategy: "backfill" }), pod("first", limited("1h")));
    model.add(pod("wide", { queue: "lab", gpus: 8 }));
    const metadata = isOwned ? ownedBy(model.add(batchJob("quick", 1, limited("10m")))) : {};
    model.add(pod("quick", { ...limited("10m"), metadata }));
    expect(model.job("quick")?.state).toBe("running");
    return model;
  }

  test("is evicted when the reservation that it passed falls due, and no sooner, also by a new scheduler", () => {
    const model = overtakenBy(true);
    model.wait(1800);
    expect(model.sentBack()).toEqual([]);
    model.restart();
    model.end("first", 0);
    expect(model.why("wide")?.message).toContain("default/quick");
    expect(model.sentBack()).toEqual(["quick"]);
  });

  test("has all of its limit, though the job that it passed could start sooner", () => {
    const model = overtakenBy(true);
    model.end("first", 0);
    expect(model.sentBack()).toEqual([]);
  });

  test("runs on if nothing would make it again, and the idle room is backfilled", () => {
    const model = overtakenBy(false);
    model.wait(3600);
    model.end("first", 0);
    model.add(pod("filler", limited("10m")));
    expect([model.sentBack(), model.job("filler")?.state]).toEqual([[], "running"]);
  });

  test("runs on if it passed nobody", () => {
    const model = new Model(node("n1"), queue("lab", { strategy: "backfill" }));
    model.add(
      pod("late", { ...limited("10m"), metadata: ownedBy(model.add(batchJob("late", 1, limited("10m")))) }),
    );
    model.add(pod("wide", { queue: "lab", gpus: 8 }));
    model.wait(3600);
    expect(model.sentBack()).toEqual([]);
    expect(model.why("wide")?.message).toContain("default/late");
  });
});
