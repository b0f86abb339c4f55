/** Backups are whole databases. Neither command needs the server, so a large one holds it up no more than a small one. */

import { existsSync, linkSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import { HeadwayError } from "../../backend/errors.js";
import { isStillRunning, parseStat } from "../launcher/proc.js";
import { Home } from "../machine/home.js";
import { lockState, openDatabase, syncToDisk } from "./database.js";
import { JobStore } from "./job-store.js";
import { APPLICATION_ID } from "./schema.js";

/** Without the database that is replaced, nothing tells how many ids were given out since the backup. */
const UNKNOWN_IDS = 1_000_000;
const RESTORED_NOTE = "It was unfinished when the backup was made, and may have run since.";

export interface Restored {
  /** How many jobs were unfinished. */
  readonly held: number;
  /** False if nothing could tell which tokens were revoked since, so that all were. */
  readonly keptTokens: boolean;
  /** Where the database that was there is now. */
  readonly replaced: string | undefined;
}

export function backUp(folder: string, file: string): void {
  const { database } = new Home(folder);
  if (!existsSync(database)) {
    throw new HeadwayError(
      "not-found",
      `There is no ${database}. Run this as the server's user, with its HEADWAY_HOME. On Kubernetes, the cluster holds the state.`,
    );
  }
  if (existsSync(file)) throw new HeadwayError("conflict", `${file} exists already. Choose another name.`);
  withDraft(file, (draft) => copyDatabase(database, draft));
}

export function restore(folder: string, file: string, warn: (message: string) => void): Restored {
  if (!existsSync(file)) throw new HeadwayError("not-found", `There is no file ${file}.`);
  const home = new Home(folder);
  home.prepare({ warn });
  const unlock = lockState(home.lock, "Stop it before you restore.");
  try {
    checkNothingRuns(home);
    const present = readPresent(home.database);
    return withDraft(home.database, (draft) => {
      copyDatabase(file, draft);
      const database = openCopy(draft, file);
      const held = database.transaction(() => reconcile(database, present))();
      database.close();
      return { held, keptTokens: present !== undefined, replaced: setAside(home.database) };
    });
  } finally {
    unlock();
  }
}

/** `path` appears whole or not at all, and only its owner can read it: it holds environments. */
function withDraft<T>(path: string, write: (draft: string) => T): T {
  const draft = `${path}.${process.pid}.partial`;
  try {
    writeFileSync(draft, "", { mode: 0o600, flag: "wx" });
    const result = write(draft);
    syncToDisk(draft);
    renameSync(draft, path);
    syncToDisk(dirname(path));
    return result;
  } catch (error) {
    if (error instanceof HeadwayError) throw error;
    throw new HeadwayError("unavailable", `Cannot write ${path}: ${(error as Error).message}`, {
      cause: error,
    });
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

function copyDatabase(from: string, to: string): void {
  let source: Database | undefined;
  try {
    source = new Sqlite(from, { readonly: true });
    if (source.pragma("application_id", { simple: true }) !== APPLICATION_ID)
      throw notOurs(from, "it is empty, or another program's");
    source.prepare("VACUUM INTO ?").run(to);
  } catch (error) {
    if (source === undefined) {
      throw new HeadwayError(
        "forbidden",
        `Cannot open ${from}. Run this as the user that the server runs as.`,
      );
    }
    const isUnreadable = /^SQLITE_(CORRUPT|NOTADB|IOERR_READ)/.test((error as { code: string }).code);
    throw isUnreadable ? notOurs(from, (error as Error).message) : error;
  } finally {
    source?.close();
  }
}

function notOurs(file: string, cause: string): HeadwayError {
  return new HeadwayError(
    "invalid",
    `${file} cannot be read as a Headway database (${cause}). Nothing was changed.`,
  );
}

/** Checks and migrates the copy. A refusal names the file that it was made from. */
function openCopy(copy: string, original: string): Database {
  try {
    return openDatabase(copy);
  } catch (error) {
    throw new HeadwayError("invalid", (error as Error).message.replaceAll(copy, original), { cause: error });
  }
}

/** The restored database would not know of them, and would hand out their GPUs. */
function checkNothingRuns(home: Home): void {
  const running = readdirSync(home.claims).filter((key) => {
    const wrapper = parseStat(readFileSync(home.claimOf(key), "utf8"));
    return wrapper !== undefined && isStillRunning(wrapper);
  });
  const ids = [...new Set(running.map((key) => key.split(".")[0]))];
  if (ids.length === 0) return;
  throw new HeadwayError(
    "conflict",
    `Jobs are still running: ${ids.slice(0, 20).join(", ")}. Let them end, or start the server and cancel them. Nothing was changed.`,
  );
}

/** What a restore must not take back. */
interface Present {
  readonly lastId: number;
  readonly users: readonly unknown[][];
}

function readPresent(path: string): Present | undefined {
  let database: Database | undefined;
  try {
    database = new Sqlite(path, { readonly: true });
    const users = database.prepare("SELECT name, admin, token_hash, created_at FROM users").raw().all();
    return { lastId: new JobStore(database).lastId(), users: users as unknown[][] };
  } catch {
    // It is gone or damaged, which is what backups are for.
    return undefined;
  } finally {
    database?.close();
  }
}

/** Returns how many jobs it held. */
function reconcile(database: Database, present: Present | undefined): number {
  const store = new JobStore(database);
  // A database with fewer ids than the backup was begun afresh, and is not the one that went on from it.
  const knowsIds = present !== undefined && present.lastId >= store.lastId();
  store.skipIdsThrough(knowsIds ? present.lastId : store.lastId() + UNKNOWN_IDS);

  database.exec("DELETE FROM users");
  for (const user of present?.users ?? [])
    database.prepare("INSERT INTO users VALUES (?, ?, ?, ?)").run(user);

  const unfinished = store.ofUnfinishedSubmissions().filter((job) => job.finishedAt === undefined);
  const event = { at: Date.now() / 1000, kind: "held", message: RESTORED_NOTE };
  for (const job of unfinished) {
    store.save({
      ...job,
      state: "pending",
      held: true,
      startedAt: undefined,
      run: undefined,
      note: RESTORED_NOTE,
    });
    store.addEvent(job, event);
  }
  return unfinished.length;
}

/** The database keeps its name until the restored one takes it, so that a crash never leaves the folder without one. */
function setAside(path: string): string | undefined {
  const aside = existsSync(path) ? `${path}.replaced-${Date.now()}` : undefined;
  if (aside) linkSync(path, aside);
  if (aside && existsSync(`${path}-wal`)) renameSync(`${path}-wal`, `${aside}-wal`);
  for (const leftover of ["-wal", "-shm", "-journal"]) rmSync(path + leftover, { force: true });
  return aside;
}
