import type { Job, Task } from "./jobs/job.js";
import { settle, withdraw } from "./line/lines.js";
import type { Eviction, PassResult, Start } from "./model.js";
import { Pass } from "./pass/pass.js";
import type { State } from "./state.js";

/** Nearly every pass has one. The bound keeps a pass short whatever happens. */
const MOST_ROUNDS = 20;
/** After these, victims stay evicted: a fresh choice can go in circles where the undone start was the only loan. */
const ROUNDS_OF_FRESH_CHOICE = 3;

/**
 * A pass, and more of them at once while the last has gone back on itself: it evicted a task that it had
 * started, or made a job yield for a cause that lapsed later. The driver gets their net result.
 */
export function passUntilFinal(state: State, listsTried: boolean): { last: Pass; result: PassResult } {
  let earlier: PassResult | undefined;
  for (let round = 1; ; round++) {
    settle(state);
    const last = new Pass(state, listsTried);
    for (const { job } of earlier?.evictions ?? []) last.noteEvicted(state.jobs.get(job) as Job);
    const result = earlier ? join(earlier, last.run()) : last.run();
    if (round === MOST_ROUNDS) return { last, result };
    earlier =
      takeBackEvictedStarts(state, result, round <= ROUNDS_OF_FRESH_CHOICE) ??
      (last.leftRoomIdle() ? result : undefined);
    if (!earlier) return { last, result };
  }
}

/** If any starts were evicted, they go back in line. The other victims may be spared, to be chosen afresh. */
function takeBackEvictedStarts(
  state: State,
  result: PassResult,
  sparesOthers: boolean,
): PassResult | undefined {
  if (result.evictions.length === 0) return undefined;
  const evicted = result.evictions.flatMap(({ job, tasks }) => {
    const names = new Set(tasks);
    return (state.jobs.get(job) as Job).tasks.filter(({ spec }) => names.has(spec.name));
  });
  const started = new Set(
    result.starts.flatMap(({ job, tasks }) => tasks.map(({ name }) => keyOf(job, name))),
  );
  const undone = evicted.filter(({ job, spec }) => started.delete(keyOf(job.spec.id, spec.name)));
  if (undone.length === 0) return undefined;

  for (const task of evicted) withdraw(state, task.job);
  for (const task of undone) state.running.stop(task);
  if (sparesOthers) spare(state, evicted, result.evictions);

  const stillEvicted = new Set(
    evicted.filter((task) => task.evicted).map(({ job, spec }) => keyOf(job.spec.id, spec.name)),
  );
  const evictions = result.evictions.flatMap((eviction): Eviction[] => {
    const tasks = eviction.tasks.filter((name) => stillEvicted.has(keyOf(eviction.job, name)));
    return tasks.length > 0 ? [{ ...eviction, tasks }] : [];
  });
  const starts = result.starts.flatMap(({ job, tasks }): Start[] => {
    const kept = tasks.filter(({ name }) => started.has(keyOf(job, name)));
    return kept.length > 0 ? [{ job, tasks: kept }] : [];
  });
  return { ...result, starts, evictions };
}

/** Their preemptors have won no nodes then, and seek room after those who have. */
function spare(state: State, victims: readonly Task[], evictions: readonly Eviction[]): void {
  for (const task of victims) state.running.setEvicted(task, false);
  for (const { preemptor } of evictions) {
    const job = state.jobs.get(preemptor) as Job;
    if (state.preemptors.has(job)) state.preemptors.set(job, []);
  }
}

function keyOf(job: string, task: string): string {
  return JSON.stringify([job, task]);
}

function join(earlier: PassResult, later: PassResult): PassResult {
  return {
    starts: [...earlier.starts, ...later.starts],
    evictions: [...earlier.evictions, ...later.evictions],
    wakeAt: later.wakeAt,
    ...(earlier.tried && later.tried && { tried: [...earlier.tried, ...later.tried] }),
  };
}
