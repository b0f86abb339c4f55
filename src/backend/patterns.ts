/** Text with placeholders that are filled in when a task starts: a log's path, or the value of a job's variable. */

import { dirname } from "node:path";
import { HeadwayError } from "./errors.js";

export interface Placeholders {
  /** The job's id. */
  readonly j: string;
  /** The id of its array, or else its own. */
  readonly i: string;
  /** Its index in an array. */
  readonly a: string;
  /** The replica. */
  readonly r: string;
  /** How often it has run before. Empty the first time. */
  readonly n: string;
  readonly q: string;
  readonly u: string;
  /** The machine's name. */
  readonly h: string;
  /** The numbers of the replica's GPUs. */
  readonly g: string;
}

const LETTERS = "jiarnquhg";
/** A number between pads with zeros, as in "%4a". */
const PLACEHOLDER = /%(\d{0,2})(.?)/gs;

export function checkPattern(pattern: string): string {
  for (const [whole, , letter] of pattern.matchAll(PLACEHOLDER)) {
    if (whole === "%%" || (letter && LETTERS.includes(letter))) continue;
    throw new HeadwayError(
      "invalid",
      `'${whole}' stands for nothing. Use %j (id), %a (array index), %r (replica), or %% for a percent sign.`,
    );
  }
  return pattern;
}

export function fillPattern(pattern: string, values: Partial<Placeholders>): string {
  return pattern.replace(PLACEHOLDER, (whole, width: string, letter: keyof Placeholders | "%") =>
    letter === "%" ? "%" : (values[letter]?.padStart(Number(width), "0") ?? whole),
  );
}

/** The pattern that gives exactly this text. */
export function literalPattern(text: string): string {
  return text.replaceAll("%", "%%");
}

/** Whether a placeholder is in a folder's name. Nobody can make that folder before the submission, so Headway does. */
export function hasOpenFolder(path: string): boolean {
  return dirname(path).replaceAll("%%", "").includes("%");
}
