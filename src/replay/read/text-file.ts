/** A file's bytes -> its text, a little at a time, so that a trace is never in memory as text. */

import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { HeadwayError } from "../../backend/errors.js";
import { NOT_TEXT } from "../../manifest/read-file.js";

const MIB = 2 ** 20;
const PIECE_BYTES = 64 * 1024;

export const MAX_LINE_LENGTH = MIB;
const MAX_UNPACKED_BYTES = 8192 * MIB;
/** Real traces shrink 5 to 30 times. Small files are let through whatever their ratio. */
const MAX_PACKING_RATIO = 200;
const RATIO_CHECKED_FROM_BYTES = 32 * MIB;

const MAX_FIRST_LINES = 10_000;
/** A carriage return at the very end may have its line feed in the next piece. */
const LINE_END = /\r\n|\n|\r(?!$)/;

const GZIP = "1f8b";
/** Files that are not text, by their first bytes. */
const OTHER_FORMATS = [
  ["504b0304", "a zip archive or an Excel workbook. Unpack it, or save it as CSV"],
  ["d0cf11e0", "an Excel workbook. Save it as CSV"],
  ["50415231", "a Parquet file. Save it as CSV"],
  ["425a68", "packed with bzip2. Unpack it, or use gzip"],
  ["fd377a58", "packed with xz. Unpack it, or use gzip"],
  ["28b52ffd", "packed with zstd. Unpack it, or use gzip"],
] as const;

export type Chunks = Iterable<Uint8Array | string> | AsyncIterable<Uint8Array | string>;

/** A fault in one line of a file. `withText` adds the file's name. */
export class LineError extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** A value from a file, short enough for a message. */
export function quoted(text: string): string {
  return `'${text.length > 60 ? `${text.slice(0, 60)}...` : text}'`;
}

export interface Line {
  readonly text: string;
  /** From 1. */
  readonly line: number;
}

/** Opens a file for `read`, and closes it afterwards. */
export async function withText<T>(
  chunks: Chunks,
  name: string,
  read: (file: TextFile) => Promise<T>,
): Promise<T> {
  const pieces = decode(unpack(chunks, name));
  try {
    let start = "";
    for (let done = false; !done && start.length <= MAX_LINE_LENGTH; ) {
      const next = await pieces.next();
      start += next.value ?? "";
      done = next.done ?? false;
    }
    if (start.slice(0, 2).includes("\0"))
      throw new HeadwayError("invalid", `Cannot read ${name}: ${NOT_TEXT}.`);
    return await read(new TextFile(start, pieces));
  } catch (error) {
    if (!(error instanceof LineError)) throw error;
    throw new HeadwayError("invalid", `${name}:${error.line}: ${error.message}`, { cause: error });
  } finally {
    await pieces.return(undefined);
  }
}

/** Its start can be looked at freely. The whole can be read once, as pieces or as lines. */
export class TextFile {
  constructor(
    readonly start: string,
    private readonly rest: AsyncIterable<string>,
  ) {}

  /** The lines that lie whole in `start`, up to `MAX_FIRST_LINES`. */
  firstLines(): Line[] {
    const texts = this.start.split(LINE_END, MAX_FIRST_LINES);
    checkLength(texts[0] ?? "", 1);
    if (this.start.length > MAX_LINE_LENGTH) texts.pop();
    return texts.map((text, index) => ({ text, line: index + 1 }));
  }

  async *pieces(): AsyncGenerator<string> {
    yield this.start;
    yield* this.rest;
  }

  /** From line `first` on, a few at a time. */
  async *lines(first = 1): AsyncGenerator<Line[]> {
    let line = 0;
    let unfinished = "";
    const numbered = (texts: readonly string[]): Line[] =>
      texts.map((text) => ({ text: checkLength(text, ++line), line })).filter((each) => each.line >= first);

    for await (const piece of this.pieces()) {
      const texts = (unfinished + piece).split(LINE_END);
      unfinished = texts.pop() ?? "";
      yield numbered(texts);
      checkLength(unfinished, line + 1);
    }
    if (unfinished !== "") yield numbered([unfinished.replace(/\r$/, "")]);
  }
}

function checkLength(text: string, line: number): string {
  if (text.length <= MAX_LINE_LENGTH) return text;
  throw new LineError(line, `this line is longer than the limit of ${MAX_LINE_LENGTH / MIB} MiB.`);
}

async function* decode(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<string, undefined> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const piece of pieces) {
    decoder ??= new TextDecoder(getBOMEncoding(piece) ?? "utf-8");
    yield decoder.decode(piece, { stream: true });
  }
  yield decoder?.decode() ?? "";
}

async function* unpack(chunks: Chunks, name: string): AsyncGenerator<Uint8Array> {
  const refuse = (cause: string): HeadwayError =>
    new HeadwayError("invalid", `Cannot read ${name}: ${cause}.`);
  const source = inPieces(chunks);
  const first = (await source.next()).value ?? Buffer.alloc(0);
  async function* all(): AsyncGenerator<Buffer> {
    yield first;
    yield* source;
  }

  try {
    const signature = first.subarray(0, 4).toString("hex");
    const other = OTHER_FORMATS.find(([start]) => signature.startsWith(start));
    if (other) throw refuse(`it is ${other[1]}`);
    const gunzip = signature.startsWith(GZIP) ? createGunzip({ chunkSize: PIECE_BYTES }) : undefined;
    let size = 0;
    // A failure anywhere in the pipeline surfaces in this loop, so its callback has nothing to do.
    for await (const piece of gunzip ? pipeline(all(), gunzip, () => {}) : all()) {
      size += piece.length;
      if (size > MAX_UNPACKED_BYTES) throw refuse(`it is over the limit of ${MAX_UNPACKED_BYTES / MIB} MiB`);
      if (gunzip && size > RATIO_CHECKED_FROM_BYTES && size > gunzip.bytesWritten * MAX_PACKING_RATIO) {
        throw refuse(
          `it unpacks to over ${MAX_PACKING_RATIO} times its size. If that is right, gunzip it first`,
        );
      }
      yield piece;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith("Z_") ? refuse(`its gzip data is damaged or cut short (${message})`) : error;
  } finally {
    await source.return(undefined);
  }
}

/** Evens out the chunks: a whole upload would be decoded at once, and single lines are slow to pass on. */
async function* inPieces(chunks: Chunks): AsyncGenerator<Buffer, undefined> {
  let held: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    for (let offset = 0; offset < bytes.length; offset += PIECE_BYTES) {
      const piece = bytes.subarray(offset, offset + PIECE_BYTES);
      held.push(piece);
      size += piece.length;
      if (size < PIECE_BYTES) continue;
      yield Buffer.concat(held);
      held = [];
      size = 0;
    }
  }
  if (size > 0) yield Buffer.concat(held);
}
