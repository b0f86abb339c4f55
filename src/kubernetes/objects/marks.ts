/**
 * Conditions that Headway puts on waiting pods. A pod's status is the one place that the scheduler may write and a
 * job's owner may not, so it keeps there what must outlast a restart, and there it tells a Job to give up.
 */

import type { z } from "zod";
import type { Outcome } from "./outcome.js";
import type { condition } from "./schema.js";

export const MARKS = {
  /** Its job has failed to start, since the time of the condition. */
  failingSince: "headway/Failing",
  /** Its job outstayed its time limit, which is no longer believed. */
  overstayedAt: "headway/Overstayed",
  /** The jobs that it waited for have ended, and may have been deleted since. */
  releasedAt: "headway/DependenciesMet",
} as const;

export type Marks = { -readonly [Mark in keyof typeof MARKS]?: number };

/** A pod that must never run is failed, with a condition that its Job's `podFailurePolicy` can name. */
export const DOOMS = {
  cancelled: { condition: "headway/DependencyFailed", reason: "DependencyFailed" },
  timeout: { condition: "headway/TimedOut", reason: "DeadlineExceeded" },
} as const satisfies Partial<Record<Outcome["state"], object>>;

export interface Doom {
  readonly state: keyof typeof DOOMS;
  readonly message: string;
}

const NO_MARKS: Readonly<Marks> = Object.freeze({});

export function readMarks(conditions: readonly z.output<typeof condition>[]): Readonly<Marks> {
  if (!conditions.some(({ type }) => type?.startsWith("headway/"))) return NO_MARKS;
  const timeOf = (mark: string): number | undefined =>
    conditions.find(({ type }) => type === mark)?.lastTransitionTime;
  return Object.fromEntries(Object.entries(MARKS).map(([name, mark]) => [name, timeOf(mark)]));
}
