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
  `,
];
