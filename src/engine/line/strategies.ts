import { QUEUE_DEFAULTS } from "../queues/defaults.js";
import type { Queue } from "../queues/queue.js";
import { DEFAULT_STRATEGY, type StrategyName } from "../strategy-names.js";
import { Adaptive } from "./adaptive.js";
import { BACKFILL, type Tactics, type TacticsContext } from "./tactics.js";

/** A strategy is an order, plus what happens behind a job that fails. */
export interface Strategy {
  /** Higher goes first. Ties fall to the earlier submission. */
  readonly order: (priority: number) => number;
  /** Raises that as a job waits. */
  readonly age?: (priority: number, waited: number, policy: Policy) => number;
  /** For how long a job holds the line from its first failure. */
  readonly holdSeconds: (priority: number, policy: Policy) => number;
  /** Orders jobs within a priority, and says which of those that fail reserve their start. */
  readonly tactics?: (context: TacticsContext) => Tactics;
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
  /** Within a priority, the user who has used least goes first. */
  readonly ordersByUse: boolean;
  readonly capsUsers: boolean;
}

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
  backfill: { order: byPriority, holdSeconds: notAtAll, tactics: () => BACKFILL },
  adaptive: { order: byPriority, holdSeconds: notAtAll, tactics: (context) => new Adaptive(context) },
};

/** Volcano's proposal notes that its code blocks by order, whatever the rest of the name says. */
const LEGACY_STRATEGIES: Readonly<Record<StrategyName, Strategy>> = {
  ...STRATEGIES,
  "creationtime-based-traverse": STRATEGIES["creationtime-based-fifo"],
  "priority-based-fifo": STRATEGIES["priority-based-traverse"],
};

export function policyOf({ spec, sharesByUse, capsUsers }: Queue, legacyBlocking: boolean): Policy {
  const name = spec.strategy ?? DEFAULT_STRATEGY;
  const strategy = (legacyBlocking ? LEGACY_STRATEGIES : STRATEGIES)[name];
  return {
    name,
    strategy,
    ordersByUse: sharesByUse && strategy.order === byPriority,
    capsUsers,
    patience: spec.patience ?? QUEUE_DEFAULTS.patience,
    agingInterval: spec.agingInterval ?? QUEUE_DEFAULTS.agingInterval,
    fifoPriority: spec.fifoPriority ?? QUEUE_DEFAULTS.fifoPriority,
    blocksOnlyRivals: spec.block === "rivals",
    skipsOversized: spec.oversized === "skip",
    preempts: spec.preemption === "priority" || spec.preemption === "all",
    reclaims: spec.preemption === "reclaim" || spec.preemption === "all",
  };
}
