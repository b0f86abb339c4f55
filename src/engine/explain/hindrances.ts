import type { Bid } from "../line/bid.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";
import type { Judge } from "../pass/judge.js";
import type { Preemption } from "../preemption/preemption.js";
import type { Hindrance } from "../preemption/rights.js";
import type { Victim } from "../preemption/victims.js";
import { describeSetting, nameOf } from "./wording.js";

/** For a job that lacks room and outranks some that have it: what keeps it from evicting them. */
export function describeHindrance(
  preemption: Preemption,
  judge: Judge,
  bid: Bid,
  mayOvershoot: boolean,
): string | undefined {
  if (bid.isElastic && !bid.job.spec.independent) return undefined;
  const wish = preemption.rightsOf(bid, "wish");
  if (wish.isEmpty) return undefined;
  const isOpen = preemption.isOpenTo(bid);
  const allowed = isOpen
    ? preemption.findWin(bid, preemption.rightsOf(bid, "evict"), PLAIN_VIEW, 0)
    : undefined;
  if (allowed && "seats" in allowed) {
    const refusal = judge.objectToSwap(bid, allowed, mayOvershoot) ?? judge.reservationsAgainst(bid)[0];
    if (!refusal || !("by" in refusal) || allowed.victims.length === 0) return undefined;
    const verb = refusal.kind === "claimed" ? "claimed" : "reserved";
    return `It could evict, but would then take room that job ${nameOf(refusal.by.job)} has ${verb}.`;
  }

  const wished = preemption.findWin(bid, wish, PLAIN_VIEW, 0);
  if (!("seats" in wished))
    return isOpen ? "Evicting the jobs that it outranks would not make enough room." : undefined;
  for (const { victim } of wished.victims) {
    const hindrance = wish.hindranceOf(victim);
    if (!hindrance) continue;
    const deed = victim.job.queue === bid.job.queue ? "preempt" : "reclaim room from";
    const whom = victim.job.queue === bid.job.queue ? "" : ` of queue ${victim.job.queue.name}`;
    return `It could ${deed} job ${nameOf(victim.job)}${whom}, but ${describeCause(hindrance, bid, victim)}.`;
  }
  return undefined;
}

function describeCause(hindrance: Hindrance, { job: { queue } }: Bid, victim: Victim): string {
  switch (hindrance.kind) {
    case "setting":
      return `the preemption of queue ${queue.name} is ${queue.spec.preemption ?? "none"}`;
    case "polite":
      return "its priority class never preempts";
    case "protected":
      return "that job is protected";
    case "precedence":
      return "that job took its room before, itself or through others, and evictions must not go in circles";
    case "beyond deserved":
      return `it would take queue ${hindrance.queue.name} beyond its deserved amount`;
    case "not reclaimable":
      return `queue ${hindrance.queue.name} is not reclaimable`;
    case "min-runtime": {
      const { name, spec } = victim.job.queue;
      return `that job has yet to run for the min-runtime of queue ${name}, ${describeSetting(spec.minRuntime ?? 0)}`;
    }
    case "just started":
      return "that job has only just started";
    case "reprieve":
      return `its eviction was refused${hindrance.by ? ` by ${hindrance.by}` : ""}`;
  }
}
