import type { PassResult } from "../model.js";
import { Preemption } from "../preemption/preemption.js";
import { divideShares } from "../queues/shares.js";
import type { State } from "../state.js";
import { Decisions } from "./decisions.js";
import { serveOutOfTurn } from "./out-of-turn.js";
import { Sweep, type Undoing } from "./sweep.js";

/**
 * One round of decisions. Nearly every pass sweeps the lines once. It sweeps again if a later job has helped an
 * earlier one, which takes a new start or a new precedence each time, or has won the room of one of its own starts,
 * which each bid may do once. In that case it first takes back everything but those wins.
 */
export function runPass(state: State, now: number, listsTried: boolean): { result: PassResult; last: Sweep } {
  const { world } = state;
  state.advanceTo(now);
  if (world.tree.isContested) divideShares(world.tree.root, world.resources.names.length);

  const decisions = new Decisions(state, listsTried ? [] : undefined);
  const checkpoint = world.transaction.checkpoint();
  const undoings: Undoing[] = [];
  for (;;) {
    serveOutOfTurn(state, decisions);
    const sweep = new Sweep(state, decisions, undoings);
    sweep.run();
    if (sweep.undoings.length > 0) {
      world.transaction.rollback(checkpoint);
      undoings.push(...sweep.undoings);
      keepWins(state, decisions, undoings);
    } else if (!sweep.mayHaveHelpedEarlierJobs) {
      return { result: commit(state, decisions, sweep), last: sweep };
    }
  }
}

function keepWins(state: State, decisions: Decisions, undoings: readonly Undoing[]): void {
  state.lines.settle();
  const preemption = new Preemption(state, decisions.lastOldStart);
  const losers = new Set(undoings.flatMap(({ win }) => win.victims.map(({ victim }) => victim.job)));
  for (const { bid, win } of undoings) {
    const kept = losers.has(bid.job) ? undefined : preemption.reaffirm(bid, win);
    if (kept) decisions.grant(kept);
    state.lines.withdraw(bid.job);
  }
}

function commit({ world, lines }: State, decisions: Decisions, { walks, failures }: Sweep): PassResult {
  decisions.commit();
  world.tree.pastUse.post(world.now);
  for (const { line, claimant, holders, reservation } of walks) {
    line.claimant = claimant;
    if (!line.policy.ordersByUse) continue;
    for (const { bid } of holders) lines.placeKeepers.set(bid.job, bid.holdsUntil);
    if (reservation && !lines.placeKeepers.has(reservation.bid.job))
      lines.placeKeepers.set(reservation.bid.job, Infinity);
  }
  const { starts, evictions, tried } = decisions;
  const result = { starts, evictions, wakeAt: failures.wakeAt };
  return tried ? { ...result, tried } : result;
}
