import { readdirSync } from "node:fs";
import type { Database } from "better-sqlite3";
import type {
  Backend,
  BackendEvent,
  JobEvent,
  JobQuery,
  JobRecord,
  Log,
  PriorityClass,
  QueueDefinition,
} from "../backend/backend.js";
import type { Steps } from "../backend/steps.js";
import { Engine, QUEUE_DEFAULTS, type Reason } from "../engine/index.js";
import { GpuPool } from "./gpus/gpu-pool.js";
import { Gpus } from "./gpus/gpus.js";
import { Housekeeping, type Retention } from "./housekeeping.js";
import { Admission } from "./jobs/admission.js";
import { Control } from "./jobs/control.js";
import { JobFinder } from "./jobs/job-finder.js";
import { teachRunTime } from "./jobs/job-spec.js";
import { LiveJobs } from "./jobs/live-jobs.js";
import { LocalLedger } from "./ledger.js";
import { Clock } from "./machine/clock.js";
import type { Home } from "./machine/home.js";
import type { Machine, MachineSize } from "./machine/machine.js";
import { Queues } from "./queues.js";
import { Runs } from "./runs/runs.js";
import { takeBackFlood } from "./runs/unlaunched.js";
import { Scheduler } from "./scheduler.js";
import { JobStore } from "./store/job-store.js";
import { Journal } from "./store/journal.js";
import { UnixAccounts } from "./users/accounts.js";
import { TokenFiles } from "./users/token-files.js";

/** How many finished jobs the engine learns from after a restart. */
const REMEMBERED_RUNS = 10_000;
/** Older use counts for less than a millionth. */
const REMEMBERED_HALF_LIVES = 20;

export interface BackendSettings extends Retention, Pick<MachineSize, "gpus"> {
  readonly log: Log;
  /** Where users find their tokens. Without it, they are given them by hand. */
  readonly usersDirectory?: string | undefined;
  readonly legacyBlocking?: boolean | undefined;
  /** Seconds from TERM to KILL. Default: 10, and 30 for a preemption. */
  readonly grace?: number | undefined;
  /** Seconds between two looks at the GPUs. Default: 5. */
  readonly gpuPollSeconds?: number | undefined;
}

/** Puts the parts together. It owns the database from here on, and calls `unlock` when it has closed it. */
export class LocalBackend implements Backend {
  readonly mode = "local";
  readonly engine: Engine;
  readonly control: Control;
  readonly accounts: UnixAccounts;
  readonly ledger: LocalLedger;
  readonly gpus: Gpus;
  private readonly listeners = new Set<(event: BackendEvent) => void>();
  private readonly clock: Clock;
  private readonly journal: Journal;
  private readonly store: JobStore;
  private readonly live: LiveJobs;
  private readonly admission: Admission;
  private readonly finder: JobFinder;
  private readonly queues: Queues;
  private readonly runs: Runs;
  private readonly scheduler: Scheduler;
  private readonly housekeeping: Housekeeping;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly database: Database,
    private readonly unlock: () => void,
    private readonly home: Home,
    { node, subtree }: Machine,
    private readonly settings: BackendSettings,
  ) {
    const { log, grace, legacyBlocking, usersDirectory } = settings;
    const publish = (event: BackendEvent): void => this.publish(event);
    const changed = (): void => this.scheduler.runSoon();
    const engine = new Engine({ legacyBlocking });
    const clock = new Clock(log);
    const store = new JobStore(database);
    const journal = new Journal(store, clock, publish, log, changed);
    const pool = new GpuPool({ visible: process.env.CUDA_VISIBLE_DEVICES, count: settings.gpus }, log);
    const live = new LiveJobs(engine, { name: node.name, pool }, journal, clock);
    const tokenFiles = usersDirectory === undefined ? undefined : new TokenFiles(usersDirectory, home.folder);
    const checkGpus = (): Promise<unknown> | undefined => this.gpus.watch.lookAgain();
    const shared = { engine, clock, store, journal, live, home, log, publish };

    this.engine = engine;
    this.clock = clock;
    this.journal = journal;
    this.store = store;
    this.live = live;
    this.finder = new JobFinder(live, journal, store, node.name);
    this.queues = new Queues(database, journal, engine, live);
    this.admission = new Admission(engine, pool, this.queues, this.finder);
    this.accounts = new UnixAccounts(database, journal, clock, log, tokenFiles);
    this.runs = new Runs({ ...shared, pool, checkGpus, subtree, grace, changed });
    this.ledger = new LocalLedger(store.runs, journal, this.runs, clock);
    this.scheduler = new Scheduler({ ...shared, runs: this.runs });
    this.gpus = new Gpus(
      { ...shared, pool, node, database, runs: this.runs, scheduler: this.scheduler, finder: this.finder },
      settings.gpuPollSeconds,
    );
    this.housekeeping = new Housekeeping({ ...shared, runs: this.runs }, settings);
    this.control = new Control({
      ...shared,
      node: () => this.gpus.node(),
      queues: this.queues,
      admission: this.admission,
      finder: this.finder,
      runs: this.runs,
      scheduler: this.scheduler,
    });

    engine.setNode(node);
    store.skipIdsThrough(highestLoggedId(home));
    for (const job of store.lastFinished(REMEMBERED_RUNS)) teachRunTime(engine, job);
    const halfLife = Math.max(QUEUE_DEFAULTS.halfLife, ...this.queues.list().map((it) => it.halfLife ?? 0));
    const now = clock.now();
    for (const use of store.runs.pastUse(now - REMEMBERED_HALF_LIVES * halfLife, now)) engine.learnUse(use);
  }

  async start(): Promise<void> {
    const { journal, live, store, admission } = this;
    const jobs = store.ofUnfinishedSubmissions();
    takeBackFlood(jobs, this.home, journal);
    await journal.change(live.restore(jobs, (it) => admission.findDoom(it)));
    this.runs.adopt();
    await this.gpus.open();
    await this.runs.open();
    await this.scheduler.change(journal.catchUp());
    this.control.open();
    this.housekeeping.start();
  }

  now(): number {
    return this.clock.now();
  }

  health(): ReturnType<Backend["health"]> {
    const problem = this.journal.failure?.message ?? this.runs.problem;
    return problem === undefined ? { ready: true, leading: true } : { ready: false, leading: true, problem };
  }

  subscribe(listener: (event: BackendEvent) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  listJobs(query: JobQuery): { jobs: JobRecord[]; total: number } {
    const jobs: JobRecord[] = [];
    for (const batches = this.scanJobs(query); ; ) {
      const batch = batches.next();
      if (batch.done) return { jobs, total: batch.value };
      jobs.push(...batch.value);
    }
  }

  *scanJobs(query: JobQuery): Generator<JobRecord[], number> {
    for (const batches = this.finder.scan(query); ; ) {
      const batch = batches.next();
      if (batch.done) return batch.value;
      yield batch.value.map((job) => this.finder.toRecord(job));
    }
  }

  findJob(id: string): JobRecord | undefined {
    const job = this.finder.speakerOf(id);
    return job && this.finder.toRecord(job);
  }

  refineReason(id: string, reason: Reason): Reason {
    return this.gpus.refineReason(this.live.refineReason(id, reason));
  }

  jobHistory(id: string): JobEvent[] {
    return this.finder.history(id);
  }

  listQueues(): readonly QueueDefinition[] {
    return this.queues.list();
  }

  listPriorityClasses(): readonly PriorityClass[] {
    return this.queues.listClasses();
  }

  checkApply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): void {
    this.queues.checkApply(queues, classes);
  }

  checkDeleteQueue(name: string): void {
    this.queues.checkDelete(name);
  }

  async apply(queues: readonly QueueDefinition[], classes: readonly PriorityClass[]): Promise<void> {
    await this.changeQueues(this.queues.apply(queues, classes));
  }

  async deleteQueue(name: string): Promise<void> {
    await this.changeQueues(this.queues.delete(name));
  }

  close(): Promise<void> {
    this.closing ??= this.shutDown();
    return this.closing;
  }

  private async changeQueues(change: Steps): Promise<void> {
    await this.scheduler.change(change);
    this.publish({ type: "queues" });
  }

  private async shutDown(): Promise<void> {
    this.gpus.watch.close();
    await Promise.all([this.control.close(), this.scheduler.close()]);
    await Promise.all([this.runs.close(), this.housekeeping.close()]);
    await this.journal.change(this.journal.flush());
    this.database.close();
    this.unlock();
  }

  /** A listener's fault must not leave a round of the scheduler half done. */
  private publish(event: BackendEvent): void {
    for (const listener of this.listeners) {
      try {
        listener(event);
      } catch (error) {
        this.settings.log.error(`A listener failed on a ${event.type} event: ${(error as Error).stack}`);
      }
    }
  }
}

/** After a restore from a backup, the logs know of ids that the database does not. */
function highestLoggedId(home: Home): number {
  return readdirSync(home.logs)
    .map((name) => Number(/^(\d{1,15})(?:_\d+)?\.log$/.exec(name)?.[1] ?? 0))
    .reduce((highest, id) => Math.max(highest, id), 0);
}
