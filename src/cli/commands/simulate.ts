import { accessSync, closeSync, constants, existsSync, openSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { HeadwayError } from "../../backend/errors.js";
import type { NodeSpec, QueueSpec } from "../../engine/model.js";
import { CPU, GPU, MEMORY } from "../../engine/resources/units.js";
import { STRATEGY_NAMES, type StrategyName } from "../../engine/strategy-names.js";
import { fileLabel, MAX_MANIFEST_BYTES, readTextFile } from "../../manifest/read-file.js";
import type { Comparison } from "../../replay/comparison.js";
import { type MachineSize, pooledCapacity } from "../../replay/machine-size.js";
import { DATE_ORDERS, DECIMAL_MARKS, type ReadOptions, TRACE_FIELDS } from "../../replay/read/options.js";
import {
  describeReplay,
  overallTable,
  queueTable,
  sizeTable,
  type TextRow,
  type TextTable,
  userTable,
} from "../../replay/results/tables.js";
import { describeColumns, nameOf } from "../../replay/wording.js";
import {
  amountFlag,
  durationFlag,
  examples,
  listFlag,
  type OutputFormat,
  outputOption,
  strategyFlag,
} from "../flags.js";
import { keepHeapSmall } from "../heap.js";
import { color, inform, print, printJson, safeText, warn } from "../output.js";

type FairShare = NonNullable<QueueSpec["fairShare"]>;
type Pair = readonly [field: string, value: string];

interface SimulateOptions extends MachineSize, Pick<ReadOptions, "dateOrder" | "decimal"> {
  readonly strategy?: readonly (readonly StrategyName[])[];
  readonly fairShare?: readonly FairShare[];
  readonly halfLife?: number;
  readonly nodes?: string;
  readonly file?: string;
  readonly legacyBlocking?: boolean;
  readonly schedule?: string;
  readonly report?: string;
  readonly column?: readonly Pair[];
  readonly unit?: readonly Pair[];
  readonly output?: OutputFormat;
}

/** A run that is over sooner shows no progress bar. */
const PROGRESS_AFTER_MS = 1000;
/** The report has more, and JSON has all. */
const MOST_USERS = 15;

export function define(command: Command): void {
  const nodes = new Option("--nodes <file>", "real nodes: Kubernetes Node manifests, or a CSV like openb's");
  command
    .argument(
      "<trace>",
      "SWF, sacct --parsable2 or --json, openb, Philly or CSV; may be gzipped; - for stdin",
    )
    .option("--strategy <names>", "for all queues: names, or all (default: each queue's own)", strategiesFlag)
    .option("--fair-share <rule>", "for all queues: past-use, none, or both to compare them", fairShareFlag)
    .option("--half-life <time>", "for all queues: after which past use counts half", durationFlag)
    .option("--cpus <n>", "CPUs of one pooled node", amountFlag(CPU))
    .option("--gpus <n>", "GPUs of one pooled node", amountFlag(GPU))
    .option("--memory <quantity>", "memory of one pooled node", amountFlag(MEMORY))
    .addOption(nodes.conflicts(["cpus", "gpus", "memory"]))
    .option("-f, --file <manifests>", "Queue manifests: quotas, strategies and their settings")
    .option("--legacy-blocking", "creationtime-* strategies block, and priority-* ones do not")
    .option("--schedule <file>", "write each job's start and end as CSV (one strategy)")
    .option("--report <file>", "write an HTML report with charts")
    .addOption(outputOption())
    .optionsGroup("Reading the trace:")
    .option("--column <field=name>", "the column that holds a field, such as queue=account", listFlag(pair))
    .option("--unit <field=unit>", "the unit of a field's numbers, such as duration=min", listFlag(pair))
    .addOption(new Option("--date-order <order>", "how to read 01/02/2024").choices(DATE_ORDERS))
    .addOption(new Option("--decimal <mark>", "how to read 1,234 and 1.234").choices(DECIMAL_MARKS))
    .addHelpText(
      "after",
      examples(
        "headway simulate examples/synthetic-gpu-jobs.csv --gpus 64 --strategy all --report report.html",
        "headway history | headway simulate - --gpus 8 --strategy fifo,backfill,adaptive",
        "headway simulate sacct.txt --gpus 64 --strategy backfill --fair-share both",
        "headway simulate sacct.txt --nodes nodes.yaml -f queues.yaml --column queue=account",
      ),
    )
    .action(simulate);
}

const strategiesFlag = listFlag((text): readonly StrategyName[] =>
  text.toLowerCase() === "all" ? STRATEGY_NAMES : [strategyFlag(text)],
);

const FAIR_SHARES: readonly FairShare[] = ["none", "past-use"];

function fairShareFlag(text: string): readonly FairShare[] {
  const words = text.toLowerCase().split(",");
  const rules = FAIR_SHARES.filter((rule) => words.includes(rule) || words.includes("both"));
  if (rules.length >= words.length) return rules;
  throw new InvalidArgumentError("Write past-use, none or both.");
}

function pair(text: string): Pair {
  const [, name = "", value = ""] = /^([^=]*)=(.*)$/.exec(text) ?? [];
  const field = TRACE_FIELDS.find((known) => known === name.trim().toLowerCase());
  if (field) return [field, value.trim()];
  throw new InvalidArgumentError(`Write FIELD=VALUE. The fields are ${TRACE_FIELDS.join(", ")}.`);
}

async function simulate(path: string, options: SimulateOptions): Promise<void> {
  const { schedule, report, legacyBlocking, fairShare, halfLife } = options;
  const strategies = [...new Set(options.strategy?.flat())];
  if (schedule !== undefined && (strategies.length > 1 || (fairShare?.length ?? 0) > 1)) {
    throw new HeadwayError(
      "invalid",
      "--schedule holds the starts of one strategy. Give --strategy and --fair-share only one each.",
    );
  }
  const isGiven = (file: string | undefined): file is string => file !== undefined;
  checkFiles([path, options.nodes, options.file].filter(isGiven), [schedule, report].filter(isGiven));

  keepHeapSmall();
  const { readTraceFile } = await import("../../replay/read/read-trace.js");
  const { compareInThreads } = await import("../../replay/threads/compare-in-threads.js");
  const queues = options.file === undefined ? undefined : await readQueues(options.file);
  const nodes = options.nodes === undefined ? undefined : await readNodes(options.nodes, options);
  const trace = await readTraceFile(path, {
    columns: Object.fromEntries(options.column ?? []),
    units: Object.fromEntries(options.unit ?? []),
    dateOrder: options.dateOrder,
    decimal: options.decimal,
  });

  const csv = schedule === undefined ? undefined : await import("../../replay/csv.js");
  const comparison = await withProgressBar((onProgress) =>
    compareInThreads(trace, {
      capacity: pooledCapacity(options),
      nodes,
      queues,
      strategies,
      fairShare,
      halfLife,
      legacyBlocking,
      onProgress,
      onSchedule: schedule && csv ? (jobs) => writeFile(schedule, csv.scheduleCsv(jobs)) : undefined,
    }),
  );

  for (const note of comparison.notes) inform(`note: ${safeText(note)}`);
  if (report !== undefined) {
    const { renderReport } = await import("../../replay/results/report.js");
    writeFile(report, [renderReport(comparison)]);
    inform(`Wrote the report to ${safeText(report)}.`);
  }
  if (options.output === "json") printJson(comparison);
  else await printComparison(comparison);
}

async function readQueues(path: string): Promise<readonly QueueSpec[]> {
  const { readManifests } = await import("../../manifest/manifests.js");
  const { checkQueueTree } = await import("../../engine/index.js");
  const manifests = readManifests(await readTextFile(path, MAX_MANIFEST_BYTES), fileLabel(path));
  for (const warning of manifests.warnings) warn(warning);
  const problems = checkQueueTree(manifests.queues).map((problem) => manifests.describeProblem(problem));
  if (problems.length > 0) throw new HeadwayError("invalid", problems.join("\n"));
  return manifests.queues;
}

async function readNodes(path: string, { decimal }: SimulateOptions): Promise<readonly NodeSpec[]> {
  const { readNodesFile } = await import("../../replay/read/read-nodes.js");
  const { nodes, warnings, columns } = await readNodesFile(path, { decimal });
  if (columns) inform(safeText(`Columns of ${fileLabel(path)}: ${describeColumns(columns)}`));
  for (const warning of warnings) warn(warning);
  return nodes;
}

/** Fails before a long replay rather than after it, and never overwrites an input. */
function checkFiles(inputs: readonly string[], outputs: readonly string[]): void {
  if (inputs.filter((path) => path === "-").length > 1) {
    throw new HeadwayError("invalid", "Only one file can be read from stdin.");
  }
  const taken = new Map(inputs.map((path) => [identify(path), "it is one of the inputs"]));
  for (const path of outputs) {
    const obstacle = findWriteObstacle(path) ?? taken.get(identify(path));
    if (obstacle) throw new HeadwayError("invalid", `Cannot write ${path}: ${obstacle}.`);
    taken.set(identify(path), "the schedule goes there");
  }
}

/** The same for all the names of one file. */
function identify(path: string): string {
  const file = existsSync(path) ? statSync(path) : undefined;
  return file ? `${file.dev}:${file.ino}` : resolve(path);
}

function findWriteObstacle(path: string): string | undefined {
  if (path === "-") return "stdout has the comparison, so name a file";
  const exists = existsSync(path);
  if (exists && statSync(path).isDirectory()) return "it is a folder";
  try {
    accessSync(exists ? path : `${dirname(path)}/`, constants.W_OK);
    return undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === "ENOENT" || code === "ENOTDIR" ? "there is no such folder" : "permission denied";
  }
}

function writeFile(path: string, pieces: Iterable<string>): void {
  let file: number | undefined;
  try {
    file = openSync(path, "w");
    for (const piece of pieces) writeFileSync(file, piece);
  } catch (error) {
    throw new HeadwayError("unavailable", `Cannot write ${path}: ${(error as Error).message}.`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

async function withProgressBar<T>(work: (onProgress?: (fraction: number) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work();
  const { Presets, SingleBar } = await import("cli-progress");
  const format = "Replaying {bar} {percentage}% | {eta_formatted} left";
  const bar = new SingleBar(
    { format, clearOnComplete: true, etaBuffer: 1000, linewrap: true },
    Presets.shades_classic,
  );
  const showAt = performance.now() + PROGRESS_AFTER_MS;
  try {
    return await work((fraction) => {
      if (bar.isActive) bar.update(fraction);
      else if (performance.now() >= showAt) bar.start(1, fraction);
    });
  } finally {
    bar.stop();
  }
}

/** The overall table and the recommendation come last, where a terminal leaves them in view. */
async function printComparison(comparison: Comparison): Promise<void> {
  const { formatTable } = await import("../table.js");
  const { trace, results, recommendation } = comparison;
  const layOut = ({ titles, nameColumns, rows }: TextTable): string =>
    formatTable<TextRow>(
      titles.map((title, column) => ({
        title: title.toUpperCase(),
        align: column < nameColumns ? undefined : "right",
        cell: (row) => row.cells[column] ?? "",
        paint: (text, row) => (row.isRecommended && column >= nameColumns - 1 ? color.green(text) : text),
      })),
      rows,
    );

  const parts = [
    results.some((result) => result.byUser.length > 1) && layOut(userTable(comparison, MOST_USERS)),
    results.some((result) => result.byQueue.length > 1) && layOut(queueTable(comparison)),
    results.some((result) => result.bySize.length > 1) && layOut(sizeTable(comparison)),
    safeText(`Columns: ${describeColumns(comparison.columns)}`),
    safeText(`${trace}: ${describeReplay(comparison)}`),
    layOut(overallTable(comparison)),
    recommendation &&
      `${color.bold(`Recommended: ${nameOf(recommendation)}.`)} ${recommendation.tradeOff}\n${recommendation.weighed}`,
  ];
  print(parts.filter(Boolean).join("\n\n"));
  if (!recommendation) inform("\nTo compare strategies, add --strategy all.");
}
