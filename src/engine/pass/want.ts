import type { World } from "../jobs/world.js";
import type { Bid } from "../line/bid.js";
import type { Node } from "../nodes/node.js";
import type { Restriction } from "../nodes/restriction.js";
import { findLacked, findShortagesWhenEmpty } from "../nodes/shortage.js";
import type { Queue } from "../queues/queue.js";
import type { Need } from "../resources/amounts.js";

/** What a failed job lacks, and where. Within a pass that only grows, so nobody yields to it for nothing. */
export class Want implements Restriction {
  /** The queue whose capability had no room for it when it failed, if any. */
  readonly cappedBy: Queue | undefined;
  private lacked: number[] = [];
  private measuredAt = -1;

  constructor(
    private readonly world: World,
    readonly bid: Bid,
    lacked: Iterable<number> | undefined,
  ) {
    const { queue } = bid.job;
    if (lacked) this.lacked = [...lacked];
    const mayBeCapped = queue.parent?.parent !== undefined || queue.spec.capability !== undefined;
    this.cappedBy = (mayBeCapped ? bid.charge : [])
      .filter((need) => !bid.obstacle && queue.findOverQuota([need]))
      .map(({ resource }) => queue.tightestLevel(resource))
      .find((level) => level.parent);
  }

  lacks(resource: number): boolean {
    const { startCount } = this.world.running;
    if (this.lacked.includes(resource)) return true;
    if (this.measuredAt !== startCount) this.measure();
    this.measuredAt = startCount;
    return this.lacked.includes(resource);
  }

  /** Whether a job with these needs wants what this one waits for. */
  isRivalOf(needs: readonly Need[]): boolean {
    const { obstacle, charge } = this.bid;
    if (obstacle === "incomplete") return true;
    const lacked = charge.filter(({ resource }) => this.lacks(resource));
    // One that lacks nothing waits for another queue's sake, and will need all that it asks for.
    const wanted = lacked.length > 0 ? lacked : charge;
    return needs.some((need) => wanted.some(({ resource }) => resource === need.resource));
  }

  /** The nodes that it could use. A quota is used up from any node. */
  closes(node: Node): boolean {
    const { obstacle, shape } = this.bid;
    if (obstacle === "incomplete" || this.cappedBy) return true;
    return shape.groups.some(
      (group) =>
        this.world.cluster.mayUse(node, group.shape) &&
        (obstacle === "oversized" || node.isBigEnough(group.shape.needs)),
    );
  }

  private measure(): void {
    const { cluster, empty } = this.world;
    const { job, shape, obstacle, charge } = this.bid;
    const onNodes = obstacle ? findShortagesWhenEmpty(empty.cluster, shape) : findLacked(cluster, shape);
    const inQuotas = charge.filter((need) =>
      obstacle ? job.queue.findOutOfReach([need]) : job.queue.findOverQuota([need]),
    );
    for (const { resource } of [...onNodes, ...inQuotas])
      if (!this.lacked.includes(resource)) this.lacked.push(resource);
  }
}
