import type { JobEvent, JobQuery, JobRecord } from "../../backend/backend.js";
import type { JobStore } from "../store/job-store.js";
import type { Journal } from "../store/journal.js";
import { isFinished, type Job, parseJobId, searchText } from "./job.js";
import { LocalJobRecord } from "./job-record.js";
import type { LiveJobs } from "./live-jobs.js";

/** Reads jobs from wherever they are: unfinished ones from memory, the others from the database. */
export class JobFinder {
  constructor(
    private readonly live: LiveJobs,
    private readonly journal: Journal,
    private readonly store: JobStore,
    private readonly node: string,
  ) {}

  /** The job with this id, or all the jobs of the array with this id. */
  find(id: string): readonly Job[] {
    const job = this.live.get(id);
    const inMemory = job ? [job] : this.live.wholeArray(id);
    if (inMemory) return inMemory;
    const key = parseJobId(id);
    return key ? this.store.find(key.submission, key.index).map((stored) => this.latest(stored)) : [];
  }

  list(query: JobQuery): { jobs: Job[]; total: number } {
    if (query.states?.every((state) => !isFinished(state))) return this.listLive(query);
    const { jobs, total } = this.store.list(query);
    return { jobs: jobs.map((stored) => this.latest(stored)), total };
  }

  history(id: string): JobEvent[] {
    const [job] = this.find(id);
    if (job === undefined) return [];
    const { submittedAt, user, queue } = job.template;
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

  private listLive(query: JobQuery): { jobs: Job[]; total: number } {
    const { states, queues, user, offset = 0, limit = Infinity } = query;
    const search = query.search?.toLowerCase();
    const matches: Job[] = [];
    for (const job of this.live.all()) {
      const { template } = job;
      if (!states?.includes(job.state)) continue;
      if (queues && !queues.has(template.queue)) continue;
      if (user !== undefined && template.user !== user) continue;
      if (search && !job.id.includes(search) && !searchText(template).includes(search)) continue;
      matches.push(job);
    }
    if (query.newestFirst) matches.reverse();
    return { jobs: matches.slice(offset, offset + limit), total: matches.length };
  }
}
