/** Checks requests against their schemas, and says what is wrong in words for people. */

import type { FastifySchemaCompiler } from "fastify";
import type { core, ZodType } from "zod";
import { HeadwayError } from "../backend/errors.js";

const MAX_LISTED_ISSUES = 5;
const MAX_LISTED_WORDS = 12;
const MAX_ISSUE_LENGTH = 300;
/** The validator keeps a record of every faulty value, which takes hundreds of times the value's own size. */
const MAX_VALUES = 250_000;

const PARTS: Readonly<Record<string, string>> = { querystring: "query", params: "path" };

const TYPES: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a JSON object",
  record: "a JSON object",
};

const FORMATS: Readonly<Record<string, string>> = {
  datetime: "a time like 2026-01-31T09:00:00Z",
  base64: "base64",
};

export class InvalidRequest extends HeadwayError {
  constructor(
    message: string,
    /** The path of the first field at fault. */
    readonly field: string | undefined = undefined,
  ) {
    super("invalid", message);
  }
}

/** Checks a part of a request against its schema. A refusal names each field at fault. */
export const requestValidator: FastifySchemaCompiler<ZodType> =
  ({ schema, httpPart = "request" }) =>
  (input) => {
    if (holdsTooManyValues(input)) {
      return { error: new InvalidRequest(`The request has more than the limit of ${MAX_VALUES} values.`) };
    }
    const { success, data, error } = schema.safeParse(input, { error: describeIssue });
    if (success) return { value: data };
    const issues = error.issues.slice(0, MAX_LISTED_ISSUES).map(({ path, message }) => {
      const field = path.join(".").slice(0, MAX_ISSUE_LENGTH) || undefined;
      return {
        field,
        text: `${field ?? PARTS[httpPart] ?? httpPart}: ${message}`.slice(0, MAX_ISSUE_LENGTH),
      };
    });
    return { error: new InvalidRequest(issues.map(({ text }) => text).join("; "), issues[0]?.field) };
  };

function holdsTooManyValues(input: unknown): boolean {
  const containers = typeof input === "object" ? [input] : [];
  let count = 1;
  for (const container of containers) {
    const children: unknown[] = Array.isArray(container) ? container : Object.values(container ?? {});
    count += children.length;
    if (count > MAX_VALUES) return true;
    for (const child of children) if (typeof child === "object") containers.push(child);
  }
  return false;
}

/** Follows the field's name. A schema's own message goes before these. */
function describeIssue(issue: core.$ZodRawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return issue.input === undefined ? "is missing" : `must be ${TYPES[issue.expected] ?? issue.expected}`;
    case "too_small":
      if (issue.origin === "string" || issue.origin === "array") {
        if (issue.minimum === 1) return "must not be empty";
      }
      return describeBound(issue.origin, issue.inclusive ? "at least" : "more than", issue.minimum);
    case "too_big":
      return describeBound(issue.origin, issue.inclusive ? "at most" : "less than", issue.maximum);
    case "invalid_value":
      return `must be ${issue.values.length > 1 ? "one of " : ""}${listOf(issue.values)}`;
    case "unrecognized_keys":
      return `has no field named ${listOf(issue.keys.map((key) => `"${key}"`))}`;
    case "invalid_key":
      return "is not allowed as a name";
    case "invalid_format":
      return issue.format in FORMATS ? `must be ${FORMATS[issue.format]}` : "is not written as it must be";
    default:
      return "is not a value that it can have";
  }
}

function describeBound(origin: string, relation: string, bound: number | bigint): string {
  const amount = `${relation} ${bound}`;
  if (origin === "string") return `must be ${amount} characters long`;
  return origin === "array" ? `must have ${amount} entries` : `must be ${amount}`;
}

function listOf(words: readonly unknown[]): string {
  const rest = words.length - MAX_LISTED_WORDS;
  return words.slice(0, MAX_LISTED_WORDS).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
