/** Runs as a trace CSV, which replays as they were asked for. */

import type { RunRecord } from "../backend/ledger.js";
import { CPU, GPU, MEMORY } from "../engine/index.js";
import { csvLine } from "./csv.js";

const HEADER =
  "id,submit,duration,cpus,memory,gpus,replicas,priority,queue,user,limit,start,state,name,nodes\n";

/** Clocks tick in milliseconds, and a replay leaves out a job that took no time at all. */
const SHORTEST_DURATION = 0.001;

/** The header, and then a piece for each batch. A later run of a job is submitted when the one before has ended. */
export async function* historyCsv(
  batches: AsyncIterable<readonly RunRecord[]> | Iterable<readonly RunRecord[]>,
): AsyncGenerator<string> {
  yield HEADER;
  for await (const runs of batches) if (runs.length > 0) yield runs.map(lineOf).join("");
}

function lineOf(run: RunRecord): string {
  const time = (seconds: number): string => new Date(Math.round(seconds * 1000)).toISOString();
  return csvLine([
    run.id,
    time(run.queuedAt),
    Math.max(SHORTEST_DURATION, Number((run.finishedAt - run.startedAt).toFixed(3))),
    run.resources[CPU] ?? 0,
    run.resources[MEMORY] ?? 0,
    run.resources[GPU] ?? 0,
    run.replicas,
    run.priority,
    run.queue,
    run.user,
    run.limit,
    time(run.startedAt),
    run.state,
    run.name,
    run.parts,
  ]);
}
