import type { Gang } from "../jobs/gang.js";
import type { Limit } from "../jobs/limits.js";
import type { Bid, Obstacle } from "../line/bid.js";
import type { Restriction } from "../nodes/restriction.js";
import type { Miss } from "../nodes/search.js";
import type { Need } from "../resources/amounts.js";

/** Why a bid may not start. */
export type Refusal = (
  | { readonly kind: Obstacle | Miss | "quota" }
  | { readonly kind: "limit"; readonly limit: Limit }
  /** It is a rival of a job that holds its line. */
  | { readonly kind: "rival"; readonly by: Bid }
  | { readonly kind: "claimed"; readonly by: Bid; readonly need: Need; readonly isByUse: boolean }
  /** `horizon` is the longest limit that the reservation lets pass. `at` is absent if its time is unknown. */
  | { readonly kind: "reserved"; readonly by: Bid; readonly horizon: number; readonly at: number | undefined }
) & {
  /** When it may no longer hold, even if nothing happens. */
  readonly lapsesAt: number;
};

/** It fits, and waits for the sake of a job that was tried before it. */
export function isForAnother(refusal: Refusal): refusal is Refusal & { readonly by: Bid } {
  return "by" in refusal;
}

/** The bid whose reservation it would delay, if that is why it waits. */
export function reserverOf(refusal: Refusal): Bid | undefined {
  return refusal.kind === "reserved" ? refusal.by : undefined;
}

/** A failed job's word against a later one. Without a restriction there is no way round it. */
export interface Objection {
  readonly refusal: Refusal;
  readonly restriction?: Restriction;
}

export interface Candidate {
  readonly bid: Bid;
  /** The bid's own tasks, or others of its job. */
  readonly gang: Gang;
  readonly mayOvershoot: boolean;
  /** The needs to which its queue is not entitled. */
  readonly loans: readonly Need[];
}

/** A claim or a reservation. */
export interface Objector {
  objectTo(candidate: Candidate): Objection | undefined;
}
