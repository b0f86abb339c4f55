/** What commands change, in the terms that both drivers share. Reading goes to the server's API on either. */

import type { QueueDefinition } from "../../backend/backend.js";
import type { Manifests } from "../../manifest/manifests.js";
import type { SourceObject } from "../../manifest/objects.js";
import type { QueueChange, SubmitPreview } from "../../server/api.js";
import type { ChangeReport } from "../change-report.js";
import type { JobRequest } from "../job-flags.js";

export interface LogOptions {
  /** Goes on until the job ends. */
  readonly follow: boolean;
  readonly replica?: number;
}

export interface Rehearsal {
  /** Says what would happen, and changes nothing. */
  readonly dryRun?: boolean;
}

/** Methods throw `HeadwayError`. What a driver cannot do, it refuses by name. */
export interface Client {
  /** Gives the new job's id. */
  submit(job: JobRequest): Promise<string>;
  preview(job: JobRequest): Promise<SubmitPreview>;
  cancel(ids: readonly string[]): Promise<void>;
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
