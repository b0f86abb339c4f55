/** Jobs to and from their rows. */

import type { JobState } from "../../backend/backend.js";
import type { Conduct } from "../../backend/job-options.js";
import type { Resources } from "../../engine/index.js";
import { type Job, newJob, type Run, type Template } from "../jobs/job.js";

export const NOT_IN_ARRAY = -1;
const NO_LIMIT = -1;

type StoredConduct = Conduct & Pick<Template, "memoryLimit">;

export interface JobRow {
  readonly submission: number;
  readonly array_index: number;
  readonly state: JobState;
  readonly priority: number;
  readonly held: number;
  readonly retries_used: number;
  readonly started_at: number | null;
  readonly finished_at: number | null;
  readonly exit_code: number | null;
  readonly note: string | null;
  readonly preempted_by: string | null;
  readonly run: string | null;
  readonly own_queue: string | null;
  readonly own_limit: number | null;
  readonly requeued_at: number | null;
}

export interface TemplateRow {
  readonly name: string;
  readonly queue: string;
  readonly user: string;
  readonly submitted_at: number;
  readonly resources: string;
  readonly replicas: number;
  readonly time_limit: number | null;
  readonly retries: number;
  readonly max_running: number | null;
  readonly after: string;
  readonly may_preempt: number;
  readonly conduct: string | null;
}

export const SELECT_JOBS = `
  SELECT jobs.*, name, queue, user, submitted_at, resources, replicas, time_limit, retries, max_running, after,
    may_preempt, conduct
  FROM jobs CROSS JOIN submissions ON submissions.id = jobs.submission`;

const NOTHING: readonly string[] = [];

export function toJobRow(job: Job): JobRow {
  return {
    submission: job.template.id,
    array_index: job.index ?? NOT_IN_ARRAY,
    state: job.state,
    priority: job.priority,
    held: Number(job.held),
    retries_used: job.retriesUsed,
    started_at: job.startedAt ?? null,
    finished_at: job.finishedAt ?? null,
    exit_code: job.exitCode ?? null,
    note: job.note ?? null,
    preempted_by: job.preemptedBy ?? null,
    run: job.run ? JSON.stringify(job.run) : null,
    own_queue: job.queue === job.template.firstQueue ? null : job.queue,
    own_limit: job.limit === job.template.firstLimit ? null : (job.limit ?? NO_LIMIT),
    requeued_at: job.requeuedAt ?? null,
  };
}

export function toTemplateRow(template: Omit<Template, "id">): TemplateRow {
  const { afterAny, afterFailure, signal, requeue, attached, memoryLimit } = template;
  const conduct = JSON.stringify({
    afterAny,
    afterFailure,
    signal,
    requeue,
    attached,
    memoryLimit,
  } satisfies StoredConduct);
  return {
    name: template.name,
    queue: template.firstQueue,
    user: template.user,
    submitted_at: template.submittedAt,
    resources: JSON.stringify(template.resources),
    replicas: template.replicas,
    time_limit: template.firstLimit ?? null,
    retries: template.retries,
    max_running: template.maxRunning ?? null,
    after: JSON.stringify(template.after),
    may_preempt: Number(template.mayPreempt),
    conduct: conduct === "{}" ? null : conduct,
  };
}

export function toTemplate(id: number, row: TemplateRow): Template {
  return {
    id,
    name: row.name,
    firstQueue: row.queue,
    user: row.user,
    submittedAt: row.submitted_at,
    resources: JSON.parse(row.resources) as Resources,
    replicas: row.replicas,
    firstLimit: row.time_limit ?? undefined,
    retries: row.retries,
    maxRunning: row.max_running ?? undefined,
    after: row.after === "[]" ? NOTHING : (JSON.parse(row.after) as string[]),
    mayPreempt: row.may_preempt === 1,
    ...(row.conduct !== null && (JSON.parse(row.conduct) as StoredConduct)),
  };
}

/** Neighbouring rows of one submission come to share one template. */
export function toJobs(rows: Iterable<unknown>): Job[] {
  const jobs: Job[] = [];
  let template: Template | undefined;
  for (const row of rows as Iterable<JobRow & TemplateRow>) {
    if (template?.id !== row.submission) template = toTemplate(row.submission, row);
    const job = newJob(
      template,
      row.array_index === NOT_IN_ARRAY ? undefined : row.array_index,
      row.priority,
    );
    job.state = row.state;
    job.queue = row.own_queue ?? job.queue;
    job.limit = row.own_limit === NO_LIMIT ? undefined : (row.own_limit ?? job.limit);
    job.requeuedAt = row.requeued_at ?? undefined;
    job.held = row.held === 1;
    job.retriesUsed = row.retries_used;
    job.startedAt = row.started_at ?? undefined;
    job.finishedAt = row.finished_at ?? undefined;
    job.exitCode = row.exit_code ?? undefined;
    job.note = row.note ?? undefined;
    job.preemptedBy = row.preempted_by ?? undefined;
    job.run = row.run === null ? undefined : (JSON.parse(row.run) as Run);
    jobs.push(job);
  }
  return jobs;
}
