/** "HWAY": marks the file as Headway's. */
export const APPLICATION_ID = 0x48574159;

/**
 * Step N takes a database from schema version N to N + 1, and SQLite's `user_version` says how many have been
 * applied. Add a step for every change. Never edit one that has been released.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE queues (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;
  CREATE TABLE priority_classes (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;

  CREATE TABLE users (
    name TEXT PRIMARY KEY,
    admin INTEGER NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_at REAL NOT NULL
  ) STRICT;

  -- Shared by submissions from the same shell, and deleted once no unfinished job needs it.
  CREATE TABLE environments (hash TEXT PRIMARY KEY, variables TEXT NOT NULL) STRICT;

  -- AUTOINCREMENT, so that an id is never given out again after its row was pruned.
  CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    queue TEXT NOT NULL,
    user TEXT NOT NULL,
    search_text TEXT NOT NULL,
    submitted_at REAL NOT NULL,
    resources TEXT NOT NULL,
    replicas INTEGER NOT NULL,
    time_limit REAL,
    retries INTEGER NOT NULL,
    max_running INTEGER,
    after TEXT NOT NULL,
    may_preempt INTEGER NOT NULL,
    environment TEXT NOT NULL,
    cwd TEXT NOT NULL,
    umask INTEGER,
    command TEXT NOT NULL
  ) STRICT;

  CREATE TABLE jobs (
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    array_index INTEGER NOT NULL, -- -1 outside an array
    state TEXT NOT NULL,
    priority INTEGER NOT NULL,
    held INTEGER NOT NULL,
    retries_used INTEGER NOT NULL,
    started_at REAL,
    finished_at REAL,
    exit_code INTEGER,
    note TEXT,
    preempted_by TEXT,
    run TEXT,
    PRIMARY KEY (submission, array_index)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX jobs_by_finish ON jobs (finished_at) WHERE finished_at IS NOT NULL;

  CREATE TABLE events (
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    array_index INTEGER NOT NULL,
    number INTEGER NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    message TEXT NOT NULL,
    PRIMARY KEY (submission, array_index, number)
  ) STRICT, WITHOUT ROWID;
  `,
  `
  -- Tells how a large array has ended, without reading it.
  CREATE INDEX jobs_not_succeeded ON jobs (submission, array_index) WHERE state != 'succeeded';

  -- Each is NULL while it is as submitted. A limit of -1 is none.
  ALTER TABLE jobs ADD own_queue TEXT;
  ALTER TABLE jobs ADD own_limit REAL;
  ALTER TABLE jobs ADD requeued_at REAL;

  ALTER TABLE submissions ADD conduct TEXT;
  ALTER TABLE submissions ADD recipe TEXT;
  CREATE TABLE scripts (
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    word INTEGER NOT NULL,
    base64 TEXT NOT NULL
  ) STRICT;
  CREATE TABLE last_arguments (
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    array_index INTEGER NOT NULL,
    argument TEXT NOT NULL,
    PRIMARY KEY (submission, array_index)
  ) STRICT, WITHOUT ROWID;

  -- The ledger: every run that has ended. It refers to nothing, so that it outlives pruning.
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    submission INTEGER NOT NULL,
    array_index INTEGER NOT NULL,
    name TEXT NOT NULL,
    queue TEXT NOT NULL,
    user TEXT NOT NULL,
    priority INTEGER NOT NULL,
    time_limit REAL,
    resources TEXT NOT NULL,
    replicas INTEGER NOT NULL,
    submitted_at REAL NOT NULL,
    queued_at REAL NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL NOT NULL,
    state TEXT NOT NULL,
    exit_code INTEGER,
    note TEXT,
    preempted_by TEXT,
    gpu_idle_seconds REAL NOT NULL DEFAULT 0,
    strayed INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX runs_by_job ON runs (submission, array_index);

  CREATE TABLE use_totals (
    user TEXT NOT NULL,
    queue TEXT NOT NULL,
    resource TEXT NOT NULL,
    seconds REAL NOT NULL,
    PRIMARY KEY (user, queue, resource)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER add_to_totals AFTER INSERT ON runs BEGIN
    INSERT INTO use_totals
    SELECT new.user, new.queue, key, value * new.replicas * (new.ended_at - new.started_at)
    FROM json_each(new.resources) WHERE true
    ON CONFLICT DO UPDATE SET seconds = seconds + excluded.seconds;
  END;

  -- A job's row has its last run. Only its events tell of the runs before that, and their words of how each ended.
  INSERT INTO runs (submission, array_index, name, queue, user, priority, time_limit, resources, replicas,
    submitted_at, queued_at, started_at, ended_at, state, exit_code, note, preempted_by)
  WITH attempts AS (
    SELECT submission, array_index, number, at AS ended_at, message AS note,
      (SELECT max(at) FROM events AS earlier
       WHERE (earlier.submission, earlier.array_index) = (events.submission, events.array_index)
         AND earlier.number < events.number AND earlier.kind = 'started') AS started_at,
      CASE WHEN kind = 'preempted' THEN kind
        WHEN message LIKE '%exit code%' OR message LIKE '%could not be started%' THEN 'failed'
        ELSE 'lost' END AS state,
      iif(kind = 'retrying' AND instr(message, 'exit code '),
        CAST(substr(message, instr(message, 'exit code ') + 10) AS INTEGER), NULL) AS exit_code,
      iif(kind = 'preempted', substr(message, 25, instr(message, ' (') - 25), NULL) AS preempted_by
    FROM events WHERE kind IN ('preempted', 'retrying')
    UNION ALL
    SELECT submission, array_index, 1e18, finished_at, note, started_at, state, exit_code, NULL
    FROM jobs WHERE finished_at IS NOT NULL
  )
  SELECT submission, array_index, name, queue, user, priority, time_limit, resources, replicas, submitted_at,
    coalesce(lag(ended_at) OVER (PARTITION BY submission, array_index ORDER BY number), submitted_at),
    attempts.started_at, max(ended_at, attempts.started_at), attempts.state, attempts.exit_code, attempts.note,
    attempts.preempted_by
  FROM attempts JOIN jobs USING (submission, array_index) JOIN submissions ON submissions.id = submission
  WHERE attempts.started_at IS NOT NULL ORDER BY submission, array_index, number;

  -- By UUID, or by number where there is none.
  CREATE TABLE drained_gpus (name TEXT PRIMARY KEY) STRICT;
  `,
];
