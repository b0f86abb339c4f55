/** A scenario is plain data, so that a failing one can be shrunk and printed. */

import type { EngineEvent, JobSpec } from "../../../src/engine/index.js";

type SetupCall =
  `set${"Node" | "Pool" | "Topology" | "Claimable" | "ClaimableSet" | "ForeignTask" | "Queue"}`;
export type Call = Extract<
  EngineEvent,
  readonly [SetupCall | "removeNode" | "removeForeignTask", ...unknown[]]
>;

export interface Submission {
  readonly kind: "submit";
  readonly job: JobSpec;
  readonly runTime: number;
  /** How long its tasks take to leave, once evicted or told to stop. Default: 0. */
  readonly grace?: number;
  /** How many of its starts, and of its evictions, the driver refuses. */
  readonly refusedStarts?: number;
  readonly refusedEvictions?: number;
  /** It wants nothing that any other job wants. */
  readonly isUnrelated?: boolean;
}

export type Change =
  | Submission
  | { readonly kind: "call"; readonly call: Call }
  | { readonly kind: "cancel" | "stop" | "hold" | "release"; readonly id: string }
  | { readonly kind: "reprioritise"; readonly id: string; readonly priority: number };

/** In order of time. */
export type Scenario = readonly (Change & { readonly at: number })[];

export function callsAt(at: number, calls: readonly Call[]): Scenario {
  return calls.map((call) => ({ at, kind: "call", call }));
}
