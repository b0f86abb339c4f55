/** The parts that Kubernetes objects share. Anything may be missing or null, as in hand-written manifests. */

import { z } from "zod";
import { HeadwayError } from "../../backend/errors.js";
import type { Labels } from "../../engine/index.js";
import { parseQuantity } from "../../manifest/quantity.js";

const NOTHING: readonly never[] = Object.freeze([]);
const NO_LABELS: Labels = Object.freeze({});

export function listOf<T extends z.ZodType>(item: T): z.ZodType<readonly z.output<T>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => (items?.length ? items : NOTHING));
}

/** YAML reads `true` or `4` as something other than text. Unlike `z.coerce`, this can be compiled. */
export const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);

/** Go writes an unset string as "". */
export const text = scalar.nullish().transform((value) => value || undefined);

export const wholeNumber = z
  .union([z.int(), z.string().regex(/^\s*[+-]?\d+\s*$/)], "expected a whole number")
  .transform(Number)
  .nullish()
  .transform((value) => value ?? undefined);

/** Epoch seconds. */
export const timestamp = text.transform((value) => Date.parse(value ?? "") / 1000 || undefined);

export const labels = z
  .record(
    z.string(),
    text.transform((value) => value ?? ""),
  )
  .nullish()
  .transform((value): Labels => value ?? NO_LABELS);

export const quantity = z.unknown().transform((value, context) => {
  const amount = parseQuantity(value);
  if (amount === undefined) context.addIssue(`${JSON.stringify(value)} is not a quantity`);
  return amount ?? 0;
});

export const quantities = z.record(z.string(), quantity).nullish();

/** A requirement on a label, in a node selector or a label selector. */
export function requirement<const Operator extends string>(
  ...operators: Operator[]
): z.ZodType<{ key: string; operator: Operator; values: readonly string[] }> {
  return z.object({ key: z.string(), operator: z.enum(operators), values: listOf(scalar) });
}

const ownerReference = z.object({
  apiVersion: text,
  kind: z.string(),
  name: scalar,
  uid: text,
  controller: z.boolean().nullish(),
});

export const metadata = z.object({
  name: text.pipe(z.string("a name is required")),
  namespace: text.transform((value) => value ?? "default"),
  uid: text,
  resourceVersion: text,
  creationTimestamp: timestamp,
  deletionTimestamp: text,
  labels,
  annotations: labels,
  ownerReferences: listOf(ownerReference),
});

export type Metadata = z.output<typeof metadata>;

export const condition = z.object({
  type: text,
  status: text,
  reason: text,
  message: text,
  lastTransitionTime: timestamp,
});

/** Throws a `HeadwayError` that names the first field at fault. */
export function parseObject<T extends z.ZodType>(schema: T, object: unknown): z.output<T> {
  const result = schema.safeParse(object);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new HeadwayError("invalid", `${issue?.path.join(".")}: ${issue?.message}.`);
}

export interface Owner {
  readonly apiVersion: string | undefined;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

/** What names an object, and tells it from an earlier one of the same name. */
export interface Identity {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly version: string | undefined;
  readonly createdAt: number | undefined;
}

export function identityOf(kind: string, meta: Metadata): Identity {
  const { namespace, name, resourceVersion: version, creationTimestamp: createdAt } = meta;
  return { namespace, name, uid: meta.uid ?? `${kind}/${name}`, version, createdAt };
}

export function controllerOf(meta: Metadata): Owner | undefined {
  const owner = meta.ownerReferences.find((reference) => reference.controller);
  if (!owner) return undefined;
  const { apiVersion, kind, name, uid = `${kind}/${name}` } = owner;
  return { apiVersion, kind, name, uid };
}

const anyObject = z.object({ metadata });

export function readLabels(object: unknown): Labels {
  return parseObject(anyObject, object).metadata.labels;
}

export function readAnnotations(object: unknown): Labels {
  return parseObject(anyObject, object).metadata.annotations;
}
