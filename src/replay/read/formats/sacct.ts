/** Slurm's accounting, as `sacct --parsable2` prints it. */

import { countOf } from "../../wording.js";
import { isCsvSeparator } from "../table/cells.js";
import { type Column, type Header, keyOf } from "../table/header.js";
import type { Row } from "../table/row.js";
import type { TableFormat } from "../table/table.js";
import type { JobRow, TraceBuilder } from "../trace-builder.js";
import { type JobOrCause, jobTable } from "./job-table.js";

export const SACCT_COMMAND =
  "sacct --allusers --allocations --duplicates --parsable2 --starttime now-30days " +
  "--format JobID,User,Partition,Submit,Start,Elapsed,Timelimit,State,AllocTRES";

/** Open XDMoD collects these fields, and keeps no header. */
export const XDMOD_TITLES = (
  "JobID JobIDRaw Cluster Partition QOS Account Group GID User UID Submit Eligible Start End Elapsed " +
  "ExitCode State NNodes NCPUS ReqCPUS ReqMem ReqTRES AllocTRES Timelimit NodeList JobName"
).split(" ");

const SLURM_ONLY = "jobidraw alloctres reqtres alloccpus reqcpus nnodes reqmem elapsedraw timelimitraw".split(
  " ",
);
/** "123.batch" and "123_4.0" are steps of a job. "123_4" and "123+1" are jobs. */
const STEP_ID = /^\d[\d_+]*\./;
const STEP = "step";
/** Fields that sacct leaves empty for a step. */
const OF_JOBS_ONLY = ["user", "partition", "timelimit", "timelimitraw", "group", "qos"];
const SIZE = /^(\d+(?:\.\d+)?)([KMGTP]?)([nc?]?)$/i;
/** Before 21.08, Slurm could print its own "per CPU" flag, the top bit, as part of the megabytes. */
const PER_CPU_FLAG_BYTES = 2 ** 31 * 2 ** 20;

export function isSacct(header: Header, separator: string): boolean {
  if (SLURM_ONLY.some((key) => header.has(key))) return true;
  return header.has("jobid") && (!isCsvSeparator(separator) || header.has("elapsed", "state"));
}

export function looksLikeXdmodJob(cells: readonly string[]): boolean {
  const exitCode = cells[XDMOD_TITLES.indexOf("ExitCode")] ?? "";
  return cells.length >= XDMOD_TITLES.length && /^\d+:\d+$/.test(exitCode);
}

export function sacctJobs(header: Header, trace: TraceBuilder): TableFormat<JobOrCause> {
  const advice = `Export the jobs with: ${SACCT_COMMAND}`;
  const submit = header.find("submit", ["submit"]);
  const start = header.find("start", ["start"]);
  const end = header.find("end", ["end"]);
  const elapsed = header.find("duration", ["elapsed", "elapsedraw"]);
  if (!submit) throw header.missing("Submit", advice);
  if (!elapsed && !(start && end)) throw header.missing("Elapsed", advice);
  if (elapsed) header.leaveOut(end);
  const id = header.find("id", ["jobid", "jobidraw"]);
  const state = header.find("state", ["state"]);
  const queue = header.find("queue", ["partition"]);
  const user = header.find("user", ["user", "uid"]);
  // Slurm's own priorities come out of its policy, which is what a replay replaces.
  const priority = header.find("priority", []);
  const limit = header.find("limit", ["timelimit", "timelimitraw"]);
  const limitScale = limit?.scale === undefined && keyOf(limit?.title ?? "") === "timelimitraw" ? 60 : 1;
  const readResources = resourceReader(header, advice);

  const ofJobsOnly = header.titles.flatMap((title, index) =>
    OF_JOBS_ONLY.includes(keyOf(title)) ? [index] : [],
  );
  const isStep = (row: Row): boolean =>
    id
      ? STEP_ID.test(row.text(id) ?? "")
      : ofJobsOnly.length > 0 && ofJobsOnly.every((index) => !row.cells[index]);
  if (!id && ofJobsOnly.length === 0) {
    trace.notes.push("Without JobID or User, steps can't be told from jobs. Export with --allocations.");
  }
  trace.mayRepeat = true;

  let steps = 0;
  const times = { submit, start, end: elapsed ? undefined : end, duration: elapsed, state };
  const table = jobTable(
    trace,
    times,
    (row) => {
      const resources = readResources(row);
      if (!(resources.cpus > 0)) return "without a CPU count";
      return {
        id: row.text(id),
        mark: row.digest(start ? [start.index] : []),
        limit: (row.duration(limit, { slurm: true }) ?? 0) * limitScale || undefined,
        priority: row.integer(priority, 0),
        queue: row.text(queue),
        user: row.text(user),
        ...resources,
      };
    },
    { slurm: true },
  );
  return {
    parse: (row) => (isStep(row) ? STEP : table.parse(row)),
    accept(item, line) {
      if (item === STEP) steps += 1;
      else table.accept(item, line);
    },
    finish() {
      table.finish();
      if (steps > 0) trace.notes.push(`Ignored ${countOf(steps, "row")} for steps of jobs.`);
    },
  };
}

type JobResources = Pick<JobRow, "cpus" | "memory" | "gpus" | "span">;

/** Reads a job's totals from its TRES ("cpu=12,gres/gpu=2,mem=31000M,node=1"), else from older columns. */
function resourceReader(header: Header, advice: string): (row: Row) => JobResources {
  const allocated = header.find("resources", ["alloctres"]);
  const requested = header.find("resources", ["reqtres"]);
  const cpuCount = header.find("cpus", ["alloccpus", "ncpus", "reqcpus"]);
  const nodeCount = header.find("nodes", ["allocnodes", "nnodes"]);
  const gpuCount = header.find("gpus", []);
  const gres = header.find("resources", ["allocgres", "reqgres"]);
  const isGresPerNode = keyOf(gres?.title ?? "") === "reqgres";
  const requestedMemory = header.find("memory", ["reqmem"]);
  if (!allocated && !requested && !cpuCount) throw header.missing("AllocTRES or NCPUS", advice);

  function memoryOf(row: Row, cpus: number, nodes: number): number | undefined {
    const text = row.text(requestedMemory);
    if (!requestedMemory || !text) return undefined;
    const bytes = sizeOf(row, requestedMemory, text, 2 ** 20);
    if (bytes >= PER_CPU_FLAG_BYTES) return (bytes - PER_CPU_FLAG_BYTES) * cpus;
    return bytes * (text.endsWith("c") ? cpus : text.endsWith("n") ? nodes : 1);
  }

  return (row) => {
    const countIn = (column: Column | undefined): number | undefined => {
      const text = row.text(column);
      return column && text ? sizeOf(row, column, text, 1) : undefined;
    };
    const tres = readTres(row, row.text(allocated) ? allocated : requested);
    const cpus = tres.get("cpu") ?? countIn(cpuCount) ?? 0;
    const nodes = Math.round(tres.get("node") ?? countIn(nodeCount) ?? 0);
    return {
      cpus,
      memory: tres.get("mem") ?? memoryOf(row, cpus, nodes || 1),
      gpus:
        row.amount(gpuCount) ?? gpusInTres(tres) ?? gpusInGres(row.text(gres), (isGresPerNode && nodes) || 1),
      span: nodes || "as-needed",
    };
  };
}

function readTres(row: Row, column: Column | undefined): Map<string, number> {
  const tres = new Map<string, number>();
  for (const item of row.text(column)?.toLowerCase().split(",") ?? []) {
    const [name = "", amount = ""] = item.trim().split("=");
    if (!column || !/^(?:cpu|mem|node|gres\/gpu(?::.*)?)$/.test(name)) continue;
    tres.set(name, sizeOf(row, column, amount, name === "mem" ? 2 ** 20 : 1));
  }
  return tres;
}

/** "gres/gpu=2,gres/gpu:a100=2" counts the same two GPUs twice. Some sites track only the second kind. */
function gpusInTres(tres: ReadonlyMap<string, number>): number | undefined {
  const typed = [...tres].filter(([name]) => name.startsWith("gres/gpu:"));
  return tres.get("gres/gpu") ?? (typed.reduce((sum, [, amount]) => sum + amount, 0) || undefined);
}

/** Before TRES: "gpu:2" or "gpu:v100:2". ReqGRES counts for each node, and AllocGRES for the whole job. */
function gpusInGres(text: string | undefined, nodes: number): number | undefined {
  const match = text && /(?:^|,)gpu(?::[^:,]*[a-z][^:,]*)?(?::(\d+))?(?:,|$)/i.exec(text);
  return match ? Number(match[1] ?? 1) * nodes : undefined;
}

/** Slurm's K, M and G are powers of 1024, also in counts of CPUs and nodes. */
function sizeOf(row: Row, column: Column, text: string, bareUnit: number): number {
  const [, digits, prefix] = SIZE.exec(text) ?? [];
  if (digits === undefined) throw row.fault(column, "does not have an amount like 8 or 62.50G.");
  const unit = prefix ? 1024 ** ("KMGTP".indexOf(prefix.toUpperCase()) + 1) : (column.scale ?? bareUnit);
  return Math.round(Number(digits) * unit);
}
