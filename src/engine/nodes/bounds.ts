/** Quick proofs that a gang cannot fit, which spare the search its backtracking. */

import { addNeeds, toNeeds, type Vector } from "../resources/amounts.js";
import type { Cluster } from "./cluster.js";
import { domainOf, keyOf, matches } from "./labels.js";
import { needsCompany, type Rule, rulesOf } from "./neighbours.js";
import type { Node } from "./node.js";
import type { GangShape, TaskGroup } from "./shapes.js";
import { leansOn, type Scope, type Team } from "./teams.js";
import { isHard, type Tethers } from "./topology.js";
import type { Usher } from "./usher.js";

/** Whether amounts alone would let each kind of task in, if it were the only kind. */
export function hasRoomFor(cluster: Cluster, gang: GangShape): boolean {
  for (const group of gang.groups) {
    if (!hasRoomForGroup(cluster, group)) return false;
  }
  return true;
}

function hasRoomForGroup(cluster: Cluster, { shape, count }: TaskGroup): boolean {
  let slots = 0;
  for (const node of cluster.candidatesFor(shape)) {
    slots += node.slots(shape.needs);
    if (slots >= count) return true;
  }
  return false;
}

/** False only if the tasks that are `left` of each team cannot all be seated in the scope. */
export function mightFit(usher: Usher, scope: Scope, left: (team: Team) => number): boolean {
  const teams = [...scope.keys()].filter((team) => left(team) > 0);
  const hasSlots = (team: Team): boolean =>
    countSlots(usher, team, scope.get(team) ?? [], teams, left(team)) >= left(team);
  if (!teams.every(hasSlots)) return false;
  if (teams.length < 2) return true;

  const total: Vector = [];
  for (const team of teams) addNeeds(total, team.first.shape.needs, left(team));
  const nodes = [...new Set([...new Set(teams.map((team) => scope.get(team) ?? []))].flat())];
  return toNeeds(total).every(
    ({ resource, amount }) =>
      nodes.reduce((sum, node) => sum + node.freeBeside(resource, usher.withheldOn(node)), 0) >= amount,
  );
}

/** Like subgroups that are each kept to a domain can use only whole multiples of their size in it. */
export function subgroupsMightFit(usher: Usher, scope: Scope, tethers: Tethers): boolean {
  const alike = new Map<string, Team[]>();
  for (const team of scope.keys()) {
    const tether = tethers.bySubgroup.get(team.subgroup ?? "");
    if (team.subgroup === undefined || !isHard(tether) || tether.pinned.length > 0) continue;
    const key = `${team.tasks.length} ${keyOf(tether.rule)} ${team.kind}`;
    if (!alike.get(key)?.push(team)) alike.set(key, [team]);
  }
  return [...alike.values()].every((teams) => {
    const team = teams[0] as Team;
    const tether = tethers.bySubgroup.get(team.subgroup ?? "");
    const inScope = new Set(scope.get(team));
    let places = 0;
    for (const { nodes } of tether ? usher.cluster.topologies.widestDomains(tether) : []) {
      const usable = nodes.filter((node) => inScope.has(node));
      places += Math.floor(countSlots(usher, team, usable, [...scope.keys()], Infinity) / team.tasks.length);
    }
    return places >= teams.length;
  });
}

/** At least as many as could be seated. It stops counting at `enough`. */
function countSlots(
  usher: Usher,
  team: Team,
  nodes: readonly Node[],
  unseated: readonly Team[],
  enough: number,
): number {
  const task = team.first;
  const mayYetPass = (rule: Rule): boolean =>
    needsCompany(rule) && (!("kind" in rule) || unseated.some((other) => leansOn(team, other)));
  const checks = usher.checksFor(task).filter(({ rule }) => !mayYetPass(rule));
  const loner = task.spec.rules?.find((rule) => rule.kind === "apart" && matches(task.spec.labels, rule));
  const takenDomains = new Set<string | undefined>();
  let slots = 0;
  for (const node of nodes) {
    if (slots >= enough) break;
    const here = usher.slotsOn(node, task);
    if (here === 0 || ((checks.length > 0 || task.spec.claims) && !usher.seatOn(node, task, checks)))
      continue;
    const domain = loner && domainOf(node, loner);
    if (domain === undefined) slots += here;
    else if (!takenDomains.has(domain)) slots += 1;
    takenDomains.add(domain);
  }
  return slots;
}

/** Whether a team that is seated alone loses nothing by taking the best seat each time. */
export function isGreedyExact({ cluster, rations }: Usher, { first }: Team): boolean {
  const { labels, claims = [] } = first.spec;
  const mutual = rulesOf(first).filter((rule) => matches(labels, rule));
  const limiting = mutual.filter((rule) => !("kind" in rule) || rule.kind === "apart");
  const unanchored = mutual.filter(
    (rule) => !limiting.includes(rule) && !cluster.neighbours.hasAnyMatching(rule),
  );
  const options = claims.flatMap(({ requests }) => requests);
  const sets = new Set(options.flat().map(({ set }) => set));
  const hasPlainClaims =
    claims.every(({ id }) => id === undefined) &&
    options.length <= 1 &&
    options.every(({ length }) => length === 1) &&
    [...sets].every((set) => cluster.claimables.isLocal(set));
  const isInTwoRations = (node: Node): boolean =>
    rations.filter(({ pool }) => cluster.layout.isInPool(node.name, pool)).length > 1;
  const crossesRations = rations.length > 0 && (limiting.length > 0 || cluster.nodes.some(isInTwoRations));
  return limiting.length <= 1 && unanchored.length <= 1 && hasPlainClaims && !crossesRations;
}
