/** Parsers for commander's options and arguments. A refusal names the flag, and exits with 2. */

import type { Option } from "commander";
import { HeadwayError } from "../backend/errors.js";
import type { Resources } from "../engine/model.js";
import { parseStrategy, STRATEGY_NAMES, type StrategyName } from "../engine/strategy-names.js";
import { doubtAboutResource, resourceName } from "../manifest/quantity.js";
import { positiveDuration } from "../manifest/queue-settings.js";
import { typedAmount, typedTime } from "../manifest/typed.js";
import { INT32_MAX, int32, integerBetween, objectName } from "../manifest/values.js";
import { commander } from "./libraries.js";
import { safeText, warn } from "./output.js";

export type OutputFormat = "text" | "json";
export type ResourceChanges = Readonly<Record<string, number | null>>;

/** Makes a parser for commander out of one that throws `HeadwayError`. */
export function flag<T>(parse: (text: string) => T): (text: string) => T {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw error instanceof HeadwayError
        ? new commander.InvalidArgumentError(safeText(error.message))
        : error;
    }
  };
}

/** For a flag that may be repeated, and whose values may be separated by commas. */
export function listFlag<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, ...text.split(",").map((item) => flag(parse)(item.trim()))];
}

export function amountFlag(resource: string): (text: string) => number {
  return flag((text) => amountOf(resource, text));
}

function amountOf(resource: string, text: string): number {
  const amount = typedAmount(resource, text);
  const doubt = doubtAboutResource(resource);
  if (doubt) warn(doubt);
  return amount;
}

export function integerFlag(min: number, max = INT32_MAX): (text: string) => number {
  return flag(integerBetween(min, max));
}

export function timeFlag<T>(parse: (text: string) => T): (text: string) => T {
  return flag(typedTime(parse));
}

/** Seconds, above zero. */
export const durationFlag = timeFlag(positiveDuration);

export function strategyFlag(text: string): StrategyName {
  const strategy = parseStrategy(text);
  if (strategy) return strategy;
  throw new commander.InvalidArgumentError(
    `Unknown strategy. The valid names are ${STRATEGY_NAMES.join(", ")}.`,
  );
}

/** `-o json`, as `options.output`. */
export function outputOption(): Option {
  return new commander.Option("-o, --output <format>", "how to print the result").choices(["text", "json"]);
}

/** For `addHelpText("after", ...)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** A number, or the name of a PriorityClass. */
export const priorityFlag = flag((text) =>
  /^\s*[+-]?[\d.,]+\s*$/.test(text) ? int32(text) : objectName(text),
);

/** "gpus=4,memory=64Gi", added to those of earlier uses of the flag. "gpus=" gives null. */
export function resourcesFlag(text: string, earlier: ResourceChanges = {}): ResourceChanges {
  // A comma before a digit is a decimal comma.
  const entries = text.split(/,(?!\d)/).map(flag(parseResourceEntry));
  return { ...earlier, ...Object.fromEntries(entries) };
}

function parseResourceEntry(entry: string): [string, number | null] {
  const [, name, amount = ""] = /^\s*([\w./-]+)\s*=(.*)$/.exec(entry) ?? [];
  if (name === undefined) throw new HeadwayError("invalid", "Write it like gpus=4,cpus=32,memory=64Gi.");
  const resource = resourceName(name);
  return [resource, amount.trim() === "" ? null : amountOf(resource, amount)];
}

/** `resources` with the changes made. */
export function changeResources(resources: Resources | undefined, changes: ResourceChanges): Resources {
  const entries = Object.entries({ ...resources, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, number] => entry[1] !== null));
}
