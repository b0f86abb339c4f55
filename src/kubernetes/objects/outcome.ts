import type { JobState } from "../../backend/backend.js";

/** How a pod, an owner or a whole job ended. */
export interface Outcome {
  readonly state: Exclude<JobState, "pending" | "running">;
  readonly exitCode?: number;
  readonly at?: number;
  /** Why, where the state does not say. */
  readonly note?: string;
}
