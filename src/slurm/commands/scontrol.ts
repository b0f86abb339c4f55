import { MAX_ARRAY_JOBS } from "../../backend/limits.js";
import { call } from "../../caller/http.js";
import { safeText } from "../../caller/safe-text.js";
import { refuse } from "../failure.js";
import { parseHosts, parseIds } from "../ids.js";
import { listPartitions } from "../listing/partitions.js";
import { jobRecord, nodeRecord, partitionRecord, recordLines, type SlurmRecord } from "../listing/records.js";
import { findJobs, toRows, UNFINISHED } from "../listing/rows.js";
import { Grammar } from "../options/getopt.js";
import { parseCount, parseTime } from "../options/values.js";
import { printLines, say } from "../output.js";
import { MIN_JOB_AGE_SECONDS } from "./squeue.js";

const GRAMMAR = new Grammar("o,oneliner d,details a,all Q,quiet v,verbose M,clusters=");

export function usage(): string {
  return `Usage: scontrol [--oneliner] COMMAND
  show job [ID] | partition [NAME] | node | hostnames [LIST] | config
  hold ID... | release ID... | requeue ID...
  update JobId=ID [TimeLimit=[+|-]TIME] [Partition=NAME] [Priority=N]`;
}

export async function run(args: readonly string[]): Promise<number> {
  const flags = GRAMMAR.parse(args);
  const [verb = "", ...words] = flags.operands;
  switch (verb.toLowerCase()) {
    case "show":
      printLines(await show(words, flags.has("oneliner")));
      return 0;
    case "hold":
    case "uhold":
      return change("hold", idsIn(words));
    case "release":
      return change("release", idsIn(words));
    case "requeue":
      return requeue(idsIn(words));
    case "update":
      return update(words);
    default:
      return refuse(`invalid keyword: ${verb}. Headway has show, hold, release, requeue and update.`);
  }
}

function idsIn(words: readonly string[]): string[] {
  return parseIds(words.map((word) => word.replace(/^job(?:id)?=/i, "")).join());
}

async function show(words: readonly string[], onOneLine: boolean): Promise<string[]> {
  const [entity = "", name] = words.flatMap((word) => word.split("="));
  const kind = entity.toLowerCase().replace(/(?:id|s)$/, "");
  if (kind === "hostname") {
    return parseHosts(name ?? process.env.SLURM_JOB_NODELIST ?? refuse("host list is empty")).map(safeText);
  }
  if (kind === "config") {
    const config = {
      ClusterName: "headway",
      MaxArraySize: MAX_ARRAY_JOBS,
      MinJobAge: `${MIN_JOB_AGE_SECONDS} sec`,
    };
    return Object.entries(config).map(([key, value]) => `${key.padEnd(23)} = ${value}`);
  }
  const records = (await recordsOf(kind, name)).map((record) => recordLines(record).map(safeText));
  return records.map((lines) => (onOneLine ? lines.join(" ") : `${lines.join("\n   ")}\n`));
}

async function recordsOf(kind: string, name: string | undefined): Promise<SlurmRecord[]> {
  if (kind === "job") {
    const jobs = await (name === undefined
      ? findJobs({}, { state: UNFINISHED })
      : findJobs({ ids: parseIds(name) }));
    if (jobs.length === 0 && name !== undefined) refuse("Invalid job id specified");
    return (await toRows(jobs, { withDetail: true })).map(jobRecord);
  }
  if (kind !== "partition" && kind !== "node")
    refuse(`invalid entity: ${kind}. Headway shows job, partition, node, hostnames and config.`);
  const [first, ...others] = (await listPartitions()).filter(
    ({ queue, node }) => name === undefined || name === (kind === "node" ? node : queue).name,
  );
  if (!first) refuse(`There is no ${kind} ${name}`);
  return kind === "node" ? [nodeRecord([first, ...others])] : [first, ...others].map(partitionRecord);
}

async function change(action: "hold" | "release", ids: string[]): Promise<number> {
  const { refused } = await call(`POST /jobs/${action}`, { body: { ids } });
  for (const { message } of refused) say("scontrol", `error: ${message}`);
  return refused.length > 0 ? 1 : 0;
}

/** A job that requeues itself is stopped at once, this process with it. Its caller must still see success. */
async function requeue(ids: readonly string[]): Promise<never> {
  process.on("SIGTERM", () => {});
  for (const id of ids) await call("POST /jobs/:id/requeue", { target: id });
  // An orderly end would give TERM its usual meaning back first.
  process.exit(0);
}

async function update(words: readonly string[]): Promise<number> {
  const given = new Map<string, string>();
  for (const [, key = "", sign, value] of words.join(" ").matchAll(/([^\s=+-]+)([+-]?)[= ]?(\S*)/g)) {
    const name = ["jobid", "timelimit", "partition", "priority"].find(
      (each) => key.length > 2 && each.startsWith(key.toLowerCase()),
    );
    given.set(
      name ?? refuse(`Headway cannot update ${key}. It has TimeLimit, Partition and Priority.`),
      `${sign}${value}`,
    );
  }
  const [time, queue, priority] = ["timelimit", "partition", "priority"].map((name) => given.get(name));
  for (const id of parseIds(given.get("jobid") ?? refuse("Name the job, as in JobId=42."))) {
    const limit = time === undefined ? undefined : await newLimit(id, time);
    await call("PATCH /jobs/:id", {
      target: id,
      body: { limit, queue, priority: priority === undefined ? undefined : parseCount(priority, 0) },
    });
  }
  return 0;
}

/** Null is no limit. */
async function newLimit(id: string, text: string): Promise<number | null> {
  const [, sign, amount = ""] = /^([+-]?)(.*)$/.exec(text) ?? [];
  const seconds = parseTime(amount);
  if (!sign) return seconds === Infinity ? null : seconds;
  const { limit } = await call("GET /jobs/:id", { target: id });
  if (limit === null) refuse(`Job ${id} has no time limit to change.`);
  const changed = seconds === Infinity ? limit : limit + (sign === "-" ? -seconds : seconds);
  return changed > 0 ? changed : refuse("That would leave the job no time.");
}
