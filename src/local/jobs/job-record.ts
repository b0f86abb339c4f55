import type { JobRecord, JobState } from "../../backend/backend.js";
import type { Resources } from "../../engine/index.js";
import type { JobStore } from "../store/job-store.js";
import type { Job } from "./job.js";

/** A job as it was at one moment. Its command is read from the database only when somebody asks for it. */
export class LocalJobRecord implements JobRecord {
  readonly id: string;
  readonly name: string;
  readonly queue: string;
  readonly user: string;
  readonly state: JobState;
  readonly priority: number;
  readonly submittedAt: number;
  readonly startedAt: number | undefined;
  readonly finishedAt: number | undefined;
  readonly exitCode: number | undefined;
  readonly resources: Resources;
  readonly replicas: number;
  readonly limit: number | undefined;
  readonly array: JobRecord["array"];
  readonly placement: JobRecord["placement"];
  readonly note: string | undefined;
  readonly preemptedBy: string | undefined;
  readonly #submission: number;
  readonly #store: JobStore;

  constructor(job: Job, node: string, store: JobStore) {
    const { template } = job;
    this.id = job.id;
    this.name = template.name;
    this.queue = template.queue;
    this.user = template.user;
    this.state = job.state;
    this.priority = job.priority;
    this.submittedAt = template.submittedAt;
    this.startedAt = job.startedAt;
    this.finishedAt = job.finishedAt;
    this.exitCode = job.exitCode;
    this.resources = template.resources;
    this.replicas = template.replicas;
    this.limit = template.limit;
    this.array = job.index === undefined ? undefined : { id: String(template.id), index: job.index };
    this.placement = job.run?.gpus.map((gpus) => ({ node, gpus: gpus.map((gpu) => gpu.number) }));
    this.note = job.note;
    this.preemptedBy = job.preemptedBy;
    this.#submission = template.id;
    this.#store = store;
  }

  get command(): string[] | undefined {
    return this.#store.command(this.#submission);
  }
}
