import type { Backend, JobRecord } from "../../backend/backend.js";
import type { Forecast } from "../../engine/index.js";
import type { Node, Timeline, TimelineJob } from "../api.js";
import { usesHistory } from "../forecast/questions.js";
import { branchOf } from "../job-lookup.js";
import { describeAssumption } from "./estimates.js";
import { viewPlacement } from "./jobs.js";
import { finiteAmounts, isoTime, isoTimeOrNull } from "./values.js";

export function viewNodes(backend: Backend): Node[] {
  return backend.engine
    .nodes()
    .map(({ name, capacity, used }) => ({ name, capacity: finiteAmounts(capacity), used }));
}

function identify({
  id,
  name,
  queue,
  user,
  resources,
}: JobRecord): Pick<TimelineJob, "id" | "name" | "queue" | "user" | "resources"> {
  return { id, name, queue, user, resources };
}

function viewRunning(job: JobRecord, forecast: Forecast | undefined, now: number): TimelineJob {
  const start = job.startedAt ?? now;
  const end = forecast?.ends.get(job.id) ?? (job.limit === undefined ? undefined : start + job.limit);
  return {
    ...identify(job),
    state: "running",
    start: isoTime(start),
    end: isoTimeOrNull(end),
    placement: viewPlacement(job),
  };
}

export function viewTimeline(
  backend: Backend,
  forecast: Forecast | undefined,
  { queue, limit }: { readonly queue?: string; readonly limit: number },
): Timeline {
  const now = backend.now();
  const queues = branchOf(backend, queue);
  const running = backend.listJobs({ states: ["running"], queues, limit });
  const waiting = backend.listJobs({ states: ["pending"], queues, limit: 0 });

  const expected: TimelineJob[] = [];
  for (const [id, { start, end, nodes }] of forecast?.starts ?? []) {
    if (expected.length >= limit) break;
    const job = backend.findJob(id);
    if (job?.state !== "pending" || (queues && !queues.has(job.queue))) continue;
    expected.push({
      ...identify(job),
      state: "pending",
      start: isoTime(Math.max(start, now)),
      end: isoTimeOrNull(end),
      placement: nodes.map((node) => ({ node, gpus: [] })),
    });
  }

  const jobs = [...running.jobs.map((job) => viewRunning(job, forecast, now)), ...expected];
  return {
    now: isoTime(now),
    nodes: viewNodes(backend),
    jobs,
    omitted: running.total + waiting.total - jobs.length,
    assumption: describeAssumption(forecast !== undefined && usesHistory(forecast)),
  };
}
