import type { Alarm } from "./alarm.js";
import type { Job } from "./jobs/job.js";
import { WhatIf } from "./jobs/running.js";
import type { Bid } from "./line/bid.js";
import type { Node } from "./nodes/node.js";
import type { Decisions } from "./pass/decisions.js";
import type { Judge } from "./pass/judge.js";
import { couldHaveEvicted, isEvictedInCircles, isWithinDeserved } from "./preemption/victims.js";
import { chooseVictims } from "./preemption.js";
import type { Queue } from "./queues/queue.js";
import type { State } from "./state.js";

/** Preemptors, each with the names of its tasks' future nodes. */
type WonRoom = ReadonlyMap<Job, readonly string[]>;

/** Wins room for jobs during one pass, and sees that those who won it earlier get it. */
export class Preemptors {
  constructor(
    private readonly state: State,
    private readonly judge: Judge,
    private readonly decisions: Decisions,
    private readonly alarm: Alarm,
    private readonly contested: boolean,
  ) {}

  /** They go before any line, or an older victim at the head of one would block them for ever. */
  serve(): void {
    const { preemptors } = this.state;
    if (preemptors.size === 0) return;
    const unserved = new Map([...preemptors].sort(([a], [b]) => b.spec.priority - a.spec.priority));
    preemptors.clear();
    const inheritedIn = this.serveHeirs(unserved);

    // If an heir has left too little for all, it is its own queue that goes short.
    const rank = (job: Job): number => Number(inheritedIn.has(job.queue));
    const displaced: Bid[] = [];
    for (const [job, won] of [...unserved].sort(([a], [b]) => rank(a) - rank(b))) {
      unserved.delete(job);
      const bid = liveBidOf(job);
      if (bid && !this.takeRoom(bid, won, unserved)) displaced.push(bid);
    }
    for (const bid of displaced) this.seekNewRoom(bid);
  }

  /** Whether room is now held for the bid. */
  preemptFor(bid: Bid, mayOvershoot: boolean): boolean {
    const { preempts, reclaims } = bid.job.queue.line.policy;
    if (!preempts && !(reclaims && this.contested)) return false;
    if (bid.isElastic || bid.job.spec.mayPreempt === false) return false;
    if (isEvictedInCircles(this.state, bid.job)) return false;

    const victims = chooseVictims(this.state, bid);
    if (!victims || (victims.length === 0 && !couldHaveEvicted(this.state, bid))) return false;
    if (!this.judge.allowsSwap(bid, victims, mayOvershoot)) {
      this.alarm.noteRefusalForAnother();
      this.alarm.setForLoosening(bid, this.judge.reservations);
      return false;
    }
    this.decisions.evict(victims, bid);
    return this.decisions.holdRoom(bid);
  }

  /** A fresh placement could take what another preemptor has won, whose victims would then have gone for nothing. */
  private takeRoom(bid: Bid, won: readonly string[], unserved: WonRoom): boolean {
    const wonByOthers = new Set([...unserved.values()].flat());
    const nodes = this.state.fit(bid, (node) => !wonByOthers.has(node.name)) ?? this.state.fitOn(bid, won);
    return this.start(bid, nodes) || this.decisions.holdRoom(bid, won);
  }

  /** Gives the queues in which one has taken room. */
  private serveHeirs(unserved: WonRoom): Set<Queue> {
    const inheritedIn = new Set<Queue>();
    const tried = new Set(unserved.keys());
    for (const job of unserved.keys()) {
      const bid = liveBidOf(job);
      for (const heir of bid ? [...this.moreUrgentThan(bid)] : []) {
        if (!tried.has(heir.job) && this.inherit(heir, unserved)) inheritedIn.add(job.queue);
        tried.add(heir.job);
      }
    }
    return inheritedIn;
  }

  /** Only from its own queue, or a victim could come back as an heir and undo another queue's reclaim. */
  private inherit(heir: Bid, unserved: WonRoom): boolean {
    const { state } = this;
    const future = WhatIf.afterDepartures(state.running);
    for (const [{ queue, spec, gangBid }, won] of unserved) {
      if (!gangBid || (queue === heir.job.queue && spec.priority < heir.job.spec.priority)) continue;
      const nodes = state.fitOn(gangBid, won);
      if (nodes) future.place(gangBid.tasks, nodes);
    }
    const names = state.fit(heir)?.map((node) => node.name);
    future.undo();
    return names !== undefined && this.takeRoom(heir, names, unserved);
  }

  private seekNewRoom(bid: Bid): void {
    if (!this.start(bid, this.state.fit(bid)) && !this.decisions.holdRoom(bid)) this.preemptFor(bid, false);
  }

  private start(bid: Bid, nodes: readonly Node[] | undefined): boolean {
    if (!nodes || this.judge.isOverQuotaAfterDepartures(bid)) return false;
    this.decisions.start(bid, nodes);
    return true;
  }

  /** Room that was won for a queue goes first to a higher priority that has come to it meanwhile. */
  private *moreUrgentThan(bid: Bid): Generator<Bid> {
    const { queue, spec } = bid.job;
    queue.line.setTime(this.state.now);
    for (const other of queue.line.firstBids()) {
      if (other.isElastic || other.obstacle || isEvictedInCircles(this.state, other.job)) continue;
      const isAhead = other.job.spec.priority > spec.priority && queue.line.compare(other, bid) < 0;
      if (isAhead && (!this.contested || isWithinDeserved(queue, other.shape.total))) yield other;
    }
  }
}

function liveBidOf({ gangBid, queue }: Job): Bid | undefined {
  return gangBid?.obstacle || queue.stopped ? undefined : gangBid;
}
