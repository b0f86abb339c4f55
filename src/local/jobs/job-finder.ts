import type { JobEvent, JobQuery, JobRecord } from "../../backend/backend.js";
import { hasWords, searchWords } from "../../backend/job-search.js";
import type { JobStore } from "../store/job-store.js";
import type { Journal } from "../store/journal.js";
import { isFinished, type Job, matches, parseJobId, searchText } from "./job.js";
import { LocalJobRecord } from "./job-record.js";
import type { LiveJobs } from "./live-jobs.js";

const BATCH_JOBS = 250;

/** Reads jobs from wherever they are: unfinished ones from memory, the others from the database. */
export class JobFinder {
  constructor(
    private readonly live: LiveJobs,
    private readonly journal: Journal,
    private readonly store: JobStore,
    private readonly node: string,
  ) {}

  exists(id: string): boolean {
    return this.live.wholeArray(id) !== undefined || this.speakerOf(id) !== undefined;
  }

  /** The job with this id, or the one that speaks for the array with this id: see `Backend.findJob`. */
  speakerOf(id: string): Job | undefined {
    const array = this.live.wholeArray(id);
    if (array)
      return array.find(({ state }) => state === "pending") ?? array.find(({ state }) => state === "running");
    const inMemory = this.live.get(id) ?? this.journal.unsaved(id);
    if (inMemory) return inMemory;
    const key = parseJobId(id);
    if (key === undefined) return undefined;
    if (key.index !== undefined) return this.store.get(key.submission, key.index);
    // A job that the database knows as unfinished may have succeeded since.
    for (let after = -Infinity; ; ) {
      const stored = this.store.firstNotSucceeded(key.submission, after);
      if (stored === undefined) break;
      if (this.latest(stored).state !== "succeeded") return this.latest(stored);
      after = stored.index ?? Infinity;
    }
    const first = this.store.first(key.submission);
    return first && this.latest(first);
  }

  /** The job with this id, or the first of the array with this id, that ended without success. */
  firstFailureOf(id: string): Job | undefined {
    const hasFailed = ({ state }: Job): boolean => isFinished(state) && state !== "succeeded";
    const array = this.live.wholeArray(id);
    if (array) return array.find(hasFailed);
    const job = this.speakerOf(id);
    return job && hasFailed(job) ? job : undefined;
  }

  /** See `Backend.scanJobs`. */
  *scan(query: JobQuery): Generator<readonly Job[], number> {
    const { id, states } = query;
    if (id === undefined) {
      const onlyLive = states?.every((state) => !isFinished(state));
      return yield* onlyLive ? scanMemory([...this.live.all()], query) : this.scanStore(query, undefined);
    }
    const array = this.live.wholeArray(id);
    if (array) return yield* scanMemory(array, query);
    const job = this.speakerOf(id);
    if (job === undefined) return 0;
    return yield* job.id === id ? scanMemory([job], query) : this.scanStore(query, job.template.id);
  }

  history(id: string): JobEvent[] {
    const job = this.speakerOf(id);
    if (job === undefined) return [];
    const { submittedAt, user, firstQueue: queue } = job.template;
    const submitted = {
      at: submittedAt,
      kind: "submitted",
      message: `User ${user} submitted it to queue ${queue}.`,
    };
    return job.id === id ? [submitted, ...this.store.events(job)] : [submitted];
  }

  toRecord(job: Job): JobRecord {
    return new LocalJobRecord(job, this.node, this.store);
  }

  private latest(stored: Job): Job {
    return this.live.get(stored.id) ?? this.journal.unsaved(stored.id) ?? stored;
  }

  private *scanStore(query: JobQuery, submission: number | undefined): Generator<readonly Job[], number> {
    const batches = this.store.scan(query, submission);
    for (;;) {
      const batch = batches.next();
      if (batch.done) return batch.value;
      yield batch.value.map((stored) => this.latest(stored));
    }
  }
}

function* scanMemory(jobs: readonly Job[], query: JobQuery): Generator<readonly Job[], number> {
  const { offset = 0, limit = Infinity } = query;
  const words = searchWords(query.search);
  function isFound({ id, template }: Job): boolean {
    if (words.length === 0 && query.except === undefined) return true;
    const alias = String(template.id);
    const isLeftOut = query.except === id || query.except === alias;
    return !isLeftOut && hasWords({ id, alias, text: searchText(template) }, words);
  }
  const ordered = query.newestFirst ? [...jobs].reverse() : jobs;
  let total = 0;
  for (let first = 0; first < ordered.length; first += BATCH_JOBS) {
    const found = ordered
      .slice(first, first + BATCH_JOBS)
      .filter((job) => matches(job, query) && isFound(job));
    yield found.slice(Math.max(0, offset - total), Math.max(0, offset + limit - total));
    total += found.length;
  }
  return total;
}
