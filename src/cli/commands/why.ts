import type { Command } from "commander";
import { call } from "../../caller/http.js";
import { formatSpan } from "../../manifest/span.js";
import type { JobDetail } from "../../server/api.js";
import { examples, type OutputFormat, outputOption } from "../flags.js";
import { describeEnd, describeEstimate, describeReason, jobLabel, sentence } from "../job-wording.js";
import { print, printJson, safeText } from "../output.js";
import { formatClock, formatElapsed, ordinal } from "../wording.js";

export function define(command: Command): void {
  command
    .argument("<id>", "a job, or an array for its first waiting job")
    .addOption(outputOption())
    .addHelpText("after", examples("headway why 42", "headway why 42 -o json"))
    .action(async (id: string, options: { output?: OutputFormat }) => {
      const job = await call("GET /jobs/:id", { target: id });
      if (options.output === "json") printJson(job);
      else print([...explain(job), ...describePlace(job)].join("\n"));
    });
}

function explain(job: JobDetail): string[] {
  if (job.state !== "pending" && job.state !== "running") return [describeEnd(job)];
  const queue = `queue ${safeText(job.queue)}${job.strategy ? ` (${job.strategy})` : ""}`;
  const running = job.pods?.degraded ? "running degraded" : "running";
  const place = job.state === "running" ? running : job.position ? ordinal(job.position) : "waiting";
  return [
    `Job ${jobLabel(job)} is ${place} in ${queue}.`,
    job.state === "running" && describeRun(job),
    job.note && sentence(job.note),
    job.pods?.trouble && sentence(job.pods.trouble),
    job.placedBy && safeText(job.placedBy),
    job.reason && describeReason(job.reason),
    job.estimate && describeEstimate(job.estimate),
  ].filter((line) => typeof line === "string");
}

function describePlace({ cwd, log, errorLog }: JobDetail): string[] {
  const lines = { Directory: cwd, Log: log, Errors: errorLog };
  return Object.entries(lines).flatMap(([title, path]) =>
    path === null ? [] : `${title}: ${safeText(path)}`,
  );
}

function describeRun({ startedAt, limit, placement }: JobDetail): string | undefined {
  if (startedAt === null) return undefined;
  const nodes = [...new Set(placement.map(({ node }) => node))];
  const gpus = placement.flatMap((task) => task.gpus);
  const where = nodes.length > 3 ? `${nodes.length} nodes` : safeText(nodes.join(", "));
  return [
    `It started at ${formatClock(startedAt)}, ${formatElapsed(startedAt)} ago`,
    where && `, on ${where}`,
    gpus.length > 0 ? ` with GPU${gpus.length > 1 ? "s" : ""} ${gpus.join(",")}.` : ".",
    limit === null ? "" : ` Its limit is ${formatSpan(limit)}.`,
  ].join("");
}
