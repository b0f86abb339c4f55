/** What sacct can show, and how it lays that out. */

import { safeText } from "../../caller/safe-text.js";
import { CPU, MEMORY } from "../../engine/resources/units.js";
import { refuse } from "../failure.js";
import { type Column, checkWidth, pad } from "./format.js";
import { idOf, numberOf, type Row, variableOf } from "./rows.js";
import {
  amountOf,
  elapsedSeconds,
  formatExit,
  formatMemory,
  formatSpan,
  formatTime,
  formatTres,
  reasonOf,
  stateOf,
} from "./wording.js";

export interface AccountingField {
  readonly title: string;
  /** Negative for text that stands to the left. */
  readonly width: number;
  value(row: Row): string | number;
  readonly needsDetail?: boolean;
}

const cpus = ({ job }: Row): number => amountOf(job, CPU);
const allocated = (value: AccountingField["value"], otherwise: string | number) => (row: Row) =>
  row.node ? value(row) : otherwise;

const TABLE: readonly (readonly [string, number, AccountingField["value"], "detail"?])[] = [
  ["JobID", -12, idOf],
  ["JobIDRaw", -12, numberOf],
  ["JobName", 10, ({ job }) => job.name],
  ["User", 9, ({ job }) => job.user],
  ["Partition", 10, ({ job }) => job.queue],
  ["Cluster", 10, () => "headway"],
  ["Priority", 10, ({ job }) => job.priority],
  ["State", 10, ({ job }) => stateOf({ ...job, stopping: false })],
  ["ExitCode", 8, ({ job }) => formatExit(job)],
  ["DerivedExitCode", 15, ({ job }) => formatExit(job)],
  ["Reason", 22, ({ job }) => (job.reason ? reasonOf(job) : "None")],
  ["Submit", 19, ({ job }) => formatTime(job.submittedAt, "")],
  ["Start", 19, ({ job }) => formatTime(job.startedAt, job.finishedAt ? "None" : "Unknown")],
  ["End", 19, ({ job }) => formatTime(job.finishedAt, "Unknown")],
  ["Elapsed", 10, ({ job }) => formatSpan(elapsedSeconds(job))],
  ["ElapsedRaw", 10, ({ job }) => elapsedSeconds(job)],
  ["CPUTime", 10, (row) => formatSpan(elapsedSeconds(row.job) * cpus(row))],
  ["CPUTimeRAW", 10, (row) => elapsedSeconds(row.job) * cpus(row)],
  ["Timelimit", 10, ({ job }) => formatSpan(job.limit)],
  ["TimelimitRaw", 10, ({ job }) => (job.limit === null ? "UNLIMITED" : Math.ceil(job.limit / 60))],
  ["AllocCPUS", 10, cpus],
  ["NCPUS", 10, cpus],
  ["ReqCPUS", 8, cpus],
  ["ReqMem", 10, ({ job }) => formatMemory(amountOf(job, MEMORY))],
  ["AllocTRES", 10, allocated(({ job }) => formatTres(job), "")],
  ["ReqTRES", 10, ({ job }) => formatTres(job)],
  ["AllocNodes", 10, allocated(() => 1, 0)],
  ["NNodes", 8, () => 1],
  ["ReqNodes", 8, () => 1],
  ["NodeList", 15, ({ node }) => node || "None assigned"],
  ["WorkDir", 20, ({ detail }) => detail?.cwd ?? "", "detail"],
  ["Comment", 14, (row) => variableOf(row, "SLURM_JOB_COMMENT") ?? "", "detail"],
];

/** Headway does not record these. They are empty, as most are in Slurm's own row for a job. */
const UNRECORDED =
  "Account QOS UID GID Group Eligible NTasks MaxRSS AveRSS MaxVMSize AveVMSize AveCPU TotalCPU UserCPU SystemCPU MaxDiskRead MaxDiskWrite";

const FIELDS: readonly AccountingField[] = [
  ...TABLE.map(([title, width, value, detail]) => ({
    title,
    width,
    value,
    needsDetail: detail !== undefined,
  })),
  ...UNRECORDED.split(" ").map((title) => ({ title, width: 10, value: () => "" })),
];

export const ACCOUNTING_TITLES = FIELDS.map(({ title }) => title);

/** "JobID,jobname%30,nodelist%-256". A name may be cut short. */
export function parseAccountingFormat(text: string): Column<AccountingField>[] {
  if (text.toUpperCase() === "ALL") return parseAccountingFormat(ACCOUNTING_TITLES.join());
  const items = text.split(/[,\s]+/).filter(Boolean);
  return (items.length > 0 ? items : [text]).map((item) => {
    const [, name, minus, digits] = /^(\w+)(?:%(-?)(\d+))?$/.exec(item.toLowerCase()) ?? [];
    const matches = FIELDS.filter(({ title }) => name && title.toLowerCase().startsWith(name));
    const field =
      matches.find(({ title }) => title.length === name?.length) ??
      matches[0] ??
      refuse(`Invalid field requested: "${item}"`);
    const width = checkWidth(digits ?? "0");
    return width > 0
      ? { field, width, right: !minus }
      : { field, width: Math.abs(field.width), right: field.width > 0 };
  });
}

export interface Layout {
  readonly hasHeader: boolean;
  /** With one, cells are not padded or cut. */
  readonly delimiter?: string;
  readonly endsWithDelimiter?: boolean;
}

export function accountingLines(
  columns: readonly Column<AccountingField>[],
  rows: readonly Row[],
  layout: Layout,
): string[] {
  const { hasHeader, delimiter, endsWithDelimiter } = layout;
  const cellsOf = (row: Row): string[] => columns.map(({ field }) => safeText(String(field.value(row))));
  if (delimiter !== undefined) {
    const lines = [...(hasHeader ? [columns.map(({ field }) => field.title)] : []), ...rows.map(cellsOf)];
    return lines.map((cells) => cells.join(delimiter) + (endsWithDelimiter ? delimiter : ""));
  }
  const line = (textOf: (column: Column<AccountingField>, place: number) => string): string =>
    columns.map((column, place) => `${pad(textOf(column, place), column)} `).join("");
  const header = [
    line(({ field, width }) => field.title.slice(0, width)),
    line(({ width }) => "-".repeat(width)),
  ];
  const cut = (text = "", width: number): string =>
    text.length > width ? `${text.slice(0, width - 1)}+` : text;
  const body = rows.map(cellsOf).map((cells) => line(({ width }, place) => cut(cells[place], width)));
  return hasHeader ? [...header, ...body] : body;
}
