/** The checkers' own record of the cluster. Nothing in this folder shares code with the engine. */

import type {
  Allocation,
  ClaimableSpec,
  ForeignTaskSpec,
  JobSpec,
  NodeSpec,
  QueueSpec,
  TaskSpec,
  TopologySpec,
} from "../../../src/engine/index.js";

export const ROOT = "root";

export interface Job {
  spec: JobSpec;
  /** The order of submission. */
  readonly sequence: number;
}

/** A task on a node. */
export interface Seat {
  readonly job: Job;
  readonly task: TaskSpec;
  readonly node: string;
  readonly devices: readonly string[] | undefined;
  readonly allocations: readonly Allocation[] | undefined;
  readonly since: number;
}

/** All that a driver has told the engine, but for where tasks run. */
export class Setup {
  readonly nodes = new Map<string, NodeSpec>();
  readonly pools = new Map<string, readonly string[]>();
  readonly topologies = new Map<string, TopologySpec>();
  readonly claimables = new Map<string, ClaimableSpec>();
  readonly claimableSets = new Map<string, readonly string[]>();
  readonly foreignTasks = new Map<string, ForeignTaskSpec>();
  readonly queues = new Map<string, QueueSpec>([[ROOT, { name: ROOT }]]);
  /** Those that wait or run. */
  readonly jobs = new Map<string, Job>();
  /** Answers that hold until something other than a job changes. */
  readonly answers = new Answers();

  queueOf({ spec }: Job): QueueSpec {
    return this.queues.get(spec.queue) as QueueSpec;
  }

  /** From the job's queue up to the root. */
  pathOf(job: Job): QueueSpec[] {
    return this.pathFrom(this.queueOf(job));
  }

  pathFrom(queue: QueueSpec): QueueSpec[] {
    return this.answers.remember("path", queue, () =>
      queue.name === ROOT
        ? [queue]
        : [queue, ...this.pathFrom(this.queues.get(queue.parent ?? ROOT) as QueueSpec)],
    );
  }

  childrenOf(parent: QueueSpec): QueueSpec[] {
    return this.answers.remember("children", parent, () =>
      [...this.queues.values()].filter((queue) => this.pathFrom(queue)[1] === parent),
    );
  }

  isEligible(job: Job): boolean {
    return !job.spec.ineligible && !this.pathOf(job).some((level) => level.closed);
  }

  isInPool(node: string, pool: string | undefined): boolean {
    return pool === undefined || (this.pools.get(pool)?.includes(node) ?? false);
  }
}

/** Work that need not be done twice, by question and by what it is about. */
export class Answers {
  private readonly known = new Map<string, Map<unknown, unknown>>();

  remember<T>(question: string, subject: unknown, work: () => T): T {
    const answers = this.known.get(question) ?? new Map();
    if (answers.has(subject)) return answers.get(subject);
    const answer = work();
    this.known.set(question, answers.set(subject, answer));
    return answer;
  }

  forget(): void {
    this.known.clear();
  }
}

/** The cluster with these tasks running: the present, or some future. It is good until the setup changes. */
export class Ledger {
  readonly answers = new Answers();

  constructor(
    readonly setup: Setup,
    readonly seats: readonly Seat[],
    readonly now: number,
  ) {}

  plus(seats: readonly Seat[]): Ledger {
    return seats.length === 0 ? this : new Ledger(this.setup, [...this.seats, ...seats], this.now);
  }

  only(keeps: (seat: Seat) => boolean): Ledger {
    const seats = this.seats.filter(keeps);
    return seats.length === this.seats.length ? this : new Ledger(this.setup, seats, this.now);
  }

  seatsOf(job: Job): Seat[] {
    return this.seats.filter((seat) => seat.job === job);
  }

  waitingTasks(job: Job): readonly TaskSpec[] {
    const seats = this.seatsOf(job);
    if (seats.length === 0) return job.spec.tasks;
    return job.spec.tasks.filter((task) => !seats.some((seat) => seat.task === task));
  }

  /** With the queues below. */
  allocated(queue: QueueSpec, resource: string): number {
    return this.answers.remember(resource, queue, () =>
      sum(this.seats, ({ job, task }) => {
        const amount = task.request[resource];
        return amount && this.setup.pathOf(job).includes(queue) ? amount : 0;
      }),
    );
  }

  used(node: NodeSpec, resource: string): number {
    let used = 0;
    for (const seat of this.seats) if (seat.node === node.name) used += seat.task.request[resource] ?? 0;
    for (const task of this.setup.foreignTasks.values()) {
      if (task.node === node.name) used += task.request[resource] ?? 0;
    }
    return used;
  }
}

export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

export function requestOf(tasks: readonly TaskSpec[], resource: string): number {
  return sum(tasks, (task) => task.request[resource] ?? 0);
}

export function resourcesOf(tasks: readonly TaskSpec[]): string[] {
  const found: string[] = [];
  for (const { request } of tasks) {
    for (const resource in request) if (!found.includes(resource)) found.push(resource);
  }
  return found;
}

export function tasksOf(seats: readonly Seat[]): TaskSpec[] {
  return seats.map((seat) => seat.task);
}

export function bySubmission(a: Job, b: Job): number {
  return a.spec.submittedAt - b.spec.submittedAt || a.sequence - b.sequence;
}

export function subsetsOf<T>(items: readonly T[]): T[][] {
  return Array.from({ length: 2 ** items.length }, (_, bits) =>
    items.filter((_, index) => (bits >> index) & 1),
  );
}

/** Every way to take one from each list. */
export function combinationsOf<T>(lists: readonly (readonly T[])[]): T[][] {
  return lists.reduce<T[][]>(
    (found, list) => found.flatMap((begun) => list.map((item) => [...begun, item])),
    [[]],
  );
}
