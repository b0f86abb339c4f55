/** Refuses at submission what no process could be given. The messages never show a variable's value. */

import { isAbsolute } from "node:path";
import type { Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { checkPattern } from "../../backend/patterns.js";
import { formatAmount, MEMORY } from "../../engine/index.js";
import { maxExecBytes } from "./proc.js";

const KIB = 1024;
/** Linux passes no longer argument or variable to a program, and the wrapper adds a few bytes. */
const MAX_STRING_BYTES = 128 * KIB - 16;
const MAX_PATH_BYTES = 4095;
const MAX_FILE_NAME_BYTES = 255;
/** The wrapper lists them all in one argument. */
const MAX_VARIABLES = 10_000;
/** A string's pointer and NUL, and for a variable, its name in the wrapper and its entry in that list. */
const WORD_OVERHEAD_BYTES = 9;
const VARIABLE_OVERHEAD_BYTES = WORD_OVERHEAD_BYTES + 15;
/** The wrapper's paths, and the variables that Headway adds. */
const RESERVED_BYTES = 16 * KIB;

export function checkProgram({
  command,
  cwd,
  env,
  script,
  log,
  variables: own = {},
  array,
}: Submission): void {
  if (!command[0]) refuse("The command is empty.");
  if (!isAbsolute(cwd)) refuse(`The working directory must be an absolute path, not "${cwd}".`);
  checkPath(cwd, "The working directory");
  checkPath(command[0], "The name of the program");
  if (script && script.word >= command.length) refuse("The script stands for no word of the command.");
  for (const pattern of [log?.path, log?.errorPath, ...Object.values(own)]) checkPattern(pattern ?? "");
  const lastArguments = array?.lastArguments ?? [];
  const sizes = lastArguments.map((text, place) =>
    measure(text, `The command of job ${array?.indexes[place]}`),
  );

  const variables = Object.entries({ ...env, ...own });
  if (variables.length > MAX_VARIABLES) refuse("The environment has more than 10,000 variables.");
  let total = RESERVED_BYTES + sizes.reduce((a, b) => Math.max(a, b), 0);
  for (const [place, word] of command.entries()) {
    total += measure(word, `Word ${place + 1} of the command`) + WORD_OVERHEAD_BYTES;
  }
  for (const [name, value] of variables) {
    if (name === "" || name.includes("=")) refuse('The name of a variable is empty or contains "=".');
    total += measure(`${name}=${value}`, `The variable ${name}`) + VARIABLE_OVERHEAD_BYTES;
  }
  if (total > maxExecBytes()) {
    const [size, most] = [total, maxExecBytes()].map((bytes) => formatAmount(MEMORY, bytes));
    refuse(
      `The command and its environment take ${size}, and Linux starts no program with more than ${most}.`,
    );
  }
}

function checkPath(path: string, what: string): void {
  const isTooLong = (name: string): boolean => Buffer.byteLength(name) > MAX_FILE_NAME_BYTES;
  if (measure(path, what) > MAX_PATH_BYTES || path.split("/").some(isTooLong)) {
    refuse(`${what} is longer than Linux allows for a path (4,095 bytes, and 255 for each part).`);
  }
}

/** Its length in bytes. */
function measure(text: string, what: string): number {
  if (text.includes("\0")) refuse(`${what} contains a NUL character.`);
  if (/\p{Surrogate}/u.test(text)) refuse(`${what} is not valid Unicode.`);
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_STRING_BYTES) refuse(`${what} is longer than Linux allows (128 KiB).`);
  return bytes;
}

function refuse(message: string): never {
  throw new HeadwayError("invalid", message);
}
