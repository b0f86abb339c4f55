/** Our own CSV, and any table whose columns have common names, such as Philly's, Helios' and Acme's. */

import { MEMORY } from "../../../engine/resources/units.js";
import type { TraceJob } from "../../trace.js";
import { type Column, type Header, keyOf } from "../table/header.js";
import type { Row } from "../table/row.js";
import type { TableFormat } from "../table/table.js";
import type { TraceBuilder } from "../trace-builder.js";
import { findColumns, isPerNode, isPhilly } from "./csv-columns.js";
import { type JobOrCause, jobTable } from "./job-table.js";

export function csvJobs(
  header: Header,
  sample: readonly Row[],
  trace: TraceBuilder,
): TableFormat<JobOrCause> {
  const columns = findColumns(header, sample, trace.notes);
  const { id, submit, duration, start, end } = columns;
  if (!submit) throw header.missing("submit", trace.advice.nameColumns("submit"));
  if (!duration && !(start && end)) throw header.missing("duration", trace.advice.nameColumns("duration"));
  // Philly gives a job's GPUs without saying on how many machines they were.
  const unknownSpan = isPhilly(header) ? "as-needed" : undefined;

  const titled = header.titles.flatMap((title, index) => (title ? [index] : []));

  const table = jobTable(trace, { ...columns, submit }, (row) => {
    const limit = row.duration(columns.limit);
    const replicas = row.integer(columns.replicas, 1) ?? 1;
    // Amounts are each replica's. Those of a job without replicas are its total over its nodes.
    const nodes = replicas === 1 ? row.integer(columns.nodes, 0) : undefined;
    const amountIn = (column: Column | undefined): number | undefined => {
      const amount = row.amount(column);
      return amount && nodes && isPerNode(column) ? amount * nodes : amount;
    };
    return {
      id: row.text(id),
      mark: id && row.digest(titled),
      limit: limit === undefined || limit < 0 ? undefined : limit,
      cpus: amountIn(columns.cpus) ?? (nodes || 1),
      memory: amountIn(columns.memory),
      gpus: amountIn(columns.gpus),
      replicas,
      span: nodes === 0 ? "as-needed" : (nodes ?? unknownSpan),
      gpuModels: row.text(columns.model)?.split(/\s*\|\s*/),
      priority: row.integer(columns.priority, -(2 ** 31)),
      queue: row.text(columns.queue),
      user: row.text(columns.user),
    };
  });

  function finish(isJoined: boolean): void {
    table.finish();
    // Names repeat in a sweep, and lines in a made-up workload. A record of real jobs has each id once.
    const idKey = keyOf(id?.title ?? "name");
    const hasDates = sample.some((row) => /\d[-/:]/.test(row.text(submit) ?? ""));
    const isRecord = idKey !== "id" || start !== undefined || hasDates || isJoined;
    trace.mayRepeat = isRecord && !idKey.endsWith("name");
    if (columns.memory?.scale === undefined && asksForMereBytes(trace.jobs)) {
      trace.notes.push(
        `Memory was read as bytes, and no job asks for a megabyte. ${trace.advice.setUnit("memory", "MiB", "GiB")}`,
      );
    }
  }
  return { ...table, finish };
}

function asksForMereBytes(jobs: readonly TraceJob[]): boolean {
  const most = jobs.reduce((bytes, job) => Math.max(bytes, job.demand.request[MEMORY] ?? 0), 0);
  return most > 0 && most < 1e6;
}
