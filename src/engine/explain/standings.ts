import type { Job } from "../jobs/job.js";
import type { Bid } from "../line/bid.js";
import type { Line } from "../line/line.js";
import type { Reason, Standing } from "../model.js";
import type { State } from "../state.js";
import type { Explainer } from "./explainer.js";
import { Places } from "./use.js";

/** Positions and reasons in one line. */
export class Standings {
  private places: Places | undefined = undefined;

  constructor(
    private readonly state: State,
    private readonly explainer: Explainer,
    private readonly line: Line,
    private readonly seenUsers: ReadonlySet<string> | undefined,
  ) {
    line.updateUse();
  }

  of(job: Job): Standing | undefined {
    const bid = this.state.lines.firstBidOf(job);
    if (bid) return this.inLine(bid, this.line.countBefore(bid) + 1);
    const index = job.spec.ineligible ? this.line.outOfLine.indexOf(job) : -1;
    return index < 0 ? undefined : this.outOfLine(job, index);
  }

  page(offset: number, limit: number): Standing[] {
    const standings: Standing[] = [];
    const listed = new Set<Job>();
    let position = 0;
    let toSkip = offset;
    for (const bid of this.line.inOrder()) {
      if (standings.length >= limit) return standings;
      position += 1;
      if (bid.isElastic && listed.has(bid.job)) continue;
      if (bid.isElastic || bid.job.spec.independent) listed.add(bid.job);
      if (toSkip > 0) toSkip -= 1;
      else standings.push(this.inLine(bid, position));
    }
    const jobs = this.line.outOfLine.inOrder.slice(toSkip, toSkip + limit - standings.length);
    return standings.concat(jobs.map((job, index) => this.outOfLine(job, toSkip + index)));
  }

  private inLine(bid: Bid, position: number): Standing {
    const { spec, failedAt } = bid.job;
    const reason = this.explainer.reasonOf(bid);
    const placedBy = this.placeOf(bid);
    // A job that holds up nobody has failed since its submission, which a driver knows anyway.
    const hasClock = failedAt !== undefined && (bid.holdsUntil > -Infinity || failedAt !== spec.submittedAt);
    return {
      job: spec.id,
      position,
      inLine: true,
      reason,
      effectivePriority: this.line.priorityNow(bid),
      gangWaits: !bid.isElastic,
      ...(placedBy && { placedBy }),
      ...(hasClock && !bid.isElastic && { failingSince: failedAt }),
      ...(this.explainer.lacksOnlyNodes(bid, reason) && { lacksNodes: true }),
    };
  }

  private placeOf(bid: Bid): string | undefined {
    const { line } = this;
    if (!line.policy.ordersByUse && !line.policy.strategy.age) return undefined;
    this.places ??= new Places(this.state.world, line, this.seenUsers);
    return this.places.describe(bid);
  }

  private outOfLine({ spec, runningTasks }: Job, index: number): Standing {
    return {
      job: spec.id,
      position: this.line.size + index + 1,
      inLine: false,
      reason: spec.ineligible as Reason,
      effectivePriority: spec.priority,
      gangWaits: runningTasks < Math.max(1, spec.minTasks ?? spec.tasks.length),
    };
  }
}
