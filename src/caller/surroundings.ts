/** What a job on one machine inherits from the shell that submits it. */

import { HeadwayError } from "../backend/errors.js";
import type { SubmitRequest } from "../server/api.js";

export function surroundings(): Required<Pick<SubmitRequest, "cwd" | "env" | "umask">> {
  return {
    cwd: currentDirectory(),
    env: { ...process.env } as Record<string, string>,
    umask: process.umask(),
  };
}

export function currentDirectory(): string {
  try {
    return process.cwd();
  } catch (cause) {
    throw new HeadwayError("invalid", "The job would run in the current directory, which no longer exists.", {
      cause,
    });
  }
}
