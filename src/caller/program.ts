/** The file that a command would run, looked at with the caller's own rights. */

import { accessSync, closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { delimiter, dirname, resolve } from "node:path";
import { HeadwayError } from "../backend/errors.js";
import { fillPattern, hasOpenFolder } from "../backend/patterns.js";
import { call } from "./http.js";

/** Where `execvp` looks when PATH is not set. */
const DEFAULT_PATH = "/bin:/usr/bin";
const START_BYTES = 64 * 1024;

export interface Place {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

function allows(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

function isFile(path: string): boolean {
  return allows(path, constants.F_OK) && statSync(path).isFile();
}

function candidates(program: string, { cwd, env }: Place): string[] {
  const folders = program.includes("/") ? [""] : (env.PATH ?? DEFAULT_PATH).split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, program));
}

export function findExecutable(program: string, place: Place): string | undefined {
  return candidates(program, place).find((path) => isFile(path) && allows(path, constants.X_OK));
}

/** The first bytes of a regular file, one letter each. Empty if it cannot be read. */
export function readStart(path: string): string {
  if (!isFile(path) || !allows(path, constants.R_OK)) return "";
  const buffer = Buffer.allocUnsafe(START_BYTES);
  const file = openSync(path, "r");
  try {
    return buffer.toString("latin1", 0, readSync(file, buffer));
  } finally {
    closeSync(file);
  }
}

/** What a `#!` line names: the interpreter, and as Linux reads it, at most one argument. */
export function interpreterIn(script: string): string[] | undefined {
  const [, program, argument] = /^#![ \t]*([^ \t\n]+)[ \t]*([^\n]*)/.exec(script) ?? [];
  if (program === undefined) return undefined;
  const words = argument ? [program, argument.replace(/(?<![ \t])[ \t]+$/, "")] : [program];
  return words.map((word) => Buffer.from(word, "latin1").toString());
}

/** Why the program could not be started, if that shows already. */
export function whyNotRunnable(program: string, place: Place): string | undefined {
  if (!allows(place.cwd, constants.F_OK)) return `There is no directory ${place.cwd} to run in.`;
  const path = findExecutable(program, place);
  if (path !== undefined) return whyNoInterpreter(program, interpreterIn(readStart(path)), place);
  if (candidates(program, place).some(isFile)) return `${program} is not executable. 'chmod +x' makes it so.`;
  if (program.includes("/")) return `There is no program ${program}.`;
  if (isFile(resolve(place.cwd, program)))
    return `There is no program ${program} on your PATH. For the file here, write ./${program}.`;
  return `There is no program ${program} on your PATH.`;
}

function whyNoInterpreter(program: string, words: string[] | undefined, place: Place): string | undefined {
  const [interpreter] = words ?? [];
  if (words?.at(-1)?.endsWith("\r")) return `${program} has Windows line ends. 'dos2unix' converts them.`;
  if (interpreter === undefined || findExecutable(resolve(place.cwd, interpreter), place)) return undefined;
  return `${program} asks for ${interpreter} in its first line, and there is no such program.`;
}

export async function isServersMachine(): Promise<boolean> {
  return (await call("GET /nodes")).nodes.some(({ name }) => name === hostname());
}

/** A client on another machine sees other files, so there a fault proves nothing. */
export async function refuseIfSeenHere(fault: string | undefined): Promise<void> {
  if (fault !== undefined && (await isServersMachine())) throw new HeadwayError("invalid", fault);
}

/** Why a log could not be opened, as far as its path is known before the start. */
export function whyNotWritable(pattern: string, cwd: string): string | undefined {
  if (hasOpenFolder(pattern)) return undefined;
  const path = resolve(cwd, fillPattern(pattern, {}));
  if (allows(path, constants.F_OK)) {
    if (statSync(path).isDirectory()) return `${pattern} is a folder, not a file.`;
    return allows(path, constants.W_OK) ? undefined : `You may not write to ${path}.`;
  }
  if (!allows(dirname(path), constants.F_OK)) return `There is no folder ${dirname(path)} for the log.`;
  return allows(dirname(path), constants.W_OK) ? undefined : `You may not write a log in ${dirname(path)}.`;
}
