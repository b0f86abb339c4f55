/** Sorts a gang into teams of like tasks, which the search can swap for each other. */

import type { Budget } from "./budget.js";
import type { Cluster } from "./cluster.js";
import { domainOf, keyOf, matches } from "./labels.js";
import { needsCompany, type Rule, rulesOf } from "./neighbours.js";
import type { Node } from "./node.js";
import type { Batch, Placeable } from "./shapes.js";
import type { Usher } from "./usher.js";

export interface Team {
  readonly tasks: Placeable[];
  /** Stands for them all. */
  readonly first: Placeable;
  /** Its subgroup, if that has a tether of its own. */
  readonly subgroup: string | undefined;
  /** Equal for teams that differ only in their subgroup. */
  readonly kind: string;
}

/** The nodes on which each team may still go. */
export type Scope = ReadonlyMap<Team, readonly Node[]>;

/** Equal for tasks that can stand in for each other, where only these rules look at labels. */
export function kindOf(task: Placeable, rules: readonly Rule[]): string {
  const { labels, claims } = task.spec;
  if (rules.length === 0 && !claims) return task.shape.key;
  const matched = rules.map((rule) => Number(matches(labels, rule)));
  return [task.shape.key, ...rulesOf(task).map(keyOf), claims && keyOf(claims), matched.join("")].join(" ");
}

export function distinct(rules: readonly Rule[]): Rule[] {
  return [...new Map(rules.map((rule) => [keyOf(rule), rule])).values()];
}

export function formTeams(usher: Usher, { tasks, tethers }: Batch): Team[] {
  const rules = distinct(tasks.flatMap((task) => usher.checksFor(task).map(({ rule }) => rule)));
  const teams = new Map<string, Team>();
  for (const task of tasks) {
    const subgroup = tethers?.bySubgroup.has(task.spec.subgroup ?? "") ? task.spec.subgroup : undefined;
    const kind = kindOf(task, rules);
    const key = subgroup === undefined ? kind : `${kind} in ${subgroup}`;
    const team = teams.get(key) ?? { tasks: [], first: task, subgroup, kind };
    teams.set(key, team);
    team.tasks.push(task);
  }
  return [...teams.values()];
}

/** Whether a rule of one team counts on the other's tasks. */
export function leansOn(team: Team, other: Team): boolean {
  return team !== other && countsOn(team, other);
}

function countsOn({ first }: Team, other: Team): boolean {
  return rulesOf(first).some((rule) => needsCompany(rule) && matches(other.first.spec.labels, rule));
}

/**
 * A team that leans on another may fit only if they take turns, where it spreads or is itself counted on, if only by
 * its own tasks. Then each task gets a team of its own, if the budget can pay for ordering that many.
 */
export function splitToTakeTurns(teams: readonly Team[], budget: Budget): Team[] | undefined {
  const isEntangled = (team: Team): boolean =>
    teams.some((other) => leansOn(team, other)) &&
    (team.first.spec.spread !== undefined || teams.some((other) => countsOn(other, team)));
  if (!teams.some(isEntangled)) return undefined;
  const singles = teams.flatMap((team) =>
    team.tasks.map((task) => ({ ...team, tasks: [task], first: task })),
  );
  return singles.length > teams.length && budget.spend(singles.length ** 3) ? singles : undefined;
}

/**
 * The orders in which to seat the teams. In the first, those with few nodes to choose from, then big ones, go while
 * there is most choice, and a subgroup's teams follow each other. Others matter only where teams lean on each other.
 */
export function* ordersOf({ cluster, budget }: Usher, teams: readonly Team[]): Generator<readonly Team[]> {
  const supports = (team: Team): number => teams.filter((other) => leansOn(team, other)).length;
  const keys = new Map(
    teams.map((team) => {
      const { pool, needs } = team.first.shape;
      const size = Math.max(0, ...needs.map((need) => cluster.partOfTotal(need)));
      return [team, { supports: supports(team), choices: cluster.nodesIn(pool).length, size }];
    }),
  );
  const hardestFirst = [...keys]
    .sort(([, a], [, b]) => a.supports - b.supports || a.choices - b.choices || b.size - a.size || 0)
    .map(([team]) => team);
  const subgroups = [...new Set(hardestFirst.map((team) => team.subgroup))];
  const place = ({ subgroup }: Team): number =>
    subgroup === undefined ? teams.length : subgroups.indexOf(subgroup);
  const order = hardestFirst.toSorted((a, b) => place(a) - place(b));
  if ([...keys.values()].every((key) => key.supports === 0)) {
    yield order;
    return;
  }
  for (const permutation of permutationsOf(order)) {
    yield permutation;
    if (!budget.spend(teams.length * cluster.nodes.length)) return;
  }
}

function* permutationsOf(teams: readonly Team[]): Generator<Team[]> {
  if (teams.length === 0) yield [];
  for (const team of teams) {
    if (team !== teams.find(({ kind, subgroup }) => kind === team.kind && subgroup === team.subgroup))
      continue;
    for (const rest of permutationsOf(teams.filter((other) => other !== team))) yield [team, ...rest];
  }
}

/** A gang whose tasks all want to be near their own kind, of which none runs yet, must share one domain. */
export function domainsByAffinity(cluster: Cluster, tasks: readonly Placeable[]): Node[][] | undefined {
  const rule = tasks[0]?.spec.rules?.find(
    (candidate) =>
      candidate.kind === "near" &&
      !cluster.neighbours.hasAnyMatching(candidate) &&
      tasks.every(
        ({ spec }) =>
          matches(spec.labels, candidate) && spec.rules?.some((own) => keyOf(own) === keyOf(candidate)),
      ),
  );
  if (!rule || tasks.length === 1) return undefined;
  const domains = new Map<string, Node[]>();
  for (const node of cluster.nodes) {
    const domain = domainOf(node, rule);
    if (domain !== undefined && !domains.get(domain)?.push(node)) domains.set(domain, [node]);
  }
  return [...domains.values()];
}
