/** What `scontrol show` prints: lines of Key=Value. */

import { userInfo } from "node:os";
import { CPU, MEMORY } from "../../engine/resources/units.js";
import { count, gresOf, nodeState, type Partition } from "./partitions.js";
import { commandOf, numberOf, type Row, variableOf } from "./rows.js";
import {
  amountOf,
  elapsedSeconds,
  endOf,
  formatExit,
  formatMemory,
  formatSpan,
  formatTime,
  formatTres,
  reasonOf,
  startOf,
  stateOf,
} from "./wording.js";

/** A pair without a value is left out. */
export type SlurmRecord = readonly Readonly<Record<string, string | number | null | undefined>>[];

export function jobRecord(row: Row): SlurmRecord {
  const { job, range, node, detail } = row;
  const starts = detail?.history.filter(({ kind }) => kind === "started").length ?? 0;
  const { username, uid } = userInfo();
  return [
    {
      JobId: numberOf(row),
      ArrayJobId: job.array?.id,
      ArrayTaskId: range ?? job.array?.index,
      ArrayTaskThrottle: job.maxRunning,
      JobName: job.name,
    },
    { UserId: job.user === username ? `${username}(${uid})` : job.user },
    { Priority: job.priority, Account: variableOf(row, "SLURM_JOB_ACCOUNT") ?? "(null)" },
    {
      JobState: stateOf(job),
      Reason: reasonOf(job),
      Dependency: (job.state === "pending" && variableOf(row, "SLURM_JOB_DEPENDENCY")) || "(null)",
    },
    { Restarts: Math.max(0, node ? starts - 1 : starts), ExitCode: formatExit(job) },
    { RunTime: formatSpan(elapsedSeconds(job)), TimeLimit: formatSpan(job.limit) },
    { SubmitTime: formatTime(job.submittedAt, "") },
    { StartTime: formatTime(startOf(job), "Unknown"), EndTime: formatTime(endOf(job), "Unknown") },
    { Partition: job.queue },
    { NodeList: node },
    { BatchHost: node || undefined },
    {
      NumNodes: 1,
      NumCPUs: amountOf(job, CPU),
      NumTasks: variableOf(row, "SLURM_NTASKS") ?? 1,
      "CPUs/Task": variableOf(row, "SLURM_CPUS_PER_TASK") ?? 1,
    },
    { TRES: formatTres(job) },
    { MinMemoryNode: formatMemory(amountOf(job, MEMORY)) },
    { Command: commandOf(row) },
    { WorkDir: detail?.cwd },
    { Comment: variableOf(row, "SLURM_JOB_COMMENT") },
    { SystemComment: job.reason?.message ?? job.note },
    { StdErr: detail?.errorLog ?? detail?.log },
    { StdOut: detail?.log },
  ];
}

export function partitionRecord({ queue, isDefault, maxTime, defaultTime, node }: Partition): SlurmRecord {
  return [
    { PartitionName: queue.name },
    { Default: isDefault ? "YES" : "NO" },
    { DefaultTime: defaultTime ? formatSpan(defaultTime) : "NONE", MaxTime: formatSpan(maxTime) },
    { Nodes: node.name },
    { State: queue.closed ? "DOWN" : "UP", TotalCPUs: count(node.capacity, CPU), TotalNodes: 1 },
  ];
}

export function nodeRecord(partitions: readonly [Partition, ...Partition[]]): SlurmRecord {
  const { node } = partitions[0];
  return [
    { NodeName: node.name },
    { CPUAlloc: count(node.used, CPU), CPUTot: count(node.capacity, CPU) },
    { Gres: gresOf(node.capacity) },
    { RealMemory: count(node.capacity, MEMORY), AllocMem: count(node.used, MEMORY) },
    { State: nodeState(node).toUpperCase() },
    { Partitions: partitions.map(({ queue }) => queue.name).join(",") },
  ];
}

export function recordLines(record: SlurmRecord): string[] {
  return record
    .map((pairs) =>
      Object.entries(pairs)
        .flatMap(([key, value]) => (value === undefined || value === null ? [] : `${key}=${value}`))
        .join(" "),
    )
    .filter(Boolean);
}
