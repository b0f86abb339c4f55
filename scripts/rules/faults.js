// Deliberate faults for sabotage.js. In `file`, the first `was` is replaced, and `suite` must notice.

const fault = (suite, file, was, becomes) => ({ suite, file, was, becomes });

export const FAULTS = {
  "everyone-is-preempting": fault(
    "rules",
    "explain/explainer.ts",
    "if (bid.isHeld) return PREEMPTING;",
    "return PREEMPTING;",
  ),
  "devices-are-overfilled": fault(
    "rules",
    "nodes/node.ts",
    "return Math.max(0, THOUSANDTHS - taken);",
    "return THOUSANDTHS;",
  ),
  "apart-binds-one-way": fault(
    "search-now",
    "nodes/neighbours.ts",
    "allows: (node) => !census.around(node)",
    "allows: () => true",
  ),
  "running-tasks-pin-nothing": fault(
    "search-now",
    "nodes/domains.ts",
    "holdsPinned(level, domain, tether) &&",
    "",
  ),
  "search-never-backtracks": fault("search-now", "nodes/search.ts", "if (!this.backtracks ||", "if (true ||"),
  "widest-domain-first": fault(
    "search-now",
    "nodes/domains.ts",
    "of levels.entries()",
    "of [...levels.entries()].reverse()",
  ),
  "roles-have-no-minimum": fault(
    "rules",
    "jobs/muster.ts",
    "(minimum ?? 0) - (this.byRole.get(role) ?? 0)",
    "0",
  ),
  "capabilities-are-ignored": fault(
    "rules",
    "queues/quota.ts",
    "this.ceilings[resource] = amount;",
    "this.ceilings[resource] = amount + 1000;",
  ),
  "guarantees-are-lent": fault(
    "rules",
    "queues/quota.ts",
    "this.guarantee.forEach(",
    "this.guarantee.fill(0).forEach(",
  ),
  "protected-jobs-borrow": fault("rules", "jobs/limits.ts", '(when === "empty" ? 0 : held)', "0"),
  "holders-hold-nobody": fault(
    "rules",
    "pass/failures.ts",
    "walk.holders = [...walk.holders, want];",
    "return want;",
  ),
  "holders-never-let-go": fault(
    "rules",
    "pass/walk.ts",
    "bid.holdsUntil > this.now",
    "bid.holdsUntil > -Infinity",
  ),
  "reserved-room-is-free": fault(
    "search-reserving",
    "pass/reserved-seats.ts",
    "if (!reserved) return undefined;",
    "return undefined;",
  ),
  "reservations-bind-short-jobs": fault(
    "rules",
    "pass/reservation.ts",
    "plan && limit > plan.horizon ? plan : undefined",
    "plan",
  ),
  "claims-refuse-nothing": fault(
    "reference",
    "pass/claim.ts",
    "return need && this.objection(need, false, Infinity);",
    "return undefined;",
  ),
  "claims-refuse-the-entitled": fault(
    "rules",
    "pass/judge.ts",
    "!isEntitled(bid.job.queue, need, mayOvershoot)",
    "true",
  ),
  "queue-priority-is-ignored": fault(
    "reference",
    "pass/turns.ts",
    "b.queue.priority - a.queue.priority ||",
    "",
  ),
  "gpus-are-stranded": fault("reference", "nodes/ranking.ts", "-Number(strands(node))", "0"),
  "min-runtime-is-ignored": fault(
    "rules",
    "preemption/rights.ts",
    "(job.queue.spec.minRuntime ?? -Infinity)",
    "-Infinity",
  ),
  "reclaim-takes-from-the-poor": fault(
    "rules",
    "preemption/rights.ts",
    "borrowedOf(lender, resource) > 0",
    "true",
  ),
  "no-victim-is-spared": fault(
    "search-evicting",
    "preemption/selection.ts",
    "if (goesAnyway(taken)) continue;",
    "continue;",
  ),
  "nobody-preempts": fault(
    "rules",
    "preemption/preemption.ts",
    "job.spec.mayPreempt !== false &&",
    "false &&",
  ),
  "a-pass-evicts-its-own-starts": fault("rules", "pass/sweep.ts", "this.decisions.undoesStart(win)", "false"),
  "held-room-is-dropped": fault("rules", "preemption/held-room.ts", "!job.queue.stopped &&", "false &&"),
  "evictions-go-in-circles": fault("churn", "preemption/rights.ts", "this.superiors.has(job)", "false"),
  "patience-wakes-nobody": fault("copies", "pass/failures.ts", "this.noteTime(bid.holdsUntil);", ""),
};
