/** Limits on what is submitted. The API enforces them, and the CLI checks first so that it can name the flag. */

export const MAX_ARRAY_JOBS = 100_000;
export const MAX_REPLICAS = 4096;
/** An array's jobs times their replicas. */
export const MAX_TASKS = 1_000_000;
export const MAX_RETRIES = 1000;
export const MAX_DEPENDENCIES = 10_000;
export const MAX_NAME_LENGTH = 253;
/** Of a script, and of a file with a command on each line. */
export const MAX_SCRIPT_BYTES = 2 * 2 ** 20;
/** Of a job or a quota. The engine keeps a number for every resource that it has heard of. */
export const MAX_RESOURCES = 100;
/** About 31 years. */
export const MAX_DURATION_SECONDS = 1e9;
