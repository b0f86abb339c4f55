/** A device selector's CEL expression, with the `device` variable and the types that Kubernetes gives it. */

import { type ASTNode, Environment, type ParseResult } from "@marcbachmann/cel-js";
import { serialize } from "@marcbachmann/cel-js/serialize";
import { RE2JS } from "re2js";
import compareVersions from "semver/functions/compare.js";
import parseVersion from "semver/functions/parse.js";
import { parseQuantity } from "../../manifest/quantity.js";
import type { Attribute, Device } from "./devices.js";

export class DeviceSelector {
  /** Why the expression cannot be used at all. */
  readonly problem: string | undefined;
  /** The last failure on a device, such as an attribute that it lacks. Such a device does not match. */
  failure: string | undefined;
  private readonly program: ParseResult | undefined;
  private readonly answers = new WeakMap<Device, boolean>();

  constructor(expression: string) {
    try {
      this.program = environment.parse(serialize(adapt(environment.parse(expression).ast) as ASTNode));
      const { error } = this.program.check();
      if (error) throw error;
    } catch (error) {
      this.problem = firstLine(error);
    }
  }

  matches(device: Device): boolean {
    let answer = this.answers.get(device);
    if (answer === undefined) {
      answer = this.evaluate(device);
      this.answers.set(device, answer);
    }
    return answer;
  }

  private evaluate({ driver, attributes, capacity }: Device): boolean {
    try {
      const device = {
        driver,
        attributes: byDomain(attributes, celValue),
        capacity: byDomain(capacity, (amount) => new Quantity(amount)),
        allowMultipleAllocations: false,
      };
      return this.program?.({ device }) === true;
    } catch (error) {
      this.failure = firstLine(error);
      return false;
    }
  }
}

function firstLine(error: unknown): string {
  return (error as Error).message.split("\n", 1).join();
}

class Quantity {
  constructor(readonly amount: number) {}
}

class Semver {
  constructor(readonly text: string) {}
}

function celValue(value: Attribute): unknown {
  if (typeof value === "object") return new Semver(value.version);
  return typeof value === "number" ? BigInt(value) : value;
}

function byDomain<T>(values: ReadonlyMap<string, T>, convert: (value: T) => unknown): Map<string, unknown> {
  const domains = new Map<string, Map<string, unknown>>();
  for (const [fullName, value] of values) {
    const [domain = "", name = ""] = fullName.split("/");
    domains.set(domain, (domains.get(domain) ?? new Map()).set(name, convert(value)));
  }
  return domains;
}

/**
 * Rewrites the three things that the library does otherwise than Kubernetes: `has` takes any operand, an unknown
 * domain is an empty map, and `matches` is RE2, with which no user's pattern can stall the scheduler.
 */
function adapt(part: unknown): unknown {
  if (Array.isArray(part)) return part.map(adapt);
  if (typeof part !== "object" || part === null || !("op" in part)) return part;
  const node = part as ASTNode;
  if (node.op === "call" && node.args[0] === "has" && node.args[1][0]?.op === ".") {
    const [operand, field] = node.args[1][0].args;
    return { op: "in", args: [{ op: "value", args: field }, adapt(operand)] };
  }
  if (
    (node.op === "[]" || node.op === ".") &&
    /^device\.(?:attributes|capacity)$/.test(serialize(node.args[0]))
  ) {
    const domain = { op: node.op === "[]" ? "[?]" : ".?", args: adapt(node.args) };
    return { op: "rcall", args: ["orValue", domain, [{ op: "map", args: [] }]] };
  }
  if (node.op === "rcall" && node.args[0] === "matches") {
    return { op: "rcall", args: ["matchesRe2", ...node.args.slice(1).map(adapt)] };
  }
  return { op: node.op, args: adapt(node.args) };
}

function required<T>(value: T | null | undefined, fault: string): T {
  if (value === null || value === undefined) throw new Error(fault);
  return value;
}

const environment = new Environment({ enableOptionalTypes: true })
  .registerVariable("device", "map<string, dyn>")
  .registerFunction("string.matchesRe2(string): bool", (text: string, pattern: string) =>
    RE2JS.compile(pattern).matcher(text).find(),
  );

function registerOrdered<T>(
  type: string,
  constructorOf: new (value: never) => T,
  compare: (a: T, b: T) => number,
): void {
  environment
    .registerType(type, constructorOf)
    .registerOperator(`${type} == ${type}`, (a: T, b: T) => compare(a, b) === 0)
    .registerFunction(`${type}.compareTo(${type}): int`, (a: T, b: T) => BigInt(Math.sign(compare(a, b))))
    .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: T, b: T) => compare(a, b) > 0)
    .registerFunction(`${type}.isLessThan(${type}): bool`, (a: T, b: T) => compare(a, b) < 0);
}

registerOrdered("Quantity", Quantity, (a, b) => a.amount - b.amount);
environment
  .registerFunction("quantity(string): Quantity", (text: string) => {
    return new Quantity(required(parseQuantity(text), `'${text}' is not a quantity`));
  })
  .registerFunction("isQuantity(string): bool", (text: string) => parseQuantity(text) !== undefined)
  .registerFunction("Quantity.isInteger(): bool", ({ amount }: Quantity) => Number.isInteger(amount))
  .registerFunction("Quantity.asInteger(): int", ({ amount }: Quantity) => BigInt(amount))
  .registerFunction("Quantity.asApproximateFloat(): double", ({ amount }: Quantity) => amount);

registerOrdered("Semver", Semver, (a, b) => compareVersions(a.text, b.text));
environment
  .registerFunction("semver(string): Semver", (text: string) => new Semver(text))
  .registerFunction("isSemver(string): bool", (text: string) => parseVersion(text) !== null);
for (const part of ["major", "minor", "patch"] as const) {
  environment.registerFunction(`Semver.${part}(): int`, ({ text }: Semver) =>
    BigInt(required(parseVersion(text), `'${text}' is not a version`)[part]),
  );
}
