/** Jobs in Slurm's words and units. */

import { CPU, GPU, MEMORY } from "../../engine/resources/units.js";
import type { Job } from "../../server/api.js";
import { refuse } from "../failure.js";
import { MEBIBYTE } from "../options/values.js";

/** With their short forms. No job here is ever in the last five, but scripts may ask for them. */
const STATES = {
  PENDING: "PD",
  RUNNING: "R",
  COMPLETING: "CG",
  COMPLETED: "CD",
  FAILED: "F",
  CANCELLED: "CA",
  TIMEOUT: "TO",
  NODE_FAIL: "NF",
  OUT_OF_MEMORY: "OOM",
  SUSPENDED: "S",
  CONFIGURING: "CF",
  PREEMPTED: "PR",
  REQUEUED: "RQ",
  DEADLINE: "DL",
} as const;

export type SlurmState = keyof typeof STATES;

const BY_OUR_STATE: Readonly<Record<Job["state"], SlurmState>> = {
  pending: "PENDING",
  running: "RUNNING",
  succeeded: "COMPLETED",
  failed: "FAILED",
  cancelled: "CANCELLED",
  timeout: "TIMEOUT",
  lost: "NODE_FAIL",
};

/** Where Slurm has a word for it. The other reasons keep Headway's name. */
const REASONS: Readonly<Record<string, string>> = {
  Blocked: "Priority",
  Reserved: "Priority",
  Overused: "Priority",
  Preempting: "Resources",
  Held: "JobHeldUser",
  QueueClosed: "PartitionDown",
  Oversized: "PartitionConfig",
  failed: "NonZeroExitCode",
  timeout: "TimeLimit",
};

const HIGHEST_SIGNAL = 31;
const OUT_OF_MEMORY = / used \S+ of memory/;

export function stateOf(job: Job): SlurmState {
  if (job.stopping) return "COMPLETING";
  return job.state === "failed" && OUT_OF_MEMORY.test(job.note ?? "")
    ? "OUT_OF_MEMORY"
    : BY_OUR_STATE[job.state];
}

export function shortStateOf(job: Job): string {
  return STATES[stateOf(job)];
}

export function parseState(text: string): SlurmState {
  const found = Object.entries(STATES).find((names) => (names as string[]).includes(text.toUpperCase()));
  if (found) return found[0] as SlurmState;
  return refuse(`Invalid job state specified: ${text}. The states are ${Object.keys(STATES).join(",")}`);
}

export function reasonOf({ reason, state }: Job): string {
  if (!reason) return REASONS[state] ?? "None";
  if (reason.code === "Dependency" && reason.blockedBy === null) return "JobArrayTaskLimit";
  return REASONS[reason.code] ?? reason.code;
}

/** Slurm tells an exit code from a signal. A shell reports the second as 128 and its number. */
export function exitOf({ exitCode }: Job): { code: number; signal: number } {
  const signal = (exitCode ?? 0) - 128;
  return signal > 0 && signal <= HIGHEST_SIGNAL ? { code: 0, signal } : { code: exitCode ?? 0, signal: 0 };
}

export function formatExit(job: Job): string {
  const { code, signal } = exitOf(job);
  return `${code}:${signal}`;
}

export function amountOf({ resources, replicas }: Job, resource: string): number {
  return Math.ceil((resources[resource] ?? 0) * replicas);
}

export function elapsedSeconds({ startedAt, finishedAt }: Job): number {
  if (startedAt === null) return 0;
  return Math.max(
    0,
    Math.floor(((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt)) / 1000),
  );
}

export function startOf(job: Job): string | null {
  return job.startedAt ?? job.estimatedStart;
}

/** When it ended, or will if it uses its whole limit. */
export function endOf(job: Job): string | null {
  const start = startOf(job);
  return (
    job.finishedAt ??
    (start && job.limit ? new Date(Date.parse(start) + job.limit * 1000).toISOString() : null)
  );
}

/** "01:30:00" or "1-02:00:00". */
export function formatSpan(seconds: number | null): string {
  if (seconds === null) return "UNLIMITED";
  const days = Math.floor(seconds / 86_400);
  return `${days > 0 ? `${days}-` : ""}${new Date(seconds * 1000).toISOString().slice(11, 19)}`;
}

/** "2:00", "1:30:00" or "1-02:00:00". */
export function formatShortSpan(seconds: number | null): string {
  return formatSpan(seconds).replace(/^(?:00:)?0?/, "");
}

/** Local time, as "2024-05-01T14:03:00". */
export function formatTime(time: string | null, unknown: string): string {
  if (time === null) return unknown;
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** "954M", "16G" or "1.50G". */
export function formatMemory(bytes: number): string {
  let amount = Math.ceil(bytes / MEBIBYTE);
  let unit = 0;
  for (; amount >= 1024 && amount % 512 === 0 && unit < 2; unit++) amount /= 1024;
  return amount === 0 ? "0" : `${Number.isInteger(amount) ? amount : amount.toFixed(2)}${"MGT"[unit]}`;
}

/** Slurm's "trackable resources". */
export function formatTres(job: Job): string {
  const [cpus, gpus, memory] = [amountOf(job, CPU), amountOf(job, GPU), amountOf(job, MEMORY)];
  const parts = [
    `billing=${cpus}`,
    `cpu=${cpus}`,
    gpus > 0 && `gres/gpu=${gpus}`,
    memory > 0 && `mem=${formatMemory(memory)}`,
    "node=1",
  ];
  return parts.filter(Boolean).join(",");
}
