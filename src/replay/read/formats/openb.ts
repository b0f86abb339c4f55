/** Alibaba's GPU cluster trace of 2023 ("openb"): its table of pods. */

import type { Column, Header } from "../table/header.js";
import type { TableFormat } from "../table/table.js";
import type { TraceBuilder } from "../trace-builder.js";
import { type JobOrCause, jobTable } from "./job-table.js";

export function isOpenbPods(header: Header): boolean {
  return header.has("creationtime", "deletiontime", "numgpu");
}

export function openbPods(header: Header, trace: TraceBuilder): TableFormat<JobOrCause> {
  const required = (field: string, title: string): Column => {
    const column = header.find(field, [title.replace("_", "")]);
    if (!column) throw header.missing(title, "Alibaba's pod lists have one.");
    return column;
  };
  const submit = required("submit", "creation_time");
  const start = required("start", "scheduled_time");
  const end = required("end", "deletion_time");
  const gpus = required("gpus", "num_gpu");
  const id = header.find("id", ["name"]);
  const cpus = header.find("cpus", ["cpu"]);
  const memory = header.find("memory", ["memory"]);
  const gpuMilli = header.find("part of a GPU", ["gpumilli"]);
  const gpuSpec = header.find("model", ["gpuspec"]);
  const queue = header.find("queue", []);
  const user = header.find("user", []);

  trace.mayRepeat = true;
  return jobTable(trace, { submit, start, end, duration: undefined }, (row) => {
    const devices = row.amount(gpus) ?? 0;
    return {
      id: row.text(id),
      limit: undefined,
      cpus: row.amount(cpus) ?? 1,
      memory: row.amount(memory),
      gpus: devices === 1 ? (row.amount(gpuMilli) || 1000) / 1000 : devices,
      gpuModels: row.text(gpuSpec)?.split(/\s*\|\s*/),
      queue: row.text(queue),
      user: row.text(user),
    };
  });
}
