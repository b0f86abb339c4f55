import type { Labels, LabelTest } from "../model.js";
import type { Node } from "./node.js";

/** What neighbour and spread rules have in common: which tasks they count, and by which node label. */
export interface Counted {
  readonly topology?: string;
  readonly match: readonly LabelTest[];
}

export function domainOf(node: Node, { topology }: Pick<Counted, "topology">): string | undefined {
  return topology === undefined ? node.name : labelOf(node.spec?.labels, topology);
}

export function matches(labels: Labels | undefined, rule: Counted): boolean {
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

const keys = new WeakMap<object, string>();

/** Equal for rules and claims that say the same. */
export function keyOf(term: object): string {
  let key = keys.get(term);
  if (key === undefined) {
    key = JSON.stringify(term);
    keys.set(term, key);
  }
  return key;
}
