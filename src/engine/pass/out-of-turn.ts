/** The jobs that go before any line. */

import { compareSubmission } from "../line/bid.js";
import { PLAIN_VIEW } from "../nodes/restriction.js";
import type { State } from "../state.js";
import type { Decisions } from "./decisions.js";

export function serveOutOfTurn(state: State, decisions: Decisions): void {
  const { world, lines, heldRoom } = state;
  if (!heldRoom.isEmpty) servePreemptors(state, decisions);
  lines.settle();
  if (lines.partlyStarted.size > 0) completeGangs(state, decisions);
  if (world.running.promisedTo.size > 0) keepPromises(state, decisions);
}

/** Else an older victim at the head of a line would block its preemptor for ever. */
function servePreemptors({ world, heldRoom }: State, decisions: Decisions): void {
  for (const held of heldRoom.all) {
    const { gang } = held;
    // One that this pass has just made waits for its victims. Room that is free is for the jobs tried before it.
    const isNew = (gang.tasks[0]?.placement?.startNumber ?? 0) > decisions.lastOldStart;
    if (isNew || decisions.hasEvicted(gang.job)) continue;
    const seating = heldRoom.without([held], () =>
      world.holds(held, "now", PLAIN_VIEW) ? held : world.fitAny(gang, false, "now", PLAIN_VIEW),
    );
    if (!seating) continue;
    heldRoom.release(held);
    decisions.start(seating);
  }
}

/** Half a gang holds room and does no work. */
function completeGangs({ world, lines }: State, decisions: Decisions): void {
  const bids = [...lines.partlyStarted].flatMap((job) => lines.gangBidOf(job) ?? []).sort(compareSubmission);
  for (const bid of bids) {
    if (bid.job.queue.stopped || bid.isHeld || decisions.hasEvicted(bid.job)) continue;
    const seating = world.fitAny(bid, bid.hasChoice, "now", PLAIN_VIEW);
    if (!seating) continue;
    decisions.start(seating);
    lines.renew(bid.job);
  }
}

/** A job's later tasks go first for as long as room is kept for them. */
function keepPromises({ world, lines }: State, decisions: Decisions): void {
  for (const job of [...world.running.promisedTo].sort((a, b) => a.sequence - b.sequence)) {
    if (job.queue.stopped || decisions.hasEvicted(job)) continue;
    const { length } = decisions.starts;
    for (const bid of lines.bidsOf(job)) {
      if (!bid.inLine || !bid.isElastic || bid.isHeld || !job.promise?.isMeantFor(bid.shape.total)) continue;
      const seating = world.fitAny(bid, false, "now", PLAIN_VIEW);
      if (seating) decisions.start(seating);
    }
    if (decisions.starts.length > length) lines.renew(job);
  }
}
