/** Which scenarios meet which checkers. The tests, `npm run rules` and `npm run sabotage` all run these. */

import { inspect } from "node:util";
import { STRATEGY_NAMES } from "../../src/engine/index.js";
import type { Checker } from "./checkers/checker.js";
import { History } from "./checkers/history.js";
import * as limits from "./checkers/limits.js";
import * as preemption from "./checkers/preemption.js";
import { loansStarveNobody, mirrorStaysEqual, wakesInTime } from "./checkers/promises.js";
import { linesAgreeWithStandings, nothingIdles, reasonsAreTrue } from "./checkers/reasons.js";
import { equalsReference } from "./checkers/reference.js";
import * as search from "./checkers/search.js";
import { PLACEMENT_FEATURES } from "./simulation/draw.js";
import { randomScenario } from "./simulation/random-scenario.js";
import type { Scenario } from "./simulation/scenario.js";
import { searchScenario } from "./simulation/search-scenario.js";
import { shrink } from "./simulation/shrink.js";
import { simulate } from "./simulation/simulate.js";

export interface Suite {
  readonly shows: string;
  /** Unless it is asked for by name, it gets a tenth of the seeds. */
  readonly isSlow?: boolean;
  readonly scenario: (seed: number) => Scenario;
  readonly checkers: Readonly<Record<string, Checker>>;
}

const { placementsAreValid, gangsAreWhole } = limits;
const VALID = { placementsAreValid, gangsAreWhole };

export const RULES = {
  ...VALID,
  capabilitiesHold: limits.capabilitiesHold,
  guaranteesHold: limits.guaranteesHold,
  protectedJobsGetNoLoans: limits.protectedJobsGetNoLoans,
  nothingPassesAHolder: limits.nothingPassesAHolder,
  overtakersDelayNobody: limits.overtakersDelayNobody,
  evictionsAreAllowed: preemption.evictionsAreAllowed,
  reclaimTakesOnlyLoans: preemption.reclaimTakesOnlyLoans,
  evictionsEnd: preemption.evictionsEnd,
  heldRoomIsEarned: preemption.heldRoomIsEarned,
  heldRoomIsKept: preemption.heldRoomIsKept,
  evictsWhenItMay: preemption.evictsWhenItMay,
  reasonsAreTrue,
  nothingIdles,
  loansStarveNobody,
};

const CONTENDED = ["preemption", "priorities", "several queues"] as const;
const PLAIN_PLACEMENT: readonly string[] = ["several resources", "pools", "cordons", "elastic tasks"];

/** Every other one is sure to have queues that evict each other's jobs. */
function anyScenario(seed: number): Scenario {
  return randomScenario(seed, { always: seed % 2 === 0 ? CONTENDED : [] });
}

export const SUITES: Readonly<Record<string, Suite>> = {
  rules: {
    shows: "random trees, strategies, gangs, evictions, refusals and live changes break no rule",
    scenario: anyScenario,
    checkers: RULES,
  },
  churn: {
    isSlow: true,
    shows: "while no job ends, evictions do, whatever unrelated jobs come and go",
    scenario: (seed) =>
      randomScenario(seed, {
        always: [...CONTENDED, "churn", "several resources", "deserved"],
        without: [
          ...PLACEMENT_FEATURES.filter((feature) => feature !== "elastic tasks"),
          ...([
            "node changes",
            "queue changes",
            "job changes",
            "refusals",
            "protection",
            "capability",
            "user capability",
            "guarantee",
            "tree",
          ] as const),
        ],
      }),
    checkers: { ...VALID, evictionsEnd: RULES.evictionsEnd },
  },
  copies: {
    isSlow: true,
    shows: "a restored copy decides alike, no wake-up is missed, and lines agree with standings",
    scenario: anyScenario,
    checkers: { wakesInTime, mirrorStaysEqual, linesAgreeWithStandings },
  },
  reference: {
    isSlow: true,
    shows: "the engine decides as a plain implementation of the rules does",
    scenario: (seed) =>
      randomScenario(seed, {
        without: [
          ...PLACEMENT_FEATURES.filter((feature) => !PLAIN_PLACEMENT.includes(feature)),
          ...([
            "preemption",
            "protection",
            "rivals",
            "missing limits",
            "queue changes",
            "pool limits",
            "user capability",
            "queue pools",
            "stops",
          ] as const),
        ],
        strategies: STRATEGY_NAMES.filter((name) => name !== "adaptive"),
      }),
    checkers: { equalsReference },
  },
  "search-now": {
    shows: "the search equals brute force, now and on empty nodes",
    scenario: searchScenario,
    checkers: {
      ...VALID,
      startsIfItFits: search.startsIfItFits,
      takesTheClosestDomain: search.takesTheClosestDomain,
      isOversizedIfNothingCouldHoldIt: search.isOversizedIfNothingCouldHoldIt,
    },
  },
  "search-evicting": {
    shows: "the search equals brute force after evictions",
    scenario: (seed) => searchScenario(seed, { preemption: "priority" }),
    checkers: {
      ...VALID,
      evictsIfThatMakesItFit: search.evictsIfThatMakesItFit,
      heldRoomIsKept: RULES.heldRoomIsKept,
    },
  },
  "search-reserving": {
    shows: "the search equals brute force at a reservation's time",
    scenario: (seed) => searchScenario(seed, { strategy: "backfill" }),
    checkers: {
      ...VALID,
      reservesTheEarliestTime: search.reservesTheEarliestTime,
      overtakersDelayNobody: RULES.overtakersDelayNobody,
    },
  },
};

export interface Failure {
  /** Absent when the engine or the driver threw. */
  readonly checker: string | undefined;
  /** The checker with the start of its complaint, so that shrinking keeps to one fault. */
  readonly rule: string;
  readonly message: string;
}

export function failureOf({ checkers }: Pick<Suite, "checkers">, scenario: Scenario): Failure | undefined {
  const history = new History();
  const named = Object.entries(checkers);
  let [checking, now] = ["", 0];
  try {
    simulate(scenario, (moment) => {
      now = moment.after.now;
      history.record(moment);
      for (const [name, checker] of named) {
        checking = name;
        checker(moment, history);
      }
      checking = "";
    });
    return undefined;
  } catch (error) {
    const { name, message, stack } = error as Error;
    const gist = message.replace(/\. .*|\n.*/s, "").replace(/\[.*\]|\S*\d\S*/g, "_");
    return {
      checker: checking || undefined,
      rule: `${checking || "the run"}: ${gist}`,
      message: `At ${now} s: ${name === "AssertionError" ? message : stack}`,
    };
  }
}

/** The smallest part of a seed's scenario that fails in the same way. */
export function describeFailure(name: string, seed: number): string {
  const suite = SUITES[name] as Suite;
  const whole = suite.scenario(seed);
  const rule = failureOf(suite, whole)?.rule;
  const small = shrink(whole, (smaller) => failureOf(suite, smaller)?.rule === rule);
  const lines = small.map(({ at, kind, ...rest }) => {
    const subject = "call" in rest ? rest.call : rest;
    return `  ${at} s ${kind} ${inspect(subject, { depth: null, breakLength: Infinity, compact: true })}`;
  });
  return [
    `Suite ${name}, seed ${seed}, ${rule?.split(":")[0]}. ${failureOf(suite, small)?.message}`,
    ...lines,
  ].join("\n");
}
