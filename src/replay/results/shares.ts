/** Measures, during a replay, how much of what each queue deserved it really held. */

import type { Engine } from "../../engine/index.js";
import type { TraceJob } from "../trace.js";
import type { Workload } from "../workload.js";

/** About how many queue statuses a replay asks for. Asking at every instant would double its cost. */
const READINGS = 50_000;

interface Account {
  /** How much of the main resource its waiting jobs ask for. */
  waiting: number;
  owed: number;
  received: number;
}

export class ShareMeter {
  readonly #workload: Workload;
  readonly #engine: Engine;
  readonly #accounts: ReadonlyMap<string, Account>;
  readonly #step: number;
  #nextReading: number;

  constructor(workload: Workload, engine: Engine) {
    const { jobs, sizes, usedQueues, queues, cluster, resource } = workload;
    this.#workload = workload;
    this.#engine = engine;
    this.#accounts = new Map(usedQueues.map((name) => [name, { waiting: 0, owed: 0, received: 0 }]));

    // How long the replay lasts is known only afterwards. This is the least that it can be.
    const first = jobs[0]?.submit ?? 0;
    const span = jobs.reduce((longest, job) => Math.max(longest, job.submit + job.duration - first), 0);
    const work = jobs.reduce((sum, job, index) => sum + job.duration * (sizes[index] ?? 0), 0);
    const horizon = Math.max(span, work / (cluster.capacity[resource] ?? Infinity));
    this.#step = horizon / Math.max(100, READINGS / queues.length);
    // A queue on its own shares with nobody.
    this.#nextReading = usedQueues.length > 1 ? first + this.#step / 2 : Infinity;
  }

  startsWaiting(job: number): void {
    this.#changeWaiting(job, 1);
  }

  stopsWaiting(job: number): void {
    this.#changeWaiting(job, -1);
  }

  /** Takes the readings that fall before `time`. Nothing changes in the engine until then. */
  measureUntil(time: number): void {
    if (time <= this.#nextReading) return;
    const readings = Math.ceil((time - this.#nextReading) / this.#step);
    this.#nextReading += readings * this.#step;

    const { resource } = this.#workload;
    for (const status of this.#engine.queues()) {
      const account = this.#accounts.get(status.name);
      if (!account) continue;
      const held = status.allocated[resource] ?? 0;
      const owed = Math.min(status.deserved[resource] ?? 0, held + account.waiting);
      account.owed += owed * readings;
      account.received += Math.min(held, owed) * readings;
    }
  }

  /** From 0 to 1, by queue. A queue that was never owed anything got all of it. */
  shares(): Map<string, number> {
    return new Map(
      [...this.#accounts].map(([name, { owed, received }]) => [name, owed > 0 ? received / owed : 1]),
    );
  }

  #changeWaiting(job: number, sign: number): void {
    const { jobs, sizes } = this.#workload;
    const account = this.#accounts.get((jobs[job] as TraceJob).queue) as Account;
    account.waiting += sign * (sizes[job] as number);
  }
}
