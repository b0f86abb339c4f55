import type { BackendEvent, JobEvent, Log } from "../../backend/backend.js";
import type { HeadwayError } from "../../backend/errors.js";
import { oneStep, runSteps, type Steps } from "../../backend/steps.js";
import type { Job } from "../jobs/job.js";
import type { Clock } from "../machine/clock.js";
import { storageFailure } from "./database.js";
import type { JobStore } from "./job-store.js";
import { type RunEnd, type RunRow, toRunRow } from "./run-store.js";

export type Publish = (event: BackendEvent) => void;

/**
 * Changes to jobs that have been made in memory, on their way to the database. They are committed together, and
 * are kept for the next try if that fails.
 *
 * A change to 100,000 jobs takes many turns of the event loop. So changes take turns, each with the database and the
 * engine to itself. Only the ends of running jobs are recorded in between.
 */
export class Journal {
  private changed = new Map<string, Job>();
  private entries: ({ readonly job: Job; readonly event: JobEvent } | { readonly run: RunRow })[] = [];
  private readonly consequences: Steps[] = [];
  private readonly unannounced: Iterable<string>[] = [];
  private lastChange: Promise<unknown> = Promise.resolve();
  /** Why the last write failed, until one succeeds. */
  failure: HeadwayError | undefined;

  constructor(
    private readonly store: JobStore,
    private readonly clock: Clock,
    private readonly publish: Publish,
    private readonly log: Log,
    /** Called when writing begins to fail. Somebody must then `flush` until it works again. */
    private readonly onFailure: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Notes that `job` has changed, with a line for its history. */
  record(job: Job, kind: string, message: string): void {
    this.changed.set(job.id, job);
    this.entries.push({ job, event: { at: this.clock.now(), kind, message } });
  }

  /** For the ledger. Call it while the job still has that run. */
  recordRun(job: Job, end: RunEnd): void {
    this.entries.push({ run: toRunRow(job, end) });
  }

  /** Work that follows from what was recorded. It is done before the next pass, and stored in the same commit. */
  follow(consequence: Steps): void {
    this.consequences.push(consequence);
  }

  /** Tells subscribers of these jobs or arrays, once the present or next change has ended. */
  announce(ids: Iterable<string>): void {
    this.unannounced.push(ids);
  }

  unsaved(id: string): Job | undefined {
    return this.changed.get(id);
  }

  /** Runs `steps` after all earlier changes have ended, and before any later one begins. */
  change<T>(steps: Steps<T>): Promise<T> {
    const result = this.lastChange.then(() => runSteps(this.andAnnounce(steps)));
    this.lastChange = result.catch(() => {});
    return result;
  }

  /** A change of its own, for a short write. It is on disk when this resolves. */
  commit<T>(write: () => T): Promise<T> {
    return this.change(this.transaction(oneStep(write)));
  }

  /** Within a change: does all the work that was left to `follow`. */
  *catchUp(): Steps {
    // The list grows while it is walked, because a chain of dependants can be longer than the stack is deep.
    for (const consequence of this.consequences) yield* consequence;
    this.consequences.length = 0;
  }

  /** Within a change. True when everything recorded so far is on disk. */
  *flush(): Steps<boolean> {
    if (this.isEmpty && this.failure === undefined) return true;
    try {
      yield* this.transaction(oneStep(() => this.isEmpty && this.store.probe()));
      return true;
    } catch (error) {
      if (error !== this.failure) throw error;
      return false;
    }
  }

  /** Within a change: commits what `write` does together with what was recorded, or throws a `HeadwayError`. */
  *transaction<T>(write: Steps<T>): Steps<T> {
    let result: T;
    try {
      result = yield* this.store.transaction(this.withEntries(write));
    } catch (error) {
      const failure = storageFailure(error);
      if (!this.failure) {
        this.log.error(`${failure.message} No job is accepted or started until that is mended.`);
        this.onFailure();
      }
      this.failure = failure;
      throw failure;
    }
    if (this.failure) this.log.info("The database can be written again.");
    this.failure = undefined;

    this.announce(this.changed.keys());
    this.changed = new Map();
    this.entries = [];
    return result;
  }

  private *withEntries<T>(write: Steps<T>): Steps<T> {
    const saved = yield* this.saveEntries(0);
    const result = yield* write;
    yield* this.saveEntries(saved);
    return result;
  }

  /** Goes on until nothing is left, also of what was recorded meanwhile. Returns how many entries there are. */
  private *saveEntries(first: number): Steps<number> {
    for (let next = first; ; next++) {
      if (this.consequences.length > 0) yield* this.catchUp();
      const entry = this.entries[next];
      if (entry === undefined) return next;
      if ("run" in entry) {
        this.store.runs.add(entry.run);
      } else {
        this.store.save(entry.job);
        this.store.addEvent(entry.job, entry.event);
      }
      yield;
    }
  }

  private *andAnnounce<T>(steps: Steps<T>): Steps<T> {
    const result = yield* steps;
    for (const ids of this.unannounced.splice(0)) {
      for (const id of ids) {
        this.publish({ type: "job", id });
        yield;
      }
    }
    return result;
  }
}
