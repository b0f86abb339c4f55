/** Node selectors, label selectors and tolerations, with the meaning that Kubernetes gives them. */

import { z } from "zod";
import { type Labels, type LabelTest, passesLabelTest } from "../../engine/index.js";
import { labels, listOf, requirement, text } from "./schema.js";

const nodeTest = requirement("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt");
export const nodeTerm = z.object({ matchExpressions: listOf(nodeTest), matchFields: listOf(nodeTest) });

export type NodeTest = z.output<typeof nodeTest>;
/** A node passes if any one term holds. */
export type NodeSelector = readonly z.output<typeof nodeTerm>[];

export const nodeSelector = z
  .object({ nodeSelectorTerms: listOf(nodeTerm) })
  .nullish()
  .transform((selector): NodeSelector | undefined => selector?.nodeSelectorTerms);

/** Undefined selects nothing. No tests select everything. */
export const labelSelector = z
  .object({
    matchLabels: labels,
    matchExpressions: listOf(requirement("In", "NotIn", "Exists", "DoesNotExist")),
  })
  .nullish()
  .transform((selector) =>
    selector ? [...equalityTests(selector.matchLabels), ...selector.matchExpressions] : undefined,
  );

export const taint = z.object({ key: z.string(), value: text, effect: text });
export const toleration = z.object({ key: text, operator: text, value: text, effect: text });

export type Taint = z.output<typeof taint>;
export type Toleration = z.output<typeof toleration>;

export function equalityTests(wanted: Labels): (NodeTest & LabelTest)[] {
  return Object.entries(wanted).map(([key, value]) => ({ key, operator: "In", values: [value] }));
}

export function requireAll(tests: readonly NodeTest[]): NodeSelector {
  return [{ matchExpressions: tests, matchFields: [] }];
}

export function onlyNode(name: string): NodeSelector {
  return [{ matchExpressions: [], matchFields: [{ key: "metadata.name", operator: "In", values: [name] }] }];
}

export function matchesLabels(tests: readonly (NodeTest | LabelTest)[], given: Labels): boolean {
  return tests.every((test) => passes(test, given));
}

export function matchesNode(selector: NodeSelector, name: string, given: Labels): boolean {
  return selector.some(
    ({ matchExpressions, matchFields }) =>
      matchExpressions.length + matchFields.length > 0 &&
      matchesLabels(matchExpressions, given) &&
      matchFields.every((test) => test.key === "metadata.name" && passes(test, { [test.key]: name })),
  );
}

function passes(test: NodeTest | LabelTest, given: Labels): boolean {
  const { key, operator, values = [] } = test;
  const value = Object.hasOwn(given, key) ? given[key] : undefined;
  switch (operator) {
    case "Gt":
      return integerOf(value) > integerOf(values[0]);
    case "Lt":
      return integerOf(value) < integerOf(values[0]);
    default:
      return passesLabelTest(given, test as LabelTest);
  }
}

function integerOf(value: string | undefined): number {
  return /^[+-]?\d+$/.test(value ?? "") ? Number(value) : Number.NaN;
}

export function isTolerated(taint: Taint, tolerations: readonly Toleration[]): boolean {
  return tolerations.some(
    ({ key, operator = "Equal", value, effect }) =>
      (effect === undefined || effect === taint.effect) &&
      (key === undefined || key === taint.key) &&
      (operator === "Exists" || (operator === "Equal" && value === taint.value)),
  );
}
