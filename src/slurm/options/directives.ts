/** The `#SBATCH` lines of a script. */

import { isUtf8 } from "node:buffer";
import { BadOption } from "../failure.js";

const MAGIC = "#SBATCH";

export interface Directive {
  /** From 1. */
  readonly line: number;
  readonly text: string;
}

/** Those before the first command. An indented one is a plain comment. `script` has one letter for each byte. */
export function directivesIn(script: string): Directive[] {
  const directives: Directive[] = [];
  for (const [place, text] of script.split("\n").entries()) {
    if (text.startsWith(MAGIC)) directives.push({ line: place + 1, text: text.slice(MAGIC.length) });
    else if (/^[ \t\r]*[^ \t\r#]/.test(text)) break;
  }
  return directives;
}

/** Quotes and backslashes keep a word together, and `#` begins a comment. Nothing is expanded. */
export function wordsOf({ text }: Directive): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (const [token] of text.matchAll(/\\?./gs)) {
    if (token === quote) quote = undefined;
    else if (quote === undefined && token === "#") break;
    else if (quote === undefined && " \t".includes(token)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (quote === undefined && (token === '"' || token === "'")) {
      quote = token;
      word ??= "";
    } else word = (word ?? "") + token.at(-1);
  }
  if (quote !== undefined) throw new BadOption(`a ${quote} is not closed`);
  return (word === undefined ? words : [...words, word]).map(decode);
}

function decode(word: string): string {
  const bytes = Buffer.from(word, "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  throw new BadOption("the directive is not UTF-8");
}
