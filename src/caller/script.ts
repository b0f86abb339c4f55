/** A script that is copied at submission. */

import { HeadwayError } from "../backend/errors.js";
import { MAX_SCRIPT_BYTES } from "../backend/limits.js";
import { readFileBytes } from "../manifest/read-file.js";
import type { SubmitRequest } from "../server/api.js";
import { interpreterIn } from "./program.js";

const BYTE_ORDER_MARK = /^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)/;

export interface Script {
  /** What the user called it. */
  readonly name: string;
  /** One letter for each byte, so that no encoding is assumed. */
  readonly bytes: string;
}

export async function readScript(path: string): Promise<Script> {
  // Node's stdin may be a socket, which cannot be opened by name.
  const content = await readFileBytes(path === "/dev/stdin" ? "-" : path, MAX_SCRIPT_BYTES);
  const script = { name: path === "-" ? "stdin" : path, bytes: content.toString("latin1") };
  const fault = faultOf(script.bytes);
  if (fault) throw new HeadwayError("invalid", `The script ${script.name} ${fault}.`);
  return script;
}

function faultOf(bytes: string): string | undefined {
  if (bytes.trim() === "") return "is empty";
  if (BYTE_ORDER_MARK.test(bytes)) return "begins with a byte-order mark. Save it as UTF-8 without one";
  if (bytes.includes("\0")) return "is not text: it has a NUL character";
  if (bytes.includes("\r\n")) return "has Windows (DOS) line breaks. 'dos2unix' converts them";
  return bytes.includes("\r") && !bytes.includes("\n")
    ? "has old Mac line breaks. Save it with Unix ones"
    : undefined;
}

/** The command that runs a copy of the script, by default with the interpreter that its first line names. */
export function runningCopy(
  { name, bytes }: Script,
  args: readonly string[],
  interpreter: readonly string[] = interpreterIn(bytes) ?? ["/bin/sh"],
): Required<Pick<SubmitRequest, "command" | "script">> {
  return {
    command: [...interpreter, name, ...args],
    script: { word: interpreter.length, base64: Buffer.from(bytes, "latin1").toString("base64") },
  };
}
