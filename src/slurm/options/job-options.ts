import { HeadwayError } from "../../backend/errors.js";
import type { Script } from "../../caller/script.js";
import { BadOption, refuse } from "../failure.js";
import { directivesIn, wordsOf } from "./directives.js";
import type { Option } from "./getopt.js";
import { ALTERNATIVES, notHonoured, SBATCH, SBATCH_VARIABLES, withoutEffect } from "./vocabulary.js";

interface Given extends Option {
  /** Begins a message about it, like "train.sh, line 3: ". */
  readonly place: string;
}

/** The options of one sbatch or srun. A later one replaces an earlier, and a fault names where it stood. */
export class JobOptions {
  private readonly given = new Map<string, Given>();
  private readonly ignored: string[] = [];

  add(options: readonly Option[], place = ""): this {
    for (const option of options) {
      this.remove(...(ALTERNATIVES.find((names) => names.includes(option.name)) ?? []));
      this.given.set(option.name, { ...option, place });
    }
    return this;
  }

  addDirectives({ name, bytes }: Script): this {
    for (const directive of directivesIn(bytes)) {
      const place = `${name}, line ${directive.line}: `;
      const { options, operands } = naming(place, () => SBATCH.parse(wordsOf(directive)));
      if (operands.length > 0)
        throw new BadOption(`${place}Invalid directive found in batch script: ${operands[0]}`);
      this.add(options, place);
    }
    return this;
  }

  addVariables(env: NodeJS.ProcessEnv): this {
    for (const [variable, name] of Object.entries(SBATCH_VARIABLES)) {
      const value = env[variable];
      if (value) this.add([{ name, value }], `${variable}: `);
    }
    return this;
  }

  remove(...names: readonly string[]): void {
    for (const name of names) this.given.delete(name);
  }

  has(name: string): boolean {
    return this.given.has(name);
  }

  text(name: string): string | undefined {
    return this.given.get(name)?.value;
  }

  /** `parse` throws `HeadwayError`. */
  read<T>(name: string, parse: (text: string) => T): T | undefined {
    const given = this.given.get(name);
    return given && naming(`${describe(given)}: `, () => parse(given.value));
  }

  /** Refuses the option if it was given, unless its value is harmless. */
  refuse(name: string, why: string, isHarmless: (text: string) => boolean = () => false): void {
    this.read(name, (text) => isHarmless(text) || refuse(why));
  }

  refuseUnknown(): void {
    for (const name of notHonoured) this.refuse(name, "Headway cannot honour this option.");
  }

  markIgnored(what: string): void {
    this.ignored.push(what);
  }

  /** One sentence on all that is accepted and does nothing. */
  noteOnIgnored(): string | undefined {
    const names = [...this.given.keys()]
      .filter((name) => withoutEffect.has(name))
      .map((name) => `--${name}`)
      .concat(this.ignored);
    return names.length > 0
      ? `${names.join(", ")} ${names.length > 1 ? "have" : "has"} no effect here.`
      : undefined;
  }
}

function describe({ place, name, value }: Given): string {
  return `${place}--${name}${value && `=${value}`}`;
}

function naming<T>(prefix: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof HeadwayError) error.message = prefix + error.message;
    throw error;
  }
}
