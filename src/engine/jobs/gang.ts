import type { TopologyRule } from "../model.js";
import type { Batch, GangShape } from "../nodes/shapes.js";
import type { Tether, Tethers } from "../nodes/topology.js";
import type { Need } from "../resources/amounts.js";
import type { Job, Task } from "./job.js";

/** Waiting tasks of one job that start together: what its minimum lacks, or something above the minimum. */
export class Gang implements Batch {
  constructor(
    readonly job: Job,
    readonly tasks: readonly Task[],
    readonly shape: GangShape,
  ) {}

  /** By how much its queue's allocation grows when it starts. */
  get charge(): readonly Need[] {
    return this.job.promise?.chargeFor(this.shape.total) ?? this.shape.total;
  }

  get tethers(): Tethers | undefined {
    const { topology, subgroups } = this.job.spec;
    if (!topology && !subgroups) return undefined;
    const own = new Set(this.tasks);
    const seated = this.job.tasks.filter((task) => task.isSeated && !own.has(task));
    const tether = (rule: TopologyRule, pinning: readonly Task[]): Tether => ({
      rule,
      pinned: [...new Set(pinning.flatMap(({ placement }) => placement?.seat.node.name ?? []))],
    });
    const names = new Set(this.tasks.map(({ spec }) => spec.subgroup));
    const bySubgroup = new Map<string, Tether>();
    for (const { name, topology: rule } of subgroups ?? []) {
      if (!rule || !names.has(name)) continue;
      const members = seated.filter(({ spec }) => spec.subgroup === name);
      bySubgroup.set(name, tether(rule, members));
    }
    return topology || bySubgroup.size > 0
      ? { job: topology && tether(topology, seated), bySubgroup }
      : undefined;
  }
}
