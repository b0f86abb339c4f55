import type { Backend, Caller, JobRecord } from "../../backend/backend.js";
import type { JobProgram } from "../../backend/job-options.js";
import type { Forecast, Reason, Standing } from "../../engine/index.js";
import type { Job, JobDetail, JobReason } from "../api.js";
import { expectedStart, likelyStart, viewEstimate } from "./estimates.js";
import { viewUse } from "./gpus.js";
import { isoTime, isoTimeOrNull } from "./values.js";

export function viewReason(reason: Reason): JobReason {
  return {
    code: reason.code,
    message: reason.message,
    blockedBy: reason.blockedBy ?? null,
    resource: reason.resource ?? null,
    needed: reason.needed ?? null,
    available: reason.available ?? null,
    until: isoTimeOrNull(reason.until),
  };
}

function standingOf(backend: Backend, job: JobRecord, caller?: Caller): Standing | undefined {
  return job.state === "pending" || job.pods?.pending
    ? backend.engine.standing(job.id, backend.now(), caller?.sees)
    : undefined;
}

export function viewJob(
  backend: Backend,
  job: JobRecord,
  forecast: Forecast | undefined,
  standing = standingOf(backend, job),
): Job {
  return {
    id: job.id,
    name: job.name,
    queue: job.queue,
    user: job.user,
    state: job.state,
    priority: job.priority,
    submittedAt: isoTime(job.submittedAt),
    startedAt: isoTimeOrNull(job.startedAt),
    finishedAt: isoTimeOrNull(job.finishedAt),
    exitCode: job.exitCode ?? null,
    resources: job.resources,
    replicas: job.replicas,
    limit: job.limit ?? null,
    position: standing?.position ?? null,
    reason: standing ? viewReason(backend.refineReason?.(job.id, standing.reason) ?? standing.reason) : null,
    likelyStart:
      job.state === "pending" ? isoTimeOrNull(likelyStart(standing, forecast, backend.now())) : null,
    estimatedStart:
      job.state === "pending" ? isoTimeOrNull(expectedStart(standing, forecast, backend.now())) : null,
    array: job.array ?? null,
    maxRunning: job.maxRunning ?? null,
    stopping: job.stopping ?? false,
    note: job.note ?? null,
    preemptedBy: job.preemptedBy ?? null,
    use: viewUse(job.use),
    pods: job.pods ? { ...job.pods, trouble: job.pods.trouble ?? null } : null,
  };
}

export function viewPlacement(job: JobRecord): JobDetail["placement"] {
  return (job.placement ?? []).map(({ node, gpus = [] }) => ({ node, gpus: [...gpus] }));
}

export function viewJobDetail(
  backend: Backend,
  job: JobRecord,
  forecast: Forecast | undefined,
  caller: Caller,
): JobDetail {
  const standing = standingOf(backend, job, caller);
  const { command, cwd, scriptWord, log, variables }: Partial<JobProgram> =
    caller.admin || caller.name === job.user ? (job.program ?? job) : {};
  return {
    ...viewJob(backend, job, forecast, standing),
    strategy: backend.engine.queues().find(({ name }) => name === job.queue)?.strategy ?? null,
    command: command ? [...command] : null,
    cwd: cwd ?? null,
    scriptWord: scriptWord ?? null,
    log: log?.path ?? null,
    errorLog: log?.errorPath ?? null,
    variables: variables ?? null,
    placement: viewPlacement(job),
    placedBy: standing?.placedBy ?? null,
    estimate: job.state === "pending" ? viewEstimate(standing, forecast, backend.now()) : null,
    history: backend.jobHistory(job.id).map(({ at, kind, message }) => ({ at: isoTime(at), kind, message })),
  };
}
