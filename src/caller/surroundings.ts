/** What a job on one machine inherits from the shell that submits it. */

import { isUtf8 } from "node:buffer";
import { readFileSync, readlinkSync } from "node:fs";
import { HeadwayError } from "../backend/errors.js";
import type { SubmitRequest } from "../server/api.js";

export function surroundings(): Required<Pick<SubmitRequest, "cwd" | "env" | "umask">> {
  const cwd = currentDirectory();
  if (process.platform === "linux") checkNothingWasChanged();
  return {
    cwd,
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => !isAboutThisJob(name))) as Record<
      string,
      string
    >,
    umask: process.umask(),
  };
}

/** What a job was told of itself in Slurm's terms is not true of a job that it submits. */
function isAboutThisJob(name: string): boolean {
  return "HEADWAY_JOB_ID" in process.env && /^SLURMD?_/.test(name);
}

function currentDirectory(): string {
  try {
    return process.cwd();
  } catch (cause) {
    throw new HeadwayError("invalid", "The job would run in the current directory, which no longer exists.", {
      cause,
    });
  }
}

/** Node replaces bytes that are not UTF-8 as it starts, so the job would get other text. Linux has the original. */
function checkNothingWasChanged(): void {
  const isChanged = (text: string): boolean => !isUtf8(Buffer.from(text, "latin1"));
  const findChanged = (file: string): string | undefined =>
    readFileSync(`/proc/self/${file}`, "latin1").split("\0").find(isChanged);
  const refuse = (what: string, text: string, advice: string): never => {
    const shown = text.replace(/[^ -~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
    throw new HeadwayError("invalid", `${what} ${shown} has bytes that are not UTF-8. ${advice}`);
  };

  const directory = readlinkSync("/proc/self/cwd", "latin1");
  if (isChanged(directory)) refuse("The directory", directory, "Rename it, or submit from another.");
  const argument = findChanged("cmdline");
  if (argument) refuse("The argument", argument, "Put the command in a script, and submit that.");
  const name = findChanged("environ")?.split("=")[0];
  if (name !== undefined) refuse("The variable", name, "Unset it, or set it in a script that the job runs.");
}
