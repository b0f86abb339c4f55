import fc from "fast-check";
import { expect, test } from "vitest";
import { advance, type Totals } from "../../src/kubernetes/ledger/totals.js";
import { historyCsv } from "../../src/replay/history.js";
import { readTrace } from "../../src/replay/index.js";
import { Model } from "./support/model.js";
import { batchJob, GPU, node, pod, podGroup } from "./support/objects.js";

/** As a kubelet reports it, with both times. */
function end(model: Model, name: string, exitCode: number) {
  const terminated = { exitCode, finishedAt: new Date(model.now * 1000).toISOString() };
  const status = { phase: exitCode ? "Failed" : "Succeeded", containerStatuses: [{ state: { terminated } }] };
  model.update("Pod", name, { status: { ...model.get("Pod", name).status, ...status } });
}

const brief = (model: Model) => model.runs.map((run) => [run.state, run.finishedAt - run.startedAt]);

test("each try of a Job is a run, and a new scheduler that finds their pods tells the same runs", () => {
  const model = new Model(node("n1"));
  const { apiVersion, kind, metadata } = model.add(batchJob("flaky", 1));
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  for (const [place, exitCode] of [1, 1, 0].entries()) {
    model.add(pod(`flaky-${place}`, { metadata: { ownerReferences } }));
    model.wait(30);
    end(model, `flaky-${place}`, exitCode);
  }
  const { runs } = model;
  expect(brief(model)).toEqual([
    ["failed", 30],
    ["failed", 30],
    ["succeeded", 30],
  ]);
  expect(runs[1]?.queuedAt).toBe(runs[0]?.finishedAt);

  model.wait(1000);
  model.restart();
  expect(model.runs).toEqual(runs);
});

test("a launcher beside two workers of 8 GPUs replays as 16 GPUs on two nodes", async () => {
  const pods = [0, 8, 8].map((gpus, place) => pod(`mpi-${place}`, { gpus, group: "mpi" }));
  const model = new Model(node("n1"), node("n2"), podGroup("mpi", { minMember: 3 }), pods);
  model.wait(60);
  for (const { metadata } of pods) end(model, metadata.name, 0);

  const { jobs } = await readTrace(historyCsv([model.runs]));
  expect(model.runs).toMatchObject([{ resources: { cpu: 3, [GPU]: 16 }, replicas: 1, parts: 2 }]);
  expect(jobs).toMatchObject([{ duration: 60, demand: { request: { [GPU]: 16 }, replicas: 1, span: 2 } }]);
});

test("a pod that is found ended, and does not say when, is not charged for the time since", () => {
  const model = new Model(node("n1"), pod("evicted"));
  model.update("Pod", "evicted", { status: { ...model.get("Pod", "evicted").status, phase: "Failed" } });
  model.wait(1e6);
  model.restart();
  expect(brief(model)).toEqual([["failed", expect.closeTo(0, 2)]]);
});

test("the totals equal what pods held, through failures, deletions and restarts at any time after a save", () => {
  const steps = fc.array(
    fc.record({
      action: fc.constantFrom("add", "add", "succeed", "fail", "delete", "save", "restart"),
      number: fc.integer({ min: 1, max: 8 }),
      seconds: fc.integer({ min: 5, max: 9000 }),
    }),
    { minLength: 10, maxLength: 40 },
  );
  const agrees = fc.property(steps, (plan) => {
    const model = new Model(node("n1", { gpus: 1000, cpu: 1000 }));
    const running: { name: string; gpus: number; from: number }[] = [];
    let totals: Totals = { since: model.now, through: 0, buckets: [] };
    let [held, jobs] = [0, 0];
    const save = () => {
      totals = advance(totals, model.meter.spans, model.now);
      model.meter.forgetThrough(model.now);
    };
    for (const { action, number, seconds } of plan) {
      if (action === "add") {
        model.add(pod(`pod-${++jobs}`, { gpus: number }));
        running.push({ name: `pod-${jobs}`, gpus: number, from: model.now });
      } else if (action === "save") save();
      else if (action === "restart") model.restart();
      else {
        for (const { name, gpus, from } of running.splice(number % 2, 1)) {
          held += gpus * (model.now - from);
          if (action === "delete") model.remove("Pod", name);
          else end(model, name, Number(action === "fail"));
          // A pod that is gone leaves no other trace, which is why the leader saves within a second of that.
          if (action === "delete") save();
        }
      }
      model.wait(seconds);
    }
    save();
    for (const { gpus, from } of running) held += gpus * (model.now - from);
    const sum = (part: (bucket: Totals["buckets"][number]) => number) =>
      totals.buckets.reduce((total, bucket) => total + part(bucket), 0);
    expect([sum((it) => it.seconds[GPU] ?? 0), sum((it) => it.started)]).toEqual([
      expect.closeTo(held, 3),
      jobs,
    ]);
  });
  fc.assert(agrees, { seed: 1, numRuns: 40 });
});
