import type { Labels, LabelTest, NeighbourRule } from "../model.js";
import type { Node, Occupant } from "./node.js";

/** Gives the rule that a node would break, if any. */
export type NeighbourCheck = (node: Node) => NeighbourRule | undefined;

/** How many occupants of some kind there are in each domain (host, zone) of a rule's topology. */
class Census {
  private readonly counts = new Map<string, number>();

  constructor(readonly rule: NeighbourRule) {}

  get isEmpty(): boolean {
    return this.counts.size === 0;
  }

  count(node: Node, change: number): void {
    const domain = domainOf(node, this.rule);
    if (domain === undefined) return;
    const count = (this.counts.get(domain) ?? 0) + change;
    if (count > 0) this.counts.set(domain, count);
    else this.counts.delete(domain);
  }

  isAround(node: Node): boolean {
    const domain = domainOf(node, this.rule);
    return domain !== undefined && this.counts.has(domain);
  }
}

/** Every placement updates every census, so unused ones must not pile up. */
const MOST_CENSUSES = 1000;

/** Tracks who runs where, for the rules that keep tasks together or apart. */
export class Neighbours {
  private readonly placed = new Map<Occupant, Node>();
  /** By rule: the occupants that match it, and the occupants that carry it as an `apart` rule. */
  private readonly matching = new Map<string, Census>();
  private readonly repelling = new Map<string, Census>();
  private readonly keys = new WeakMap<NeighbourRule, string>();

  add(occupant: Occupant, node: Node): void {
    if (!occupant.spec.labels && !occupant.spec.rules) return;
    this.placed.set(occupant, node);
    this.count(occupant, node, 1);
  }

  remove(occupant: Occupant, node: Node): void {
    if (this.placed.size > 0 && this.placed.delete(occupant)) this.count(occupant, node, -1);
  }

  /** For when nodes' labels have changed. */
  recount(): void {
    this.matching.clear();
    this.repelling.clear();
    for (const [occupant, node] of this.placed) this.count(occupant, node, 1);
  }

  /** Absent when no rule concerns this task. Valid until the next placement. */
  checkFor({ spec }: Occupant): NeighbourCheck | undefined {
    if (!spec.rules?.length && this.repelling.size === 0) return undefined;
    const avoided = [...this.repelling.values()].filter(({ rule }) => matches(spec.labels, rule));
    const sought: Census[] = [];
    for (const rule of spec.rules ?? []) {
      (rule.kind === "apart" ? avoided : sought).push(this.censusOfMatching(rule));
    }
    if (avoided.length === 0 && sought.length === 0) return undefined;

    const isNear = (census: Census, node: Node): boolean => {
      const isFirstOfItsKind = census.isEmpty && matches(spec.labels, census.rule);
      return isFirstOfItsKind ? domainOf(node, census.rule) !== undefined : census.isAround(node);
    };
    return (node) =>
      (avoided.find((census) => census.isAround(node)) ?? sought.find((census) => !isNear(census, node)))
        ?.rule;
  }

  private count({ spec }: Occupant, node: Node, change: number): void {
    for (const census of this.matching.values()) {
      if (matches(spec.labels, census.rule)) census.count(node, change);
    }
    for (const rule of spec.rules ?? []) {
      if (rule.kind !== "apart") continue;
      const key = this.keyOf(rule);
      const census = this.repelling.get(key) ?? new Census(rule);
      census.count(node, change);
      if (census.isEmpty) this.repelling.delete(key);
      else this.repelling.set(key, census);
    }
  }

  private censusOfMatching(rule: NeighbourRule): Census {
    const key = this.keyOf(rule);
    let census = this.matching.get(key);
    if (!census) {
      if (this.matching.size >= MOST_CENSUSES) this.matching.clear();
      census = new Census(rule);
      for (const [{ spec }, node] of this.placed) {
        if (matches(spec.labels, rule)) census.count(node, 1);
      }
      this.matching.set(key, census);
    }
    return census;
  }

  private keyOf(rule: NeighbourRule): string {
    let key = this.keys.get(rule);
    if (key === undefined) {
      key = JSON.stringify(rule);
      this.keys.set(rule, key);
    }
    return key;
  }
}

export function domainOf(node: Node, { topology }: NeighbourRule): string | undefined {
  return topology === undefined ? node.name : labelOf(node.spec?.labels, topology);
}

function matches(labels: Labels | undefined, rule: NeighbourRule): boolean {
  return labels !== undefined && rule.match.every((test) => passesLabelTest(labels, test));
}

export function passesLabelTest(labels: Labels, { key, operator, values = [] }: LabelTest): boolean {
  const value = labelOf(labels, key);
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
  }
}

function labelOf(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}
