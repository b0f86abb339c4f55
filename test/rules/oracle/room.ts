/** Whether a job fits, on nodes and in its quotas: now, later or ever. */

import type { TaskSpec } from "../../../src/engine/index.js";
import { asksOf } from "./gangs.js";
import {
  Answers,
  type Job,
  Ledger,
  requestOf,
  resourcesOf,
  type Seat,
  Setup,
  sum,
  tasksOf,
} from "./ledger.js";
import { isWithinTopology, matches } from "./neighbours.js";
import { brokenRule, findPlacement } from "./placement.js";
import {
  capacityOf,
  fitsLimits,
  fitsQuotas,
  isProtectedLoan,
  reachOf,
  sparesPoolGuarantees,
} from "./quotas.js";

type Accepts = (seats: readonly Seat[]) => boolean;

export function findRoomFor(
  ledger: Ledger,
  job: Job,
  tasks: readonly TaskSpec[],
  accepts?: Accepts,
): readonly Seat[] | undefined {
  if (!fitsQuotas(ledger, job, tasks)) return undefined;
  return findPlacement(
    ledger,
    job,
    tasks,
    (seats) => isWithinLimits(ledger, job, seats) && (accepts?.(seats) ?? true),
  );
}

function isWithinLimits(ledger: Ledger, job: Job, seats: readonly Seat[]): boolean {
  return fitsLimits(ledger, job, seats) && sparesPoolGuarantees(ledger, job, seats);
}

/** Whether the job may take just these seats. */
export function holds(ledger: Ledger, job: Job, seats: readonly Seat[]): boolean {
  const tasks = tasksOf(seats);
  return (
    fitsQuotas(ledger, job, tasks) &&
    !isProtectedLoan(ledger, job, tasks) &&
    isWithinLimits(ledger, job, seats) &&
    !brokenRule(ledger, seats)
  );
}

/** Whether anything that the job may start next has room. */
export function fits(ledger: Ledger, job: Job): boolean {
  const search = (): boolean =>
    asksOf(ledger, job).some(
      (tasks) => !isProtectedLoan(ledger, job, tasks) && findRoomFor(ledger, job, tasks),
    );
  return ledger.answers.remember("fits", job, search);
}

/** When the seat is free at the latest. */
export function endOf({ job, since }: Seat): number {
  return since + (job.spec.limit ?? Infinity);
}

/** The first time at which the job fits, if running jobs use their whole limits. */
export function earliestStart(ledger: Ledger, job: Job): number {
  const times = [...new Set([ledger.now, ...ledger.seats.map(endOf)])].sort((a, b) => a - b);
  return times.find((at) => at === Infinity || fits(futureOf(ledger, at), job)) ?? Infinity;
}

export function futureOf(ledger: Ledger, at: number): Ledger {
  return ledger.answers.remember("future", at, () => ledger.only((seat) => endOf(seat) > at));
}

/** No gang of the job would fit even with nothing running. */
export function canNeverFit(setup: Setup, job: Job): boolean {
  return setup.answers.remember("never fits", job, () =>
    asksOf(emptied(setup), job).every((tasks) => areOversized(setup, job, tasks)),
  );
}

/** The job's `running` tasks take no room here, but they still pin its domains. */
export function areOversized(
  setup: Setup,
  job: Job,
  tasks: readonly TaskSpec[],
  running: readonly Seat[] = [],
): boolean {
  const empty = emptied(setup);
  const isOutOfReach = (resource: string): boolean =>
    requestOf(tasks, resource) > reachOf(setup, setup.queueOf(job), resource, totalOf(setup, resource));
  // A task that must be near another job's is not oversized because that one is away.
  const alone = tasks.map((task) =>
    task.rules
      ? {
          ...task,
          rules: task.rules.filter(({ match }) => tasks.some(({ labels }) => matches(labels, match))),
        }
      : task,
  );
  const isProtected = running.length === 0 || tasks.some((task) => task.preemptible === false);
  if (resourcesOf(tasks).some(isOutOfReach) || (isProtected && isProtectedLoan(empty, job, tasks)))
    return true;
  const isPinned = (seats: readonly Seat[]): boolean =>
    seats.every((seat, n) => isWithinTopology(setup, [...running, ...seats.slice(0, n)], seat));
  return !findPlacement(
    empty,
    job,
    alone,
    (seats) => isPinned(seats) && isWithinLimits(repaired(setup), job, seats),
  );
}

export function totalOf(setup: Setup, resource: string): number {
  return setup.answers.remember("total", resource, () =>
    sum(setup.nodes.values(), (node) => capacityOf(node, resource)),
  );
}

/** The nodes with nothing on them. */
export function emptied(setup: Setup): Ledger {
  return setup.answers.remember(
    "emptied",
    setup,
    () => new Ledger(Object.assign(new Setup(), setup, { foreignTasks: new Map() }), [], 0),
  );
}

/** The same, with every device in service. */
export function repaired(setup: Setup): Ledger {
  return setup.answers.remember("repaired", setup, () => {
    const nodes = new Map(
      [...setup.nodes].map(([name, node]) => [name, { ...node, outOfService: undefined }]),
    );
    return new Ledger(
      Object.assign(new Setup(), emptied(setup).setup, { nodes, answers: new Answers() }),
      [],
      0,
    );
  });
}
