/** The domains that a gang, or one of its subgroups, could be kept to, the best first. */

import { mightFit } from "./bounds.js";
import type { Node } from "./node.js";
import { bestSeat, fullnessOf, type Merit, wishesOf } from "./ranking.js";
import { domainsByAffinity, type Scope, type Team } from "./teams.js";
import { type Domain, holdsPinned, isHard, type Level, type Tether } from "./topology.js";
import type { Usher } from "./usher.js";

/** Some teams' nodes within one domain. */
export interface Area {
  readonly scope: Scope;
  /** Keeps the tasks in as few of the domains inside it as possible. */
  readonly closeness?: Merit;
}

const size = (team: Team): number => team.tasks.length;

/** The closest level first. Within a level: what the tasks wish for, and then the fullest domain. */
export function* areasWithin(usher: Usher, scope: Scope, tether: Tether, dominant: number): Generator<Area> {
  const levels = usher.cluster.topologies.levelsFor(tether.rule);
  for (const [index, level] of levels.entries()) {
    const parts = [...split(scope, (node) => level.domainOf.get(node.name))].filter(
      ([domain, part]) => holdsPinned(level, domain, tether) && mightFit(usher, part, size),
    );
    const fullness = (domain: Domain): number => fullnessOf(domain.tally, dominant);
    for (const part of bestFirst(usher, parts, fullness, dominant)) {
      yield { scope: part, closeness: closenessIn(usher, part, levels.slice(0, index), tether) };
    }
  }
  if (!isHard(tether)) yield { scope, closeness: closenessIn(usher, scope, levels, tether) };
}

/** The area itself, or its parts where the gang's own affinity keeps it to one. */
export function* areasByAffinity(usher: Usher, area: Area, dominant: number): Generator<Area> {
  const domains = domainsByAffinity(
    usher.cluster,
    [...area.scope.keys()].flatMap((team) => team.tasks),
  );
  if (!domains) {
    yield area;
    return;
  }
  const domainOf = new Map(domains.flatMap((nodes) => nodes.map((node) => [node, nodes])));
  const parts = [...split(area.scope, (node) => domainOf.get(node))].filter(([, part]) =>
    mightFit(usher, part, size),
  );
  for (const scope of bestFirst(usher, parts, () => 0, dominant)) yield { ...area, scope };
}

function split<Key>(scope: Scope, keyOf: (node: Node) => Key | undefined): Map<Key, Scope> {
  const parts = new Map<Key, Map<Team, Node[]>>();
  for (const [team, nodes] of scope) {
    for (const node of nodes) {
      const key = keyOf(node);
      if (key === undefined) continue;
      let part = parts.get(key);
      if (!part) {
        part = new Map(Array.from(scope.keys(), (each) => [each, []]));
        parts.set(key, part);
      }
      part.get(team)?.push(node);
    }
  }
  return parts;
}

/** Each is judged by the node that its first task would take. */
function bestFirst<Key>(
  usher: Usher,
  parts: readonly [Key, Scope][],
  fullness: (key: Key) => number,
  dominant: number,
): Scope[] {
  if (parts.length < 2) return parts.map(([, scope]) => scope);
  const judged = parts.map(([key, scope]) => {
    const [team, nodes] = scope.entries().next().value as [Team, readonly Node[]];
    const wishes = wishesOf(usher.cluster, team.first);
    const node = bestSeat(usher, team.first, nodes, wishes, dominant)?.node ?? (nodes[0] as Node);
    const nodeFullness = (node.load.amounts[dominant] ?? 0) / (node.capacity[dominant] ?? 0) || 0;
    return { scope, merits: [...wishes.map((wish) => wish(node)), fullness(key), nodeFullness, -node.rank] };
  });
  return judged.sort((a, b) => compareLists(b.merits, a.merits)).map(({ scope }) => scope);
}

/** Level by level, from the widest: a domain where the job runs already, and then the one with the most room. */
function closenessIn(
  usher: Usher,
  scope: Scope,
  levels: readonly Level[],
  { pinned }: Tether,
): Merit | undefined {
  if (levels.length === 0) return undefined;
  const [team, nodes] = [...scope].reduce((a, b) => (size(b[0]) > size(a[0]) ? b : a));
  const places = new Float64Array(usher.cluster.nodes.length).fill(-Infinity);
  let placed = 0;
  const order = (members: readonly Node[], depth: number): void => {
    const level = levels[depth];
    if (!level) {
      placed += 1;
      for (const { rank } of members) places[rank] = -placed;
      return;
    }
    const parts = new Map<Domain | undefined, { nodes: Node[]; slots: number }>();
    for (const node of members) {
      const domain = level.domainOf.get(node.name);
      const part = parts.get(domain) ?? { nodes: [], slots: 0 };
      parts.set(domain, part);
      part.nodes.push(node);
      if (domain) part.slots += Math.min(size(team), usher.slotsOn(node, team.first));
    }
    const home = new Set(pinned.flatMap((name) => level.domainOf.get(name) ?? []));
    const isHome = (domain: Domain | undefined): number => Number(domain !== undefined && home.has(domain));
    const firstRank = (part: { nodes: Node[] }): number =>
      part.nodes.reduce((a, b) => Math.min(a, b.rank), Infinity);
    const sorted = [...parts].map(([domain, part]) => ({
      ...part,
      key: [isHome(domain), part.slots, -firstRank(part)],
    }));
    for (const part of sorted.sort((a, b) => compareLists(b.key, a.key))) order(part.nodes, depth - 1);
  };
  order(nodes, levels.length - 1);
  return (node) => Math.max(places[node.rank] as number, -placed - 1);
}

function compareLists(a: readonly number[], b: readonly number[]): number {
  const index = a.findIndex((value, n) => value !== b[n]);
  return index < 0 ? 0 : (a[index] as number) - (b[index] as number);
}
