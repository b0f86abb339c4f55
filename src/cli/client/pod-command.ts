/** A pod sees none of the caller's files, so a script or a list of commands travels in its arguments. */

import { isUtf8 } from "node:buffer";
import { HeadwayError } from "../../backend/errors.js";
import { interpreterIn } from "../../caller/program.js";
import { CPU } from "../../engine/resources/units.js";
import { directivesIn } from "../../slurm/options/directives.js";
import type { JobRequest } from "../job-flags.js";

/** Every pod of the job holds a copy. */
const MAX_BYTES = 100 * 1024;
const COPY = "/dev/shm/headway-script";

export function inPodTerms(job: JobRequest): Omit<JobRequest, "pod" | "script" | "lines" | "log" | "signal"> {
  const { pod: _pod, script: _script, lines: _lines, log: _log, signal: _signal, ...shared } = job;
  return { ...shared, command: podCommand(job), resources: { [CPU]: 1, ...job.resources } };
}

function podCommand({ command, script, lines }: JobRequest): string[] {
  if (lines) {
    checkSize(lines.join("\n"), "--each");
    return ["/bin/sh", "-c", 'shift "$HEADWAY_ARRAY_INDEX" && exec /bin/sh -c "$1"', "sh", ...lines];
  }
  if (!script) return command;
  const bytes = Buffer.from(script.bytes, "latin1");
  if (directivesIn(script.bytes).length > 0)
    refuse(`${script.name} has #SBATCH lines, which work on one machine only. Use flags.`);
  if (!isUtf8(bytes)) refuse(`On Kubernetes a script must be UTF-8, and ${script.name} is not.`);
  checkSize(bytes, "--script");
  const interpreter = interpreterIn(script.bytes) ?? ["/bin/sh"];
  return [
    "/bin/sh",
    "-c",
    'printf %s "$1" >"$0" && shift && exec "$@"',
    COPY,
    bytes.toString(),
    ...interpreter,
    COPY,
    ...command,
  ];
}

function checkSize(content: string | Buffer, flag: string): void {
  if (Buffer.byteLength(content) > MAX_BYTES)
    refuse(`On Kubernetes, ${flag} takes at most ${MAX_BYTES / 1024} KiB.`);
}

function refuse(message: string): never {
  throw new HeadwayError("unsupported", message);
}
