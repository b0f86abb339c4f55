/** `headway rerun`, for a Job that `submit --image` made. */

import { HeadwayError } from "../../backend/errors.js";
import type { ApiClient } from "../api/client.js";
import { SUBMISSION } from "../objects/annotations.js";
import { readIndexes } from "../objects/array-indexes.js";
import { pathOf } from "../objects/kinds.js";
import { type SubmittedJob, submissionOf } from "../objects/submission.js";
import type { FoundJob } from "./find-job.js";
import { submitJob } from "./submit.js";

export interface RerunOptions {
  /** Only the jobs that did not succeed. */
  readonly failed?: boolean;
  /** Added to those that it was given. */
  readonly env?: Readonly<Record<string, string>>;
}

export async function rerunJob(
  client: ApiClient,
  { id, naming, hasEnded }: FoundJob,
  { failed, env }: RerunOptions,
): Promise<string> {
  const job = naming.kind === "Job" ? await client.find<SubmittedJob>(pathOf("Job", naming)) : undefined;
  if (!job?.metadata.annotations?.[SUBMISSION]) {
    throw new HeadwayError(
      "unsupported",
      `Job ${id} was not made by 'headway submit'. Apply its manifest again.`,
    );
  }
  if (!hasEnded)
    throw new HeadwayError("conflict", `Job ${id} has not ended, so it would run twice at once.`);
  const { array, ...submission } = submissionOf(job);
  const succeeded = new Set(failed ? readIndexes(job.status?.completedIndexes ?? "") : []);
  if (succeeded.size === job.spec.completions)
    throw new HeadwayError("conflict", `Nothing of job ${id} has failed.`);
  return submitJob(client, naming.namespace, {
    ...submission,
    env: { ...submission.env, ...env },
    array: array && { ...array, indexes: array.indexes.filter((_, position) => !succeeded.has(position)) },
  });
}
