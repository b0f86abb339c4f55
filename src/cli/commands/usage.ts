import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { CPU, GPU, isCountedInBytes } from "../../engine/resources/units.js";
import { csvLine } from "../../replay/csv.js";
import type { Usage } from "../../server/api.js";
import { examples, outputOption } from "../flags.js";
import { commander } from "../libraries.js";
import { color, inform, print, printJson } from "../output.js";
import { INSTANT_HELP, instantFlag, noteKnownSince } from "../period.js";
import { type Column, printTable } from "../table.js";
import { sortResources } from "../wording.js";

type Row = Usage["usage"][number];

interface Options {
  readonly since?: string;
  readonly until?: string;
  readonly by: "user" | "queue";
  readonly output?: "text" | "json" | "csv";
}

const BAR_WIDTH = 24;
const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
const UNIT_NAMES = new Map([
  [GPU, "gpu"],
  [CPU, "cpu"],
]);

export function define(command: Command): void {
  command
    .option("--since <when>", `${INSTANT_HELP} (default: the beginning)`, instantFlag)
    .option("--until <when>", "the same (default: now)", instantFlag)
    .addOption(
      new commander.Option("--by <what>", "one row for each").choices(["user", "queue"]).default("user"),
    )
    .addOption(outputOption().choices(["text", "json", "csv"]))
    .addHelpText(
      "after",
      examples("headway usage --since 7d", "headway usage --by queue --since 2026-03 --until 2026-04 -o csv"),
    )
    .action(async ({ output, ...query }: Options) => {
      const { usage, knownSince } = await call("GET /usage", { query });
      noteKnownSince("Use is", knownSince, query.since);
      const resources = sortResources(usage.flatMap(({ seconds }) => Object.keys(seconds)));
      if (output === "json") printJson(usage);
      else if (output === "csv") printCsv(query.by, usage, sortResources([GPU, CPU, ...resources]));
      else if (usage.length > 0) printTable(columnsFor(query.by, usage, resources), usage);
      else inform("No job ran in that period.");
    });
}

/** Bytes count in GiB. */
function hoursOf({ seconds }: Row, resource: string): number {
  return (seconds[resource] ?? 0) / 3600 / (isCountedInBytes(resource) ? 2 ** 30 : 1);
}

function unitOf(resource: string): string[] {
  return [UNIT_NAMES.get(resource) ?? resource, ...(isCountedInBytes(resource) ? ["gib"] : []), "hours"];
}

function printCsv(by: string, rows: readonly Row[], resources: readonly string[]): void {
  const header = [by, "jobs", ...resources.map((resource) => unitOf(resource).join("_"))];
  const lines = rows.map((row) => [
    row.name,
    row.jobs,
    ...resources.map((resource) => hoursOf(row, resource)),
  ]);
  print([header, ...lines].map(csvLine).join("").trimEnd());
}

/** The share and the bar are of the first resource: GPUs, if any were used. */
function columnsFor(by: string, rows: readonly Row[], resources: readonly string[]): Column<Row>[] {
  const [main = CPU] = resources;
  const hours = rows.map((row) => hoursOf(row, main));
  const total = hours.reduce((sum, each) => sum + each, 0) || 1;
  const most = hours.reduce((greatest, each) => Math.max(greatest, each), 0) || 1;
  return [
    { title: by.toUpperCase(), cell: (row) => row.name },
    { title: "JOBS", cell: (row) => row.jobs, align: "right" },
    ...resources.map(
      (resource): Column<Row> => ({
        title: unitOf(resource).join("-").toUpperCase(),
        cell: (row) => formatHours(hoursOf(row, resource)),
        align: "right",
      }),
    ),
    {
      title: "IDLE GPU-HOURS",
      cell: ({ gpuIdleSeconds }) => (gpuIdleSeconds ? formatHours(gpuIdleSeconds / 3600) : ""),
      align: "right",
      optional: true,
    },
    { title: "STRAY RUNS", cell: (row) => row.strayRuns ?? "", align: "right", optional: true },
    {
      title: `${unitOf(main)[0]} share`.toUpperCase(),
      cell: (row) => `${Math.round((100 * hoursOf(row, main)) / total)}%`,
      align: "right",
    },
    { title: "", cell: (row) => bar(hoursOf(row, main) / most), paint: (text) => color.cyan(text) },
  ];
}

function formatHours(hours: number): string {
  if (hours > 0 && hours < 0.005) return "<0.01";
  return hours.toFixed(hours === 0 || hours >= 100 ? 0 : hours >= 1 ? 1 : 2);
}

function bar(fraction: number): string {
  const eighths = Math.round(fraction * BAR_WIDTH * 8);
  return "█".repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
}
