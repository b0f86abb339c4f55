import { Holdings } from "./claimables.js";
import { domainOf, keyOf, matches } from "./labels.js";
import { type Neighbours, NO_CHECKS, type Rule, type RuleCheck, rulesOf } from "./neighbours.js";
import type { Node, Occupant, Seat } from "./node.js";

/**
 * Tasks that a newcomer must respect although it cannot count on their company: those that are leaving, and those
 * that are expected on held or reserved seats.
 */
export class Absentees {
  readonly holdings = new Holdings();
  private readonly nodes = new Map<Occupant, Node>();
  private readonly withRules = new Map<Occupant, Node>();

  constructor(private readonly areExpected: boolean) {}

  count(occupant: Occupant, seat: Seat, sign: 1 | -1): void {
    if (seat.allocations) this.holdings.count(occupant, seat, sign);
    const { labels, rules, spread } = occupant.spec;
    if (sign < 0) {
      this.nodes.delete(occupant);
      this.withRules.delete(occupant);
      return;
    }
    if (labels) this.nodes.set(occupant, seat.node);
    if (rules || spread) this.withRules.set(occupant, seat.node);
  }

  checksFor({ spec }: Occupant, staying: Neighbours): readonly RuleCheck[] {
    if (this.withRules.size === 0 && (!spec.rules || this.nodes.size === 0)) return NO_CHECKS;
    const found = new Map<string, { rule: Rule; domains: Set<string | undefined> }>();
    const note = (rule: Rule, node: Node): void => {
      const entry = found.get(keyOf(rule)) ?? { rule, domains: new Set() };
      const domain = domainOf(node, rule);
      if (domain !== undefined) found.set(keyOf(rule), { rule, domains: entry.domains.add(domain) });
    };
    for (const rule of spec.rules ?? []) {
      // It is not the first of its kind while others are still leaving.
      const isFirst = (): boolean => matches(spec.labels, rule) && !staying.hasAnyMatching(rule);
      if (rule.kind === "near" && (this.areExpected || !isFirst())) continue;
      for (const [other, node] of this.nodes) if (matches(other.spec.labels, rule)) note(rule, node);
    }
    for (const [other, node] of this.withRules) {
      for (const rule of rulesOf(other)) {
        if (matches(spec.labels, rule) && this.couldBeUpset(other, rule)) note(rule, node);
      }
    }
    return Array.from(found.values(), ({ rule, domains }) => {
      const mustJoin = "kind" in rule && rule.kind === "near";
      return { rule, allows: (node) => domains.has(domainOf(node, rule)) === mustJoin };
    });
  }

  /** A task that is to be the first of its kind would have to follow a newcomer, and a spread one would be crowded. */
  private couldBeUpset({ spec }: Occupant, rule: Rule): boolean {
    if (!("kind" in rule)) return this.areExpected;
    return rule.kind === "apart" || (this.areExpected && matches(spec.labels, rule));
  }
}
