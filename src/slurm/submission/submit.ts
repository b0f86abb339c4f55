/** What sbatch and srun do alike. */

import { call } from "../../caller/http.js";
import { CPU } from "../../engine/resources/units.js";
import type { SubmitRequest } from "../../server/api.js";
import { formatTime } from "../listing/wording.js";
import type { JobOptions } from "../options/job-options.js";
import { say } from "../output.js";

export function sayNotes(command: string, options: JobOptions): void {
  const note = options.noteOnIgnored();
  if (note && !options.has("quiet")) say(command, `note: ${note}`);
}

/** `--test-only` */
export async function sayExpectedStart(command: string, body: SubmitRequest): Promise<number> {
  const { estimate, queue, reason } = await call("POST /jobs/preview", { body });
  const start = formatTime(estimate.start, "an unknown time");
  say(command, `Job to start at ${start} using ${body.resources?.[CPU]} processors in partition ${queue}`);
  if (reason) say(command, reason.message);
  return 0;
}
