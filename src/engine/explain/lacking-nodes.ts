import type { Bid } from "../line/bid.js";
import type { Queue } from "../queues/queue.js";
import { addNeeds, amountOf, type Vector } from "../resources/amounts.js";
import type { State } from "../state.js";

/** Which bids the capabilities would let in, in the order of their lines, if there were nodes for all. */
export class CapabilityRoom {
  private readonly admitted = new Set<Bid>();
  private readonly counted = new Set<Queue>();

  constructor(private readonly state: State) {}

  admits(bid: Bid): boolean {
    const top = bid.job.queue.path().findLast(({ spec }) => spec.capability);
    if (!top) return true;
    if (!this.counted.has(top)) this.admitUnder(top);
    this.counted.add(top);
    return this.admitted.has(bid);
  }

  private admitUnder(top: Queue): void {
    const added = new Map<Queue, Vector>();
    for (const line of this.state.lines.all) {
      if (line.size === 0 || line.queue.stopped || !line.queue.isWithin(top)) continue;
      const levels = line.queue.path();
      const bids = line.inOrder();
      for (let step = bids.next(); !step.done; ) {
        const bid = step.value;
        const hasRoom = (level: Queue): boolean =>
          bid.charge.every(({ resource, amount }) => {
            const taken = amountOf(level.allocated, resource) + amountOf(added.get(level) ?? [], resource);
            return taken + amount <= level.quota.capability(resource);
          });
        const isCounted = bid.isHeld || bid.obstacle === "incomplete";
        const fits = !isCounted && levels.every(hasRoom);
        for (const level of fits ? levels : []) {
          const amounts = added.get(level) ?? [];
          addNeeds(amounts, bid.charge, 1);
          added.set(level, amounts);
        }
        if (fits) this.admitted.add(bid);
        step = bids.next(fits || isCounted || bid.obstacle !== undefined);
      }
    }
  }
}
