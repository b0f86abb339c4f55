import { HeadwayError } from "../../backend/errors.js";
import { parseSignal } from "../../backend/signals.js";
import { call } from "../../caller/http.js";
import { refuse } from "../failure.js";
import { parseIds } from "../ids.js";
import { callersName, findJobs, UNFINISHED } from "../listing/rows.js";
import { parseState } from "../listing/wording.js";
import { Grammar, type Parsed } from "../options/getopt.js";
import { say } from "../output.js";
import { STEP_VARIABLE } from "../submission/request.js";

const GRAMMAR = new Grammar(
  "u,user= me p,partition= n,name= jobname= t,state= s,signal= b,batch f,full Q,quiet v,verbose M,clusters=",
);

export function usage(): string {
  return `Usage: scancel [OPTIONS] [JOB...]\n${GRAMMAR.describe()}`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = GRAMMAR.parse(args);
  const step = flags.operands.find((id) => id.includes("."));
  if (step) refuse(`${step} is a step. Headway cancels and signals whole jobs.`);
  const name = parseSignal(flags.value("signal") ?? "KILL");
  const ids = await selectedIds(flags);
  if (ids.length === 0) return 0;

  if (name !== "SIGKILL") {
    const to = flags.has("full") ? "all" : flags.has("batch") ? "command" : { variable: STEP_VARIABLE };
    for (const id of ids)
      await call("POST /jobs/:id/signal", { target: id, body: { name, to } }).catch((error) =>
        report(id, error),
      );
    return Number(process.exitCode ?? 0);
  }
  const { refused } = await call("POST /jobs/cancel", { body: { ids } });
  // A job that is unknown or has ended is as good as cancelled.
  const faults = refused.filter(({ kind }) => kind !== "not-found" && kind !== "conflict");
  for (const { id, message } of flags.has("verbose") ? refused : faults)
    say("scancel", `error: Kill job error on job id ${id}: ${message}`);
  return faults.length > 0 ? 1 : 0;
}

function report(id: string, error: unknown): void {
  if (!(error instanceof HeadwayError)) throw error;
  say("scancel", `error: Kill job error on job id ${id}: ${error.message}`);
  process.exitCode = 1;
}

async function selectedIds(flags: Parsed): Promise<string[]> {
  const ids = flags.operands.length > 0 ? flags.operands.flatMap(parseIds) : undefined;
  const filter = {
    users: flags.has("me") ? [await callersName()] : flags.list("user"),
    queues: flags.list("partition"),
    names: flags.list("name") ?? flags.list("jobname"),
    states: flags.list("state")?.map(parseState),
  };
  if (Object.values(filter).every((list) => list === undefined))
    return ids ?? refuse("No job identification provided");
  const { user } = await call("GET /info");
  const users = filter.users ?? (user.admin ? undefined : [user.name]);
  const jobs = await findJobs(
    { ...filter, ids, users },
    { state: flags.has("signal") ? "running" : UNFINISHED },
  );
  // Naming an array in place of its jobs keeps the request small.
  const isWhole = !ids && !filter.states && !filter.queues;
  return [...new Set(jobs.map((job) => (isWhole && job.array?.id) || job.id))];
}
