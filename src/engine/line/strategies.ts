import type { QueueSpec } from "../model.js";
import { DEFAULT_STRATEGY, type StrategyName } from "../strategy-names.js";

/** A strategy is an order, plus what happens behind a job that fails. */
export interface Strategy {
  /** Higher goes first. Ties fall to the earlier submission. */
  readonly order: (priority: number) => number;
  /** Raises that as a job waits. */
  readonly age?: (priority: number, waited: number, policy: Policy) => number;
  /** Within a priority, small expected work goes first, but for jobs that have waited `reserve-after`. */
  readonly smallWorkFirst?: true;
  /** For how long a job holds the line from its first failure. */
  readonly holdSeconds: (priority: number, policy: Policy) => number;
  /** The first job that fails reserves its start. */
  readonly reserves?: true;
}

/** A queue's settings, with the defaults filled in. */
export interface Policy {
  readonly name: StrategyName;
  readonly strategy: Strategy;
  readonly patience: number;
  readonly agingInterval: number;
  readonly fifoPriority: number;
  readonly blocksOnlyRivals: boolean;
  readonly skipsOversized: boolean;
  readonly preempts: boolean;
  readonly reclaims: boolean;
}

export const QUEUE_DEFAULTS = { weight: 1, patience: 180, agingInterval: 600, fifoPriority: 7 } as const;

const bySubmission = (): number => 0;
const byPriority = (priority: number): number => priority;
const forEver = (): number => Infinity;
const notAtAll = (): number => 0;

const STRATEGIES: Readonly<Record<StrategyName, Strategy>> = {
  "creationtime-based-fifo": { order: bySubmission, holdSeconds: forEver },
  "priority-based-fifo": { order: byPriority, holdSeconds: forEver },
  "creationtime-based-traverse": { order: bySubmission, holdSeconds: notAtAll },
  "priority-based-traverse": { order: byPriority, holdSeconds: notAtAll },
  balance: { order: byPriority, holdSeconds: (_, { patience }) => patience },
  intelligent: {
    order: byPriority,
    age: (priority, waited, { agingInterval, fifoPriority }) =>
      Math.max(priority, Math.min(fifoPriority - 1, priority + (Math.floor(waited / agingInterval) || 0))),
    holdSeconds: (priority, { fifoPriority }) => (priority >= fifoPriority ? Infinity : 0),
  },
  backfill: { order: byPriority, holdSeconds: notAtAll, reserves: true },
  adaptive: { order: byPriority, smallWorkFirst: true, holdSeconds: notAtAll, reserves: true },
};

/** Volcano's proposal notes that its code blocks by order, whatever the rest of the name says. */
const LEGACY_STRATEGIES: Readonly<Record<StrategyName, Strategy>> = {
  ...STRATEGIES,
  "creationtime-based-traverse": STRATEGIES["creationtime-based-fifo"],
  "priority-based-fifo": STRATEGIES["priority-based-traverse"],
};

export function policyOf(spec: QueueSpec, legacyBlocking: boolean): Policy {
  const name = spec.strategy ?? DEFAULT_STRATEGY;
  return {
    name,
    strategy: (legacyBlocking ? LEGACY_STRATEGIES : STRATEGIES)[name],
    patience: spec.patience ?? QUEUE_DEFAULTS.patience,
    agingInterval: spec.agingInterval ?? QUEUE_DEFAULTS.agingInterval,
    fifoPriority: spec.fifoPriority ?? QUEUE_DEFAULTS.fifoPriority,
    blocksOnlyRivals: spec.block === "rivals",
    skipsOversized: spec.oversized === "skip",
    preempts: spec.preemption === "priority" || spec.preemption === "all",
    reclaims: spec.preemption === "reclaim" || spec.preemption === "all",
  };
}
