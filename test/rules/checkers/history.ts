/** What the checkers remember of earlier passes. */

import type { Standing } from "../../../src/engine/index.js";
import { asksOf } from "../oracle/gangs.js";
import type { Job, Ledger, Seat } from "../oracle/ledger.js";
import { fitsUserCapability } from "../oracle/quotas.js";
import { canNeverFit } from "../oracle/room.js";
import { Shares } from "../oracle/shares.js";
import { compareInLine, holdSeconds, rankOf, reserveAfter, reserves } from "../oracle/strategies.js";
import type { Moment } from "../simulation/simulate.js";

type Certainty = "surely" | "maybe";

export class History {
  /** The cluster after this pass, once all that is on its way out has gone. */
  staying!: Ledger;
  /** The jobs whose gangs wait in line after this pass. */
  waiting: readonly Job[] = [];
  /** With those that are being evicted, which may be in line with their other tasks. */
  mayWait: readonly Job[] = [];
  shares!: Shares;
  /** What the engine says of each job. It is here to be checked. */
  standings: ReadonlyMap<Job, Standing | undefined> = new Map();
  /** The jobs that have held room. `heldRoomIsEarned` admits each, and `heldRoomIsKept` lets none go without cause. */
  preemptors: ReadonlySet<Job> = new Set();
  /** The same, as this pass began. */
  earlierPreemptors: ReadonlySet<Job> = new Set();
  /** Nobody sees a job being tried, so its first failure is known to lie between these two times. */
  private readonly failedNotBefore = new Map<Job, number>();
  private readonly failedNotAfter = new Map<Job, number>();
  private readonly mayHaveBeenOverdue = new Set<Job>();
  private readonly reclaimers = new Set<string>();
  private readonly notes = new Map<unknown, unknown>();
  private moment!: Moment;

  record(moment: Moment): void {
    const { setup, after, leaving, evictions } = moment;
    this.moment = moment;
    const evicted: readonly Seat[] = evictions.flat();
    this.staying = after.only((seat) => !leaving.has(seat) && !evicted.includes(seat));
    const isInLine = (job: Job): boolean => setup.jobs.get(job.spec.id) === job && setup.isEligible(job);
    this.waiting = [...setup.jobs.values()].filter(
      (job) => isInLine(job) && !after.seats.some((seat) => seat.job === job),
    );

    this.mayWait = [...setup.jobs.values()].filter(
      (job) => isInLine(job) && this.staying.seatsOf(job).length === 0 && after.waitingTasks(job).length > 0,
    );
    this.shares = new Shares(
      moment.before,
      moment.before.only((seat) => !leaving.has(seat)),
    );
    this.standings = new Map(
      [...setup.jobs.values()].map((job) => [job, moment.engine.standing(job.spec.id)]),
    );
    this.earlierPreemptors = new Set([...this.preemptors].filter(isInLine));
    this.preemptors = new Set(
      [...setup.jobs.values()].filter((job) => this.standings.get(job)?.reason.code === "Preempting"),
    );
    for (const { name, preemption } of setup.queues.values()) {
      if (preemption === "reclaim" || preemption === "all") this.reclaimers.add(name);
    }
    this.recordFailures();
    for (const job of setup.jobs.values()) {
      if (job.spec.ineligible) this.mayHaveBeenOverdue.delete(job);
      else if (this.isOverdue(job, "maybe")) this.mayHaveBeenOverdue.add(job);
    }
  }

  /** A checker's own notes, which last for the run. */
  notesOf<T>(checker: unknown, make: () => T): T {
    if (!this.notes.has(checker)) this.notes.set(checker, make());
    return this.notes.get(checker) as T;
  }

  /** The waiting gangs of the job's queue that are ahead of it, or may be. */
  ahead(job: Job, certainty: Certainty): Job[] {
    const { setup, after } = this.moment;
    const queue = setup.queueOf(job);
    const bound = certainty === "surely" ? 0 : Number.MIN_VALUE;
    return (certainty === "surely" ? this.waiting : this.mayWait).filter(
      (other) =>
        other !== job &&
        other.spec.queue === queue.name &&
        compareInLine(queue, other, job, after.now) < bound,
    );
  }

  /** Elastic tasks come after the waiting gangs of their priority, and don't age. */
  aheadOfElasticTasks(job: Job, certainty: Certainty): Job[] {
    const { setup, after } = this.moment;
    const queue = setup.queueOf(job);
    const rank = rankOf(queue, job, job.spec.submittedAt);
    return (certainty === "surely" ? this.waiting : this.mayWait).filter(
      (other) => other.spec.queue === queue.name && rankOf(queue, other, after.now) >= rank,
    );
  }

  /** For how long the job has been failing: at least, or at most. */
  failingFor(job: Job, certainty: Certainty): number {
    const { now } = this.moment.after;
    return now - ((certainty === "surely" ? this.failedNotAfter : this.failedNotBefore).get(job) ?? now);
  }

  isOverdue(job: Job, certainty: Certainty): boolean {
    if (certainty === "maybe" && this.mayHaveBeenOverdue.has(job)) return true;
    return this.failingFor(job, certainty) >= reserveAfter(this.moment.setup.queueOf(job));
  }

  holdsLine(job: Job, certainty: Certainty): boolean {
    const { setup } = this.moment;
    const queue = setup.queueOf(job);
    if (this.failingFor(job, certainty === "surely" ? "maybe" : "surely") >= holdSeconds(queue, job))
      return false;
    if (certainty === "surely" && this.mayBeAtUserCeiling(job)) return false;
    return queue.oversized !== "skip" || !canNeverFit(setup, job);
  }

  /** Such a job holds up nobody. */
  mayBeAtUserCeiling(job: Job): boolean {
    const { setup, after } = this.moment;
    if (!setup.pathOf(job).some((level) => level.userCapability)) return false;
    const held = [...this.preemptors].flatMap((other) =>
      other.spec.user === job.spec.user ? this.staying.waitingTasks(other) : [],
    );
    return (
      !canNeverFit(setup, job) &&
      asksOf(after, job).some((tasks) => !fitsUserCapability(after, job, [...tasks, ...held]))
    );
  }

  /** By its strategy, or as an overdue job that holds its line. */
  mayReserve(job: Job): boolean {
    const { setup } = this.moment;
    if (!this.mayWait.includes(job) || canNeverFit(setup, job)) return false;
    return reserves(setup.queueOf(job)) || (this.holdsLine(job, "maybe") && this.isOverdue(job, "maybe"));
  }

  /** Whether any queue but the job's own has ever been set to reclaim. */
  hasReclaimersBeside(job: Job): boolean {
    return [...this.reclaimers].some((queue) => queue !== job.spec.queue);
  }

  /** A job that would hold the line fails when it is first tried. Any other fails from when it came into line. */
  private recordFailures(): void {
    const { setup, after, changes } = this.moment;
    const { failedNotBefore, failedNotAfter } = this;
    const isUpset = (job: Job): boolean =>
      changes.some((change) =>
        change.kind === "call"
          ? change.call[0] === "setQueue" && change.call[1].name === job.spec.queue
          : "id" in change && change.id === job.spec.id,
      );
    for (const job of failedNotAfter.keys())
      if (!this.waiting.includes(job) || isUpset(job)) failedNotAfter.delete(job);

    for (const job of setup.jobs.values()) {
      const isBeingEvicted = this.mayWait.includes(job) && !this.waiting.includes(job);
      const mayHaveMetOldStrategy = job.spec.submittedAt === after.now && isUpset(job);
      const queue = setup.queueOf(job);
      const holdsNoLine =
        holdSeconds(queue, job) === 0 || (queue.oversized === "skip" && canNeverFit(setup, job));
      const failsUntried = !job.spec.ineligible && (holdsNoLine || mayHaveMetOldStrategy);
      if ((isBeingEvicted || failsUntried) && !failedNotBefore.has(job))
        failedNotBefore.set(job, job.spec.submittedAt);
    }
    for (const job of this.waiting.filter((each) => !failedNotAfter.has(each))) {
      const queue = setup.queueOf(job);
      const isSkipped = queue.oversized === "skip" && canNeverFit(setup, job);
      if (holdSeconds(queue, job) === 0 || isSkipped) {
        failedNotBefore.set(job, job.spec.submittedAt);
        if (!isSkipped) failedNotAfter.set(job, after.now);
        continue;
      }
      const isHeldUp = (certainty: Certainty): boolean =>
        this.ahead(job, certainty).some((other) => this.holdsLine(other, certainty));
      if (!failedNotBefore.has(job) && (queue.block === "rivals" || !isHeldUp("surely")))
        failedNotBefore.set(job, after.now);
      if (!isHeldUp("maybe") && !this.preemptors.has(job) && !this.mayBeAtUserCeiling(job))
        failedNotAfter.set(job, after.now);
    }
  }
}
