/** What commands change, in the terms that both drivers share. Reading goes to the server's API on either. */

import type { QueueDefinition } from "../../backend/backend.js";
import type { Manifests } from "../../manifest/manifests.js";
import type { SourceObject } from "../../manifest/objects.js";
import type { Job, JobSelection, JobsChanged, QueueChange, SubmitPreview } from "../../server/api.js";
import type { ChangeReport } from "../change-report.js";
import type { JobRequest } from "../job-flags.js";

export type JobAction = "cancel" | "hold" | "release";

export interface LogOptions {
  /** Goes on until the job ends. */
  readonly follow: boolean;
  readonly replica?: number;
}

export interface RerunOptions {
  /** Only the jobs that did not succeed. */
  readonly failed?: boolean;
  readonly env?: Readonly<Record<string, string>>;
}

export interface Rehearsal {
  /** Says what would happen, and changes nothing. */
  readonly dryRun?: boolean;
}

/** Methods throw `HeadwayError`. What a driver cannot do, it refuses by name. */
export interface Client {
  /** Whose jobs are the caller's own: a Unix user, or a namespace. */
  user(): Promise<string>;
  /** Gives the new job's id. */
  submit(job: JobRequest): Promise<string>;
  /** Runs it on this terminal, and gives it as it ended. */
  run(job: JobRequest): Promise<Job>;
  /** Gives the new job's id. */
  rerun(id: string, options: RerunOptions): Promise<string>;
  preview(job: JobRequest): Promise<SubmitPreview>;
  /** An id that is refused does not spare the others. */
  changeJobs(action: JobAction, selection: JobSelection): Promise<JobsChanged>;
  log(id: string, options: LogOptions): AsyncIterable<Uint8Array>;

  /** `manifests` are the queues and priority classes among the objects. */
  apply(objects: readonly SourceObject[], manifests: Manifests, options: Rehearsal): Promise<ChangeReport>;
  createQueue(queue: QueueDefinition, options: Rehearsal): Promise<ChangeReport>;
  changeQueue(
    name: string,
    changeOf: (current: QueueDefinition) => QueueChange,
    options: Rehearsal,
  ): Promise<ChangeReport>;
  deleteQueue(name: string, options: Rehearsal): Promise<ChangeReport>;

  close(): Promise<void>;
}
