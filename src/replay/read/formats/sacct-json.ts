/** `sacct --json`. Each job is turned into the row that `--parsable2` would have printed. */

import { JSONParser } from "@streamparser/json";
import { z } from "zod";
import { HeadwayError } from "../../../backend/errors.js";
import type { Trace } from "../../trace.js";
import type { ReadOptions } from "../options.js";
import { Header } from "../table/header.js";
import { TableReader } from "../table/table.js";
import { LineError, type TextFile } from "../text-file.js";
import type { TraceBuilder } from "../trace-builder.js";
import { SACCT_COMMAND, sacctJobs } from "./sacct.js";

/** NO_VAL and INFINITE, which Slurm before 23.02 prints as they are. */
const LEAST_UNSET = 0xffff_fffe;

const count = z
  .union([
    z.number(),
    z.object({ set: z.boolean().optional(), infinite: z.boolean().optional(), number: z.number() }),
  ])
  .nullish()
  .transform((value) => {
    const isUnset = typeof value === "object" && (value?.set === false || value?.infinite);
    const number = typeof value === "object" ? value?.number : value;
    return isUnset || number === undefined || number < 0 || number >= LEAST_UNSET ? undefined : number;
  });
const name = z.string().nullish();
const tresList = z
  .array(z.object({ type: z.string(), name, count: z.number() }))
  .nullish()
  .transform((list) =>
    list?.map((tres) => `${[tres.type, tres.name].filter(Boolean).join("/")}=${tres.count}`).join(),
  );

const JOB = z.object({
  job_id: z.number(),
  array: z.object({ job_id: count, task_id: count }).nullish(),
  user: name,
  group: name,
  account: name,
  partition: name,
  qos: name,
  cluster: name,
  priority: count,
  state: z.object({ current: z.union([z.string(), z.array(z.string())]) }).nullish(),
  time: z.object({ submission: count, eligible: count, start: count, elapsed: count, limit: count }),
  tres: z.object({ allocated: tresList, requested: tresList }),
});

const COLUMNS: Readonly<Record<string, (job: z.infer<typeof JOB>) => string | number | null | undefined>> = {
  JobID: ({ array, job_id }) =>
    array?.job_id && array.task_id !== undefined ? `${array.job_id}_${array.task_id}` : job_id,
  User: (job) => job.user,
  Group: (job) => job.group,
  Account: (job) => job.account,
  Partition: (job) => job.partition,
  QOS: (job) => job.qos,
  Cluster: (job) => job.cluster,
  Priority: (job) => job.priority,
  State: (job) => [job.state?.current].flat()[0],
  Submit: ({ time }) => time.submission || undefined,
  Eligible: ({ time }) => time.eligible || undefined,
  Start: ({ time }) => time.start || undefined,
  ElapsedRaw: ({ time }) => time.elapsed,
  TimelimitRaw: ({ time }) => time.limit,
  AllocTRES: ({ tres }) => tres.allocated,
  ReqTRES: ({ tres }) => tres.requested,
};

/** Only the fields above are kept, a job at a time: a month's export can be larger than any string. */
export async function readSacctJson(
  file: TextFile,
  fileName: string,
  trace: TraceBuilder,
  options: ReadOptions,
): Promise<Trace> {
  const header = new Header(Object.keys(COLUMNS), 0, options);
  const paths = Object.keys(JOB.shape).map((key) => `$.jobs.*.${key}`);
  const parser = new JSONParser({ paths, keepStack: false, separator: "" });
  let current: { readonly owner: unknown; readonly fields: Record<string, unknown> } | undefined;
  let jobs = 0;

  try {
    const table = new TableReader(header, "|", sacctJobs(header, trace));
    const finishJob = (): void => current && table.read(cellsOf(current.fields, jobs), jobs);
    parser.onValue = ({ parent, key, value }) => {
      if (!current || parent !== current.owner) {
        finishJob();
        current = { owner: parent, fields: {} };
        jobs += 1;
      }
      current.fields[String(key)] = value;
    };
    for await (const piece of file.pieces()) parser.write(piece);
    parser.end();
    finishJob();
    table.finish();
  } catch (error) {
    if (error instanceof HeadwayError) throw error;
    const { message } = error as Error;
    const problem =
      error instanceof LineError ? message : `the JSON is damaged or cut short (${message.slice(0, 100)})`;
    throw new HeadwayError(
      "invalid",
      `${fileName}${jobs > 0 ? `, job ${jobs} of its list` : ""}: ${problem}`,
      { cause: error },
    );
  }
  if (jobs === 0) trace.notes.push("JSON is read as sacct --json writes it, with a list called jobs.");
  return trace.finish(header.use);
}

function cellsOf(fields: unknown, position: number): string[] {
  const { data: job, error } = JOB.safeParse(fields);
  if (job) return Object.values(COLUMNS).map((cellOf) => String(cellOf(job) ?? ""));
  const place = error.issues[0]?.path.join(".");
  throw new LineError(
    position,
    `${place} is missing, or not as sacct --json writes it. Try: ${SACCT_COMMAND}`,
  );
}
