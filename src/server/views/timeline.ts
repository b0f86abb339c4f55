import type { Backend, JobRecord } from "../../backend/backend.js";
import type { Forecast, ForecastRun } from "../../engine/index.js";
import type { Timeline, TimelineJob } from "../api.js";
import { usesHistory } from "../forecast/questions.js";
import { branchOf } from "../job-lookup.js";
import { viewNodes } from "./cluster.js";
import { describeAssumption } from "./estimates.js";
import { viewPlacement } from "./jobs.js";
import { isoTime, isoTimeOrNull } from "./values.js";

type Identity = Pick<TimelineJob, "id" | "name" | "queue" | "user" | "resources">;

function identify({ id, name, queue, user, resources }: JobRecord): Identity {
  return { id, name, queue, user, resources };
}

/** Where the forecast is missing or older than the job, its limit tells, unless it has outstayed that. */
function endOf(job: JobRecord, forecast: Forecast | undefined, now: number): number | undefined {
  if (job.stopping) return now;
  const deadline = (job.startedAt ?? now) + (job.limit ?? -Infinity);
  const end = forecast?.ends.get(job.id) ?? (deadline > now ? deadline : undefined);
  return end === undefined ? undefined : Math.max(end, now);
}

function viewRunning(job: JobRecord, forecast: Forecast | undefined, now: number): TimelineJob {
  return {
    ...identify(job),
    state: "running",
    stopping: job.stopping ?? false,
    rerun: false,
    start: isoTime(job.startedAt ?? now),
    end: isoTimeOrNull(endOf(job, forecast, now)),
    placement: viewPlacement(job),
  };
}

function viewRun(job: JobRecord, run: ForecastRun, now: number): TimelineJob {
  return {
    ...identify(job),
    state: "pending",
    stopping: false,
    rerun: run.isRerun,
    start: isoTime(Math.max(run.start, now)),
    end: isoTimeOrNull(run.end === undefined ? undefined : Math.max(run.end, now)),
    placement: run.tasks.map(({ node, devices = [] }) => ({ node, gpus: devices.map(Number) })),
  };
}

/** A forecast may be a few seconds old, and a job that it starts may have started since. */
function isStillToCome(job: JobRecord, run: ForecastRun): boolean {
  if (job.state !== "running") return job.state === "pending";
  return run.isRerun || (job.pods?.pending ?? 0) >= run.tasks.length;
}

function countUnfinished(backend: Backend, top: string | undefined, isWhole: boolean): number {
  return backend.engine
    .queues()
    .filter(({ name, parent }) => (isWhole ? parent === undefined : name === top))
    .reduce((sum, { runningJobs, waitingJobs }) => sum + runningJobs + waitingJobs, 0);
}

export function viewTimeline(
  backend: Backend,
  forecast: Forecast | undefined,
  { queue, limit }: { readonly queue?: string; readonly limit: number },
): Timeline {
  const now = backend.now();
  const queues = branchOf(backend, queue);
  const running = backend.listJobs({ states: ["running"], queues, limit }).jobs;

  const expected: TimelineJob[] = [];
  const findShown = (id: string): JobRecord | undefined => {
    const job = backend.findJob(id);
    return job && (queues?.has(job.queue) ?? true) ? job : undefined;
  };
  let rerunsOmitted = [...(forecast?.rerunsUnknown ?? [])].filter(findShown).length;
  for (const run of forecast?.runs ?? []) {
    const isFull = expected.length >= limit;
    const job = isFull && !run.isRerun ? undefined : findShown(run.job);
    if (!job || !isStillToCome(job, run)) continue;
    if (isFull) rerunsOmitted += 1;
    else expected.push(viewRun(job, run, now));
  }

  const jobs = [...running.map((job) => viewRunning(job, forecast, now)), ...expected];
  const listed = new Set(jobs.map(({ id }) => id)).size;
  return {
    now: isoTime(now),
    nodes: viewNodes(backend),
    gpus: backend.gpus?.list().map(({ index, state, note = null }) => ({ index, state, note })) ?? [],
    jobs,
    omitted: Math.max(0, countUnfinished(backend, queue, !queues) - listed) + rerunsOmitted,
    assumption: describeAssumption(forecast !== undefined && usesHistory(forecast)),
  };
}
