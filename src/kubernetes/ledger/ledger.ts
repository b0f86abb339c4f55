/** Every replica meters the pods that it sees. The leader adds them to the totals in a ConfigMap, which all follow. */

import type { Log } from "../../backend/backend.js";
import {
  addScaled,
  type Ledger,
  type PastUse,
  type Period,
  type RunRecord,
  Tally,
  type Use,
} from "../../backend/ledger.js";
import type { ConfigMapText } from "../api/shared-text.js";
import { Meter } from "./meter.js";
import type { RunFiles } from "./run-files.js";
import { addUse, advance, decodeTotals, encodeTotals, type Totals, toBuckets, without } from "./totals.js";

const CHECK_MS = 1000;
/** While pods only run, their use can be worked out again from their starts. */
const SAVE_EVERY_SECONDS = 60;
/** A standby that hears of no saving for this long adds up by itself, so that its spans do not pile up. */
const WAIT_FOR_LEADER_SECONDS = 24 * 3600;
/** Large totals are saved less often, which spares etcd. */
const SAVED_BYTES_A_SECOND = 10_000;

export interface LedgerContext {
  readonly stored: ConfigMapText;
  readonly files: RunFiles;
  readonly log: Log;
  now(): number;
  /** It leads, and has seen all that happened until now. */
  mayCount(): boolean;
}

export class ClusterLedger implements Ledger {
  readonly meter: Meter;
  private sums: Totals;
  private hasEndedSpans = true;
  private timer: NodeJS.Timeout | undefined;
  private saving: Promise<void> | undefined;
  private lastProblem: string | undefined;

  constructor(private readonly context: LedgerContext) {
    this.sums = { since: Date.now() / 1000, through: 0, buckets: [] };
    this.meter = new Meter({
      spanEnded: () => {
        this.hasEndedSpans = true;
      },
      runEnded: (run) => context.files.add(run),
    });
  }

  get knownSince(): { runs: number; use: number } {
    return { runs: this.context.files.since, use: this.sums.since };
  }

  async start(): Promise<void> {
    const { stored, files } = this.context;
    await Promise.all([stored.start(), files.open()]);
    this.follow();
    stored.onChange(() => this.follow());
    this.timer = setInterval(() => this.saveIfDue(), CHECK_MS);
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.saving;
    if (this.timer && this.context.mayCount()) await this.save();
    this.context.stored.stop();
    await this.context.files.flush();
  }

  runs(since: number): AsyncIterable<readonly RunRecord[]> {
    return this.context.files.read(since);
  }

  async use(period: Period): Promise<Use[]> {
    const { through, buckets } = this.sums;
    const recent = {
      since: Math.max(through, period.since),
      until: Math.min(this.context.now(), period.until),
    };
    const tally = new Tally();
    addUse(tally, [...buckets, ...toBuckets(this.meter.spans, recent)], period);
    return tally.list();
  }

  totals(): Promise<Use[]> {
    return this.use({ since: 0, until: Infinity });
  }

  /** Without the pods that still run, which the engine counts by itself. */
  pastUse(): PastUse[] {
    const { through, buckets } = this.sums;
    const spans = [...this.meter.spans];
    const ended = spans.filter(({ until }) => until !== undefined);
    const running = spans.filter(({ until }) => until === undefined);
    const recent = toBuckets(ended, { since: through, until: this.context.now() });
    return [...without(running, buckets), ...recent].flatMap(({ user, queue, from, until, seconds }) =>
      until > from ? { user, queue, from, until, resources: addScaled({}, seconds, 1 / (until - from)) } : [],
    );
  }

  private follow(): void {
    try {
      this.adopt(decodeTotals(this.context.stored.text));
    } catch (error) {
      this.warn(error);
    }
  }

  /** Stored totals win if they began earlier, or go on from the same beginning for longer. */
  private adopt(stored: Totals | undefined): void {
    const { since, through } = this.sums;
    if (
      stored &&
      (stored.since === since ? stored.through > through : through === 0 || stored.since < since)
    ) {
      this.sums = stored;
      this.meter.forgetThrough(stored.through);
    }
  }

  private saveIfDue(): void {
    const { stored, files, now, mayCount } = this.context;
    const pause = this.hasEndedSpans ? stored.text.length / SAVED_BYTES_A_SECOND : SAVE_EVERY_SECONDS;
    const hasNews = this.hasEndedSpans || this.meter.spans.size > 0;
    void files.flush();
    if (now() > Math.max(this.sums.through, this.sums.since) + WAIT_FOR_LEADER_SECONDS) this.addSpans();
    if (this.saving || !hasNews || now() < this.sums.through + pause || !mayCount()) return;
    this.saving = this.save().finally(() => {
      this.saving = undefined;
    });
  }

  private addSpans(): void {
    this.sums = advance(this.sums, this.meter.spans, this.context.now());
    this.meter.forgetThrough(this.sums.through);
  }

  private async save(): Promise<void> {
    this.addSpans();
    this.hasEndedSpans = false;
    try {
      await this.context.stored.update((text) => {
        this.adopt(decodeTotals(text));
        return encodeTotals(this.sums);
      });
      this.lastProblem = undefined;
    } catch (error) {
      this.warn(error);
    }
  }

  private warn(error: unknown): void {
    const { message } = error as Error;
    if (message !== this.lastProblem) this.context.log.warn(`Cannot keep usage in its ConfigMap: ${message}`);
    this.lastProblem = message;
  }
}
