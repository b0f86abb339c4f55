import type { Job } from "../jobs/job.js";
import { Line } from "../line/line.js";
import { OutOfLine } from "../line/out-of-line.js";
import { policyOf } from "../line/strategies.js";
import type { QueueSpec, Reason } from "../model.js";
import { addAmount, amountOf, type Need, type Vector } from "../resources/amounts.js";
import { Quota } from "./quota.js";

export const ROOT_QUEUE = "root";
export const DEFAULT_QUEUE = "default";

export class Queue {
  /** False while jobs name a queue that nobody has defined. */
  defined = false;
  spec: QueueSpec;
  line: Line;
  jobCount = 0;
  readonly running = new Set<Job>();
  readonly outOfLine = new OutOfLine();
  /** What its own jobs hold, and what its eligible ones that aren't oversized ask for. */
  readonly ownAllocation: Vector = [];
  readonly wanted: Vector = [];
  /** The first entitled job that failed in the last pass. After `reserve-after` it puts this queue first. */
  claimant: Job | undefined = undefined;

  /** Its place in the tree, which `QueueTree` works out. */
  parent: Queue | undefined = undefined;
  children: Queue[] = [];
  quota = new Quota(undefined, new Map(), []);
  givenDeserved: ReadonlyMap<number, number> = new Map();
  /** The most that it could hold with nothing else running. */
  reach: Vector = [];
  /** With the queues below. */
  allocated: Vector = [];
  deserved: Vector = [];
  closed = false;
  problem: string | undefined = undefined;
  /** Why none of its jobs may start, if so. */
  stopped: Reason | undefined = undefined;

  constructor(readonly name: string) {
    this.spec = { name };
    this.line = new Line(policyOf(this.spec, false));
  }

  get hasLine(): boolean {
    return this.line.size > 0 && !this.stopped;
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
}
