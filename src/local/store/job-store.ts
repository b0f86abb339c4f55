import { createHash } from "node:crypto";
import type { Database, Statement } from "better-sqlite3";
import type { JobEvent, JobQuery, Submission } from "../../backend/backend.js";
import type { Recipe, Script } from "../../backend/job-options.js";
import { searchWords } from "../../backend/job-search.js";
import type { Steps } from "../../backend/steps.js";
import { type Job, parseJobId, searchText, type Template } from "../jobs/job.js";
import { NOT_IN_ARRAY, SELECT_JOBS, toJobRow, toJobs, toTemplate, toTemplateRow } from "./rows.js";
import { RunStore } from "./run-store.js";
import { prepareOnce } from "./statements.js";

export type Program = Pick<Submission, "command" | "cwd" | "env" | "umask" | keyof Recipe>;

interface RecipeRow {
  readonly command: string;
  readonly cwd: string;
  readonly recipe: string | null;
}

type Key = readonly [submission: number, index: number];

/** A scan counts in stretches of this many jobs, and reads this many of them at a time. */
const STRETCH_JOBS = 4000;
const BATCH_JOBS = 250;

const LARGE_CHANGE_ROWS = 20_000;
/** SQLite's own default. */
const CHECKPOINT_PAGES = 1000;

const JOB_ID = "(submission || iif(array_index < 0, '', '_' || array_index))";

/** As `hasWords`, for the word in this place. */
function hasWord(place: number): string {
  const [text, id] = [`:text${place}`, `:id${place}`];
  return `(instr(search_text, ${text}) OR
    iif(${id} IS NULL, instr(${JOB_ID}, ${text}), ${id} IN (${JOB_ID}, CAST(submission AS TEXT))))`;
}

/** All the SQL about jobs. */
export class JobStore {
  readonly runs: RunStore;
  private readonly sql: (text: string) => Statement;

  constructor(private readonly database: Database) {
    this.sql = prepareOnce(database);
    this.runs = new RunStore(database);
  }

  /** Everything that `write` does is on disk when this returns, or nothing is and it throws. */
  *transaction<T>(write: Steps<T>): Steps<T> {
    this.sql("BEGIN IMMEDIATE").run();
    try {
      const before = this.rowsWritten();
      const result = yield* write;
      this.commit(this.rowsWritten() - before > LARGE_CHANGE_ROWS);
      return result;
    } finally {
      if (this.database.inTransaction) this.sql("ROLLBACK").run();
    }
  }

  /** A large change leaves the copying of its write-ahead log to the next commit, which halves the longest pause. */
  private commit(isLarge: boolean): void {
    if (isLarge) this.database.pragma("wal_autocheckpoint = 0");
    try {
      this.sql("COMMIT").run();
    } finally {
      if (isLarge) this.database.pragma(`wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
    }
  }

  private rowsWritten(): number {
    return this.sql("SELECT total_changes()").pluck().get() as number;
  }

  /** Writes about as much as a submission does, and takes it back, to learn whether there is room again. */
  probe(): void {
    this.sql("INSERT INTO environments VALUES ('probe', hex(zeroblob(32768)))").run();
    this.sql("DELETE FROM environments WHERE hash = 'probe'").run();
  }

  addSubmission(draft: Omit<Template, "id">, program: Program): Template {
    const { command, cwd, env, umask, script } = program;
    const recipe = JSON.stringify({ log: program.log, variables: program.variables });
    const variables = JSON.stringify(env);
    const environment = createHash("sha256").update(variables).digest("base64url");
    this.sql("INSERT OR IGNORE INTO environments VALUES (?, ?)").run(environment, variables);
    const row = toTemplateRow(draft);
    const { lastInsertRowid } = this.sql(
      `INSERT INTO submissions VALUES (NULL, :name, :queue, :user, :search_text, :submitted_at, :resources,
         :replicas, :time_limit, :retries, :max_running, :after, :may_preempt, :environment, :cwd, :umask,
         :command, :conduct, :recipe)`,
    ).run({
      ...row,
      search_text: searchText(draft),
      environment,
      cwd,
      umask,
      command: JSON.stringify(command),
      recipe: recipe === "{}" ? null : recipe,
    });
    if (script)
      this.sql("INSERT INTO scripts VALUES (?, ?, ?)").run(lastInsertRowid, script.word, script.base64);
    return toTemplate(Number(lastInsertRowid), row);
  }

  addLastArgument({ template, index }: Job, argument: string): void {
    this.sql("INSERT INTO last_arguments VALUES (?, ?, ?)").run(template.id, index, argument);
  }

  save(job: Job): void {
    this.sql(
      `INSERT OR REPLACE INTO jobs VALUES (:submission, :array_index, :state, :priority, :held, :retries_used,
         :started_at, :finished_at, :exit_code, :note, :preempted_by, :run, :own_queue, :own_limit, :requeued_at)`,
    ).run(toJobRow(job));
  }

  addEvent(job: Job, event: JobEvent): void {
    this.sql(
      `INSERT INTO events SELECT :submission, :index, coalesce(max(number), 0) + 1, :at, :kind, :message
       FROM events WHERE submission = :submission AND array_index = :index`,
    ).run({ submission: job.template.id, index: job.index ?? NOT_IN_ARRAY, ...event });
  }

  lastId(): number {
    return Number(this.sql("SELECT seq FROM sqlite_sequence WHERE name = 'submissions'").pluck().get() ?? 0);
  }

  /** Later submissions get higher ids than this one. */
  skipIdsThrough(id: number): void {
    if (id <= this.lastId()) return;
    this.database.transaction(() => {
      this.sql("DELETE FROM sqlite_sequence WHERE name = 'submissions'").run();
      this.sql("INSERT INTO sqlite_sequence VALUES ('submissions', CAST(? AS INTEGER))").run(id);
    })();
  }

  /** The unfinished jobs and the rest of their arrays, in submission order. */
  ofUnfinishedSubmissions(): Job[] {
    const unfinished = "SELECT submission FROM jobs WHERE state != 'succeeded' AND finished_at IS NULL";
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

  get(submission: number, index: number): Job | undefined {
    return toJobs(
      this.sql(`${SELECT_JOBS} WHERE submission = ? AND array_index = ?`).all(submission, index),
    )[0];
  }

  first(submission: number): Job | undefined {
    return toJobs(
      this.sql(`${SELECT_JOBS} WHERE submission = ? ORDER BY array_index LIMIT 1`).all(submission),
    )[0];
  }

  firstNotSucceeded(submission: number, afterIndex: number): Job | undefined {
    const index = this.sql(
      `SELECT min(array_index) FROM jobs INDEXED BY jobs_not_succeeded
       WHERE submission = ? AND array_index > ? AND state != 'succeeded'`,
    )
      .pluck()
      .get(submission, afterIndex) as number | null;
    return index === null ? undefined : this.get(submission, index);
  }

  /** See `Backend.scanJobs`. No statement stays open between batches, so the database may be written meanwhile. */
  *scan(query: JobQuery, submission?: number): Generator<Job[], number> {
    const { offset = 0, limit = Infinity, newestFirst } = query;
    const words = searchWords(query.search);
    const except = parseJobId(query.except ?? "");
    const bySubmission = [
      query.queues && "coalesce(own_queue, queue) IN (SELECT value FROM json_each(:queues))",
      query.user !== undefined && "user = :user",
      ...words.map((_, place) => hasWord(place)),
      except && "(submission != :exceptSubmission OR array_index != coalesce(:exceptIndex, array_index))",
    ].filter(Boolean);
    const byState = query.states ? "state IN (SELECT value FROM json_each(:states))" : "true";
    const byEnd = query.since === undefined ? "true" : "(finished_at IS NULL OR finished_at >= :since)";
    const tables =
      bySubmission.length > 0 ? "jobs CROSS JOIN submissions ON submissions.id = submission" : "jobs";
    const [beyond, upTo, direction] = newestFirst ? ["<", ">=", "DESC"] : [">", "<=", "ASC"];
    const inRange = `(submission, array_index) ${beyond} (?, ?) AND (submission, array_index) ${upTo} (?, ?)`;
    const where = `WHERE ${[inRange, byState, byEnd, ...bySubmission].join(" AND ")}`;
    const order = `ORDER BY submission ${direction}, array_index ${direction}`;
    const values = {
      queues: JSON.stringify([...(query.queues ?? [])]),
      user: query.user,
      since: query.since,
      ...Object.fromEntries(words.map(({ text }, place) => [`text${place}`, text])),
      ...Object.fromEntries(words.map(({ id }, place) => [`id${place}`, id ?? null])),
      exceptSubmission: except?.submission,
      exceptIndex: except?.index ?? null,
      states: JSON.stringify(query.states),
    };
    const stretchEnd = this.sql(
      `SELECT submission, array_index FROM jobs WHERE ${inRange} ${order} LIMIT 1 OFFSET ${STRETCH_JOBS}`,
    ).raw();
    const count = this.sql(`SELECT count(*) FROM ${tables} ${where}`).pluck();
    const read = this.sql(`${SELECT_JOBS} ${where} ${order} LIMIT ? OFFSET ?`);

    const lowest: Key = [submission ?? 0, NOT_IN_ARRAY - 1];
    const highest: Key = [submission ?? Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];
    const last = newestFirst ? lowest : highest;
    let from = newestFirst ? highest : lowest;
    let total = 0;
    let wanted = limit;
    while (from !== last) {
      const to = (stretchEnd.get(...from, ...last) as Key | undefined) ?? last;
      const found = count.get(...from, ...to, values) as number;
      let skip = Math.max(0, offset - total);
      while (wanted > 0 && skip < found) {
        const jobs = toJobs(read.all(...from, ...to, Math.min(wanted, BATCH_JOBS), skip, values));
        const final = jobs.at(-1);
        if (final === undefined) break;
        [from, skip] = [[final.template.id, final.index ?? NOT_IN_ARRAY], 0];
        wanted -= jobs.length;
        yield jobs;
      }
      total += found;
      from = to;
      yield [];
    }
    return total;
  }

  events(job: Job): JobEvent[] {
    return this.sql(
      "SELECT at, kind, message FROM events WHERE submission = ? AND array_index = ? ORDER BY number",
    ).all(job.template.id, job.index ?? NOT_IN_ARRAY) as JobEvent[];
  }

  countStarts(job: Job): number {
    return this.sql(
      "SELECT count(*) FROM events WHERE submission = ? AND array_index = ? AND kind = 'started'",
    )
      .pluck()
      .get(job.template.id, job.index ?? NOT_IN_ARRAY) as number;
  }

  /** What is kept of a program after its end, but for its script. */
  recipe(submission: number): Omit<Program, "env" | "umask" | "script"> {
    const { command, cwd, recipe } = this.sql(
      "SELECT command, cwd, recipe FROM submissions WHERE id = ?",
    ).get(submission) as RecipeRow;
    return { command: JSON.parse(command), cwd, ...JSON.parse(recipe ?? "{}") };
  }

  script(submission: number): Script | undefined {
    return this.sql("SELECT word, base64 FROM scripts WHERE submission = ?").get(submission) as
      | Script
      | undefined;
  }

  scriptWord(submission: number): number | undefined {
    return this.sql("SELECT word FROM scripts WHERE submission = ?").pluck().get(submission) as
      | number
      | undefined;
  }

  lastArgument({ template, index = NOT_IN_ARRAY }: Job): string | undefined {
    return this.sql("SELECT argument FROM last_arguments WHERE submission = ? AND array_index = ?")
      .pluck()
      .get(template.id, index) as string | undefined;
  }

  /** Only for a submission with an unfinished job. */
  program(submission: number): Program {
    const { umask, variables } = this.sql(
      "SELECT umask, variables FROM submissions JOIN environments ON hash = environment WHERE id = ?",
    ).get(submission) as { umask: number | null; variables: string };
    return {
      ...this.recipe(submission),
      script: this.script(submission),
      umask: umask ?? undefined,
      env: JSON.parse(variables),
    };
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

  *deleteSubmissions(ids: readonly number[]): Steps {
    for (const id of ids) {
      for (const table of ["events", "last_arguments", "jobs"]) {
        const remove = this.sql(`DELETE FROM ${table} WHERE submission = ? LIMIT ${STRETCH_JOBS}`);
        while (remove.run(id).changes === STRETCH_JOBS) yield;
      }
      this.sql("DELETE FROM submissions WHERE id = ?").run(id);
      yield;
    }
  }

  /** Of those that no submission in `unfinished` has. */
  *unusedEnvironments(unfinished: Iterable<number>): Steps<Set<string>> {
    const unused = new Set(this.sql("SELECT hash FROM environments").pluck().all() as string[]);
    for (const id of unfinished) {
      if (unused.size === 0) break;
      unused.delete(this.sql("SELECT environment FROM submissions WHERE id = ?").pluck().get(id) as string);
      yield;
    }
    return unused;
  }

  *deleteEnvironments(hashes: Iterable<string>): Steps {
    for (const hash of hashes) {
      this.sql("DELETE FROM environments WHERE hash = ?").run(hash);
      yield;
    }
  }

  /** What was deleted goes from the write-ahead log too, unless a backup is reading that. */
  emptyWriteAheadLog(): void {
    this.database.pragma("wal_checkpoint(TRUNCATE)");
  }
}
