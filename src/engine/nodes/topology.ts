import type { TopologyRule, TopologySpec } from "../model.js";
import { type Node, Tally } from "./node.js";

export class Domain {
  readonly nodes: Node[] = [];
  readonly tally = new Tally();

  constructor(readonly name: string) {}
}

export interface Level {
  readonly name: string;
  readonly domains: readonly Domain[];
  /** By the names of nodes, also of those that take nothing new: a task that runs there still pins its domain. */
  readonly domainOf: ReadonlyMap<string, Domain>;
}

/** Keeps some tasks in one domain, with the tasks of their job or subgroup that run on the `pinned` nodes. */
export interface Tether {
  readonly rule: TopologyRule;
  readonly pinned: readonly string[];
}

/** What keeps a gang together. */
export interface Tethers {
  readonly job: Tether | undefined;
  readonly bySubgroup: ReadonlyMap<string, Tether>;
}

/** The topologies, laid over the open nodes. */
export class Topologies {
  private readonly levelsByName = new Map<string, readonly Level[]>();
  /** The closest level of the deepest tree. Tasks fill its fullest domain first, which keeps others whole. */
  readonly packing: Level | undefined;

  constructor(specs: Iterable<TopologySpec>, nodes: readonly Node[]) {
    const deepestFirst = [...specs].sort(
      (a, b) => b.levels.length - a.levels.length || (a.name < b.name ? -1 : 1),
    );
    for (const { name, levels } of deepestFirst) {
      this.levelsByName.set(
        name,
        levels.map((level) => layLevel(level, nodes)),
      );
    }
    this.packing = [...this.levelsByName.values()][0]?.[0];
  }

  /** The levels that satisfy a rule, the closest first. A hard level that does not exist has none. */
  levelsFor({ topology, within }: TopologyRule): readonly Level[] {
    const levels = this.levelsByName.get(topology) ?? [];
    if (within === undefined) return levels;
    return levels.slice(0, levels.findIndex(({ name }) => name === within) + 1);
  }

  /** Whether tasks on these nodes obey a tether. */
  allows(tether: Tether | undefined, nodes: readonly Node[]): boolean {
    if (!isHard(tether)) return true;
    const names = [...tether.pinned, ...nodes.map(({ name }) => name)];
    return this.levelsFor(tether.rule).some(({ domainOf }) => {
      const domains = new Set(names.map((name) => domainOf.get(name)));
      return domains.size === 1 && !domains.has(undefined);
    });
  }

  /** The domains that a hard tether allows and that lie in no other such domain. */
  widestDomains(tether: Tether): Domain[] {
    const levels = this.levelsFor(tether.rule);
    return levels.flatMap((level, index) =>
      level.domains.filter((domain) => {
        const name = domain.nodes[0]?.name;
        const isInWider = levels.slice(index + 1).some((wider) => wider.domainOf.has(name ?? ""));
        return name !== undefined && !isInWider && holdsPinned(level, domain, tether);
      }),
    );
  }
}

export function isHard(tether: Tether | undefined): tether is Tether {
  return tether?.rule.within !== undefined;
}

export function holdsPinned(level: Level, domain: Domain, { pinned }: Tether): boolean {
  return pinned.every((name) => level.domainOf.get(name) === domain);
}

function layLevel(spec: TopologySpec["levels"][number], nodes: readonly Node[]): Level {
  const domainOf = new Map<string, Domain>();
  const domains = spec.domains.map(({ name, nodes: members }) => {
    const domain = new Domain(name);
    for (const member of members) domainOf.set(member, domain);
    return domain;
  });
  for (const node of nodes) {
    const domain = domainOf.get(node.name);
    domain?.nodes.push(node);
    domain?.tally.include(node);
  }
  return { name: spec.name, domains, domainOf };
}
