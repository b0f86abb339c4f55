/** A comparison as sentences and tables of text, which the terminal and the report each lay out. */

import { describeAmount } from "../../engine/resources/units.js";
import type { Comparison, GroupFigures, StrategyResult } from "../comparison.js";
import {
  countOf,
  describeSkipped,
  formatCount,
  formatPercent,
  formatSlowdown,
  formatWait,
  formatWork,
  isRecommended,
  nameOf,
} from "../wording.js";

export interface TextRow {
  readonly isRecommended: boolean;
  readonly cells: readonly string[];
}

export interface TextTable {
  readonly titles: readonly string[];
  /** How many columns, from the left, hold names. The others hold figures. */
  readonly nameColumns: number;
  readonly rows: readonly TextRow[];
}

const FIGURE_TITLES = ["Mean wait", "p99 wait", "Max wait", "Slowdown", "Utilization"];

function figureCells(figures: GroupFigures): string[] {
  return [
    formatWait(figures.meanWait),
    formatWait(figures.p99Wait),
    formatWait(figures.maxWait),
    formatSlowdown(figures.meanBoundedSlowdown),
    formatPercent(figures.utilization),
  ];
}

/** "8,000 jobs on 64 GPUs in 8 nodes. Skipped: 2 oversized." */
export function describeReplay({ jobs, capacity, nodes, skipped, skippedByCause }: Comparison): string {
  const amounts = Object.entries(capacity).map(([resource, amount]) => describeAmount(resource, amount));
  const machine = nodes > 1 ? `${countOf(nodes, "node")} with ${amounts.join(", ")}` : amounts.join(", ");
  return `${countOf(jobs, "job")} on ${machine}.${skipped > 0 ? ` Skipped: ${describeSkipped(skippedByCause)}.` : ""}`;
}

/** Fairness is shown where there are several queues, and preemption where there was any. */
export function overallTable(comparison: Comparison): TextTable {
  const { results, resource, recommendation } = comparison;
  const hasQueues = results.some((result) => result.byQueue.length > 1);
  const hasFairShare = results.some(({ fairShare, lighterUsers }) => fairShare && lighterUsers);
  const hasPreemptions = results.some((result) => result.preemptions > 0);
  return {
    titles: [
      "Strategy",
      ...FIGURE_TITLES,
      ...(hasFairShare ? ["Lighter half"] : []),
      ...(recommendation ? ["Weighed wait"] : []),
      ...(hasQueues ? ["Fairness"] : []),
      ...(hasPreemptions ? ["Preemptions", "Lost work"] : []),
    ],
    nameColumns: 1,
    rows: results.map((result) => ({
      isRecommended: isRecommended(comparison, result),
      cells: [
        nameOf(result),
        ...figureCells(result),
        ...(hasFairShare ? [formatWait(result.lighterUsers?.meanWait ?? 0)] : []),
        ...(recommendation ? [formatWait(result.weighedWait)] : []),
        ...(hasQueues ? [result.fairness.toFixed(3)] : []),
        ...(hasPreemptions ? [formatCount(result.preemptions), formatWork(result.lostWork, resource)] : []),
      ],
    })),
  };
}

export function sizeTable(comparison: Comparison): TextTable {
  return {
    titles: ["Job size", "Strategy", "Jobs", ...FIGURE_TITLES],
    nameColumns: 2,
    rows: groupRows(comparison, (result) => result.bySize.map((group) => [group.size, group])),
  };
}

export function queueTable(comparison: Comparison): TextTable {
  return {
    titles: ["Queue", "Strategy", "Jobs", ...FIGURE_TITLES, "Share received"],
    nameColumns: 2,
    rows: groupRows(comparison, (result) =>
      result.byQueue.map((group) => [group.queue, group, formatPercent(group.shareReceived)]),
    ),
  };
}

/** The `most` users who used most, and the lighter half together. */
export function userTable(comparison: Comparison, most: number): TextTable {
  return {
    titles: ["User", "Strategy", "Jobs", ...FIGURE_TITLES],
    nameColumns: 2,
    rows: groupRows(comparison, ({ byUser, lighterUsers: lighter }) => [
      ...byUser.slice(0, most).map((group): Group => [group.user, group]),
      ...(lighter && lighter.users > 1
        ? [[`the ${formatCount(lighter.users)} lightest of ${formatCount(byUser.length)}`, lighter] as const]
        : []),
    ]),
  };
}

type Group = readonly [name: string, figures: GroupFigures, ...extraCells: string[]];

/** Group by group, so that the strategies stand side by side. A group is named in its first row only. */
function groupRows(comparison: Comparison, groupsOf: (result: StrategyResult) => Group[]): TextRow[] {
  const rows: TextRow[][] = [];
  for (const result of comparison.results) {
    for (const [index, [name, figures, ...extraCells]] of groupsOf(result).entries()) {
      const label = result === comparison.results[0] ? name : "";
      const cells = [
        label,
        nameOf(result),
        formatCount(figures.jobs),
        ...figureCells(figures),
        ...extraCells,
      ];
      rows[index] = [...(rows[index] ?? []), { isRecommended: isRecommended(comparison, result), cells }];
    }
  }
  return rows.flat();
}
