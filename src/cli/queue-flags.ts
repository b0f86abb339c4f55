/** A queue's settings as flags. */

import type { Command } from "commander";
import type { QueueDefinition } from "../backend/backend.js";
import { HeadwayError } from "../backend/errors.js";
import {
  AMOUNT_SETTINGS,
  ANNOTATION_SETTINGS,
  SPEC_SETTINGS,
  withoutZeroLimits,
} from "../manifest/queue-settings.js";
import type { QueueChange } from "../server/api.js";
import {
  changeResources,
  flag,
  type ResourceChanges,
  resourcesFlag,
  strategyFlag,
  timeFlag,
} from "./flags.js";

const SETTINGS = [
  ...new Set([
    "strategy",
    ...Object.keys(SPEC_SETTINGS),
    ...AMOUNT_SETTINGS,
    ...Object.keys(ANNOTATION_SETTINGS),
  ]),
];

type Quota = (typeof AMOUNT_SETTINGS)[number];

export type SettingOptions = Omit<QueueDefinition, "name" | Quota> &
  Partial<Record<Quota, ResourceChanges>> & { readonly unset?: readonly string[] };

export function addSettingOptions(command: Command): Command {
  const { patience, agingInterval, fifoPriority, reserveAfter, block, oversized } = ANNOTATION_SETTINGS;
  const { preemption, users, maxPriority, gangTimeout, defaultTime, maxTime } = ANNOTATION_SETTINGS;
  const { fairShare, halfLife, minRuntime } = ANNOTATION_SETTINGS;
  return command
    .optionsGroup("Order within the queue:")
    .option("--strategy <name>", "which job goes next (default: priority-based-traverse)", strategyFlag)
    .option(
      "--patience <time>",
      "balance: how long a job holds the line (default: 3m)",
      timeFlag(patience.parse),
    )
    .option(
      "--aging-interval <time>",
      "intelligent: the wait that adds 1 to a priority (default: 10m)",
      timeFlag(agingInterval.parse),
    )
    .option(
      "--fifo-priority <n>",
      "intelligent: jobs from this priority up hold the line (default: 7)",
      flag(fifoPriority.parse),
    )
    .option(
      "--reserve-after <time>",
      "the wait after which a job reserves its start",
      timeFlag(reserveAfter.parse),
    )
    .option(
      "--block <whom>",
      "whom a job that does not fit holds up: all (default) or rivals",
      flag(block.parse),
    )
    .option("--oversized <rule>", "a job that can never fit: block (default) or skip", flag(oversized.parse))
    .optionsGroup("Sharing over time, between its users or between the queues below it:")
    .option(
      "--fair-share <rule>",
      "past-use: whoever has used least goes first (default: none)",
      flag(fairShare.parse),
    )
    .option("--half-life <time>", "after which past use counts half (default: 7d)", timeFlag(halfLife.parse))
    .optionsGroup("Sharing between queues:")
    .option("--parent <queue>", "the queue above it (default: root)", flag(SPEC_SETTINGS.parent))
    .option("--weight <n>", "its part of what the parent has (default: 1)", flag(SPEC_SETTINGS.weight))
    .option("--priority <n>", "higher queues are served first (default: 0)", flag(SPEC_SETTINGS.priority))
    .option("--capability <amounts>", "its ceiling, like gpus=8,cpus=64,memory=512Gi", resourcesFlag)
    .option("--deserved <amounts>", "its share, in place of one by weight", resourcesFlag)
    .option("--guarantee <amounts>", "what is kept free for it, even while it is idle", resourcesFlag)
    .option(
      "--reclaimable [bool]",
      "others may take back what it borrowed (default)",
      flag(SPEC_SETTINGS.reclaimable),
    )
    .option("--no-reclaimable", "others may not")
    .option(
      "--preemption <kind>",
      "what its jobs evict: none (default), priority, reclaim or all",
      flag(preemption.parse),
    )
    .option(
      "--min-runtime <time>",
      "its jobs are not evicted before they have run this long (default: 0s)",
      timeFlag(minRuntime.parse),
    )
    .option(
      "--gang-timeout <time>",
      "on Kubernetes: how long a gang may run below its minimum, or never (default: 10m)",
      timeFlag(gangTimeout.parse),
    )
    .optionsGroup("Who may use it, and how much:")
    .option("--users <names>", "who may submit (default: everybody)", flag(users.parse))
    .option(
      "--max-priority <n>",
      "the highest priority that any but an admin may give",
      flag(maxPriority.parse),
    )
    .option(
      "--user-capability <amounts>",
      "the most that one user holds at a time, like gpus=4",
      resourcesFlag,
    )
    .option(
      "--default-time <time>",
      "the limit of a job that gives none (default: --max-time)",
      timeFlag(defaultTime.parse),
    )
    .option("--max-time <time>", "the longest limit that a job may have", timeFlag(maxTime.parse))
    .optionsGroup("Options:");
}

/** A setting by its flag's name, like "max-priority". */
export function parseSettingName(text: string): string {
  const flagOf = (setting: string): string => setting.replace(/[A-Z]/g, (it) => `-${it.toLowerCase()}`);
  const setting = SETTINGS.find((it) => it === text || flagOf(it) === text);
  if (setting) return setting;
  throw new HeadwayError("invalid", `The settings are ${SETTINGS.map(flagOf).join(", ")}.`);
}

/** What the flags change in `current`. A quota keeps the resources that its flag does not name. */
export function changeFromOptions(options: SettingOptions, current: QueueDefinition): QueueChange {
  const change: Record<string, unknown> = Object.fromEntries([
    ...(options.unset ?? []).map((setting) => [setting, null]),
    ...Object.entries(options).filter(([setting]) => SETTINGS.includes(setting)),
  ]);
  for (const quota of AMOUNT_SETTINGS) {
    const changes = options[quota];
    if (!changes) continue;
    const merged = changeResources(options.unset?.includes(quota) ? {} : current[quota], changes);
    const amounts = quota === "capability" || quota === "userCapability" ? withoutZeroLimits(merged) : merged;
    change[quota] = Object.keys(amounts).length > 0 ? amounts : null;
  }
  return change as QueueChange;
}
