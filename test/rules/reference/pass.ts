/**
 * One pass, as docs/sharing.md and docs/strategies.md tell it: every line is sorted afresh, and every answer is
 * worked out from the ledger. It leaves out preemption, `rivals`, `adaptive` and reservations without limits.
 */

import { MEMORY, type QueueSpec, type TaskSpec } from "../../../src/engine/index.js";
import { asksOf } from "../oracle/gangs.js";
import {
  bySubmission,
  type Job,
  type Ledger,
  ROOT,
  requestOf,
  resourcesOf,
  type Seat,
  type Setup,
} from "../oracle/ledger.js";
import { cappingQueue, fitsQuotas } from "../oracle/quotas.js";
import { areOversized, canNeverFit, endOf, futureOf } from "../oracle/room.js";
import { HAIR, Shares } from "../oracle/shares.js";
import { holdSeconds, rankOf, reserveAfter, reserves } from "../oracle/strategies.js";
import { type Ask, hasRoom, lacking, type NodeTest, place, RESOURCES, usableNodes } from "./placement.js";

/** What outlasts a pass. */
export class Memory {
  readonly inLineSince = new Map<Job, number>();
  readonly failingSince = new Map<Job, number>();
  /** By queue: the first job that failed in the last pass though it was entitled. */
  readonly claimants = new Map<string, Job>();
}

interface Claim {
  readonly ask: Ask;
  readonly entitledTo: readonly string[];
  /** It only grows within a pass. An overdue job counts as lacking everything. */
  readonly lacks: Set<string>;
  readonly cappedBy: QueueSpec | undefined;
}

interface Reservation {
  readonly job: Job;
  readonly at: number;
  /** The cluster at that time, with the job started. */
  future: Ledger;
}

type Refusal = "no room" | Claim | Reservation;

export class ReferencePass {
  private readonly setup: Setup;
  private readonly shares: Shares;
  /** What has yet to be tried, in all queues. */
  private asks: Ask[];
  /** In the order in which they were made. */
  private readonly bars: (Claim | Reservation)[] = [];
  private readonly claimants = new Map<string, Job>();

  constructor(
    private ledger: Ledger,
    private readonly memory: Memory,
  ) {
    this.setup = ledger.setup;
    this.shares = new Shares(ledger, ledger);
    this.asks = [...this.setup.jobs.values()].flatMap((job) => this.asksOf(job));
    const gangs = this.asks.filter(({ isElastic }) => !isElastic);
    for (const clocks of [memory.inLineSince, memory.failingSince]) {
      for (const job of clocks.keys()) if (job.spec.ineligible) clocks.delete(job);
    }
    for (const ask of gangs) {
      const since = memory.inLineSince.get(ask.job) ?? ledger.now;
      memory.inLineSince.set(ask.job, since);
      if (!this.holdsLine(ask) && !memory.failingSince.has(ask.job)) memory.failingSince.set(ask.job, since);
    }
    for (const [name, job] of memory.claimants) {
      const ask = gangs.find((each) => each.job === job);
      const hasPart = (resource: string): boolean =>
        this.shares.left(ledger, this.setup.queueOf(job), resource) <= HAIR;
      if (!ask || this.shares.dominantResources(ask.tasks).some(hasPart)) memory.claimants.delete(name);
    }
  }

  /** Gives the tasks that start, in order. */
  run(): readonly Seat[] {
    const running = this.ledger.seats.length;
    const root = this.setup.queues.get(ROOT) as QueueSpec;
    for (let ask = this.nextIn(root); ask; ask = this.nextIn(root)) {
      this.asks = this.asks.filter((other) => other !== ask);
      const verdict = this.judge(ask);
      if (Array.isArray(verdict)) this.start(ask, verdict);
      else this.fail(ask, verdict);
    }
    this.memory.claimants.clear();
    for (const [queue, job] of this.claimants) this.memory.claimants.set(queue, job);
    return this.ledger.seats.slice(running);
  }

  private get reservations(): Reservation[] {
    return this.bars.filter((bar) => "at" in bar);
  }

  private asksOf(job: Job): Ask[] {
    const { ledger } = this;
    if (!this.setup.isEligible(job)) return [];
    const isElastic = ledger.seatsOf(job).length > 0;
    const asks = asksOf(ledger, job).map((tasks) => ({ job, tasks, isElastic }));
    return isElastic ? asks : asks.slice(0, 1);
  }

  private compareInLine(a: Ask, b: Ask): number {
    const queue = this.setup.queueOf(a.job);
    const rank = ({ job, isElastic }: Ask): number =>
      rankOf(queue, job, isElastic ? job.spec.submittedAt : this.ledger.now);
    return rank(b) - rank(a) || Number(a.isElastic) - Number(b.isElastic) || bySubmission(a.job, b.job);
  }

  /** The first of a leaf's line, or the next of a parent's best child. */
  private nextIn(queue: QueueSpec): Ask | undefined {
    const children = this.setup.childrenOf(queue);
    if (children.length === 0) {
      return this.asks
        .filter(({ job }) => job.spec.queue === queue.name)
        .sort((a, b) => this.compareInLine(a, b))[0];
    }
    const candidates = children.flatMap((child) => {
      const ask = this.nextIn(child);
      if (!ask) return [];
      const isEntitled = this.isEntitledToDominant(child, ask);
      const since = this.overdueSince(ask);
      const isOverdue = since < Infinity && this.memory.claimants.get(ask.job.spec.queue) === ask.job;
      return { ask, isOverdue, since, priority: child.priority ?? 0, isEntitled, share: this.shareOf(child) };
    });
    return candidates.sort(
      (a, b) =>
        Number(b.isOverdue) - Number(a.isOverdue) ||
        a.since - b.since ||
        b.priority - a.priority ||
        Number(b.isEntitled) - Number(a.isEntitled) ||
        (Math.abs(a.share - b.share) > HAIR ? a.share - b.share : 0) ||
        bySubmission(a.ask.job, b.ask.job),
    )[0]?.ask;
  }

  /** A queue goes first until it has reached its overdue claimant. */
  private overdueSince({ job }: Ask): number {
    const claimant = this.memory.claimants.get(job.spec.queue);
    const isAhead = this.asks.some((ask) => ask.job === claimant && !ask.isElastic);
    return claimant && isAhead && this.isOverdue(claimant) ? this.failedAt(claimant) : Infinity;
  }

  private shareOf(queue: QueueSpec): number {
    const part = (resource: string): number =>
      this.ledger.allocated(queue, resource) / this.shares.deserved(queue, resource);
    return Math.max(...RESOURCES.map((resource) => part(resource) || 0));
  }

  private isEntitled(queue: QueueSpec, ask: Ask, resource: string): boolean {
    const left = this.shares.left(this.ledger, queue, resource);
    return this.holdsLine(ask) || this.wouldReserve(ask)
      ? left > HAIR
      : left + HAIR >= requestOf(ask.tasks, resource);
  }

  private isEntitledToDominant(queue: QueueSpec, ask: Ask): boolean {
    return this.shares
      .dominantResources(ask.tasks)
      .every((resource) => this.isEntitled(queue, ask, resource));
  }

  private judge(ask: Ask): Seat[] | Refusal {
    const { ledger } = this;
    const { job, tasks } = ask;
    if (this.isOversized(ask) || !place(ledger, ask)) return "no room";

    const tests: NodeTest[] = [];
    for (const bar of this.bars) {
      if ("at" in bar) {
        if (!this.outlasts(job, bar)) continue;
        if (!fitsQuotas(bar.future, job, tasks)) return bar;
        tests.push(hasRoom(bar.future, tasks[0] as TaskSpec));
      } else {
        if (!this.refusesLoan(bar, ask)) continue;
        if (bar.cappedBy) return bar;
        const claimed = usableNodes(this.setup, bar.ask);
        tests.push((node) => !claimed.includes(node));
      }
      if (!place(ledger, ask, tests)) return bar;
    }
    return place(ledger, ask, tests) as Seat[];
  }

  private refusesLoan({ ask: claimant, entitledTo, lacks, cappedBy }: Claim, ask: Ask): boolean {
    const queue = this.setup.queueOf(ask.job);
    if (queue.name === claimant.job.spec.queue) return false;
    if (cappedBy && !this.setup.pathOf(ask.job).includes(cappedBy)) return false;
    for (const resource of lacking(this.ledger, claimant)) lacks.add(resource);
    return resourcesOf(ask.tasks).some(
      (resource) =>
        entitledTo.includes(resource) && lacks.has(resource) && !this.isEntitled(queue, ask, resource),
    );
  }

  private outlasts({ spec }: Job, { at }: Reservation): boolean {
    return this.ledger.now + (spec.limit ?? Infinity) > at;
  }

  private start(ask: Ask, seats: readonly Seat[]): void {
    this.ledger = this.ledger.plus(seats);
    for (const reservation of this.reservations.filter((each) => this.outlasts(ask.job, each))) {
      reservation.future = reservation.future.plus(seats);
    }
    if (!ask.isElastic) this.asks.push(...this.asksOf(ask.job));
  }

  private fail(ask: Ask, refusal: Refusal): void {
    const { ledger, setup } = this;
    const { job, tasks } = ask;
    if (!ask.isElastic) this.noteFailure(job);
    const isBehind = (other: Ask): boolean => other.job.spec.queue === job.spec.queue;
    this.asks = this.asks.filter(
      (other) => !isBehind(other) || !(this.holdsLine(ask) || this.failsAlike(other, ask, refusal)),
    );
    if (ask.isElastic || this.isOversized(ask)) return;

    const queue = setup.queueOf(job);
    this.bars.push({
      ask,
      entitledTo: resourcesOf(tasks).filter((resource) => this.isEntitled(queue, ask, resource)),
      lacks: new Set(this.isOverdue(job) ? RESOURCES : lacking(ledger, ask)),
      cappedBy: cappingQueue(ledger, job, tasks),
    });
    const isContested = [...setup.jobs.values()].some((other) => other.spec.queue !== queue.name);
    if (isContested && this.isEntitledToDominant(queue, ask) && !this.claimants.has(queue.name)) {
      this.claimants.set(queue.name, job);
    }
    if (this.wouldReserve(ask) || (this.holdsLine(ask) && this.isOverdue(job))) {
      this.reserve(ask, typeof refusal === "object" && "at" in refusal ? refusal.at : ledger.now);
    }
  }

  /** It asks for the same, with no less memory, so it takes no turn unless it would hold the line. */
  private failsAlike(other: Ask, failed: Ask, refusal: Refusal): boolean {
    const isAged = this.setup.queueOf(failed.job).strategy === "intelligent";
    if (this.holdsLine(other) || other.isElastic !== failed.isElastic) return false;
    if (isAged && other.job.spec.priority !== failed.job.spec.priority) return false;
    const oversized = [other, failed].map((ask) => this.isOversized(ask));
    if (oversized.includes(true)) return !oversized.includes(false);
    const binding = this.bars.slice(0, this.bars.indexOf(refusal as Claim) + 1).filter((bar) => "at" in bar);
    if (binding.some((each) => this.outlasts(failed.job, each) && !this.outlasts(other.job, each)))
      return false;
    const more = (resource: string): number =>
      requestOf(other.tasks, resource) - requestOf(failed.tasks, resource);
    const isSameKind =
      other.tasks.length === failed.tasks.length && other.tasks[0]?.pool === failed.tasks[0]?.pool;
    return (
      isSameKind &&
      RESOURCES.every((resource) => (resource === MEMORY ? more(resource) >= 0 : more(resource) === 0))
    );
  }

  private reserve(ask: Ask, notBefore: number): void {
    const { ledger } = this;
    const times = [notBefore, ...ledger.seats.map(endOf).filter((end) => end > notBefore)];
    for (const at of times.sort((a, b) => a - b)) {
      const future = futureOf(ledger, at);
      const seats = place(future, ask);
      if (!seats) continue;
      this.bars.push({ job: ask.job, at, future: future.plus(seats) });
      return;
    }
  }

  private isOversized({ job, tasks, isElastic }: Ask): boolean {
    return isElastic ? areOversized(this.setup, job, tasks) : canNeverFit(this.setup, job);
  }

  private holdsLine(ask: Ask): boolean {
    const queue = this.setup.queueOf(ask.job);
    if (ask.isElastic || (queue.oversized === "skip" && this.isOversized(ask))) return false;
    return this.ledger.now - this.failedAt(ask.job) < holdSeconds(queue, ask.job);
  }

  private wouldReserve(ask: Ask): boolean {
    const { job } = ask;
    if (ask.isElastic || !reserves(this.setup.queueOf(job)) || this.isOversized(ask)) return false;
    return !this.reservations.some((other) => other.job !== job && other.job.spec.queue === job.spec.queue);
  }

  private isOverdue(job: Job): boolean {
    return this.ledger.now - this.failedAt(job) >= reserveAfter(this.setup.queueOf(job));
  }

  private noteFailure(job: Job): void {
    this.memory.failingSince.set(job, this.failedAt(job));
  }

  private failedAt(job: Job): number {
    return this.memory.failingSince.get(job) ?? this.ledger.now;
  }
}
