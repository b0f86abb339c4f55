import type { Cluster } from "../nodes/cluster.js";
import type { Queue } from "../queues/queue.js";
import type { QueueTree } from "../queues/tree.js";
import { addNeeds, type Vector } from "../resources/amounts.js";
import type { Placement, Task } from "./job.js";

/** What some of a queue's tasks hold, and how the present differs from that. */
export interface Meter {
  readonly held: Vector;
  readonly transit: Vector;
}

/** Counts what each user holds, and what lies in each pool, in the queues that have a ceiling for that. */
export class Meters {
  isInUse = false;
  private readonly byQueue = new Map<Queue, Map<string, Meter>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly tree: QueueTree,
  ) {}

  clear(): void {
    this.byQueue.clear();
    this.isInUse = this.tree.queues.some(({ capsUsers, spec }) => capsUsers || spec.poolLimits?.length);
  }

  ofUser(level: Queue, user: string | undefined): Meter {
    return this.meterOf(level, `user ${user ?? ""}`);
  }

  ofPool(queue: Queue, pool: string): Meter {
    return this.meterOf(queue, `pool ${pool}`);
  }

  count({ job, shape }: Task, { seat, presence }: Pick<Placement, "seat" | "presence">, sign: 1 | -1): void {
    const { queue, spec } = job;
    const pools = new Set(queue.spec.poolLimits?.map(({ pool }) => pool));
    const meters = [
      ...(queue.capsUsers ? queue.path() : []).map((level) => this.ofUser(level, spec.user)),
      ...[...pools]
        .filter((pool) => this.cluster.layout.isInPool(seat.node.name, pool))
        .map((pool) => this.ofPool(queue, pool)),
    ];
    for (const { held, transit } of meters) {
      if (presence !== "leaving") addNeeds(held, shape.needs, sign);
      if (presence !== "staying") addNeeds(transit, shape.needs, presence === "leaving" ? sign : -sign);
    }
  }

  private meterOf(queue: Queue, key: string): Meter {
    const meters = this.byQueue.get(queue) ?? new Map<string, Meter>();
    const meter = meters.get(key) ?? { held: [], transit: [] };
    this.byQueue.set(queue, meters.set(key, meter));
    return meter;
  }
}
