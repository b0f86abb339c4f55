/** The rules that keep tasks near to each other, apart, spread out or within one domain. */

import type { Labels, LabelTest, SpreadRule, TaskSpec, TopologyRule } from "../../../src/engine/index.js";
import type { Seat, Setup } from "./ledger.js";

interface Occupant {
  readonly node: string;
  readonly task: Pick<TaskSpec, "labels" | "rules">;
}

/** `apart` binds both ways. */
export function isApart(setup: Setup, seats: readonly Seat[], seat: Occupant): boolean {
  if (!seat.task.rules && !seat.task.labels) return true;
  const repels = (one: Occupant, other: Occupant): boolean =>
    one.task.rules?.some(
      ({ kind, match, topology }) =>
        kind === "apart" && matches(other.task.labels, match) && areNeighbours(setup, one, other, topology),
    ) ?? false;
  return !occupantsOf(setup, seats).some((other) => repels(seat, other) || repels(other, seat));
}

export function dependsOnOrder({ rules, spread }: TaskSpec): boolean {
  return spread !== undefined || (rules?.some(({ kind }) => kind === "near") ?? false);
}

/** Whether there is an order in which each of the new seats meets its `near` and spread rules as it is taken. */
export function canArriveInTurn(setup: Setup, seats: readonly Seat[], arriving: readonly Seat[]): boolean {
  if (!arriving.some(({ task }) => dependsOnOrder(task))) return true;
  return arriving.some((seat) => {
    const occupants = occupantsOf(setup, seats);
    return (
      isNear(setup, occupants, seat) &&
      (seat.task.spread ?? []).every((rule) => isSpread(setup, occupants, seat, rule)) &&
      canArriveInTurn(
        setup,
        [...seats, seat],
        arriving.filter((other) => other !== seat),
      )
    );
  });
}

function isNear(setup: Setup, occupants: readonly Occupant[], seat: Seat): boolean {
  return (seat.task.rules ?? []).every(({ kind, match, topology }) => {
    if (kind !== "near") return true;
    const sought = occupants.filter(
      ({ task, node }) => matches(task.labels, match) && domainOf(setup, node, topology) !== undefined,
    );
    const isFirstOfItsKind = sought.length === 0 && matches(seat.task.labels, match);
    return (isFirstOfItsKind ? [seat] : sought).some((other) => areNeighbours(setup, seat, other, topology));
  });
}

function isSpread(setup: Setup, occupants: readonly Occupant[], seat: Seat, rule: SpreadRule): boolean {
  const domain = domainOf(setup, seat.node, rule.topology);
  if (domain === undefined) return false;
  const counts = new Map<string, number>();
  for (const node of setup.nodes.keys()) {
    const its = domainOf(setup, node, rule.topology);
    if (its === undefined || !setup.isInPool(node, rule.pool)) continue;
    const matching = occupants.filter(
      (other) => other.node === node && matches(other.task.labels, rule.match),
    );
    counts.set(its, (counts.get(its) ?? 0) + matching.length);
  }
  const emptiest = counts.size < (rule.minDomains ?? 1) ? 0 : Math.min(...counts.values());
  const own = matches(seat.task.labels, rule.match) ? 1 : 0;
  return (counts.get(domain) ?? 0) + own - emptiest <= rule.maxSkew;
}

/** The closest level that has all these nodes in one domain, from 0. Infinity where none has. */
export function levelOf(setup: Setup, topology: string, nodes: readonly string[]): number {
  const level = (setup.topologies.get(topology)?.levels ?? []).findIndex(({ domains }) =>
    domains.some((domain) => nodes.every((node) => domain.nodes.includes(node))),
  );
  return level < 0 ? Infinity : level;
}

/** Whether the seat stays within the hard limits of its job and its subgroup, beside the job's other seats. */
export function isWithinTopology(setup: Setup, seats: readonly Seat[], seat: Seat): boolean {
  const { job, task } = seat;
  const holds = (rule: TopologyRule | undefined, counts: (other: Seat) => boolean): boolean => {
    if (rule?.within === undefined) return true;
    const widest = setup.topologies.get(rule.topology)?.levels.findIndex(({ name }) => name === rule.within);
    const nodes = [...seats.filter((other) => other.job === job && counts(other)), seat].map(
      ({ node }) => node,
    );
    return levelOf(setup, rule.topology, nodes) <= (widest ?? -1);
  };
  const subgroup = job.spec.subgroups?.find(({ name }) => name === task.subgroup);
  return (
    holds(job.spec.topology, () => true) &&
    holds(subgroup?.topology, (other) => other.task.subgroup === task.subgroup)
  );
}

function occupantsOf(setup: Setup, seats: readonly Seat[]): readonly Occupant[] {
  if (setup.foreignTasks.size === 0) return seats;
  return [...seats, ...[...setup.foreignTasks.values()].map((task) => ({ node: task.node, task }))];
}

function areNeighbours(setup: Setup, one: Occupant, other: Occupant, topology: string | undefined): boolean {
  const domain = domainOf(setup, one.node, topology);
  return domain !== undefined && domain === domainOf(setup, other.node, topology);
}

function domainOf(setup: Setup, node: string, topology: string | undefined): string | undefined {
  return topology === undefined ? node : setup.nodes.get(node)?.labels?.[topology];
}

export function matches(labels: Labels | undefined, tests: readonly LabelTest[]): boolean {
  return (
    labels !== undefined &&
    tests.every(({ key, operator, values = [] }) => {
      const value = labels[key];
      if (operator === "Exists" || operator === "DoesNotExist")
        return (value !== undefined) === (operator === "Exists");
      return (value !== undefined && values.includes(value)) === (operator === "In");
    })
  );
}
