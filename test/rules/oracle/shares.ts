import type { QueueSpec, TaskSpec } from "../../../src/engine/index.js";
import { asksOf } from "./gangs.js";
import { Answers, type Job, type Ledger, ROOT, requestOf, resourcesOf, sum } from "./ledger.js";
import { ceilingOf, guaranteeOf, reachOf } from "./quotas.js";
import { areOversized, canNeverFit, totalOf } from "./room.js";

/** Deserved amounts are fractions, and rounding must not decide a comparison. */
export const HAIR = 1e-6;

/** What each queue deserves in one pass. */
export class Shares {
  private readonly answers = new Answers();
  private readonly root: QueueSpec;

  constructor(
    private readonly present: Ledger,
    /** The same without the tasks that are leaving. */
    private readonly settled: Ledger,
  ) {
    this.root = present.setup.queues.get(ROOT) as QueueSpec;
  }

  deserved(queue: QueueSpec, resource: string): number {
    const amounts = this.answers.remember("deserved", resource, () =>
      this.divide(this.root, resource, ceilingOf(this.settled, this.root, resource), new Map()),
    );
    return amounts.get(queue) as number;
  }

  /** What the queue deserves beyond what it has in this ledger. Below 0, it has a loan. */
  left(ledger: Ledger, queue: QueueSpec, resource: string): number {
    return this.deserved(queue, resource) - ledger.allocated(queue, resource);
  }

  /** Of the scarce resources, or else of all, those of which the tasks ask the largest part of the cluster. */
  dominantResources(tasks: readonly TaskSpec[]): string[] {
    const { root } = this;
    const scarce = resourcesOf(tasks).filter(
      (resource) => this.demand(root, resource) > this.deserved(root, resource),
    );
    const judged = scarce.length > 0 ? scarce : resourcesOf(tasks);
    const part = (resource: string): number =>
      requestOf(tasks, resource) / totalOf(this.present.setup, resource);
    const largest = Math.max(...judged.map(part));
    return judged.filter((resource) => part(resource) === largest);
  }

  /** Rounds by weight: what one queue has no use for goes to the others in the next round. */
  private divide(
    parent: QueueSpec,
    resource: string,
    amount: number,
    amounts: Map<QueueSpec, number>,
  ): Map<QueueSpec, number> {
    const { setup } = this.present;
    amounts.set(parent, amount);
    const parts = setup.childrenOf(parent).map((queue) => {
      const given = queue.deserved?.[resource];
      const least = guaranteeOf(setup, queue, resource);
      const most = this.withinBounds(queue, resource, given ?? this.demand(queue, resource));
      const isFixed = given !== undefined || most === least;
      return { queue, weight: queue.weight ?? 1, least, most, amount: isFixed ? most : 0 };
    });

    for (let round = 0; round < parts.length; round++) {
      const left = Math.max(0, amount - sum(parts, (part) => part.amount));
      const unfilled = parts.filter((part) => part.amount < part.most);
      const perWeight = left / sum(unfilled, (part) => part.weight);
      for (const part of unfilled) {
        part.amount = Math.max(part.least, Math.min(part.most, part.amount + perWeight * part.weight));
      }
    }
    for (const part of parts) this.divide(part.queue, resource, part.amount, amounts);
    return amounts;
  }

  private withinBounds(queue: QueueSpec, resource: string, amount: number): number {
    const { setup } = this.present;
    const reach = reachOf(setup, queue, resource, totalOf(setup, resource));
    return Math.max(guaranteeOf(setup, queue, resource), Math.min(amount, reach));
  }

  /** What runs, and the tasks of eligible jobs, but for oversized ones. */
  private demand(queue: QueueSpec, resource: string): number {
    const { present } = this;
    const { setup } = present;
    const children = setup.childrenOf(queue);
    if (children.length > 0) {
      return sum(children, (child) => this.withinBounds(child, resource, this.demand(child, resource)));
    }
    const wanted = sum(setup.jobs.values(), (job) =>
      job.spec.queue === queue.name && setup.isEligible(job) && !this.isOversized(job)
        ? requestOf(this.placeableTasks(job), resource)
        : 0,
    );
    return present.allocated(queue, resource) + wanted;
  }

  /** Only a job with tasks to spare can have one that is oversized without being so itself. */
  private placeableTasks(job: Job): readonly TaskSpec[] {
    const { present } = this;
    const { minTasks = Infinity, tasks } = job.spec;
    const isPlaceable = (task: TaskSpec): boolean =>
      minTasks >= tasks.length || !areOversized(present.setup, job, [task], present.seatsOf(job));
    return this.answers.remember("placeable", job, () => present.waitingTasks(job).filter(isPlaceable));
  }

  private isOversized(job: Job): boolean {
    const { present } = this;
    const seats = present.seatsOf(job);
    if (seats.length === 0) return canNeverFit(present.setup, job);
    return asksOf(present, job).every((tasks) => areOversized(present.setup, job, tasks, seats));
  }
}
