/** What keeps a job from evicting, and how it is told. */

import { expect, test } from "vitest";
import { cluster } from "./lab.js";

/** `owner` deserves all 4 GPUs, which job `loan` of `borrower` holds. */
function lent({ borrower, owner, loan, job } = {}) {
  const lab = cluster({ gpus: 4 })
    .queue("borrower", undefined, borrower)
    .running({ gpus: 4 }, { id: "loan", ...loan });
  return lab
    .queue("owner", undefined, { deserved: { gpus: 4 }, preemption: "reclaim", ...owner })
    .submit("job", { gpus: 4 }, job);
}

test.each([
  [{ owner: { preemption: "none" } }, "the preemption of queue owner is none"],
  [{ owner: { deserved: { gpus: 3 } } }, "it would take queue owner beyond its deserved amount"],
  [{ job: { mayPreempt: false } }, "its priority class never preempts"],
  [{ borrower: { reclaimable: false } }, "queue borrower is not reclaimable"],
  [{ borrower: { minRuntime: 600 } }, "that job has yet to run for the min-runtime of queue borrower, 10m"],
  [{ loan: { task: { preemptible: false } } }, "that job is protected"],
])("with %j, a job that could have reclaimed is told that %s", (settings, cause) => {
  const lab = lent(settings);

  expect(lab.pass().evicted).toEqual([]);
  expect(lab.why("job").message).toBe(
    `It needs 4 GPUs and 0 are free. It could reclaim room from job loan of queue borrower, but ${cause}.`,
  );
});

test("a refused eviction names who refused it, and is tried again when that lapses", () => {
  const lab = lent();
  lab.pass();
  lab.engine.refuseEviction("loan", 30, "disruption budget lab/keep");

  expect(lab.pass()).toMatchObject({ evicted: [], wakeAt: 30 });
  expect(lab.why("job").message).toContain("refused by disruption budget lab/keep");
  expect(lab.passAt(30).evicted).toEqual(["loan"]);
});

test("the engine wakes when a victim has had its min-runtime", () => {
  const lab = lent({ borrower: { minRuntime: 600 } });

  expect(lab.passAt("1m").wakeAt).toBe(600);
  expect(lab.passAt("10m").evicted).toEqual(["loan"]);
});

test.each([
  ["each reclaim, if they declared no gang", true, ["loan-1", "loan-0"]],
  ["do not, above a declared minimum", false, ["loan-1"]],
])("replicas %s", (_, independent, evicted) => {
  const lab = cluster({ gpus: 2 }).queue("borrower");
  lab.running({ gpus: 1 }, { id: "loan-0" }).running({ gpus: 1 }, { id: "loan-1" });
  lab.queue("serve", undefined, { deserved: { gpus: 2 }, preemption: "reclaim" });

  expect(lab.submit("web", { gpus: 1 }, { replicas: 2, minTasks: 1, independent }).pass().evicted).toEqual(
    evicted,
  );
});

test("a job is told when the room that it sees is held for a preemptor", () => {
  const lab = cluster({ gpus: 4 }).queue("lab", undefined, { preemption: "priority" }).running({ gpus: 2 });
  lab.submit("urgent", { gpus: 4 }, { priority: 9 }).submit("small", { gpus: 1 });

  expect(lab.pass()).toMatchObject({ started: [], evicted: ["running"] });
  expect(lab.why("small")).toMatchObject({ code: "Reserved", blockedBy: "urgent" });
});
