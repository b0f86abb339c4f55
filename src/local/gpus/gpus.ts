import type { Database } from "better-sqlite3";
import type { JobRecord, Log } from "../../backend/backend.js";
import { HeadwayError } from "../../backend/errors.js";
import type { GpuControl, GpuStatus } from "../../backend/gpus.js";
import { oneStep, type Steps } from "../../backend/steps.js";
import { type Engine, GPU, type NodeSpec, type Reason } from "../../engine/index.js";
import type { Job } from "../jobs/job.js";
import type { JobFinder } from "../jobs/job-finder.js";
import type { LiveJobs } from "../jobs/live-jobs.js";
import type { Runs } from "../runs/runs.js";
import type { Scheduler } from "../scheduler.js";
import type { Journal } from "../store/journal.js";
import { type Device, engineName, type GpuPool } from "./gpu-pool.js";
import { GpuWatch } from "./gpu-watch.js";
import { isInstance } from "./selection.js";

export interface GpusContext {
  readonly pool: GpuPool;
  /** The machine, apart from its GPUs. */
  readonly node: NodeSpec;
  readonly engine: Engine;
  readonly live: LiveJobs;
  readonly runs: Runs;
  readonly scheduler: Scheduler;
  readonly journal: Journal;
  readonly database: Database;
  readonly log: Log;
  readonly finder: JobFinder;
}

/** The machine's GPUs as the engine and users see them. */
export class Gpus implements GpuControl {
  readonly watch: GpuWatch;
  private told = "";
  private isOpen = false;

  constructor(
    private readonly context: GpusContext,
    pollSeconds: number | undefined,
  ) {
    const { pool, database, scheduler } = context;
    const looked = (): void => {
      if (this.isOpen && this.tellEngine()) scheduler.runSoon();
    };
    this.watch = new GpuWatch({ ...context, looked }, pollSeconds);
    for (const name of database.prepare<[], string>("SELECT name FROM drained_gpus").pluck().all())
      pool.drained.add(name);
  }

  /** The machine with its GPUs, as the engine knows it. */
  node(): NodeSpec {
    const { pool, node } = this.context;
    return {
      ...node,
      capacity: { ...node.capacity, ...(pool.devices.length > 0 && { [GPU]: pool.devices.length }) },
      devices: GPU,
      deviceNames: pool.devices.map(engineName),
      outOfService: pool.devices.filter((device) => pool.outage(device)).map(engineName),
    };
  }

  async open(): Promise<void> {
    await this.watch.open();
    this.tellEngine();
    this.isOpen = true;
  }

  list(): GpuStatus[] {
    const { pool, runs, finder } = this.context;
    const toRecord = (job: Job): JobRecord => finder.toRecord(job);
    const held = runs
      .jobs()
      .map((job) => ({ job, devices: job.run ? pool.findAll(job.run.gpus.flat()) : [] }));
    const statuses = pool.devices.map((device): GpuStatus => {
      const jobs = held.filter(({ devices }) => devices.includes(device)).map(({ job }) => toRecord(job));
      const outage = pool.outage(device);
      // `nvidia-smi` has figures for whole GPUs only.
      const seen = isInstance(device) ? undefined : device.seen;
      return {
        index: device.number,
        uuid: device.board && device.name,
        model: device.model,
        state: outage?.state ?? (jobs.length > 0 ? "allocated" : "free"),
        drained: pool.drained.has(device.name ?? ""),
        note: outage && `It ${outage.cause}.`,
        jobs,
        strays: (device.strays ?? []).map(toRecord),
        utilization: seen?.utilization,
        memoryUsed: seen?.memoryUsed,
        memoryTotal: seen?.memoryTotal,
      };
    });
    return statuses.sort((a, b) => a.index - b.index);
  }

  async setDrained(indexes: readonly number[], drained: boolean): Promise<void> {
    const { pool, scheduler } = this.context;
    await scheduler.change(this.drain(pool.numbered(indexes).map(nameToDrain), drained));
  }

  /** To a reason that is about GPUs, adds which are out of service. */
  refineReason(reason: Reason): Reason {
    const { pool } = this.context;
    if (reason.resource !== GPU) return reason;
    const sentences = pool.devices.flatMap((device) => {
      const outage = pool.outage(device);
      return outage ? `GPU ${device.number} ${outage.cause}.` : [];
    });
    return sentences.length > 0 ? { ...reason, message: [reason.message, ...sentences].join(" ") } : reason;
  }

  private *drain(names: readonly string[], drained: boolean): Steps {
    const { pool, journal, database } = this.context;
    const write = database.prepare(
      drained ? "INSERT OR IGNORE INTO drained_gpus VALUES (?)" : "DELETE FROM drained_gpus WHERE name = ?",
    );
    yield* journal.transaction(oneStep(() => names.map((name) => write.run(name))));
    for (const name of names) pool.drained[drained ? "add" : "delete"](name);
    this.tellEngine();
  }

  /** True if there was news. */
  private tellEngine(): boolean {
    const { engine, live, runs } = this.context;
    const node = this.node();
    const news = JSON.stringify(node);
    if (news === this.told) return false;
    this.told = news;
    engine.setNode(node);
    // A job from before a restart may be on a GPU that has only now been found.
    for (const job of runs.jobs()) live.tellEngine(job);
    return true;
  }
}

function nameToDrain({ name, number }: Device): string {
  if (name) return name;
  throw new HeadwayError(
    "conflict",
    `GPU ${number} has not been found, so its UUID is unknown. It gets no job as it is.`,
  );
}
