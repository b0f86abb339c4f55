/** How the console words, reads and writes each setting of a queue. Its parsers are those of manifests and flags. */

import { describeSetting } from "../../../src/engine/explain/wording";
import { QUEUE_DEFAULTS, ROOT_QUEUE } from "../../../src/engine/queues/defaults";
import { DEFAULT_STRATEGY } from "../../../src/engine/strategy-names";
import {
  type AMOUNT_SETTINGS,
  ANNOTATION_SETTINGS,
  SPEC_SETTINGS,
} from "../../../src/manifest/queue-settings";
import { typedTime } from "../../../src/manifest/typed";
import { trueOrFalse } from "../../../src/manifest/values";
import type { QueueChange } from "../../../src/server/api";
import type { Definition } from "./tree";

export type Quota = (typeof AMOUNT_SETTINGS)[number];
export type Setting = Exclude<keyof QueueChange, Quota>;

interface Wording {
  readonly label: string;
  readonly hint?: string;
  /** What an empty field means. */
  readonly placeholder?: string;
  /** By value. The first is the default. */
  readonly choices?: Readonly<Record<string, string>>;
  /** A number of it is seconds. */
  readonly isTime?: boolean;
  /** Which of the values further up the tree hold for a queue too. */
  readonly inherits?: "all" | "nearest";
}

function time(label: string, hint: string, usual: number | string): Wording {
  return {
    label,
    hint,
    isTime: true,
    placeholder: typeof usual === "number" ? describeSetting(usual) : usual,
  };
}

export const SETTINGS: Readonly<Record<Setting, Wording>> = {
  parent: { label: "Parent", choices: { [ROOT_QUEUE]: "None" } },
  strategy: { label: "Strategy", choices: { [DEFAULT_STRATEGY]: DEFAULT_STRATEGY } },
  closed: { label: "State", choices: { false: "Open", true: "Closed: starts nothing" } },
  weight: {
    label: "Weight",
    hint: "Its part beside its siblings.",
    placeholder: String(QUEUE_DEFAULTS.weight),
  },
  priority: { label: "Priority", hint: "Higher queues are served first.", placeholder: "0" },
  fairShare: {
    label: "Fair share",
    hint: "Among its users, or its queues.",
    choices: { none: "None", "past-use": "Least past use first" },
  },
  halfLife: time("Half-life", "Then past use counts half.", QUEUE_DEFAULTS.halfLife),
  users: {
    label: "Who may submit",
    hint: "Users or namespaces, like a, b.",
    placeholder: "Everybody",
    inherits: "all",
  },
  maxPriority: {
    label: "Highest job priority",
    hint: "On a cluster it binds admins too.",
    placeholder: "Any",
    inherits: "all",
  },
  defaultTime: {
    ...time("Default time limit", "For a job that gives none.", "Its parent's, or the longest"),
    inherits: "nearest",
  },
  maxTime: { ...time("Longest time limit", "No job may ask for more.", "Any"), inherits: "all" },
  gangTimeout: {
    ...time("Gang timeout", "How long a gang may run below its minimum, or never.", "Its parent's, or 10m"),
    inherits: "nearest",
  },
  preemption: {
    label: "Preemption",
    choices: {
      none: "Never evicts",
      priority: "Evicts lower priorities",
      reclaim: "Takes back loans",
      all: "Evicts lower priorities and loans",
    },
  },
  reclaimable: { label: "Its loans", choices: { true: "Can be taken back", false: "Are never taken back" } },
  minRuntime: time("Minimum run time", "No job is evicted before then.", 0),
  patience: time("Patience", "balance: how long a job holds the line.", QUEUE_DEFAULTS.patience),
  agingInterval: time("Ageing interval", "intelligent: the wait that adds 1.", QUEUE_DEFAULTS.agingInterval),
  fifoPriority: {
    label: "Urgent from priority",
    hint: "intelligent: such a job holds the line.",
    placeholder: String(QUEUE_DEFAULTS.fifoPriority),
  },
  reserveAfter: time("Reserve after", "Then a waiting job reserves room.", "Follows run times"),
  block: { label: "A held line stops", choices: { all: "Every job behind", rivals: "Only rivals for room" } },
  oversized: { label: "An oversized job", choices: { block: "Holds the line", skip: "Is skipped" } },
};

export const QUOTAS: Readonly<Record<Quota, { label: string; hint: string; placeholder: string }>> = {
  guarantee: { label: "Guarantee", hint: "Kept free for it", placeholder: "None" },
  deserved: { label: "Deserved", hint: "More is a loan", placeholder: "By weight" },
  capability: { label: "Capability", hint: "A hard ceiling", placeholder: "None" },
  userCapability: { label: "Ceiling per user", hint: "For each alone", placeholder: "None" },
};

const FIELD_PARSERS = { ...SPEC_SETTINGS, strategy: String, closed: trueOrFalse };

export function parserOf(setting: Setting): (text: string) => unknown {
  const isField = (name: string): name is keyof typeof FIELD_PARSERS => name in FIELD_PARSERS;
  const parse = isField(setting) ? FIELD_PARSERS[setting] : ANNOTATION_SETTINGS[setting].parse;
  return SETTINGS[setting].isTime ? typedTime<unknown>(parse) : parse;
}

/** What its field holds while it is not set. */
export function unsetText(setting: Setting): string {
  return Object.keys(SETTINGS[setting].choices ?? {})[0] ?? "";
}

export function settingText(definition: Partial<Definition>, setting: Setting): string {
  const value = definition[setting];
  if (value === undefined) return unsetText(setting);
  if (Array.isArray(value)) return value.join(", ");
  return SETTINGS[setting].isTime && typeof value === "number" ? describeSetting(value) : String(value);
}
