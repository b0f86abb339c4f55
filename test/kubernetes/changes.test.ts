/** The live scheduler keeps its model up change by change. Whatever their order, it must end as a fresh one would. */

import fc from "fast-check";
import { expect, test } from "vitest";
import { Engine } from "../../src/engine/index.js";
import { Cluster } from "../../src/kubernetes/cluster/cluster.js";
import { batchJob, GPU, node, pod, podGroup, priorityClass, queue } from "./support/objects.js";
import { NOW, planText } from "./support/plan.js";

const oneOf = fc.constantFrom;
const podName = oneOf("p0", "p1", "p2", "p3", "p4", "p5");
const queueName = oneOf("default", "lab");
const ownedByJob = { ownerReferences: [{ kind: "Job", name: "job", uid: "job", controller: true }] };
const apart = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "db" } } };

const newPod = fc
  .tuple(
    podName,
    fc.record({ gpus: oneOf(1, 2), queue: queueName, labels: oneOf({ app: "db" }, {}) }),
    oneOf(
      {},
      { group: "g1" },
      { group: "g2" },
      { metadata: ownedByJob, queue: "default" },
      { schedulerName: "other", nodeName: "n1" },
    ),
    oneOf(
      {},
      {},
      { nodeSelector: { disk: "ssd" } },
      { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } },
    ),
  )
  .map(([name, ...options]) => pod(name, Object.assign({}, ...options)));

const nodeOptions = fc.record({
  gpus: oneOf(2, 4),
  labels: oneOf({ disk: "ssd" }, {}),
  unschedulable: oneOf(false, false, true),
});
const groupSpec = fc.record({
  minMember: oneOf(1, 2),
  queue: queueName,
  priorityClassName: oneOf("high", ""),
});

const object = fc.oneof(
  { arbitrary: newPod, weight: 6 },
  { arbitrary: fc.tuple(oneOf("n1", "n2"), nodeOptions).map((args) => node(...args)), weight: 2 },
  { arbitrary: fc.tuple(oneOf("g1", "g2"), groupSpec).map((args) => podGroup(...args)), weight: 2 },
  oneOf(2, 8).map((gpus) => queue("lab", { capability: { [GPU]: gpus } })),
  oneOf(priorityClass("high", 5), batchJob("job", 1), batchJob("job", 2)),
);

/** A method of `Live`, and its arguments. */
const change = fc.oneof(
  { arbitrary: fc.tuple(oneOf("set"), object), weight: 8 },
  { arbitrary: fc.tuple(oneOf("remove"), object), weight: 2 },
  { arbitrary: fc.tuple(oneOf("end"), podName, oneOf("Succeeded", "Failed")), weight: 1 },
  { arbitrary: fc.tuple(oneOf("pass"), fc.boolean()), weight: 3 },
);

class Live {
  readonly engine = new Engine();
  readonly objects = new Map();
  private made = 0;
  readonly cluster = new Cluster({
    engine: this.engine,
    schedulerNames: ["headway"],
    now: () => NOW,
    watchingSince: NOW,
    jobListener: { changed() {}, dropped() {}, awaitsOwner() {} },
    queueChanged() {},
  });

  /** A pod of the same name is a new pod. */
  set({ metadata, ...rest }) {
    const uid = rest.kind === "Pod" ? `pod-${this.made++}` : metadata.name;
    this.objects.delete(metadata.name);
    this.store({ ...rest, metadata: { ...metadata, uid } });
  }

  /** A Job takes its pods with it. */
  remove(object) {
    this.objects.delete(object.metadata.name);
    this.cluster.remove(object.kind, keyOf(object));
    if (object.kind !== "Job") return;
    for (const other of this.objects.values()) if (other.metadata.ownerReferences) this.remove(other);
  }

  end(name: string, phase: string) {
    const old = this.objects.get(name);
    if (old?.spec.nodeName) this.store({ ...old, status: { phase } });
  }

  /** Gives the number of pods that it bound. */
  pass(isRefused = false) {
    const { cluster, engine } = this;
    for (const group of cluster.jobs.byId.values()) {
      for (const owner of group.owners) if (owner.isAwaited) cluster.jobs.ownerIsGone(owner);
    }
    cluster.flush(NOW);
    const members = engine.pass(NOW).starts.flatMap((start) => cluster.jobs.assume(start, NOW));
    for (const member of members) {
      const old = this.objects.get(member.pod.name);
      if (isRefused) cluster.jobs.takeBack(member);
      else this.store({ ...old, spec: { ...old.spec, nodeName: member.node } });
    }
    return members.length;
  }

  private store(object) {
    this.objects.set(object.metadata.name, object);
    this.cluster.set(object.kind, keyOf(object), object);
  }
}

function keyOf({ kind, metadata }) {
  return ["Pod", "PodGroup", "Job"].includes(kind) ? `default/${metadata.name}` : metadata.name;
}

function gpusOn(name: string, objects) {
  return objects
    .filter(({ spec, status }) => spec?.nodeName === name && !status)
    .reduce((sum, { spec }) => sum + Number(spec.containers[0].resources.limits[GPU]), 0);
}

test("after any changes, room is counted right, nothing that could start waits, and nothing is left over", () => {
  const holds = fc.property(fc.array(change, { minLength: 10, maxLength: 60, size: "max" }), (changes) => {
    const live = new Live();
    for (const [method, ...args] of changes) live[method](...args);
    while (live.pass() > 0);

    const objects = [...live.objects.values()];
    for (const { name, used } of live.engine.nodes()) expect(used[GPU] ?? 0).toBe(gpusOn(name, objects));
    expect(planText(JSON.stringify([queue("unused"), ...objects])).bound).toEqual([]);

    for (const it of objects) live.remove(it);
    live.pass();
    expect(live.cluster.jobs.byId.size).toBe(0);
    expect(live.engine.queues()).toMatchObject([{ name: "default", runningJobs: 0, waitingJobs: 0 }]);
  });
  fc.assert(holds, { seed: 1, numRuns: Number(process.env.CHANGE_RUNS ?? 500) });
});
