/** Other people's text, made harmless to a terminal. */

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

function escapeCharacter(character: string): string {
  const json = JSON.stringify(character).slice(1, -1);
  return json === character ? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}` : json;
}

/** Other people's text on one line, with whatever a terminal would act on spelt out. */
export function safeText(text: string): string {
  return text.replace(UNSAFE, escapeCharacter);
}

/** As `safeText`, but keeps the lines. */
export function safeLines(text: string): string {
  return text.split("\n").map(safeText).join("\n");
}

/** JSON lets some unsafe characters through. Their escapes read back as the same text. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNSAFE, (it) => (it === "\n" ? it : escapeCharacter(it)));
}
