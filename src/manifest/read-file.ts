import { createReadStream } from "node:fs";
import { HeadwayError } from "../backend/errors.js";

const MIB = 2 ** 20;

/** For Queue and PriorityClass manifests: room for some 10,000 queues. */
export const MAX_MANIFEST_BYTES = 4 * MIB;
/** For dumps of a cluster's nodes and pods. */
export const MAX_SNAPSHOT_BYTES = 256 * MIB;

/** For a file with zero bytes in it. */
export const NOT_TEXT = "it is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EACCES: "permission denied",
  EISDIR: "it is a folder, not a file",
};

/** How messages name the file at `path`. */
export function fileLabel(path: string): string {
  return path === "-" ? "stdin" : path;
}

/** The bytes of a file, or of standard input for "-". */
export async function* readChunks(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === "-" ? process.stdin : createReadStream(path);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw cannotRead(path, CAUSES[code] ?? message);
  }
}

export async function readTextFile(path: string, maxBytes: number): Promise<string> {
  // `submit` reads only bytes, and starts sooner without the decoder.
  const { decodeText } = await import("./text.js");
  const text = decodeText(await readFileBytes(path, maxBytes));
  if (text.includes("\0")) throw cannotRead(path, NOT_TEXT);
  return text;
}

/** All that `readChunks` gives. Stops reading at `maxBytes`. */
export async function readFileBytes(path: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of readChunks(path)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) throw cannotRead(path, `it is larger than the limit of ${maxBytes / MIB} MiB`);
  }
  return Buffer.concat(chunks);
}

function cannotRead(path: string, cause: string): HeadwayError {
  return new HeadwayError("invalid", `Cannot read ${fileLabel(path)}: ${cause}.`);
}
