import assert from "node:assert/strict";
import type { Seat } from "../oracle/ledger.js";
import { Memory, ReferencePass } from "../reference/pass.js";
import type { Checker } from "./checker.js";

/** Every pass starts the same tasks on the same nodes, in the same order. */
export const equalsReference: Checker = ({ before, starts }, history) => {
  const memory = history.notesOf(equalsReference, () => new Memory());
  const [actual, expected] = [starts.flat(), new ReferencePass(before, memory).run()].map(describe);
  assert(
    actual === expected,
    `The engine and the plain rules differ. It started [${actual}], and they start [${expected}].`,
  );
};

function describe(seats: readonly Seat[]): string {
  return seats.map(({ job, task, node }) => `${job.spec.id}/${task.name} on ${node}`).join(", ");
}
