import type { Database } from "better-sqlite3";
import {
  addScaled,
  type GpuWaste,
  type PastUse,
  type Period,
  type RunRecord,
  type RunState,
  type Tally,
} from "../../backend/ledger.js";
import type { Steps } from "../../backend/steps.js";
import { formatJobId, type Job } from "../jobs/job.js";
import { NOT_IN_ARRAY } from "./rows.js";
import { prepareOnce } from "./statements.js";

export interface RunEnd {
  readonly state: RunState;
  readonly at: number;
  readonly exitCode?: number | undefined;
  readonly note?: string | undefined;
  readonly by?: string;
}

export type RunRow = ReturnType<typeof toRunRow>;

/** So many runs are read, or summed, in a few milliseconds. */
const BATCH = 250;
const STRETCH = 4000;

/** When the job joined the line for the run that it has or had last. */
const QUEUED_AT = `coalesce(
  (SELECT max(ended_at) FROM runs WHERE submission = :submission AND array_index = :array_index), :submitted_at)`;

/** The ledger's SQL. Its rows stand alone, so that they outlive the pruning of their jobs. */
export class RunStore {
  private readonly sql;
  /** By the id before each whole stretch of rows, which never change: the time that its runs span. */
  private readonly spans = new Map<number, Period>();

  constructor(database: Database) {
    this.sql = prepareOnce(database);
  }

  add(row: RunRow): void {
    this.sql(
      `INSERT INTO runs VALUES (NULL, :submission, :array_index, :name, :queue, :user, :priority, :time_limit,
         :resources, :replicas, :submitted_at, ${QUEUED_AT}, :started_at, :ended_at, :state, :exit_code, :note,
         :preempted_by, :gpu_idle_seconds, :strayed)`,
    ).run(row);
  }

  lastId(): number {
    return this.sql("SELECT coalesce(max(id), 0) FROM runs").pluck().get() as number;
  }

  ranAfter(job: Job, time: number): boolean {
    const query = this.sql("SELECT 1 FROM runs WHERE submission = ? AND array_index = ? AND ended_at > ?");
    return query.get(job.template.id, job.index ?? NOT_IN_ARRAY, time) !== undefined;
  }

  /** In submission order. */
  *scan(since: number): Generator<RunRecord[]> {
    const later = "FROM runs WHERE (submission, array_index, id) > (?, ?, ?)";
    const order = "ORDER BY submission, array_index, id";
    const batchEnd = this.sql(
      `SELECT submission, array_index, id ${later} ${order} LIMIT 1 OFFSET ${BATCH}`,
    ).raw();
    const read = this.sql(
      `SELECT * ${later} AND (submission, array_index, id) <= (?, ?, ?) AND ended_at >= ? ${order}`,
    );
    for (let after: unknown = [0, 0, 0]; after !== undefined; ) {
      const through = batchEnd.get(after);
      const rows = read.all(after, through ?? [Number.MAX_SAFE_INTEGER, 0, 0], since);
      yield (rows as (RunRow & { queued_at: number })[]).map((row) => toRecord(row, row.queued_at));
      after = through;
    }
  }

  /** Adds the runs up to `lastId`. A job counts at its first run within the period. */
  *addUse(tally: Tally, period: Period, lastId: number): Steps {
    const sum = this.sql(
      `SELECT user, queue, resources, count(*) FILTER (WHERE queued_at <= max(submitted_at, :since)) AS jobs,
         sum(replicas * (min(ended_at, :until) - max(started_at, :since))) AS seconds,
         total(gpu_idle_seconds * (min(ended_at, :until) - max(started_at, :since)) / (ended_at - started_at))
           AS gpuIdleSeconds,
         sum(strayed) AS strayRuns
       FROM runs WHERE id > :after AND id <= :through AND ended_at > :since AND started_at < :until
       GROUP BY user, queue, resources`,
    );
    for (let after = 0; after < lastId; after += STRETCH) {
      const through = Math.min(lastId, after + STRETCH);
      const { since, until } = through < lastId ? this.spanOfStretch(after) : period;
      const sums = since < period.until && until > period.since ? sum.all({ ...period, after, through }) : [];
      for (const row of sums as (RunRow & GpuWaste & { jobs: number; seconds: number })[]) {
        tally.add(row, row.jobs, JSON.parse(row.resources), row.seconds);
        yield;
      }
      yield;
    }
  }

  private spanOfStretch(after: number): Period {
    const read = this.sql(
      "SELECT min(started_at) AS since, max(ended_at) AS until FROM runs WHERE id > ? AND id <= ?",
    );
    const span = this.spans.get(after) ?? (read.get(after, after + STRETCH) as Period);
    this.spans.set(after, span);
    return span;
  }

  /** For the engine. Runs that are alike, and within a tenth as old and a half as long, come as one. */
  pastUse(since: number, now: number): PastUse[] {
    const rows = this.sql(
      `SELECT user, queue, resources, sum(replicas) AS count, sum(replicas * started_at) / sum(replicas) AS "from",
         sum(replicas * ended_at) / sum(replicas) AS until
       FROM runs WHERE ended_at > :since AND ended_at > started_at
       GROUP BY user, queue, resources, floor(8 * log2(max(1, :now - ended_at))), floor(2 * log2(ended_at - started_at))`,
    ).all({ since, now }) as (Pick<RunRow, "user" | "queue" | "resources"> &
      Record<"count" | "from" | "until", number>)[];
    return rows.map(({ resources, count, ...run }) => ({
      ...run,
      resources: addScaled({}, JSON.parse(resources), count),
    }));
  }

  addTotals(tally: Tally): void {
    const rows = this.sql("SELECT * FROM use_totals").all();
    for (const row of rows as { user: string; queue: string; resource: string; seconds: number }[]) {
      tally.add(row, 0, { [row.resource]: row.seconds });
    }
  }
}

/** Taken at once, since the job may be on its next run by the time that it is stored. */
export function toRunRow(job: Job, end: RunEnd) {
  const { template, startedAt = end.at } = job;
  return {
    submission: template.id,
    array_index: job.index ?? NOT_IN_ARRAY,
    name: template.name,
    queue: job.queue,
    user: template.user,
    priority: job.priority,
    time_limit: job.limit ?? null,
    resources: JSON.stringify(template.resources),
    replicas: template.replicas,
    submitted_at: template.submittedAt,
    started_at: startedAt,
    ended_at: Math.max(startedAt, end.at),
    state: end.state,
    exit_code: end.exitCode ?? null,
    note: end.note ?? null,
    preempted_by: end.by ?? null,
    gpu_idle_seconds: job.run?.use?.gpuIdleSeconds ?? 0,
    strayed: Number(job.run?.use?.strayGpus !== undefined),
  };
}

function toRecord(row: RunRow, queuedAt: number): RunRecord {
  const index = row.array_index === NOT_IN_ARRAY ? undefined : row.array_index;
  return {
    id: formatJobId(row.submission, index),
    name: row.name,
    queue: row.queue,
    user: row.user,
    state: row.state,
    priority: row.priority,
    submittedAt: row.submitted_at,
    queuedAt,
    startedAt: row.started_at,
    finishedAt: row.ended_at,
    exitCode: row.exit_code ?? undefined,
    resources: JSON.parse(row.resources),
    replicas: row.replicas,
    limit: row.time_limit ?? undefined,
    array: index === undefined ? undefined : { id: String(row.submission), index },
    note: row.note ?? undefined,
    preemptedBy: row.preempted_by ?? undefined,
  };
}
