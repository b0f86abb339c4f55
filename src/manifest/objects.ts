/** The Kubernetes objects in a YAML or JSON file: several documents, `List` objects, `kubectl get` output. */

import { HeadwayError } from "../backend/errors.js";
import { Field, type Finding, isRecord, type Path, type Reading } from "./field.js";
import { countLines, type Section, splitSections } from "./sections.js";
import { textOf } from "./values.js";
import { MAX_NESTING, pathLocator, readYaml, TOO_DEEP, YamlError } from "./yaml-documents.js";

/** Aliases may expand a document to this many values for each character of the text. */
const MAX_EXPANSION = 10;
const MAX_FINDINGS_SHOWN = 50;
const INDENT_AND_KEY = /^[ \u00a0-]*(?:[\w./"-]+:[ \u00a0]+)?/gm;
const FULL_WIDTH_WORD = /[０-９Ａ-Ｚａ-ｚ][０-９Ａ-Ｚａ-ｚ．／＿－]*/g;
/** Lines that people leave in a file, of which the parser notices only the after-effects. */
const STRAY_LINES = [
  [/^```/m, "This is a Markdown fence. Remove it, and the one that closes it."],
  [/^[ \t]*\/\//m, "Neither YAML nor JSON has // comments. Remove this line."],
] as const;

export interface SourceObject {
  /** As written. Items of a `QueueList` and the like get theirs from the list. */
  readonly kind: string;
  readonly value: Record<string, unknown>;
  /** "queues.yaml:12", for the object or for a field of it. Slow: meant for messages. */
  place(path?: Path): string;
}

/**
 * `text` is decoded already (see `readTextFile`). `file` only names it in messages. The default limit is above
 * what the largest Kubernetes cluster holds.
 */
export function readObjects(text: string, file: string, maxObjects = 500_000): SourceObject[] {
  const objects: SourceObject[] = [];
  let count = 0;
  for (const section of splitSections(withPlainSpaces(text))) {
    for (const object of readSection(section, file)) {
      count += 1;
      if (count > maxObjects)
        throw new HeadwayError("invalid", `${file} holds more than the limit of ${maxObjects} objects.`);
      if (object) objects.push(object);
    }
  }
  return objects;
}

/** Text copied from a web page has no-break spaces, which YAML takes for letters. Values keep theirs. */
function withPlainSpaces(text: string): string {
  if (!text.includes("\u00a0")) return text;
  return text.replace(INDENT_AND_KEY, (start) => start.replaceAll("\u00a0", " "));
}

/** An input method for Chinese or Japanese types Ｐｏｄ for Pod. No name or keyword of Kubernetes has such letters. */
function withPlainLetters(value: unknown): unknown {
  if (typeof value === "string") return value.replace(FULL_WIDTH_WORD, (word) => word.normalize("NFKC"));
  if (Array.isArray(value)) return value.map(withPlainLetters);
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map((it) => it.map(withPlainLetters)))
    : value;
}

/** Gives null for an empty document or item, since those take time too. */
function* readSection({ text, linesBefore }: Section, file: string): Generator<SourceObject | null> {
  const placeAt = (offset: number): string => `${file}:${linesBefore + countLines(text, offset) + 1}`;
  const checkSize = sizeChecker(MAX_EXPANSION * text.length);
  const hasFullWidth = /[\uff10-\uff5a]|\\uff[1-5]/i.test(text);
  try {
    const json = parseJson(text);
    for (const { value, offset } of json === undefined ? readYaml(text) : [{ value: json, offset: 0 }]) {
      checkSize(value, offset);
      const start = offset > 0 ? text.lastIndexOf("\n", offset - 1) + 1 : 0;
      const locate = pathLocator(text.slice(start));
      yield* unpack(hasFullWidth ? withPlainLetters(value) : value, [], undefined, (path) => {
        const found = locate(path);
        return found === undefined ? `${file} (${path.join(".")})` : placeAt(start + found);
      });
    }
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const { offset, message } = findStrayLine(text) ?? error;
    throw new HeadwayError("invalid", `${placeAt(offset)}: ${abridge(message)}`, { cause: error });
  }
}

function findStrayLine(text: string): YamlError | undefined {
  const stray = STRAY_LINES.find(([pattern]) => pattern.test(text));
  return stray && new YamlError(stray[1], text.search(stray[0]));
}

/** Reads each object. Throws every error at once, and gives warnings with their places. */
export function readEach<T>(
  objects: readonly SourceObject[],
  read: (object: SourceObject) => Reading<T>,
): { values: T[]; warnings: string[] } {
  const readings = objects.map((object) => ({ object, ...read(object) }));
  const messages = (level: Finding["level"]): string[] => {
    const found = readings.flatMap(({ object, findings }) =>
      findings.filter((finding) => finding.level === level).map((finding) => ({ object, ...finding })),
    );
    const shown = found
      .slice(0, MAX_FINDINGS_SHOWN)
      .map((it) => `${it.object.place(it.path)}: ${abridge(it.message)}`);
    return found.length > shown.length ? [...shown, `And ${found.length - shown.length} more.`] : shown;
  };
  const errors = messages("error");
  if (errors.length > 0) throw new HeadwayError("invalid", errors.join("\n"));
  return {
    values: readings.flatMap(({ value }) => (value === undefined ? [] : [value])),
    warnings: messages("warning"),
  };
}

/** A message may quote a value, which may be megabytes long. */
function abridge(message: string): string {
  return message.length > 700 ? `${message.slice(0, 400)}...${message.slice(-200)}` : message;
}

/** JSON is YAML too, but its own parser is many times faster. */
function parseJson(text: string): unknown {
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    // As YAML, a comment would become part of the next key.
    const stray = findStrayLine(text);
    if (stray) throw stray;
    return undefined;
  }
}

function* unpack(
  value: unknown,
  path: Path,
  itemKind: string | undefined,
  place: (path: Path) => string,
): Generator<SourceObject | null> {
  const object = new Field(value);
  const kind = textOf(object.get("kind").value ?? itemKind ?? "");
  const items = object.get("items");
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* unpack(item, [...path, index], itemKind, place);
  } else if (/^(?:\w*list)?$/i.test(kind) && items.value !== undefined) {
    yield* unpack(items.value, [...path, ...items.path], kind.slice(0, -"List".length), place);
  } else if (value === null) {
    yield null;
  } else if (isRecord(value) && kind !== "") {
    yield { kind, value, place: (inner = []) => place([...path, ...inner]) };
  } else {
    throw new HeadwayError("invalid", `${place(path)}: This is not a Kubernetes object: it has no 'kind'.`);
  }
}

/** Counts over all the documents that it is given. It also stops at an alias that contains itself. */
function sizeChecker(maxValues: number): (document: unknown, offset: number) => void {
  let values = 0;
  const walk = (value: unknown, offset: number, depth = 0): void => {
    values += 1;
    if (values > maxValues) throw new YamlError("Its aliases expand past the limit on size.", offset);
    if (typeof value !== "object" || value === null) return;
    if (depth >= MAX_NESTING) throw new YamlError(TOO_DEEP, offset);
    for (const child of Object.values(value)) walk(child, offset, depth + 1);
  };
  return walk;
}
