import type { BackendEvent, JobEvent, Log } from "../../backend/backend.js";
import type { HeadwayError } from "../../backend/errors.js";
import type { Job } from "../jobs/job.js";
import type { Clock } from "../machine/clock.js";
import { storageFailure } from "./database.js";
import type { JobStore } from "./job-store.js";

export type Publish = (event: BackendEvent) => void;

/**
 * Changes to jobs that have been made in memory, on their way to the database. They are committed together, and
 * are kept for the next try if that fails.
 */
export class Journal {
  private changed = new Map<string, Job>();
  private events: { readonly job: Job; readonly event: JobEvent }[] = [];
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
    return this.changed.size === 0;
  }

  /** Notes that `job` has changed, with a line for its history. */
  record(job: Job, kind: string, message: string): void {
    this.changed.set(job.id, job);
    this.events.push({ job, event: { at: this.clock.now(), kind, message } });
  }

  unsaved(id: string): Job | undefined {
    return this.changed.get(id);
  }

  /** True when everything recorded so far is on disk. */
  flush(): boolean {
    if (this.isEmpty && this.failure === undefined) return true;
    try {
      this.commit(() => this.isEmpty && this.store.probe());
      return true;
    } catch (error) {
      if (error !== this.failure) throw error;
      return false;
    }
  }

  /** Commits what was recorded together with what `write` does, or throws a `HeadwayError`. */
  commit<T>(write: () => T): T {
    let result: T;
    try {
      result = this.store.transaction(() => {
        for (const job of this.changed.values()) this.store.save(job);
        for (const { job, event } of this.events) this.store.addEvent(job, event);
        return write();
      });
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

    const saved = this.changed;
    this.changed = new Map();
    this.events = [];
    for (const id of saved.keys()) this.publish({ type: "job", id });
    return result;
  }
}
