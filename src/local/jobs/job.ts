/** A job as this driver keeps it. Its command, directory and environment stay in the database. */

import type { JobFilter, JobState } from "../../backend/backend.js";
import type { RunUse } from "../../backend/gpus.js";
import type { Conduct } from "../../backend/job-options.js";
import type { Resources } from "../../engine/index.js";

/** What the jobs of one submission share: one job, or all those of an array. */
export interface Template extends Conduct {
  readonly id: number;
  readonly name: string;
  readonly user: string;
  readonly submittedAt: number;
  readonly resources: Resources;
  readonly replicas: number;
  /** As submitted. Each job has its own `queue` and `limit`, which may have been changed since. */
  readonly firstQueue: string;
  readonly firstLimit: number | undefined;
  readonly retries: number;
  readonly maxRunning: number | undefined;
  readonly after: readonly string[];
  readonly mayPreempt: boolean;
  /** The bytes past which a replica is stopped. Release 0.1 enforced none, so its jobs have none. */
  readonly memoryLimit?: number | undefined;
}

/** A GPU as a run was given it. */
export interface Gpu {
  readonly number: number;
  /** What went into `CUDA_VISIBLE_DEVICES`. */
  readonly name: string;
}

/** Why a run is being ended. It is stored before any signal is sent, so that a restart knows it. */
export type Stop =
  | { readonly cause: "cancel"; readonly note: string }
  | { readonly cause: "requeue"; readonly note: string }
  | { readonly cause: "timeout"; readonly note: string }
  | { readonly cause: "memory"; readonly note: string }
  | { readonly cause: "preempt"; readonly note: string; readonly by: string }
  | { readonly cause: "replica"; readonly note: string; readonly exitCode: number | undefined };

/** One attempt to run a job. Stored as JSON. */
export interface Run {
  /** Random, so that no file or process of another run or server is ever taken for this one's. */
  readonly nonce: string;
  readonly bootId: string;
  /** On the steady clock of that boot. */
  steadyStart: number;
  /** By replica. */
  readonly gpus: readonly (readonly Gpu[])[];
  readonly masterPort: number | undefined;
  stop: Stop | undefined;
  /** The limit of which its signal has warned it. */
  warnedOf?: number;
  use?: RunUse;
}

/** What `headway set` changes. */
export interface Terms {
  queue: string;
  priority: number;
  limit: number | undefined;
}

export interface Job extends Terms {
  readonly id: string;
  readonly template: Template;
  /** Its index in an array. */
  readonly index: number | undefined;
  state: JobState;
  held: boolean;
  /** When it was sent to the back of its line. */
  requeuedAt: number | undefined;
  retriesUsed: number;
  startedAt: number | undefined;
  finishedAt: number | undefined;
  exitCode: number | undefined;
  note: string | undefined;
  preemptedBy: string | undefined;
  /** The current run, or the last one of a finished job. */
  run: Run | undefined;
}

export function newJob(template: Template, index: number | undefined, priority: number): Job {
  return {
    id: formatJobId(template.id, index),
    template,
    index,
    state: "pending",
    queue: template.firstQueue,
    priority,
    limit: template.firstLimit,
    held: false,
    requeuedAt: undefined,
    retriesUsed: 0,
    startedAt: undefined,
    finishedAt: undefined,
    exitCode: undefined,
    note: undefined,
    preemptedBy: undefined,
    run: undefined,
  };
}

export function formatJobId(submission: number, index: number | undefined): string {
  return index === undefined ? String(submission) : `${submission}_${index}`;
}

export function parseJobId(id: string): { submission: number; index: number | undefined } | undefined {
  const [, submission, index] = /^([1-9]\d{0,14})(?:_(0|[1-9]\d{0,14}))?$/.exec(id) ?? [];
  if (submission === undefined) return undefined;
  return { submission: Number(submission), index: index === undefined ? undefined : Number(index) };
}

export function isFinished(state: JobState): boolean {
  return state !== "pending" && state !== "running";
}

export function matches(
  { state, queue, finishedAt, template }: Job,
  { states, queues, user, since }: JobFilter,
): boolean {
  return (
    (states?.includes(state) ?? true) &&
    (queues?.has(queue) ?? true) &&
    (finishedAt ?? Infinity) >= (since ?? -Infinity) &&
    (user === undefined || template.user === user)
  );
}

/** Whether it may go back in line without a retry. */
export function mayRequeue({ requeue = true, attached }: Template): boolean {
  return requeue && !attached;
}

/** What a search looks in, beside the id. */
export function searchText({ name, user }: Pick<Template, "name" | "user">): string {
  return `${name}\n${user}`.toLowerCase();
}

/** Ends a sentence that begins with a finished job. */
export function describeEnd(state: JobState): string {
  if (state === "timeout") return "ran out of time";
  return state === "cancelled" || state === "lost" ? `was ${state}` : state;
}
