import type { NeighbourRule, SpreadRule } from "../model.js";
import { domainOf, keyOf, matches } from "./labels.js";
import type { Layout } from "./layout.js";
import type { Node, Occupant } from "./node.js";

export type Rule = NeighbourRule | SpreadRule;

/** One rule, as it stands for one task until the next placement. */
export interface RuleCheck {
  readonly rule: Rule;
  readonly allows: (node: Node) => boolean;
}

export const NO_CHECKS: readonly RuleCheck[] = [];

/** Whether more tasks on the nodes can make a rule pass that failed. */
export function needsCompany(rule: Rule): boolean {
  return !("kind" in rule) || rule.kind === "near";
}

export function rulesOf({ spec }: Occupant): readonly Rule[] {
  return spec.spread ? [...(spec.rules ?? []), ...spec.spread] : (spec.rules ?? []);
}

/** How many occupants of some kind there are in each domain (host, zone) of a rule's topology. */
class Census {
  readonly counts = new Map<string, number>();

  constructor(
    readonly rule: Rule,
    private readonly layout: Layout,
  ) {}

  covers(node: Node): boolean {
    return "kind" in this.rule || this.layout.isInPool(node.name, this.rule.pool);
  }

  count(node: Node, change: number): void {
    const domain = domainOf(node, this.rule);
    if (domain === undefined || !this.covers(node)) return;
    const count = (this.counts.get(domain) ?? 0) + change;
    if (count > 0) this.counts.set(domain, count);
    else this.counts.delete(domain);
  }

  around(node: Node): number {
    const domain = domainOf(node, this.rule);
    return domain === undefined ? 0 : (this.counts.get(domain) ?? 0);
  }
}

/** Every placement updates every census, so unused ones must not pile up. */
const MOST_CENSUSES = 1000;

/** Tracks who runs where, for the rules that keep tasks together, apart or spread. */
export class Neighbours {
  private readonly placed = new Map<Occupant, Node>();
  /** By rule: the occupants that match it, and the occupants that carry it as an `apart` rule. */
  private readonly matching = new Map<string, Census>();
  private readonly repelling = new Map<string, Census>();
  private readonly domainCounts = new Map<string, number>();
  private nodes: readonly Node[] = [];

  constructor(private readonly layout: Layout) {}

  count(occupant: Occupant, node: Node, sign: 1 | -1): void {
    if (!occupant.spec.labels && !occupant.spec.rules) return;
    if (sign > 0) this.placed.set(occupant, node);
    else this.placed.delete(occupant);
    this.countInCensuses(occupant, node, sign);
  }

  /** For when the nodes or pools have changed. */
  recount(nodes: readonly Node[]): void {
    this.nodes = nodes;
    this.matching.clear();
    this.repelling.clear();
    this.domainCounts.clear();
    for (const [occupant, node] of this.placed) this.countInCensuses(occupant, node, 1);
  }

  /** The task's own rules, and the rules of those who want to stay apart from it. */
  checksFor(task: Occupant): readonly RuleCheck[] {
    const { labels, rules, spread } = task.spec;
    if (!rules && !spread && this.repelling.size === 0) return NO_CHECKS;
    const checks = rulesOf(task).map((rule) => ({ rule, allows: this.testOf(rule, matches(labels, rule)) }));
    for (const census of this.repelling.values()) {
      if (matches(labels, census.rule))
        checks.push({ rule: census.rule, allows: (node) => !census.around(node) });
    }
    return checks;
  }

  /** Counts the matching tasks in a node's domain. */
  counterOf(rule: Rule): (node: Node) => number {
    const census = this.censusOf(rule);
    return (node) => census.around(node);
  }

  hasAnyMatching(rule: Rule): boolean {
    return this.censusOf(rule).counts.size > 0;
  }

  private testOf(rule: Rule, matchesItself: boolean): RuleCheck["allows"] {
    const census = this.censusOf(rule);
    const isInTopology = (node: Node): boolean => domainOf(node, rule) !== undefined;
    if (!("kind" in rule)) {
      const most = this.fewestInADomain(rule, census) + rule.maxSkew - Number(matchesItself);
      return (node) => isInTopology(node) && census.around(node) <= most;
    }
    if (rule.kind === "apart") return (node) => census.around(node) === 0;
    const isFirstOfItsKind = matchesItself && census.counts.size === 0;
    return isFirstOfItsKind ? isInTopology : (node) => census.around(node) > 0;
  }

  private fewestInADomain(rule: SpreadRule, census: Census): number {
    const key = JSON.stringify([rule.topology, rule.pool]);
    let domains = this.domainCounts.get(key);
    if (domains === undefined) {
      const covered = this.nodes.filter((node) => census.covers(node));
      domains = new Set(covered.flatMap((node) => domainOf(node, rule) ?? [])).size;
      this.domainCounts.set(key, domains);
    }
    if (domains < (rule.minDomains ?? 1) || census.counts.size < domains) return 0;
    let fewest = Infinity;
    for (const count of census.counts.values()) fewest = Math.min(fewest, count);
    return fewest;
  }

  private countInCensuses({ spec }: Occupant, node: Node, change: number): void {
    for (const census of this.matching.values()) {
      if (matches(spec.labels, census.rule)) census.count(node, change);
    }
    for (const rule of spec.rules ?? []) {
      if (rule.kind !== "apart") continue;
      const key = keyOf(rule);
      const census = this.repelling.get(key) ?? new Census(rule, this.layout);
      census.count(node, change);
      if (census.counts.size === 0) this.repelling.delete(key);
      else this.repelling.set(key, census);
    }
  }

  private censusOf(rule: Rule): Census {
    const key = keyOf(rule);
    let census = this.matching.get(key);
    if (!census) {
      if (this.matching.size >= MOST_CENSUSES) this.matching.clear();
      census = new Census(rule, this.layout);
      for (const [{ spec }, node] of this.placed) {
        if (matches(spec.labels, rule)) census.count(node, 1);
      }
      this.matching.set(key, census);
    }
    return census;
  }
}
