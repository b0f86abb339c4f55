/** `--each`: a file with a shell command on each line. */

import { HeadwayError } from "../backend/errors.js";
import { MAX_ARRAY_JOBS, MAX_SCRIPT_BYTES } from "../backend/limits.js";
import { fileLabel, readTextFile } from "../manifest/read-file.js";

/** Without empty lines and comments. */
export async function readCommandLines(path: string): Promise<string[]> {
  const refuse = (fault: string): never => {
    throw new HeadwayError("invalid", `${fileLabel(path)}${fault}.`);
  };
  const all = (await readTextFile(path, MAX_SCRIPT_BYTES)).split("\n");
  const commands = all.flatMap((text, place) => (/^\s*(?:#|$)/.test(text) ? [] : { text, line: place + 1 }));
  for (const { text, line } of commands) {
    if (text.includes("\ufffd")) refuse(`, line ${line}, is not UTF-8`);
    if (/(?<!\\)(?:\\\\)*\\$/.test(text))
      refuse(`, line ${line}, ends with a backslash. Each line is a job of its own, so join them`);
  }
  if (commands.length === 0) refuse(" has no commands");
  if (commands.length > MAX_ARRAY_JOBS)
    refuse(` has ${commands.length} commands, and an array may have at most ${MAX_ARRAY_JOBS} jobs`);
  return commands.map(({ text }) => text);
}
