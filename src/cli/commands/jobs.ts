import type { Command } from "commander";
import { JOB_STATES, type JobState } from "../../backend/backend.js";
import { call } from "../../caller/http.js";
import { formatAmount, MEMORY } from "../../engine/resources/units.js";
import { formatSpan } from "../../manifest/span.js";
import { oneOf } from "../../manifest/values.js";
import type { Job } from "../../server/api.js";
import { examples, integerFlag, listFlag, type OutputFormat, outputOption } from "../flags.js";
import { color, inform, printJson, safeText } from "../output.js";
import { type Column, printTable, shorten } from "../table.js";
import { describeResources, formatClock, formatElapsed } from "../wording.js";

const NAME_WIDTH = 40;

interface Options {
  readonly all?: boolean;
  readonly queue?: string;
  readonly user?: string;
  readonly state?: readonly JobState[];
  readonly last?: number;
  readonly output?: OutputFormat;
}

type Filter = Record<"id" | "queue" | "user" | "state", string | undefined>;

const COLUMNS: readonly Column<Job>[] = [
  { title: "ID", cell: (job) => job.id },
  { title: "NAME", cell: (job) => (process.stdout.isTTY ? shorten(job.name, NAME_WIDTH) : job.name) },
  { title: "QUEUE", cell: (job) => job.queue },
  { title: "USER", cell: (job) => job.user },
  { title: "STATE", cell: (job) => (job.pods?.degraded ? "degraded" : job.state), paint: paintState },
  { title: "PRIO", cell: (job) => job.priority, align: "right" },
  { title: "RESOURCES", cell: describeRequest },
  { title: "TIME", cell: describeTime },
  { title: "GPU USE", cell: describeGpuUse, optional: true },
  { title: "PLACE", cell: (job) => job.position ?? "", align: "right", optional: true },
  { title: "START", cell: describeStart, optional: true },
  { title: "REASON", cell: describeCause, optional: true },
];

export function define(command: Command): void {
  command
    .argument("[id]", "only this job, or the jobs of this array")
    .option("-a, --all", "finished jobs too")
    .option("-q, --queue <name>", "only this queue's, and those of the queues below it")
    .option("-u, --user <name>", "only this user's")
    .option("--state <states>", `only these: ${JOB_STATES.join(", ")}`, listFlag(oneOf(JOB_STATES)))
    .option("--last <n>", "only the newest so many", integerFlag(1))
    .addOption(outputOption())
    .addHelpText(
      "after",
      examples(
        "headway jobs -q research",
        "headway jobs --state failed,timeout --last 10",
        "headway jobs --all -o json",
      ),
    )
    .action(listJobs);
}

async function listJobs(id: string | undefined, options: Options): Promise<void> {
  const { queue, user, last } = options;
  const onlyLive = !options.all && !options.state && id === undefined;
  const state = onlyLive ? "pending,running" : options.state?.join(",");
  const jobs = await fetchJobs({ id, queue, user, state }, last);

  // A misspelt name must not pass for an empty queue.
  if (jobs.length === 0 && queue !== undefined && queue !== "root")
    await call("GET /queues/:name", { target: queue });
  if (jobs.length === 0 && id !== undefined) await call("GET /jobs/:id", { target: id });

  if (options.output === "json") printJson(jobs);
  else if (jobs.length > 0) printTable(COLUMNS, inReadingOrder(jobs));
  else if (onlyLive)
    inform(`No ${describeFilter(options)} is waiting or running. --all shows finished jobs too.`);
  else inform("No such jobs.");
}

/** Oldest first. */
async function fetchJobs(filter: Filter, last: number | undefined): Promise<Job[]> {
  if (last === undefined) return (await call("GET /jobs", { query: filter })).jobs;
  return (await call("GET /jobs", { query: { ...filter, order: "newest", limit: last } })).jobs.reverse();
}

function describeFilter({ queue, user }: Options): string {
  return safeText(["job", user && `of ${user}`, queue && `in queue ${queue}`].filter(Boolean).join(" "));
}

/** Finished jobs, running ones, then each queue's line. */
function inReadingOrder(jobs: readonly Job[]): Job[] {
  const inLineOrder = (a: Job, b: Job): number =>
    a.queue === b.queue ? (a.position ?? Infinity) - (b.position ?? Infinity) : a.queue < b.queue ? -1 : 1;
  return [
    ...jobs.filter(({ state }) => state !== "pending" && state !== "running"),
    ...jobs.filter(({ state }) => state === "running"),
    ...jobs.filter(({ state }) => state === "pending").sort(inLineOrder),
  ];
}

function paintState(text: string, { state, pods }: Job): string {
  if (state === "running") return pods?.degraded || pods?.stuck ? color.red(text) : color.green(text);
  if (state === "pending") return color.yellow(text);
  return state === "succeeded" || state === "cancelled" ? color.dim(text) : color.red(text);
}

/** A long list has few kinds of request. */
const requests = new Map<string, string>();

function describeRequest({ resources, replicas }: Job): string {
  const key = JSON.stringify(resources);
  const each = requests.get(key) ?? (describeResources(resources).replace(" of memory", "") || "none");
  requests.set(key, each);
  return replicas > 1 ? `${replicas} x ${each}` : each;
}

/** How long it has waited or run, out of its limit. */
function describeTime({ state, submittedAt, startedAt, finishedAt, limit }: Job): string {
  if (state === "pending") return formatElapsed(submittedAt);
  if (startedAt === null) return "-";
  return formatElapsed(startedAt, finishedAt) + (limit === null ? "" : `/${formatSpan(limit)}`);
}

/** Average utilization, peak memory, and the GPUs that it took without being given them. */
function describeGpuUse({ use }: Job): string {
  if (use === null) return "";
  const { gpuUtilization, peakGpuMemory, strayGpus } = use;
  return [
    gpuUtilization !== null && `${gpuUtilization}%`,
    peakGpuMemory !== null && formatAmount(MEMORY, peakGpuMemory),
    strayGpus.length > 0 && `took GPU ${strayGpus.join(",")}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** "~14:20" is a guess from finished jobs, and "17:00" follows from the limits. */
function describeStart({ state, likelyStart, estimatedStart }: Job): string {
  if (state !== "pending") return "";
  const [likely, byLimits] = [likelyStart, estimatedStart].map((time) => time && formatClock(time));
  return likely && likely !== byLimits ? `~${likely}` : (byLimits ?? "unknown");
}

function describeCause({ state, reason, note, exitCode, pods }: Job): string {
  if (pods?.trouble) return reason ? `${pods.trouble} ${reason.code}: ${reason.message}` : pods.trouble;
  if (reason) return `${reason.code}: ${reason.message}`;
  return note ?? (state === "failed" && exitCode !== null ? `Exit code ${exitCode}` : "");
}
