/** What the scheduling thread and the forecast worker say to each other. */

import type {
  Biases,
  EngineEvent,
  EngineSnapshot,
  Forecast,
  JobSpec,
  Prediction,
  QueueSpec,
  Standing,
} from "../../engine/index.js";

export interface QueueEdit {
  readonly set: readonly QueueSpec[];
  readonly remove: readonly string[];
}

/** A waiting job's expected start before and after a change. `undefined` is unknown. */
export interface Move {
  readonly job: string;
  readonly before: number | undefined;
  readonly after: number | undefined;
}

export interface Moves {
  readonly startNow: readonly Move[];
  readonly earlier: readonly Move[];
  readonly later: readonly Move[];
  readonly unchanged: number;
  readonly usedHistory: boolean;
  /** One of the two forecasts ran out of time. */
  readonly cutShort: boolean;
}

/** The fate of the first job of a submission. Without a standing, it would start at once. */
export type Rehearsal = { readonly standing: Standing; readonly forecast: Forecast } | undefined;

export interface Outlook {
  readonly forecast: Forecast;
  readonly predictions: readonly Prediction[];
}

export interface Questions {
  forecast: { input: Biases; answer: Outlook & { costMs: number } };
  edit: { input: QueueEdit; answer: Moves };
  submit: { input: { jobs: readonly JobSpec[]; biases: Biases }; answer: Rehearsal };
}

export type Question = {
  [Kind in keyof Questions]: { readonly kind: Kind; readonly input: Questions[Kind]["input"] };
}[keyof Questions];

/** A snapshot comes first: its jobs in slices, then the rest of it. */
export type WorkerMessage =
  | { readonly type: "jobs"; readonly jobs: EngineSnapshot["jobs"] }
  | { readonly type: "snapshot"; readonly snapshot: Omit<EngineSnapshot, "jobs"> }
  | { readonly type: "events"; readonly events: readonly EngineEvent[] }
  | { readonly type: "question"; readonly now: number; readonly question: Question };
