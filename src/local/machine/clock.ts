import type { Log } from "../../backend/backend.js";

const NOTABLE_JUMP_SECONDS = 60;

/** Seconds on a clock that nobody can set. All processes share it, until the machine restarts. */
export function steadySeconds(): number {
  return Number(process.hrtime.bigint()) / 1e9;
}

/**
 * The time of day, in epoch seconds, for the engine and the records. It follows the system's clock forwards, and
 * ticks steadily on when that is set back. Time limits don't depend on it: they use `steadySeconds`.
 */
export class Clock {
  private readonly firstOffset = Date.now() / 1000 - steadySeconds();
  private offset = this.firstOffset;
  private systemOffset = this.firstOffset;

  constructor(private readonly log: Log) {}

  now(): number {
    const wall = Date.now() / 1000;
    const steady = steadySeconds();
    const jump = wall - steady - this.systemOffset;
    if (Math.abs(jump) > NOTABLE_JUMP_SECONDS) this.report(jump);
    this.systemOffset = wall - steady;
    this.offset = Math.max(this.offset, this.systemOffset);
    return steady + this.offset;
  }

  /** What the time would be had the system's clock not jumped since the server started. */
  withoutJumps(): number {
    return steadySeconds() + this.firstOffset;
  }

  private report(jump: number): void {
    const seconds = Math.round(Math.abs(jump));
    this.log.warn(
      jump > 0
        ? `The system clock jumped ${seconds} s ahead. Time limits are not affected.`
        : `The system clock jumped ${seconds} s back. Headway's times will be ahead of it until a restart.`,
    );
  }
}
