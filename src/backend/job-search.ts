/** What a search for jobs means, for both drivers. */

/** A longer text is a pasted name, and is looked for as a whole. */
const MAX_WORDS = 8;

export interface SearchWord {
  /** In lower case. */
  readonly text: string;
  /** For "#7": the id of the one job or array that it means, unless a name holds it. */
  readonly id: string | undefined;
}

export interface Searchable {
  readonly id: string;
  /** Its array's id, or a name that it also goes by. */
  readonly alias: string;
  /** Its name and user, in lower case. */
  readonly text: string;
}

/** A job must have every one of them. */
export function searchWords(search = ""): SearchWord[] {
  const whole = search.trim().toLowerCase();
  const words = whole.split(/\s+/).filter(Boolean);
  return (words.length > MAX_WORDS ? [whole] : words).map((text) => ({ text, id: /^#(.+)/.exec(text)?.[1] }));
}

export function hasWords(job: Searchable, words: readonly SearchWord[]): boolean {
  return words.every(
    ({ text, id }) =>
      job.text.includes(text) ||
      (id === undefined ? job.id.includes(text) : id === job.id || id === job.alias),
  );
}

/** The id that a search may be. That job or array comes before the other matches. */
export function searchedId(search: string | undefined): string | undefined {
  const [word, another] = searchWords(search);
  return another ? undefined : (word?.id ?? word?.text);
}
