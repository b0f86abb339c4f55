import type { JobRecord, JobState } from "../../backend/backend.js";
import type { JobProgram } from "../../backend/job-options.js";
import type { Resources } from "../../engine/index.js";
import { logFilesOf, placeholdersOf } from "../runs/placeholders.js";
import type { JobStore } from "../store/job-store.js";
import type { Job } from "./job.js";

/** A job as it was at one moment. Its program is read from the database only when somebody asks for it. */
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
  readonly use: JobRecord["use"];
  readonly stopping: boolean;
  readonly maxRunning: number | undefined;
  readonly #job: Job;
  readonly #store: JobStore;

  constructor(job: Job, node: string, store: JobStore) {
    const { template } = job;
    this.id = job.id;
    this.name = template.name;
    this.queue = job.queue;
    this.user = template.user;
    this.state = job.state;
    this.priority = job.priority;
    this.submittedAt = template.submittedAt;
    this.startedAt = job.startedAt;
    this.finishedAt = job.finishedAt;
    this.exitCode = job.exitCode;
    this.resources = template.resources;
    this.replicas = template.replicas;
    this.limit = job.limit;
    this.array = job.index === undefined ? undefined : { id: String(template.id), index: job.index };
    this.placement = job.run?.gpus.map((gpus) => ({ node, gpus: gpus.map((gpu) => gpu.number) }));
    this.note = job.note;
    this.preemptedBy = job.preemptedBy;
    this.use = job.run?.use;
    this.stopping = job.state === "running" && job.run?.stop !== undefined;
    this.maxRunning = template.maxRunning;
    this.#job = job;
    this.#store = store;
  }

  get program(): JobProgram {
    const [job, store] = [this.#job, this.#store];
    const { command, cwd, log, variables } = store.recipe(job.template.id);
    const lastArgument = store.lastArgument(job);
    return {
      command: lastArgument === undefined ? command : [...command, lastArgument],
      cwd,
      scriptWord: store.scriptWord(job.template.id),
      log: log && logFilesOf(log, cwd, placeholdersOf(job, 0, store.countStarts(job))),
      variables,
    };
  }

  get command(): readonly string[] {
    return this.program.command;
  }
}
