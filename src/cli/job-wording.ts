/** Sentences about one job, safe to print. */

import { formatSpan } from "../manifest/span.js";
import type { Estimate, Job, JobReason } from "../server/api.js";
import { safeText } from "./output.js";
import { formatClock, formatElapsed } from "./wording.js";

/** "42 (sweep-7)". On Kubernetes the id holds the name already. */
export function jobLabel({ id, name }: { readonly id: string; readonly name: string }): string {
  return safeText(id === name || id.endsWith(`/${name}`) ? id : `${id} (${name})`);
}

export function sentence(text: string): string {
  const safe = safeText(text);
  return `${safe.charAt(0).toUpperCase()}${safe.slice(1)}${/[.?]$/.test(safe) ? "" : "."}`;
}

/** The engine names no clock time, since only the reader knows the time zone. */
export function describeReason({ code, message, until }: JobReason): string {
  const text = safeText(message);
  if (until === null) return text;
  const clock = formatClock(until);
  if (code === "Blocked" && text.includes("holds the line")) {
    return text.replace("holds the line", `holds the line until ${clock}`);
  }
  return `${text} ${code === "Reserved" ? "The reservation is for" : "This lasts until"} ${clock}.`;
}

/** Where finished jobs say nothing that the limits don't, there is only one time to give. */
export function describeEstimate({ likelyStart, start, basis, assumption }: Estimate): string {
  const when = basis === "now" ? "now" : start === null ? "unknown" : formatClock(start);
  const likely = likelyStart === null || basis === "now" ? undefined : formatClock(likelyStart);
  if (likely === undefined || (likely === when && basis === "limits")) {
    return `Expected start: ${when}, ${safeText(assumption)}.`;
  }
  return basis === "limits"
    ? `Likely about ${likely}; by ${when} if running jobs use their limits.`
    : `Likely about ${likely}, going by finished jobs; no latest start can be given.`;
}

export function describeEnd(job: Job): string {
  const ran = job.startedAt ? ` after ${formatElapsed(job.startedAt, job.finishedAt)}` : " before it started";
  const ending = `Job ${jobLabel(job)} ${endingOf(job)}${job.state === "timeout" ? "" : ran}.`;
  return job.note ? `${ending} ${sentence(job.note)}` : ending;
}

function endingOf({ state, exitCode, limit }: Job): string {
  if (state === "succeeded") return "succeeded";
  if (state === "failed") return exitCode === null ? "failed" : `failed with exit code ${exitCode}`;
  if (state === "timeout") return `was stopped at its time limit${limit ? ` of ${formatSpan(limit)}` : ""}`;
  return `was ${state}`;
}
