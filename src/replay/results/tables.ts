/** A comparison as sentences and tables of text, which the terminal, the report and the console each lay out. */

import { describeAmount } from "../../engine/resources/units.js";
import type { Comparison, GroupFigures, StrategyLabel, StrategyResult } from "../comparison.js";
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
  readonly strategy: StrategyLabel;
  readonly isRecommended: boolean;
  readonly cells: readonly string[];
  /** The columns in which no strategy does better, and some do worse. */
  readonly bestColumns?: readonly number[];
}

export interface TextTable {
  readonly titles: readonly string[];
  /** How many columns, from the left, hold names. The others hold figures. */
  readonly nameColumns: number;
  readonly rows: readonly TextRow[];
}

interface Figure<Of> {
  readonly title: string;
  readonly read: (figures: Of) => number;
  readonly format: (value: number) => string;
  /** Default: the least. */
  readonly best?: (...values: number[]) => number;
}

const FIGURES: readonly Figure<GroupFigures>[] = [
  { title: "Mean wait", read: (it) => it.meanWait, format: formatWait },
  { title: "p99 wait", read: (it) => it.p99Wait, format: formatWait },
  { title: "Max wait", read: (it) => it.maxWait, format: formatWait },
  { title: "Slowdown", read: (it) => it.meanBoundedSlowdown, format: formatSlowdown },
  { title: "Utilization", read: (it) => it.utilization, format: formatPercent, best: Math.max },
];

const FIGURE_TITLES = FIGURES.map(({ title }) => title);

const MOST_USERS_ON_A_PAGE = 50;

function figureCells(figures: GroupFigures): string[] {
  return FIGURES.map(({ read, format }) => format(read(figures)));
}

/** "8,000 jobs on 64 GPUs in 8 nodes. Skipped: 2 oversized." */
export function describeReplay({ jobs, capacity, nodes, skipped, skippedByCause }: Comparison): string {
  const amounts = Object.entries(capacity).map(([resource, amount]) => describeAmount(resource, amount));
  const machine = nodes > 1 ? `${countOf(nodes, "node")} with ${amounts.join(", ")}` : amounts.join(", ");
  return `${countOf(jobs, "job")} on ${machine}.${skipped > 0 ? ` Skipped: ${describeSkipped(skippedByCause)}.` : ""}`;
}

/** Fairness is shown where there are several queues, and preemption where there was any. */
function overallFigures({ results, resource, recommendation }: Comparison): Figure<StrategyResult>[] {
  const hasPreemptions = results.some((result) => result.preemptions > 0);
  const figures: (Figure<StrategyResult> | false | undefined)[] = [
    ...FIGURES,
    results.some(({ fairShare, lighterUsers }) => fairShare && lighterUsers) && {
      title: "Lighter half",
      read: (it) => it.lighterUsers?.meanWait ?? 0,
      format: formatWait,
    },
    recommendation && { title: "Weighed wait", read: (it) => it.weighedWait, format: formatWait },
    results.some((result) => result.byQueue.length > 1) && {
      title: "Fairness",
      read: (it) => it.fairness,
      format: (index) => index.toFixed(3),
      best: Math.max,
    },
    hasPreemptions && { title: "Preemptions", read: (it) => it.preemptions, format: formatCount },
    hasPreemptions && {
      title: "Lost work",
      read: (it) => it.lostWork,
      format: (work) => formatWork(work, resource),
    },
  ];
  return figures.flatMap((figure) => figure || []);
}

export function overallTable(comparison: Comparison): TextTable {
  const { results } = comparison;
  const figures = overallFigures(comparison);
  const bests = figures.map(({ read, format, best = Math.min }) => {
    const text = format(best(...results.map(read)));
    return results.every((result) => format(read(result)) === text) ? undefined : text;
  });
  return {
    titles: ["Strategy", ...figures.map(({ title }) => title)],
    nameColumns: 1,
    rows: results.map((result) => {
      const texts = figures.map(({ read, format }) => format(read(result)));
      return {
        ...rowOf(comparison, result, [nameOf(result), ...texts]),
        bestColumns: texts.flatMap((text, index) => (text === bests[index] ? index + 1 : [])),
      };
    }),
  };
}

/** The tables that a page folds away: by job size, and by queue and by user where there are several. */
export function groupTables(comparison: Comparison): (readonly [title: string, table: TextTable])[] {
  const hasSeveral = (groups: "byQueue" | "byUser"): boolean =>
    comparison.results.some((result) => result[groups].length > 1);
  return [
    ["All figures by job size", sizeTable(comparison)],
    ...(hasSeveral("byQueue") ? [["All figures by queue", queueTable(comparison)] as const] : []),
    ...(hasSeveral("byUser")
      ? [["Figures by user", userTable(comparison, MOST_USERS_ON_A_PAGE)] as const]
      : []),
  ];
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

function rowOf(comparison: Comparison, result: StrategyResult, cells: readonly string[]): TextRow {
  return { strategy: result.strategy, isRecommended: isRecommended(comparison, result), cells };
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
      rows[index] = [...(rows[index] ?? []), rowOf(comparison, result, cells)];
    }
  }
  return rows.flat();
}
