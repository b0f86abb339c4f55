/** Long work on the scheduling thread, cut into slices so that the server goes on answering. */

import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 5;

/** Work that yields wherever it may be paused. Other code can run at each `yield`. */
export type Steps<Result = void> = Generator<void, Result, void>;

let lastTurn: Promise<void> = Promise.resolve();

/** Resolves in a turn of the event loop that no other caller gets, so that their slices never add up. */
export function ownTurn(): Promise<void> {
  lastTurn = lastTurn.then(() => nextTurn());
  return lastTurn;
}

/** Work that fits in one slice is done when this returns. */
export async function runSteps<Result>(steps: Steps<Result>): Promise<Result> {
  let deadline = performance.now() + SLICE_MS;
  for (let isFirstSlice = true; ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() < deadline) continue;
    // Work that a request began is followed by the same turn's immediates, with no I/O in between.
    if (isFirstSlice) await nextTurn();
    isFirstSlice = false;
    await ownTurn();
    deadline = performance.now() + SLICE_MS;
  }
}

/** For short work where steps are expected. */
// biome-ignore lint/correctness/useYield: it has no place to pause
export function* oneStep<Result>(work: () => Result): Steps<Result> {
  return work();
}
