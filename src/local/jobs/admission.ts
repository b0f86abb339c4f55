/** Whether a submission is accepted, and as what. */

import { basename } from "node:path";
import { distinctIndexes } from "../../backend/array-indexes.js";
import type { Caller, Submission } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import { MAX_NAME_LENGTH } from "../../backend/limits.js";
import { defaultLimit, highestPriority, whyBarred } from "../../backend/queue-access.js";
import { describeAmount, type Engine, formatAmount, GPU, MEMORY } from "../../engine/index.js";
import { checkTakesJobs, whyTooLong } from "../../manifest/queue-rules.js";
import type { GpuPool } from "../gpus/gpu-pool.js";
import { isInstance } from "../gpus/selection.js";
import { checkProgram } from "../launcher/exec-limits.js";
import type { Queues } from "../queues.js";
import { awaitedId, failedDependencyNote, waitsOf } from "./dependencies.js";
import { type Job, newJob, type Template } from "./job.js";
import type { JobFinder } from "./job-finder.js";
import { waitingSpec } from "./job-spec.js";

const DEFAULT_PRIORITY = 1;
const LEAST_GPU_SHARE = 0.01;
const MAX_REPLICAS = 1024;
/** Three replicas of 0.1 CPUs fit in 0.3. */
const ROUNDING_ERROR = 1e-6;

export interface Admitted {
  readonly draft: Omit<Template, "id">;
  readonly priority: number;
  /** One entry for each job. */
  readonly indexes: readonly (number | undefined)[];
}

export class Admission {
  constructor(
    private readonly engine: Engine,
    private readonly gpus: GpuPool,
    private readonly queues: Queues,
    private readonly finder: JobFinder,
  ) {}

  admit(submission: Submission, caller: Caller, now: number): Admitted {
    const { command, queue, resources, replicas, retries, array } = submission;
    checkProgram(submission);
    checkSize(submission);
    this.checkQueue(queue, caller);
    const { priority, mayPreempt } = this.resolvePriority(submission.priority, queue, caller);
    const limit = submission.limit ?? this.defaultLimitIn(queue);
    this.checkLimit(queue, limit);
    const after = [...new Set(submission.after)];
    const draft = {
      name: submission.name ?? basename(command[0] ?? "").slice(0, MAX_NAME_LENGTH),
      firstQueue: queue,
      user: caller.name,
      submittedAt: now,
      resources,
      replicas,
      firstLimit: limit,
      retries,
      maxRunning: array?.maxRunning,
      after,
      afterAny: submission.afterAny?.length ? [...new Set(submission.afterAny)] : undefined,
      afterFailure: submission.afterFailure?.length ? [...new Set(submission.afterFailure)] : undefined,
      mayPreempt: submission.mayPreempt ?? mayPreempt,
      signal: submission.signal,
      requeue: submission.requeue,
      attached: submission.attached,
      memoryLimit: resources[MEMORY] || undefined,
    };
    this.checkFitsMachine(submission);
    this.checkNotOversized(newJob({ ...draft, id: 0 }, undefined, priority), now);
    const indexes = array ? distinctIndexes(array.indexes) : [undefined];
    const unknown = waitsOf(draft)
      .map(awaitedId)
      .find((id) => !this.finder.exists(id));
    if (unknown !== undefined) throw invalid(`There is no job ${unknown} to wait for.`);
    return { draft, priority, indexes };
  }

  /** For a job that is to move to another queue. */
  checkPlace(job: Job, caller: Caller, now: number): void {
    this.checkQueue(job.queue, caller);
    this.checkNotOversized(job, now);
  }

  defaultLimitIn(queue: string): number | undefined {
    return defaultLimit(this.queues.lineage(queue));
  }

  checkLimit(queue: string, limit = Infinity): void {
    const message = whyTooLong(this.queues.lineage(queue), queue, limit);
    if (message) throw new HeadwayError("forbidden", message);
  }

  /** Why it must end at once, if something that it depends on has ended the wrong way already. */
  findDoom({ after, afterFailure = [] }: Template): string | undefined {
    for (const id of after) {
      const failed = this.finder.firstFailureOf(id);
      if (failed) return failedDependencyNote(failed.id, failed.state);
    }
    const succeeded = afterFailure.find((id) => this.finder.speakerOf(id)?.state === "succeeded");
    return succeeded && failedDependencyNote(succeeded, "succeeded");
  }

  resolvePriority(
    given: number | string | undefined,
    queue: string,
    caller: Caller,
  ): { priority: number; mayPreempt: boolean } {
    const classes = this.queues.listClasses();
    const chosen = classes.find((each) => (given === undefined ? each.globalDefault : each.name === given));
    if (typeof given === "string" && chosen === undefined) {
      const known = classes.length > 0 ? ` or one of ${classes.map((each) => each.name).join(", ")}` : "";
      throw invalid(`There is no PriorityClass ${given}. Give a whole number${known}.`);
    }
    const priority = typeof given === "number" ? given : (chosen?.value ?? DEFAULT_PRIORITY);
    const highest = caller.admin ? Infinity : highestPriority(this.queues.lineage(queue));
    if (given !== undefined && priority > highest) {
      throw new HeadwayError(
        "forbidden",
        `The highest priority in queue ${queue} is ${highest}. Only an admin can give ${priority}.`,
      );
    }
    return { priority: Math.min(priority, highest), mayPreempt: chosen?.mayPreempt ?? true };
  }

  private checkNotOversized(job: Job, now: number): void {
    const oversized = this.engine.whyOversized(waitingSpec(job, now, undefined));
    if (oversized) throw invalid(`The job is oversized. ${oversized.message}`);
  }

  /** The engine would say the same, but in terms of nodes. */
  private checkFitsMachine({ resources, replicas }: Submission): void {
    if ((resources[GPU] ?? 0) > 1 && this.gpus.devices.some(isInstance)) {
      throw invalid(
        "A process can use only one MIG instance. For several, ask for --replicas with one each.",
      );
    }
    const capacity = this.engine.nodes()[0]?.capacity ?? {};
    for (const [resource, each] of Object.entries(resources)) {
      const present = Object.hasOwn(capacity, resource) ? capacity[resource] : undefined;
      const needed = each * replicas;
      if (needed <= (present ?? 0) + ROUNDING_ERROR) continue;
      const has = present ? formatAmount(resource, present) : "none";
      throw invalid(
        `The job is oversized. It needs ${describeAmount(resource, needed)}, and this machine has ${has}.`,
      );
    }
  }

  private checkQueue(name: string, caller: Caller): void {
    checkTakesJobs(this.queues.list(), name, caller.admin);
    const barred = caller.admin ? undefined : whyBarred(this.queues.lineage(name), caller.name);
    if (barred) throw new HeadwayError("forbidden", barred);
  }
}

function checkSize({ resources, replicas, array, attached }: Submission): void {
  const gpus = resources[GPU] ?? 0;
  if (!Number.isInteger(gpus) && (gpus > 1 || gpus < LEAST_GPU_SHARE)) {
    throw invalid(`A replica gets whole GPUs, or from ${LEAST_GPU_SHARE} to all of one, not ${gpus}.`);
  }
  if (replicas > MAX_REPLICAS) throw invalid(`A job can have at most ${MAX_REPLICAS} replicas.`);
  if (array?.indexes.length === 0) throw invalid("The array has no indexes.");
  if (attached && array) throw invalid("An array cannot be attached to a client.");
}

function invalid(message: string): HeadwayError {
  return new HeadwayError("invalid", message);
}
