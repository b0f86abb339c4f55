/** `headway submit` of a script with `#SBATCH` lines. */

import type { Script } from "../../caller/script.js";
import { JobOptions } from "../options/job-options.js";
import { logOf, type Overrides, type Request, requestOf } from "./request.js";

/** What the directives ask for. Without `--output` or `--error` among them, the job has Headway's own log. */
export async function readDirectives(
  script: Script,
  overrides: Overrides & { readonly replicas: number },
): Promise<{ request: Request; note: string | undefined }> {
  const options = new JobOptions().addDirectives(script);
  for (const name of ["wrap", "test-only", "wait"]) options.refuse(name, "Only sbatch takes this option.");
  const request = await requestOf(options, script.name, overrides);
  const log = options.has("output") || options.has("error") ? logOf(options, request) : undefined;
  // One replica would empty what another has written.
  if (log && overrides.replicas > 1) log.truncate = false;
  return { request: { ...request, log }, note: options.noteOnIgnored() };
}
