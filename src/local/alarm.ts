import { steadySeconds } from "./machine/clock.js";

/** `setTimeout` fires at once when it is given more than 24.8 days. */
const LONGEST_WAIT_MS = 2 ** 31 - 1;

/** One timer of any length, which never rings early. */
export class Alarm {
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly ring: () => void) {}

  /** Replaces the earlier setting. */
  setIn(seconds: number): void {
    this.clear();
    const due = steadySeconds() + seconds;
    this.timer = setTimeout(
      () => (steadySeconds() >= due ? this.ring() : this.setIn(due - steadySeconds())),
      Math.min(Math.max(0, Math.ceil(seconds * 1000)), LONGEST_WAIT_MS),
    );
  }

  clear(): void {
    clearTimeout(this.timer);
  }
}
