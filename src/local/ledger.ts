import { type Ledger, overlap, type Period, type RunRecord, Tally, type Use } from "../backend/ledger.js";
import { ownTurn, runSteps, type Steps } from "../backend/steps.js";
import type { Clock } from "./machine/clock.js";
import type { Runs } from "./runs/runs.js";
import type { Journal } from "./store/journal.js";
import type { RunStore } from "./store/run-store.js";

/** The stored runs, and those that go on. */
export class LocalLedger implements Ledger {
  constructor(
    private readonly store: RunStore,
    private readonly journal: Journal,
    private readonly running: Runs,
    private readonly clock: Clock,
  ) {}

  async *runs(since: number): AsyncGenerator<RunRecord[]> {
    await this.journal.change(this.journal.flush());
    for (const batch of this.store.scan(since)) {
      yield batch;
      await ownTurn();
    }
  }

  async use(period: Period): Promise<Use[]> {
    const tally = new Tally();
    const lastId = await this.journal.change(this.cutAtNow(tally, period));
    await runSteps(this.store.addUse(tally, period, lastId));
    return tally.list();
  }

  async totals(): Promise<Use[]> {
    const tally = new Tally();
    await this.journal.change(
      this.cutAtNow(tally, { since: 0, until: Infinity }, () => this.store.addTotals(tally)),
    );
    return tally.list();
  }

  /** Adds the running jobs, at a moment when each run is either stored or running. Returns the last that is stored. */
  private *cutAtNow(tally: Tally, period: Period, addStored?: () => void): Steps<number> {
    yield* this.journal.flush();
    const now = this.clock.now();
    for (const job of this.running.jobs()) {
      const { user, resources, replicas } = job.template;
      const { startedAt = now, queue, run } = job;
      const seconds = overlap(startedAt, now, period);
      if (seconds === 0) continue;
      const gpuIdleSeconds = ((run?.use?.gpuIdleSeconds ?? 0) * seconds) / (now - startedAt);
      const strayRuns = run?.use?.strayGpus ? 1 : 0;
      const jobs = this.store.ranAfter(job, period.since) ? 0 : 1;
      tally.add({ user, queue, gpuIdleSeconds, strayRuns }, jobs, resources, replicas * seconds);
    }
    addStored?.();
    return this.store.lastId();
  }
}
