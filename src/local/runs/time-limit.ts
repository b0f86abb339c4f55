import { Alarm } from "../alarm.js";
import type { Job, Run, Template } from "../jobs/job.js";
import { steadySeconds } from "../machine/clock.js";

type Warning = NonNullable<Template["signal"]>;

export interface TimeLimitListener {
  limitIsNear(job: Job, warning: Warning): void;
  limitIsReached(job: Job): void;
}

/** Rings at a run's limit, and before that for the job's warning, once for each limit that it is given. */
export class TimeLimit {
  private readonly alarm = new Alarm(() => this.ring());

  constructor(
    private readonly job: Job,
    private readonly run: Run,
    private readonly listener: TimeLimitListener,
  ) {}

  /** Also after the limit has changed. */
  watch(): void {
    const { limit } = this.job;
    this.clear();
    if (limit === undefined) return;
    const { before = 0 } = this.dueWarning() ?? {};
    this.alarm.setIn(this.run.steadyStart + (before < limit ? limit - before : limit / 2) - steadySeconds());
  }

  clear(): void {
    this.alarm.clear();
  }

  private ring(): void {
    const warning = this.dueWarning();
    if (warning === undefined) {
      this.listener.limitIsReached(this.job);
      return;
    }
    this.run.warnedOf = this.job.limit;
    this.listener.limitIsNear(this.job, warning);
    this.watch();
  }

  private dueWarning(): Warning | undefined {
    return this.run.warnedOf === this.job.limit || this.run.stop ? undefined : this.job.template.signal;
  }
}
