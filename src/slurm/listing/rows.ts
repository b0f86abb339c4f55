/** Finds the jobs that squeue, sacct, scancel and scontrol are asked about. */

import { userInfo } from "node:os";
import { call } from "../../caller/http.js";
import type { Job, JobDetail, JobListQuery } from "../../server/api.js";
import { isNotFound } from "../failure.js";
import { formatRanges, jobNumber } from "../ids.js";
import { type SlurmState, stateOf } from "./wording.js";

export const UNFINISHED = "pending,running";

/** A job must meet every list that is given. */
export interface Selection {
  readonly ids?: readonly string[];
  readonly users?: readonly string[];
  readonly queues?: readonly string[];
  readonly names?: readonly string[];
  readonly states?: readonly SlurmState[];
}

/** One job, or the waiting jobs of an array. */
export interface Row {
  /** The first of them. */
  readonly job: Job;
  /** Like "0-9%3", where it stands for several. */
  readonly range?: string;
  readonly node: string;
  readonly detail?: JobDetail;
}

/** Oldest first. An id that is unknown matches nothing. */
export async function findJobs(selection: Selection, query: JobListQuery = {}): Promise<Job[]> {
  const { queues, names, states } = selection;
  const users = selection.users?.map((user) =>
    user === String(process.getuid?.()) ? userInfo().username : user,
  );
  const user = users?.length === 1 ? users[0] : undefined;
  const ids = selection.ids && new Set(selection.ids);
  const arrayOf = (id: string): string => id.split("_")[0] ?? id;
  // Several jobs of one array take one request.
  const submissions = ids && (ids.size === 1 ? ids : new Set([...ids].map(arrayOf)));
  const lists: Job[][] = [];
  for (const id of submissions ?? [undefined]) {
    try {
      lists.push((await call("GET /jobs", { query: { ...query, id, user } })).jobs);
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  const allows = <T>(list: readonly T[] | undefined, value: T): boolean => list?.includes(value) ?? true;
  return lists
    .flat()
    .filter(
      (job) =>
        (!ids || ids.has(job.id) || ids.has(arrayOf(job.id))) &&
        allows(users, job.user) &&
        allows(queues, job.queue) &&
        allows(names, job.name) &&
        allows(states, stateOf(job)),
    );
}

export async function callersName(): Promise<string> {
  return (await call("GET /info")).user.name;
}

/** With `folds`, the waiting jobs of an array share a row, as far as they are alike. */
export async function toRows(
  jobs: readonly Job[],
  { folds = true, withDetail = false } = {},
): Promise<Row[]> {
  const groups = new Map<string, Job[]>();
  for (const job of jobs) {
    const isFolded = folds && job.array !== null && job.state === "pending";
    const key = isFolded
      ? `${job.array?.id} ${job.queue} ${job.limit} ${job.reason?.code === "Held"}`
      : job.id;
    const group = groups.get(key);
    if (group) group.push(job);
    else groups.set(key, [job]);
  }
  const node = jobs.some(({ startedAt }) => startedAt !== null)
    ? ((await call("GET /nodes")).nodes[0]?.name ?? "")
    : "";
  const rows: Row[] = [];
  for (const group of groups.values()) {
    const [job] = group as [Job];
    const indexes = group.map(({ array }) => array?.index ?? 0);
    rows.push({
      job,
      range:
        group.length > 1 ? formatRanges(indexes) + (job.maxRunning ? `%${job.maxRunning}` : "") : undefined,
      node: job.startedAt === null ? "" : node,
      detail: withDetail ? await call("GET /jobs/:id", { target: job.id }) : undefined,
    });
  }
  return rows;
}

/** "7", "7_3" or "7_[0-9%3]". */
export function idOf({ job, range }: Row): string {
  return range === undefined ? job.id : `${job.array?.id}_[${range}]`;
}

export function numberOf({ job, range }: Row): string {
  return range === undefined ? jobNumber(job.id) : (job.array?.id ?? job.id);
}

/** One of the job's `SLURM_*` variables, for its owner. */
export function variableOf({ detail }: Row, name: string): string | undefined {
  return detail?.variables?.[name]?.replaceAll("%%", "%");
}

/** The script and its arguments, or else the command. */
export function commandOf({ detail }: Row): string | undefined {
  return detail?.command?.slice(detail.scriptWord ?? 0).join(" ");
}
