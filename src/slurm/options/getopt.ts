/** Command lines as GNU's getopt_long reads them, which is how Slurm does. */

import { BadOption } from "../failure.js";

export interface Option {
  /** The long name, in full. */
  readonly name: string;
  readonly value: string;
}

interface Rule {
  readonly name: string;
  readonly short: string | undefined;
  readonly takes: "nothing" | "value" | "attached-value";
}

export interface Parsed {
  readonly options: readonly Option[];
  readonly operands: readonly string[];
  has(name: string): boolean;
  /** The last value given. */
  value(name: string): string | undefined;
  /** The items of every value given, which commas separate. */
  list(name: string): string[] | undefined;
}

export class Grammar {
  private readonly rules: readonly Rule[];

  /** Words such as `hold`, `J,job-name=` (needs a value) and `nice?` (may have one, attached). */
  constructor(text: string) {
    this.rules = [...text.matchAll(/(?:(\w),)?([\w-]+)([=?]?)/g)].map(([, short, name = "", mark]) => ({
      name,
      short,
      takes: mark === "=" ? "value" : mark === "?" ? "attached-value" : "nothing",
    }));
  }

  get names(): string[] {
    return this.rules.map(({ name }) => name);
  }

  describe(): string {
    const words = this.rules.map(
      ({ name, short, takes }) =>
        `${short ? `-${short}, ` : "    "}--${name}${takes === "value" ? "=VALUE" : ""}`,
    );
    return words.map((word) => `  ${word}`).join("\n");
  }

  /** With `stopsAtOperand`, all that follows the first operand is an operand too. */
  parse(args: readonly string[], { stopsAtOperand = false } = {}): Parsed {
    const options: Option[] = [];
    const operands: string[] = [];
    const rest = [...args];
    for (let word = rest.shift(); word !== undefined && word !== "--"; word = rest.shift()) {
      if (word.startsWith("--")) options.push(this.readLong(word, rest));
      else if (/^-./s.test(word)) options.push(...this.readShort(word, rest));
      else if (operands.push(word) && stopsAtOperand) break;
    }
    const valuesOf = (wanted: string): string[] =>
      options.filter(({ name }) => name === wanted).map(({ value }) => value);
    const has = (name: string): boolean => valuesOf(name).length > 0;
    return {
      options,
      operands: [...operands, ...rest],
      has,
      value: (name) => valuesOf(name).at(-1),
      list: (name) => (has(name) ? valuesOf(name).flatMap((value) => value.split(",")) : undefined),
    };
  }

  private readLong(word: string, rest: string[]): Option {
    const [, typed = "", value] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const exact = this.rules.filter(({ name }) => name === typed);
    const [rule, ...others] =
      exact.length > 0 ? exact : this.rules.filter(({ name }) => typed && name.startsWith(typed));
    if (!rule) throw new BadOption(`unrecognized option '--${typed}'`);
    if (others.length > 0) {
      const names = [rule, ...others].map(({ name }) => `'--${name}'`);
      throw new BadOption(`option '--${typed}' is ambiguous; possibilities: ${names.join(" ")}`);
    }
    if (value !== undefined && rule.takes === "nothing")
      throw new BadOption(`option '--${rule.name}' doesn't allow an argument`);
    return withValue(rule, value, rest);
  }

  private readShort(word: string, rest: string[]): Option[] {
    const options: Option[] = [];
    for (let place = 1; place < word.length; place++) {
      const rule = this.rules.find(({ short }) => short === word[place]);
      if (!rule) throw new BadOption(`invalid option -- '${word[place]}'`);
      if (rule.takes !== "nothing")
        return [...options, withValue(rule, word.slice(place + 1) || undefined, rest)];
      options.push({ name: rule.name, value: "" });
    }
    return options;
  }
}

function withValue({ name, takes }: Rule, attached: string | undefined, rest: string[]): Option {
  const value = attached ?? (takes === "value" ? rest.shift() : "");
  if (value === undefined) throw new BadOption(`option '--${name}' requires an argument`);
  return { name, value };
}
