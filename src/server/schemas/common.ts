import { z } from "zod";
import { MAX_RESOURCES } from "../../backend/limits.js";
import { parseStrategy, STRATEGY_NAMES } from "../../engine/index.js";

export const time = z.string().meta({ format: "date-time" });

/** `readonly()` is for TypeScript. In OpenAPI it would say that requests may not hold the field. */
export const WRITABLE = { readOnly: false };

export function byResource<Amount extends z.ZodType>(amount: Amount): z.ZodRecord<z.ZodString, Amount> {
  return z
    .record(z.string().min(1).max(317), amount)
    .refine(
      (amounts) => Object.keys(amounts).length <= MAX_RESOURCES,
      `must name at most ${MAX_RESOURCES} resources`,
    );
}

export const resources = byResource(z.number().nonnegative())
  .readonly()
  .meta(WRITABLE)
  .describe("Amounts by resource name (`cpu`, `memory`, `nvidia.com/gpu`), in cores, bytes and GPUs");

export const strategyName = z.enum(STRATEGY_NAMES);

/** A strategy under any of its accepted names. */
export const anyStrategyName = z.string().transform((text, context) => {
  const strategy = parseStrategy(text);
  if (strategy) return strategy;
  const message = `unknown strategy "${text}". Valid names: ${STRATEGY_NAMES.join(", ")}`;
  context.addIssue({ code: "custom", message });
  return z.NEVER;
});

export const flag = z.stringbool().default(false);
export const wholeNumber = z.coerce.number<number>().int().nonnegative();

export const page = {
  offset: wholeNumber.default(0),
  limit: wholeNumber.optional(),
};

export const idParams = z.object({ id: z.string().min(1) });
export const nameParams = z.object({ name: z.string().min(1) });

export const failure = z.object({
  kind: z.enum([
    "invalid",
    "unauthenticated",
    "forbidden",
    "not-found",
    "conflict",
    "unsupported",
    "unavailable",
    "internal",
  ]),
  message: z.string(),
});

export const errorBody = z.object({
  error: failure.extend({
    field: z.string().optional().describe("Only where a field of the request is at fault: the first such"),
  }),
});

export const noContent = { 204: z.undefined().describe("Done") };

/** Describes an answer that is sent as it is made. */
export function streamOf(
  contentType: string,
  schema: z.ZodType = z.string(),
): { content: Record<string, { schema: z.ZodType }> } {
  return { content: { [contentType]: { schema } } };
}
