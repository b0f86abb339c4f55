import type { Job } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import type { Reason, Standing } from "../model.js";
import { hasRoomFor } from "../nodes/search.js";
import type { Pass } from "../pass/pass.js";
import { Walk } from "../pass/walk.js";
import type { Queue } from "../queues/queue.js";
import type { State } from "../state.js";
import { explainBlocked, explainHeldRoom, explainRefusal } from "./reasons.js";

const PREEMPTING: Reason = { code: "Preempting", message: "It waits for the jobs that it evicted to leave." };
const ABOUT_TO_BE_TRIED: Reason = { code: "Resources", message: "It fits now, and waits for the next pass." };

/** Positions and reasons in one queue. They are worked out on request, by the judge of the last pass. */
export class Standings {
  private readonly walk: Walk;
  private readonly holders: readonly Bid[];
  private readonly holderReasons = new Map<Bid, Reason>();

  constructor(
    private readonly state: State,
    private readonly pass: Pass,
    private readonly queue: Queue,
  ) {
    this.walk = pass.walks.find((walk) => walk.queue === queue) ?? new Walk(queue, state.now);
    this.holders = this.walk.holders.filter((holder) => holder.lane);
  }

  of(job: Job): Standing | undefined {
    const bid = job.bids.find((candidate) => candidate.lane);
    if (bid) return this.inLine(bid, this.queue.line.countBefore(bid) + 1);
    const index = job.spec.ineligible ? this.queue.outOfLine.indexOf(job) : -1;
    return index < 0 ? undefined : this.outOfLine(job, index);
  }

  page(offset: number, limit: number): Standing[] {
    const standings: Standing[] = [];
    const listed = new Set<Job>();
    let position = 0;
    let toSkip = offset;
    for (const bid of this.queue.line.inOrder()) {
      if (standings.length >= limit) return standings;
      position += 1;
      if (bid.isElastic && listed.has(bid.job)) continue;
      if (bid.isElastic) listed.add(bid.job);
      if (toSkip > 0) toSkip -= 1;
      else standings.push(this.inLine(bid, position));
    }
    const jobs = this.queue.outOfLine.inOrder.slice(toSkip, toSkip + limit - standings.length);
    return standings.concat(jobs.map((job, index) => this.outOfLine(job, toSkip + index)));
  }

  private inLine(bid: Bid, position: number): Standing {
    return {
      job: bid.job.spec.id,
      position,
      inLine: true,
      reason: this.reasonOf(bid),
      effectivePriority: this.queue.line.priorityNow(bid),
      gangWaits: !bid.isElastic,
    };
  }

  private outOfLine({ spec, runningTasks }: Job, index: number): Standing {
    return {
      job: spec.id,
      position: this.queue.line.size + index + 1,
      inLine: false,
      reason: spec.ineligible as Reason,
      effectivePriority: spec.priority,
      gangWaits: runningTasks < Math.max(1, spec.minTasks ?? spec.tasks.length),
    };
  }

  private reasonOf(bid: Bid): Reason {
    const { state, queue } = this;
    const { judge } = this.pass;
    if (queue.stopped) return queue.stopped;
    if (state.preemptors.has(bid.job)) return PREEMPTING;

    const holders = this.holders.filter((holder) => queue.line.compare(holder, bid) < 0);
    const [holder] = holders;
    if (holder && !bid.obstacle && !queue.line.policy.blocksOnlyRivals) return this.blockedBy(holder, bid);

    const verdict = judge.decide(bid, this.walk.mayOvershoot(bid), holders);
    if (Array.isArray(verdict)) {
      const [preemptor] = state.preemptors.keys();
      return preemptor ? explainHeldRoom(preemptor) : ABOUT_TO_BE_TRIED;
    }
    return verdict.kind === "rival"
      ? this.blockedBy(verdict.of, bid)
      : explainRefusal(state, judge, bid, verdict);
  }

  private blockedBy(holder: Bid, { shape }: Bid): Reason {
    const cause = this.holderReasons.get(holder) ?? this.reasonOf(holder);
    this.holderReasons.set(holder, cause);
    const wouldFit = !this.queue.findOverQuota(shape.total) && hasRoomFor(this.state.cluster, shape);
    return explainBlocked(holder, cause, wouldFit);
  }
}
