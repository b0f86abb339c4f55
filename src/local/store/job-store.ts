import { createHash } from "node:crypto";
import type { Database, Statement } from "better-sqlite3";
import type { JobEvent, JobQuery, Submission } from "../../backend/backend.js";
import { type Job, searchText, type Template } from "../jobs/job.js";
import { NOT_IN_ARRAY, SELECT_JOBS, toJobRow, toJobs, toTemplate, toTemplateRow } from "./rows.js";

export type Program = Pick<Submission, "command" | "cwd" | "env" | "umask">;

interface ProgramRow {
  readonly command: string;
  readonly cwd: string;
  readonly umask: number | null;
  readonly variables: string;
}

/** All the SQL about jobs. */
export class JobStore {
  private readonly statements = new Map<string, Statement>();

  constructor(private readonly database: Database) {}

  /** Everything that `write` does is on disk when this returns, or nothing is and it throws. */
  transaction<T>(write: () => T): T {
    this.sql("BEGIN IMMEDIATE").run();
    try {
      const result = write();
      this.sql("COMMIT").run();
      return result;
    } finally {
      if (this.database.inTransaction) this.sql("ROLLBACK").run();
    }
  }

  /** Writes about as much as a submission does, and takes it back, to learn whether there is room again. */
  probe(): void {
    this.sql("INSERT INTO environments VALUES ('probe', hex(zeroblob(32768)))").run();
    this.sql("DELETE FROM environments WHERE hash = 'probe'").run();
  }

  addSubmission(draft: Omit<Template, "id">, { command, cwd, env, umask }: Program): Template {
    const variables = JSON.stringify(env);
    const environment = createHash("sha256").update(variables).digest("base64url");
    this.sql("INSERT OR IGNORE INTO environments VALUES (?, ?)").run(environment, variables);
    const row = toTemplateRow(draft);
    const { lastInsertRowid } = this.sql(
      `INSERT INTO submissions VALUES (NULL, :name, :queue, :user, :search_text, :submitted_at, :resources,
         :replicas, :time_limit, :retries, :max_running, :after, :may_preempt, :environment, :cwd, :umask,
         :command)`,
    ).run({
      ...row,
      search_text: searchText(draft),
      environment,
      cwd,
      umask,
      command: JSON.stringify(command),
    });
    return toTemplate(Number(lastInsertRowid), row);
  }

  save(job: Job): void {
    this.sql(
      `INSERT OR REPLACE INTO jobs VALUES (:submission, :array_index, :state, :priority, :held, :retries_used,
         :started_at, :finished_at, :exit_code, :note, :preempted_by, :run)`,
    ).run(toJobRow(job));
  }

  addEvent(job: Job, event: JobEvent): void {
    this.sql(
      `INSERT INTO events SELECT :submission, :index, coalesce(max(number), 0) + 1, :at, :kind, :message
       FROM events WHERE submission = :submission AND array_index = :index`,
    ).run({ submission: job.template.id, index: job.index ?? NOT_IN_ARRAY, ...event });
  }

  /** Later submissions get higher ids than this one. */
  skipIdsThrough(id: number): void {
    const last = this.sql("SELECT seq FROM sqlite_sequence WHERE name = 'submissions'").pluck().get();
    if (id <= Number(last ?? 0)) return;
    this.transaction(() => {
      this.sql("DELETE FROM sqlite_sequence WHERE name = 'submissions'").run();
      this.sql("INSERT INTO sqlite_sequence VALUES ('submissions', CAST(? AS INTEGER))").run(id);
    });
  }

  /** The unfinished jobs and the rest of their arrays, in submission order. */
  ofUnfinishedSubmissions(): Job[] {
    const unfinished = "SELECT submission FROM jobs WHERE finished_at IS NULL";
    return toJobs(
      this.sql(
        `${SELECT_JOBS} WHERE submission IN (${unfinished}) ORDER BY submission, array_index`,
      ).iterate(),
    );
  }

  /** Oldest first. */
  lastFinished(count: number): Job[] {
    const query = `${SELECT_JOBS} WHERE finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT ?`;
    return toJobs(this.sql(query).iterate(count)).reverse();
  }

  /** One job of an array, or without `index`, all the jobs of a submission. */
  find(submission: number, index?: number): Job[] {
    return toJobs(
      index === undefined
        ? this.sql(`${SELECT_JOBS} WHERE submission = ? ORDER BY array_index`).iterate(submission)
        : this.sql(`${SELECT_JOBS} WHERE submission = ? AND array_index = ?`).iterate(submission, index),
    );
  }

  list(query: JobQuery): { jobs: Job[]; total: number } {
    const bySubmission = [
      query.queues && "queue IN (SELECT value FROM json_each(:queues))",
      query.user !== undefined && "user = :user",
      query.search &&
        `(instr(search_text, :search) OR
          instr(submission || iif(array_index < 0, '', '_' || array_index), :search))`,
    ].filter(Boolean);
    const byState = query.states ? "state IN (SELECT value FROM json_each(:states))" : "true";
    const where = [byState, ...bySubmission].join(" AND ");
    const tables = bySubmission.length > 0 ? "jobs JOIN submissions ON submissions.id = submission" : "jobs";
    const direction = query.newestFirst ? "DESC" : "ASC";
    const order = `ORDER BY submission ${direction}, array_index ${direction}`;
    const values = {
      queues: JSON.stringify([...(query.queues ?? [])]),
      user: query.user,
      search: query.search?.toLowerCase(),
      states: JSON.stringify(query.states),
      limit: query.limit ?? -1,
      offset: query.offset ?? 0,
    };
    // The page is cut before the join, so that skipped rows cost little.
    const page = `SELECT submission, array_index FROM ${tables} WHERE ${where} ${order}
      LIMIT :limit OFFSET :offset`;
    return {
      jobs: toJobs(
        this.sql(`${SELECT_JOBS} WHERE (submission, array_index) IN (${page}) ${order}`).iterate(values),
      ),
      total: this.sql(`SELECT count(*) FROM ${tables} WHERE ${where}`).pluck().get(values) as number,
    };
  }

  events(job: Job): JobEvent[] {
    return this.sql(
      "SELECT at, kind, message FROM events WHERE submission = ? AND array_index = ? ORDER BY number",
    ).all(job.template.id, job.index ?? NOT_IN_ARRAY) as JobEvent[];
  }

  command(submission: number): string[] | undefined {
    const command = this.sql("SELECT command FROM submissions WHERE id = ?").pluck().get(submission);
    return command === undefined ? undefined : JSON.parse(command as string);
  }

  /** Only for a submission with an unfinished job. */
  program(submission: number): Program {
    const { command, cwd, umask, variables } = this.sql(
      `SELECT command, cwd, umask, variables FROM submissions JOIN environments ON hash = environment
       WHERE id = ?`,
    ).get(submission) as ProgramRow;
    return { command: JSON.parse(command), cwd, umask: umask ?? undefined, env: JSON.parse(variables) };
  }

  /** When the job finished that has `count` more recent ones after it. */
  finishTimeBehind(count: number): number | undefined {
    return this.sql(
      "SELECT finished_at FROM jobs WHERE finished_at IS NOT NULL ORDER BY finished_at DESC LIMIT 1 OFFSET ?",
    )
      .pluck()
      .get(count) as number | undefined;
  }

  /** The submissions of which every job had finished by then. */
  finishedBy(time: number, limit: number): number[] {
    return this.sql(
      `SELECT submission FROM (SELECT DISTINCT submission FROM jobs WHERE finished_at <= :time) AS old
       WHERE NOT EXISTS (
         SELECT 1 FROM jobs WHERE submission = old.submission AND (finished_at IS NULL OR finished_at > :time))
       LIMIT :limit`,
    )
      .pluck()
      .all({ time, limit }) as number[];
  }

  deleteSubmission(id: number): void {
    this.sql("DELETE FROM submissions WHERE id = ?").run(id);
  }

  /** They may hold secrets, so their copies in the write-ahead log go too, unless a backup is reading that. */
  eraseUnusedEnvironments(): void {
    const { changes } = this.sql(
      `DELETE FROM environments WHERE hash NOT IN (
         SELECT environment FROM jobs JOIN submissions ON submissions.id = submission WHERE finished_at IS NULL)`,
    ).run();
    if (changes > 0) this.database.pragma("wal_checkpoint(TRUNCATE)");
  }

  private sql(text: string): Statement {
    let statement = this.statements.get(text);
    if (statement === undefined) {
      statement = this.database.prepare(text);
      this.statements.set(text, statement);
    }
    return statement;
  }
}
