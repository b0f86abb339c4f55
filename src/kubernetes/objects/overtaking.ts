/** What a pod promised when it passed reservations on the strength of its time limit. */

import { createHash } from "node:crypto";

export interface Overtaking {
  readonly promisedEnd: number;
  /** Tags of the jobs that it passed. */
  readonly jobs: readonly string[];
}

/** Those jobs may be another team's, whose names do not belong on this pod. */
export function jobTag(id: string): string {
  return createHash("sha256").update(id).digest("hex").slice(0, 12);
}

export function formatOvertaking({ promisedEnd, jobs }: Overtaking): string {
  return `${jobs.join()} until ${new Date(promisedEnd * 1000).toISOString()}`;
}

export function readOvertaking(annotation: string | undefined): Overtaking | undefined {
  const [jobs, end] = annotation?.split(" until ") ?? [];
  const promisedEnd = Date.parse(end ?? "") / 1000;
  return jobs && promisedEnd ? { promisedEnd, jobs: jobs.split(",") } : undefined;
}
