/** The one search. It answers every "does it fit?": now, on empty nodes, after evictions, and at a later time. */

import { hasRoomFor, isGreedyExact, mightFit, subgroupsMightFit } from "./bounds.js";
import { Budget } from "./budget.js";
import type { Cluster } from "./cluster.js";
import { type Area, areasByAffinity, areasWithin } from "./domains.js";
import type { Node, Seat } from "./node.js";
import { bestSeat, packingOf, wishesOf } from "./ranking.js";
import type { View } from "./restriction.js";
import type { Batch, Placeable } from "./shapes.js";
import { formTeams, ordersOf, splitToTakeTurns, type Team } from "./teams.js";
import { isHard } from "./topology.js";
import { Usher } from "./usher.js";

/** `room`: the amounts are not there. `arrangement`: they are, but no way to use them. `budget`: it gave up. */
export type Miss = "room" | "arrangement" | "budget";

/** A seat for each task, in order. It leaves the cluster as it was. */
export function findSeats(cluster: Cluster, gang: Batch, view: View, given?: Budget): Seat[] | Miss {
  if (!hasRoomFor(cluster, gang.shape)) return "room";
  const budget = given ?? new Budget();
  const usher = new Usher(cluster, view, budget, gang.tasks);
  const dominant = cluster.dominantOf(gang.shape)?.resource ?? 0;
  const [only] = gang.tasks;
  let seats: Seat[] | undefined;
  if (only && gang.tasks.length === 1 && !gang.tethers) {
    const nodes = cluster.candidatesFor(only.shape);
    const merits = nodes.length > 1 ? [...wishesOf(cluster, only), ...packingOf(cluster, dominant)] : [];
    const seat = bestSeat(usher, only, nodes, merits, dominant);
    seats = seat && [seat];
  } else {
    const hadBudget = !budget.isSpent;
    seats = cluster.transaction.trial(() => new Search(usher, gang, formTeams(usher, gang), dominant).run());
    const { shape, tasks, tethers } = gang;
    // A soft rule keeps no job waiting, not even by using up the budget in domains that are too small.
    if (!seats && hadBudget && budget.isSpent && tethers?.job && !isHard(tethers.job)) {
      return findSeats(cluster, { shape, tasks, tethers: { ...tethers, job: undefined } }, view);
    }
  }
  return seats ?? (budget.isSpent ? "budget" : "arrangement");
}

/** One decision of the search. It yields each time that it has made a choice, and takes that back when resumed. */
type Step = () => Iterator<void>;

/** Seats a gang task by task, and goes back on its choices while the budget lasts. */
class Search {
  private readonly seats = new Map<Placeable, Seat>();
  private readonly areas = new Map<Team, Area>();
  private readonly seated = new Map<Team, number>();
  /** Nodes on which one of a team's tasks has led nowhere, so that its teammates need not try them. */
  private readonly deadEnds = new Map<Team, Set<Node>>();
  private readonly backtracks: boolean;
  private hasBacktracked = false;

  constructor(
    private readonly usher: Usher,
    private readonly gang: Batch,
    private readonly teams: readonly Team[],
    private readonly dominant: number,
  ) {
    this.backtracks = this.teams.length > 1 || this.teams.some((team) => !isGreedyExact(usher, team));
  }

  run(): Seat[] | undefined {
    let hasTried = false;
    for (const area of this.gangAreas()) {
      hasTried = true;
      for (const order of ordersOf(this.usher, this.teams)) {
        for (const team of this.teams) this.areas.set(team, area);
        this.hasBacktracked = false;
        if (takeSteps(this.stepsFor(order)))
          return this.gang.tasks.map((task) => this.seats.get(task) as Seat);
      }
    }
    const singles = hasTried ? splitToTakeTurns(this.teams, this.usher.budget) : undefined;
    return singles && new Search(this.usher, this.gang, singles, this.dominant).run();
  }

  private *gangAreas(): Generator<Area> {
    const { usher, dominant } = this;
    const { tethers } = this.gang;
    const roomy = new Map<Placeable["shape"], readonly Node[]>();
    for (const { shape } of this.teams.map((team) => team.first)) {
      if (roomy.has(shape)) continue;
      roomy.set(
        shape,
        usher.cluster.candidatesFor(shape).filter((node) => node.hasRoom(shape.needs)),
      );
    }
    const scope = new Map(this.teams.map((team) => [team, roomy.get(team.first.shape) ?? []]));
    if (!mightFit(usher, scope, (team) => team.tasks.length)) return;
    for (const outer of tethers?.job ? areasWithin(usher, scope, tethers.job, dominant) : [{ scope }]) {
      for (const area of areasByAffinity(usher, outer, dominant)) {
        if (!tethers || subgroupsMightFit(usher, area.scope, tethers)) yield area;
      }
    }
  }

  private stepsFor(order: readonly Team[]): Step[] {
    const tethered = new Set<string | undefined>([undefined]);
    return order.flatMap((team) => {
      const steps: Step[] = team.tasks.map((task) => () => this.chooseSeat(team, task));
      if (tethered.has(team.subgroup)) return steps;
      tethered.add(team.subgroup);
      return [() => this.chooseDomain(team), ...steps];
    });
  }

  private *chooseDomain(leader: Team): Generator<void> {
    const outer = this.areas.get(leader) as Area;
    const teams = this.teams.filter((team) => team.subgroup === leader.subgroup);
    const scope = new Map(teams.map((team) => [team, outer.scope.get(team) ?? []]));
    const tether = this.gang.tethers?.bySubgroup.get(leader.subgroup ?? "");
    for (const area of tether ? areasWithin(this.usher, scope, tether, this.dominant) : []) {
      for (const team of teams) this.areas.set(team, area);
      yield;
      if (!this.usher.budget.spend(this.nodesOf(leader).length)) break;
    }
    for (const team of teams) this.areas.set(team, outer);
  }

  private *chooseSeat(team: Team, task: Placeable): Generator<void> {
    const { usher, dominant } = this;
    const { cluster } = usher;
    const nodes = this.nodesOf(team);
    const { closeness } = this.areas.get(team) as Area;
    // Under a spread rule the order of the tasks matters, so one task's dead end is not another's.
    const deadEnds = (!task.spec.spread && this.deadEnds.get(team)) || new Set<Node>();
    this.deadEnds.set(team, deadEnds);
    const found: Node[] = [];
    for (;;) {
      const merits = [
        ...wishesOf(cluster, task),
        ...(closeness ? [closeness] : packingOf(cluster, dominant)),
      ];
      const best = bestSeat(usher, task, nodes, merits, dominant, deadEnds.size > 0 ? deadEnds : undefined);
      if (!best) break;
      yield* this.trySeat(team, task, best);
      if (!this.backtracks || !usher.budget.spend(nodes.length)) break;
      this.hasBacktracked = true;
      let isBest = true;
      for (const seat of usher.seatsOn(best.node, task)) {
        if (!isBest && usher.budget.spend(1)) yield* this.trySeat(team, task, seat);
        isBest = false;
      }
      for (const node of this.twinsOf(best.node, nodes)) {
        if (!deadEnds.has(node)) found.push(node);
        deadEnds.add(node);
      }
    }
    for (const node of found) deadEnds.delete(node);
  }

  private *trySeat(team: Team, task: Placeable, seat: Seat): Generator<void> {
    const { transaction } = this.usher.cluster;
    const checkpoint = transaction.checkpoint();
    const seated = this.seated.get(team) ?? 0;
    this.usher.seat(task, seat);
    this.seats.set(task, seat);
    this.seated.set(team, seated + 1);
    if (!this.hasBacktracked || this.restMightFit()) yield;
    this.seated.set(team, seated);
    transaction.rollback(checkpoint);
  }

  private restMightFit(): boolean {
    const scope = new Map(
      this.teams.map((team) => {
        const deadEnds = team.first.spec.spread ? undefined : this.deadEnds.get(team);
        const nodes = this.nodesOf(team);
        return [team, deadEnds?.size ? nodes.filter((node) => !deadEnds.has(node)) : nodes];
      }),
    );
    const looks = [...scope.values()].reduce((sum, { length }) => sum + length, 0);
    const left = (team: Team): number => team.tasks.length - (this.seated.get(team) ?? 0);
    return this.usher.budget.spend(looks) && mightFit(this.usher, scope, left);
  }

  /** The node, and those that nothing in this search can tell from it. */
  private twinsOf(node: Node, nodes: readonly Node[]): readonly Node[] {
    const { usher, teams } = this;
    const isChoosy = ({ first, subgroup }: Team): boolean =>
      subgroup !== undefined || first.spec.claims !== undefined || usher.checksFor(first).length > 0;
    if (usher.rations.length > 0 || teams.some(isChoosy)) return [node];
    const portraitOf = (other: Node): string => {
      const withheld = usher.withheldOn(other);
      const room = this.gang.shape.total.map(({ resource }) => other.freeBeside(resource, withheld));
      const devices = other.inService.map((_, device) => other.roomOn(device, withheld)).sort();
      const users = teams.map(({ first }) => usher.cluster.mayUse(other, first.shape));
      return `${room} ${other.deviceResource} ${devices} ${users} ${usher.isClosed(other)}`;
    };
    const portrait = portraitOf(node);
    return nodes.filter((other) => portraitOf(other) === portrait);
  }

  private nodesOf(team: Team): readonly Node[] {
    return this.areas.get(team)?.scope.get(team) ?? [];
  }
}

/** Depth first, without recursion: a gang may have thousands of tasks. */
function takeSteps(steps: readonly Step[]): boolean {
  const open: Iterator<void>[] = [];
  for (let step = steps[0]; step; step = steps[open.length]) {
    open.push(step());
    while (open.at(-1)?.next().done) open.pop();
    if (open.length === 0) return false;
  }
  return true;
}
