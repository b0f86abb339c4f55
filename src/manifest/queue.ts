/** A Volcano Queue object -> a queue definition. */

import type { QueueDefinition } from "../backend/backend.js";
import type { Resources } from "../engine/model.js";
import { DEFAULT_STRATEGY, parseStrategy, type StrategyName } from "../engine/strategy-names.js";
import { Field, type Reading } from "./field.js";
import { likelyName } from "./likely-name.js";
import { readObjectName } from "./metadata.js";
import { doubtAboutResource, doubtAboutUnit, parseAmount, resourceName } from "./quantity.js";
import { findClash } from "./queue-rules.js";
import {
  ANNOTATION_SETTINGS,
  SPEC_SETTINGS,
  STRATEGY_ANNOTATION,
  withoutZeroLimits,
} from "./queue-settings.js";
import { textOf } from "./values.js";

const ANNOTATIONS = [STRATEGY_ANNOTATION, ...Object.values(ANNOTATION_SETTINGS).map((it) => it.annotation)];
const SPEC_FIELDS = [
  ...Object.keys(SPEC_SETTINGS),
  "capability",
  "deserved",
  "guarantee",
  "dequeueStrategy",
  "affinity",
  "type",
  "extendClusters",
];

/** The specification's message for a queue that names no strategy. */
export function noStrategyMessage(queue: string): string {
  return `No dequeue strategy annotation found for queue '${queue}', using default strategy '${DEFAULT_STRATEGY}'`;
}

/** Only what the object sets is set in the result. `closed` comes from `status.state`, if there is one. */
export function readQueue(object: unknown): Reading<QueueDefinition> {
  const root = new Field(object);
  const name = readObjectName(root, ["spec", "status"], SPEC_FIELDS);
  if (name === undefined) return { value: undefined, findings: root.findings };

  const spec = root.get("spec").mapping(SPEC_FIELDS);
  const annotations = readAnnotations(root.get("metadata"));
  if (spec.get("affinity").isSet) spec.get("affinity").report("warning", "node groups are not enforced.");

  const settings = {
    parent: spec.get("parent").value === "" ? undefined : spec.get("parent").read(SPEC_SETTINGS.parent),
    weight: spec.get("weight").read(SPEC_SETTINGS.weight),
    priority: spec.get("priority").read(SPEC_SETTINGS.priority),
    reclaimable: spec.get("reclaimable").read(SPEC_SETTINGS.reclaimable),
    capability: readCapability(spec.get("capability")),
    deserved: readResources(spec.get("deserved")),
    guarantee: readGuarantee(spec.get("guarantee")),
    closed: root.get("status").get("state").read(isClosedState),
    strategy: readStrategy(name, annotations.get(STRATEGY_ANNOTATION), spec.get("dequeueStrategy")),
  } satisfies { [Key in keyof QueueDefinition]?: QueueDefinition[Key] | undefined };
  const annotated = Object.entries(ANNOTATION_SETTINGS).map(([setting, { annotation, parse }]) => [
    setting,
    annotations.get(annotation).read<unknown>(parse),
  ]);
  const given = [...Object.entries(settings), ...annotated].filter(([, value]) => value !== undefined);
  const value = { name, ...Object.fromEntries(given) };
  const clash = findClash(value);
  if (clash) annotations.report("error", clash);
  return { value, findings: root.findings };
}

function isClosedState(state: unknown): boolean {
  return /^clos(?:ed|ing)$/i.test(textOf(state));
}

/** Other tools' annotations are none of our business, unless they look like a slip for one of ours. */
function readAnnotations(metadata: Field): Field {
  const labels = metadata.get("labels");
  for (const key of labels.keys.filter((key) => ANNOTATIONS.includes(key))) {
    labels.get(key).report("warning", "ignored as a label. Move it to metadata.annotations.");
  }
  return metadata.get("annotations").mapping(ANNOTATIONS, isMeantForUs);
}

function isMeantForUs(annotation: string): boolean {
  const mayBeOurs = /^[^/]*$|^[^/]*(?:volc|head)/i.test(annotation);
  return /^headway/i.test(annotation) || (mayBeOurs && likelyName(annotation, ANNOTATIONS) !== undefined);
}

/** The annotation wins, because Volcano's CRD fills the field in. Both messages are the specification's. */
function readStrategy(queue: string, annotation: Field, field: Field): StrategyName | undefined {
  const { value, path, findings, isSet } = annotation.isSet ? annotation : field;
  if (!isSet) {
    findings.push({ level: "note", path: ["metadata"], message: noStrategyMessage(queue) });
    return undefined;
  }
  const text = textOf(value);
  const strategy = parseStrategy(text);
  if (strategy !== undefined) return strategy;
  const message = `Invalid dequeue strategy '${text}' for queue '${queue}', using default strategy '${DEFAULT_STRATEGY}'`;
  findings.push({ level: "warning", path, message });
  return DEFAULT_STRATEGY;
}

function readResources(field: Field): Resources | undefined {
  const amounts = new Map<string, number>();
  for (const key of field.mapping().keys) {
    const entry = field.get(key);
    const resource = resourceName(key);
    if (resource !== key) entry.report("warning", `read as '${resource}'.`);
    const doubt = doubtAboutResource(resource) ?? doubtAboutUnit(resource, entry.value);
    if (doubt) entry.report("warning", doubt);
    if (amounts.has(resource)) entry.report("error", `${resource} is given twice.`);
    const amount = entry.require((value) => parseAmount(resource, value));
    if (amount !== undefined) amounts.set(resource, amount);
  }
  return amounts.size > 0 ? Object.fromEntries(amounts) : undefined;
}

function readCapability(field: Field): Resources | undefined {
  const limits = withoutZeroLimits(readResources(field) ?? {});
  return Object.keys(limits).length > 0 ? limits : undefined;
}

/** Some of Volcano's own examples leave out the `resource` level. */
function readGuarantee(field: Field): Resources | undefined {
  const isFlat = field.keys.length > 0 && field.keys.every((key) => typeof field.get(key).value !== "object");
  if (!isFlat) return readResources(field.mapping(["resource"]).get("resource"));
  field.report("warning", "read as guarantee.resource, where Kubernetes needs these amounts to be.");
  return readResources(field);
}
