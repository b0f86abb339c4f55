import { STRATEGY_SUMMARIES } from "../../engine/strategy-names.js";
import type { Comparison } from "../comparison.js";

const TERMS = {
  Wait: "From submission to start. After a preemption, to the start of the run that finished.",
  Slowdown: "Mean bounded slowdown: (wait + run time) / run time, with runs under 10 s counted as 10 s.",
  Utilization: "Finished work over capacity, from the first submission to the last end.",
  "Share received": "How much of what a queue deserved, and had jobs for, it really held.",
  Fairness: "Jain's index of the queues' shares received: 1 when all fare alike.",
  "Lighter half": "The mean wait of the jobs of the half of the users that used least.",
  "Weighed wait":
    "The geometric mean of each job size's mean and worst wait, where each user of a size counts alike. The lowest is recommended.",
};

/** The strategies that were compared and the figures' names, each with its meaning. */
export function termsOf({ results }: Comparison): (readonly [term: string, meaning: string])[] {
  const strategies = Object.entries(STRATEGY_SUMMARIES).filter(([name]) =>
    results.some((result) => result.strategy === name),
  );
  return [...strategies, ...Object.entries(TERMS)];
}
