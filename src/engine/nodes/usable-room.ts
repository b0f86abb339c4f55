import { amountOf } from "../resources/amounts.js";
import type { Cluster } from "./cluster.js";
import { type Node, Tally } from "./node.js";

/** The free room on nodes that somebody may use. Only that is divided between queues, or kept for them. */
export class UsableRoom {
  private readonly usersByPool = new Map<string, number>();
  private usersOfAll = 0;
  private changed = false;
  private version = -1;
  private tally = new Tally();
  /** The nodes of a tally of its own, where only some are usable. */
  private members: ReadonlySet<Node> | undefined = undefined;

  constructor(private readonly cluster: Cluster) {}

  countUser(pool: string | undefined, sign: 1 | -1): void {
    const before = pool === undefined ? this.usersOfAll : (this.usersByPool.get(pool) ?? 0);
    if (before === 0 || before + sign === 0) this.changed = true;
    if (pool === undefined) this.usersOfAll += sign;
    else if (before + sign > 0) this.usersByPool.set(pool, before + sign);
    else this.usersByPool.delete(pool);
  }

  free(resource: number, atPresent: boolean): number {
    return amountOf(this.tally.free, resource) - (atPresent ? amountOf(this.tally.lag, resource) : 0);
  }

  /** Call it after the cluster has settled. */
  settle(): void {
    const { cluster } = this;
    if (!this.changed && this.version === cluster.version) return;
    if (this.version === cluster.version) for (const node of this.members ?? []) this.tally.exclude(node);
    this.changed = false;
    this.version = cluster.version;
    if (this.usersOfAll > 0 || this.usersByPool.size === 0) {
      this.members = undefined;
      this.tally = cluster.tallyOf(undefined);
      return;
    }
    this.members = new Set([...this.usersByPool.keys()].flatMap((pool) => cluster.nodesIn(pool)));
    this.tally = new Tally();
    for (const node of this.members) this.tally.include(node);
  }
}
