import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  statfsSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import { HeadwayError } from "../../backend/errors.js";
import { APPLICATION_ID, MIGRATIONS } from "./schema.js";

/** Long enough for a server that was just killed to be gone. */
const LOCK_WAIT_MS = 500;
/** The whole server stands still while SQLite waits for another program's lock. */
const BUSY_WAIT_MS = 100;
/** Less than this is too little to open a database: the index of its write-ahead log alone takes 32 KiB. */
const NEARLY_FULL_BYTES = 256 * 1024;

/**
 * Keeps other servers out until the returned function is called or this process dies. Node has no file locks, so
 * this borrows SQLite's, on a file of its own: the database stays open to backups.
 */
export function lockState(
  path: string,
  advice = "Stop it, or give this one its own HEADWAY_HOME.",
): () => void {
  let lock: Database | undefined;
  try {
    if (!existsSync(path)) writeFileSync(path, "", { mode: 0o600, flag: "a" });
    lock = new Sqlite(path, { timeout: LOCK_WAIT_MS });
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return lock.close.bind(lock);
  } catch (error) {
    lock?.close();
    if (codeOf(error) !== "SQLITE_BUSY") throw cannotUse(path, error);
    throw new HeadwayError(
      "conflict",
      `Another Headway server is already running on ${dirname(path)}. ${advice}`,
    );
  }
}

/** Opens the database, creating or migrating it. One that is damaged or too new is refused and left as it is. */
export function openDatabase(path: string, migrations: readonly string[] = MIGRATIONS): Database {
  let database: Database | undefined;
  try {
    if (!existsSync(path)) create(path);
    inspect(path, migrations.length);
    database = new Sqlite(path, { fileMustExist: true });
    database.pragma("journal_mode = WAL");
    // With less than FULL, a power cut can undo commits that were acknowledged.
    database.pragma("synchronous = FULL");
    database.pragma("foreign_keys = ON");
    // Deleted environments may have held secrets.
    database.pragma("secure_delete = ON");
    // With a small cache, a large change is written as it is made, and not all at its commit.
    database.pragma("cache_size = -4000");
    database.pragma(`journal_size_limit = ${16 * 1024 * 1024}`);
    migrate(database, migrations);
    database.pragma(`busy_timeout = ${BUSY_WAIT_MS}`);
    return database;
  } catch (error) {
    database?.close();
    if (error instanceof HeadwayError) throw error;
    const isDamage = /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
    throw isDamage ? damaged(path, (error as Error).message) : cannotUse(path, error);
  }
}

/** The error for a change that could not be stored. Anything but a database's failure is a bug, and is rethrown. */
export function storageFailure(error: unknown): HeadwayError {
  if (!(error instanceof Sqlite.SqliteError)) throw error;
  return new HeadwayError("unavailable", describeWriteFailure(error), { cause: error });
}

function describeWriteFailure({ code, message }: { code: string; message: string }): string {
  if (code === "SQLITE_FULL") return "The server's disk is full.";
  if (code.startsWith("SQLITE_BUSY")) return "Another program has locked the server's database.";
  // A quota that is used up, and a full disk found at a sync, are reported as I/O errors.
  const guess = code.startsWith("SQLITE_IOERR") ? "; its disk may be full" : "";
  return `The server cannot write to its database (${message})${guess}.`;
}

/** The file appears whole or not at all, so an empty one is known to be damage rather than a fresh start. */
function create(path: string): void {
  const draft = `${path}.new`;
  for (const leftover of [draft, `${draft}-journal`, `${path}-wal`, `${path}-shm`]) {
    rmSync(leftover, { force: true });
  }
  writeFileSync(draft, "", { mode: 0o600 });
  new Sqlite(draft).exec(`PRAGMA application_id = ${APPLICATION_ID}`).close();
  renameSync(draft, path);
  syncToDisk(dirname(path));
}

/** A file, or a folder's list of names. */
export function syncToDisk(path: string): void {
  const descriptor = openSync(path, "r");
  fsyncSync(descriptor);
  closeSync(descriptor);
}

/** Read-only, because even closing a writable connection copies the write-ahead log into the file. */
function inspect(path: string, knownVersion: number): void {
  // A crash during the switch to a write-ahead log leaves a journal, which only a writer can roll back.
  const database = new Sqlite(path, { readonly: !existsSync(`${path}-journal`) });
  try {
    const ask = (pragma: string): unknown => database.pragma(pragma, { simple: true });
    const version = ask("user_version") as number;
    if (version > knownVersion) {
      throw new HeadwayError(
        "unavailable",
        `The database ${path} was written by a newer Headway: its schema version is ${version}, and this ` +
          `release knows ${knownVersion}. It was not changed. Upgrade Headway, or restore an older backup.`,
      );
    }
    if (ask("application_id") !== APPLICATION_ID) throw damaged(path, "it is empty or not Headway's");
    const verdict = String(ask("integrity_check(1)"));
    if (verdict !== "ok") throw damaged(path, verdict.split("\n").at(-1) ?? verdict);
  } finally {
    database.close();
  }
}

function migrate(database: Database, migrations: readonly string[]): void {
  const version = database.pragma("user_version", { simple: true }) as number;
  if (version === migrations.length) return;
  database.transaction(() => {
    for (const step of migrations.slice(version)) database.exec(step);
    database.pragma(`user_version = ${migrations.length}`);
  })();
}

function damaged(path: string, detail: string): HeadwayError {
  return new HeadwayError(
    "unavailable",
    `The database ${path} is damaged (${detail}). It was not changed. ` +
      "Use 'headway restore', or move it and its -wal file away to start with no jobs and queues.",
  );
}

function cannotUse(path: string, error: unknown): HeadwayError {
  const cause = isNearlyFull(dirname(path)) ? "its disk is full" : (error as Error).message;
  return new HeadwayError("unavailable", `Cannot use ${path}: ${cause}.`, { cause: error });
}

function isNearlyFull(folder: string): boolean {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize < NEARLY_FULL_BYTES;
}

function codeOf(error: unknown): string {
  return error instanceof Sqlite.SqliteError ? error.code : "";
}
