/** A job's identity and outcome come from its owner, whatever its controller does to its PodGroup and pods. */

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Model } from "./support/model.js";
import {
  batchJob,
  gang,
  node,
  ownedBy,
  pod,
  podGroup,
  podsOf,
  queue,
  volcanoJob,
} from "./support/objects.js";
import { planOf } from "./support/plan.js";

const phase = (name: string) => ({ status: { state: { phase: name } } });
const ended = (type: string) => ({ status: { conditions: [{ type, status: "True" }] } });

/** What Volcano's controller makes for a Job. */
function partsOf(owner, names: string[], { minMember = names.length, gpus = 1, queue = "default" } = {}) {
  const group = `${owner.metadata.name}-${owner.metadata.uid}`;
  const metadata = ownedBy(owner);
  const pods = names.map((name) => pod(name, { group, metadata, gpus }));
  return { group, pods, all: [podGroup(group, { minMember, queue, metadata }), ...pods] };
}

describe("a Volcano Job", () => {
  test("of which one pod fails has failed, also when nothing else is left of it, and after a restart", () => {
    const model = new Model(node("n1"));
    const { group, all } = partsOf(model.add(volcanoJob("train")), ["a", "b"]);
    model.add(all);
    model.end("a", 0);
    model.end("b", 3);
    model.remove("PodGroup", group);
    expect(model.job("train")?.finishedAt).toBeUndefined();

    model.update("Job", "train", phase("Failed"));
    model.remove("Pod", "b", "a");
    expect(model.job("train")).toMatchObject({ id: "default/train", state: "failed", exitCode: 3 });
    model.restart();
    expect(model.job(`default/${group}`)).toMatchObject({ id: "default/train", state: "failed" });
  });

  test("goes on between its stages, in whichever order a new scheduler hears of its parts", () => {
    const model = new Model(node("n1"));
    const owner = model.add(volcanoJob("train"));
    model.add(partsOf(owner, ["prepare"]).all);
    model.end("prepare", 0);
    expect(model.job("train")?.state).toBe("running");
    const staysOpen = fc.property(fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }), (order) => {
      model.restart((objects) => order.map((index) => objects[index] as object));
      expect(model.job("train")).toMatchObject({ id: "default/train", finishedAt: undefined });
    });
    fc.assert(staysOpen, { seed: 1, numRuns: 30 });

    model.add(partsOf(owner, ["fit"]).pods);
    model.end("fit", 0);
    model.update("Job", "train", phase("Completed"));
    expect(model.job("train")).toMatchObject({ state: "succeeded", exitCode: 0 });
  });

  test("that restarts keeps its place at the head of the line", () => {
    const model = new Model(node("n1"), queue("lab", { strategy: "fifo" }));
    const owner = model.add(volcanoJob("train", { queue: "lab" }));
    const { group, all } = partsOf(owner, ["a", "b"], { gpus: 4, queue: "lab" });
    model.add(all, pod("later", { queue: "lab", gpus: 8 }));
    model.remove("PodGroup", group);
    model.remove("Pod", "a", "b");
    expect(model.job("train")?.state).toBe("pending");
    expect(model.why("later")).toMatchObject({ code: "Blocked", blockedBy: "default/train" });
    model.add(all);
    expect(model.job("train")?.state).toBe("running");
  });

  test("that may not be read goes on for as long as its PodGroup does", () => {
    const model = new Model(node("n1"));
    const { group, all } = partsOf({ ...volcanoJob("train"), metadata: { name: "train", uid: "unseen" } }, [
      "a",
    ]);
    model.add(all);
    model.end("a", 0);
    expect(model.job("train")?.finishedAt).toBeUndefined();
    model.remove("PodGroup", group);
    expect(model.job("train")).toMatchObject({
      state: "succeeded",
      note: expect.stringContaining("cannot read"),
    });
  });

  test("that is deleted after its first stage was cancelled", () => {
    const model = new Model(node("n1"));
    model.add(partsOf(model.add(volcanoJob("train")), ["prepare"]).all);
    model.end("prepare", 0);
    model.remove("Job", "train");
    expect(model.job("train")?.state).toBe("cancelled");
  });
});

test.each([
  ["kubeflow.org/v1", "PyTorchJob", ended("Failed").status, "failed"],
  ["kubeflow.org/v2beta1", "MPIJob", ended("Succeeded").status, "succeeded"],
  ["ray.io/v1", "RayJob", { jobDeploymentStatus: "Complete", jobStatus: "SUCCEEDED" }, "succeeded"],
  ["ray.io/v1", "RayJob", { jobDeploymentStatus: "Complete", jobStatus: "FAILED" }, "failed"],
  ["ray.io/v1", "RayJob", { jobDeploymentStatus: "Retrying", jobStatus: "FAILED" }, "running"],
  ["sparkoperator.k8s.io/v1beta2", "SparkApplication", { applicationState: { state: "FAILED" } }, "failed"],
  ["argoproj.io/v1alpha1", "Workflow", { phase: "Running" }, "running"],
  ["argoproj.io/v1alpha1", "Workflow", { phase: "Succeeded" }, "succeeded"],
  ["argoproj.io/v1alpha1", "Workflow", { phase: "Error" }, "failed"],
])("%s %s with the status %j is %s", (apiVersion, kind, status, state) => {
  const model = new Model(node("n1"));
  const owner = model.add({ apiVersion, kind, metadata: { name: "app" } });
  model.add(podsOf("app-pg", 1), podGroup("app-pg", { minMember: 1, metadata: ownedBy(owner) }));
  model.update(kind, "app", { status });
  expect(model.job("app")).toMatchObject({ id: "default/app", state });
});

test("a Job that joins a PodGroup says how that ended", () => {
  const model = new Model(node("n1"), podGroup("group", { minMember: 1 }));
  const owner = model.add(batchJob("train", 1, { group: "group" }));
  model.add(pod("first-try", { group: "group", metadata: ownedBy(owner) }));
  model.end("first-try", 1);
  expect(model.job("train")?.state).toBe("pending");
  model.update("Job", "train", ended("Failed"));
  model.remove("Pod", "first-try");
  model.restart();
  expect(model.job("train")).toMatchObject({ id: "default/group", state: "failed" });
});

test("an owner speaks only for pods of its own namespace", () => {
  const model = new Model(node("n1"));
  const owner = model.add({ ...batchJob("train", 1), ...ended("Complete") });
  model.add(pod("stray", { namespace: "other", metadata: ownedBy(owner) }));
  expect(model.job("other/train")?.state).toBe("running");
});

test("a name that is used again at once means the new job", () => {
  const model = new Model(node("n1"));
  model.add(pod("old", { metadata: ownedBy(model.add(batchJob("train", 1))) }));
  model.remove("Job", "train");
  model.add(batchJob("train", 2));
  expect(model.job("default/train")).toMatchObject({ state: "pending", replicas: 2 });
});

describe("without an owner", () => {
  test("a gang stays failed while its pods and its PodGroup are deleted", () => {
    const model = new Model(node("n1"), gang("g", 2));
    model.end("g-0", 0);
    model.end("g-1", 7);
    for (const [kind, name] of [
      ["Pod", "g-1"],
      ["PodGroup", "g"],
      ["Pod", "g-0"],
    ] as const) {
      model.remove(kind, name);
      expect(model.job("g")).toMatchObject({ state: "failed", exitCode: 7 });
    }
  });

  test("a gang of which one pod was deleted has not succeeded", () => {
    const model = new Model(node("n1"), gang("g", 2));
    model.remove("Pod", "g-1");
    model.end("g-0", 0);
    expect(model.job("g")?.state).toBe("lost");
  });

  test("the phase Completed is no sign of success", () => {
    const model = new Model(podGroup("g", { minMember: 2, status: { phase: "Completed" } }));
    expect(model.job("g")?.state).toBe("lost");
  });

  test("the PodGroup that KubeRay leaves behind does not wait", () => {
    expect(planOf(node("n1"), podGroup("ray", { minMember: 0, status: { phase: "Running" } })).codes).toEqual(
      {},
    );
  });
});
