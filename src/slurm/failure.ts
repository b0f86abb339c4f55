import { HeadwayError } from "../backend/errors.js";

/** What sbatch and srun exit with when they cannot read their options. */
export const EXIT_BAD_OPTION = 255;

/** A command line or directive that cannot be read, as opposed to a request that is refused. */
export class BadOption extends HeadwayError {
  constructor(message: string) {
    super("invalid", message);
  }
}

export function refuse(message: string): never {
  throw new HeadwayError("invalid", message);
}

export function isNotFound(error: unknown): boolean {
  return error instanceof HeadwayError && error.kind === "not-found";
}
