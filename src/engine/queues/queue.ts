import type { QueueSpec, Reason } from "../model.js";
import { addAmount, amountOf, type Need, type Vector } from "../resources/amounts.js";
import { QUEUE_DEFAULTS } from "./defaults.js";
import type { Accounts } from "./past-use.js";
import { Quota } from "./quota.js";

/** One level of the tree. Its amounts are those after all comings and goings, as the nodes' are. */
export class Queue {
  /** False while jobs name a queue that nobody has defined. */
  defined = false;
  spec: QueueSpec;
  jobCount = 0;
  runningJobs = 0;
  /** How many of its tasks of each priority have room. */
  readonly seatedByPriority = new Map<number, number>();
  /** What its own jobs hold, and what its eligible ones that aren't oversized ask for. */
  readonly ownAllocation: Vector = [];
  readonly wanted: Vector = [];
  /** How its own jobs' present differs: what is leaving, less what is held. */
  readonly transit: Vector = [];
  tasksInTransit = 0;

  /** Its place in the tree, which `QueueTree` works out. */
  parent: Queue | undefined = undefined;
  children: Queue[] = [];
  quota = new Quota(undefined, new Map(), []);
  givenDeserved: ReadonlyMap<number, number> = new Map();
  /** What is kept free for it: its own guarantee, or those below it if they come to more. */
  guaranteed: Vector = [];
  /** The most that it could hold with nothing else running. */
  reach: Vector = [];
  /** With the queues below. */
  allocated: Vector = [];
  readonly demand: Vector = [];
  readonly deserved: Vector = [];
  closed = false;
  problem: string | undefined = undefined;
  /** Why none of its jobs may start, if so. */
  stopped: Reason | undefined = undefined;
  /** It or a queue above has a ceiling for each user. */
  capsUsers = false;
  /** Past use decides between some queue on its path and that queue's siblings. */
  competesByUse = false;

  constructor(
    readonly name: string,
    readonly accounts: Accounts,
  ) {
    this.spec = { name };
  }

  get priority(): number {
    return this.spec.priority ?? 0;
  }

  get weight(): number {
    return this.spec.weight ?? QUEUE_DEFAULTS.weight;
  }

  get sharesByUse(): boolean {
    return this.spec.fairShare === "past-use";
  }

  allocate(needs: readonly Need[], sign: 1 | -1): void {
    for (const { resource, amount } of needs) {
      addAmount(this.ownAllocation, resource, sign * amount);
      this.countAllocation(resource, sign * amount);
    }
  }

  countAllocation(resource: number, amount: number): void {
    this.quota.add(resource, amount);
    for (let level: Queue | undefined = this; level; level = level.parent) {
      addAmount(level.allocated, resource, amount);
    }
  }

  /** The first need that a capability, a guarantee or the cluster's total has no room for. */
  findOverQuota(needs: readonly Need[]): Need | undefined {
    for (const need of needs) {
      if (need.amount > this.quota.headroom(need.resource)) return need;
    }
    return undefined;
  }

  findOutOfReach(needs: readonly Need[]): Need | undefined {
    return needs.find(({ resource, amount }) => amount > amountOf(this.reach, resource));
  }

  /** The level, this or one above, whose limit sets the headroom. */
  tightestLevel(resource: number): Queue {
    const quota = this.quota.tightestLevel(resource);
    let level: Queue = this;
    while (level.quota !== quota && level.parent) level = level.parent;
    return level;
  }

  isWithin(ancestor: Queue): boolean {
    return this === ancestor || (this.parent?.isWithin(ancestor) ?? false);
  }

  /** Itself and the queues above, the root last. */
  path(): Queue[] {
    return this.parent ? [this, ...this.parent.path()] : [this];
  }

  /** The level on its path whose sibling holds the other queue. */
  levelBeside(other: Queue): Queue {
    return this.parent && !other.isWithin(this.parent) ? this.parent.levelBeside(other) : this;
  }
}
