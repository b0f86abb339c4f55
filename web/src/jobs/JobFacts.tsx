import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatAmount, MEMORY } from "../../../src/engine/resources/units";
import type { JobDetail } from "../../../src/server/api";
import { useServer } from "../api/session";
import { spanOf } from "../format";
import { jobPath, queuePath } from "../paths";
import { describeRequest } from "../resources";
import { Card } from "../ui/Card";
import { Elapsed } from "../ui/Time";
import { describePods } from "./cells";

const MOST_PLACES = 16;

/** As it would be typed in a shell. */
function quoted(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}

function describePlacement(placement: JobDetail["placement"]): string {
  const places = placement.map(({ node, gpus }) =>
    gpus.length > 0 ? `${node} (GPU ${gpus.join(", ")})` : node,
  );
  const distinct = [...new Set(places)];
  const rest = distinct.length > MOST_PLACES ? ` and ${distinct.length - MOST_PLACES} more` : "";
  return distinct.slice(0, MOST_PLACES).join(", ") + rest;
}

/** Those that are null are left out. */
function Facts({ title, facts }: { title: string; facts: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(facts).filter(([, value]) => value !== null);
  if (known.length === 0) return null;
  return (
    <Card title={title}>
      <dl className="card-body facts">
        {known.map(([label, value]) => (
          <div key={label}>
            <dt className="muted">{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

/** With `wholeArray`, only what all the jobs of its array have in common. */
export function JobFacts({ job, wholeArray = false }: { job: JobDetail; wholeArray?: boolean }): ReactNode {
  const isLocal = useServer().mode === "local";
  const { array, preemptedBy } = job;
  const own = {
    Queue: <Link href={queuePath(job.queue)}>{job.queue}</Link>,
    Priority: job.priority,
    "Time limit": job.limit === null ? "None" : spanOf(job.limit),
    Waited: <Elapsed since={job.submittedAt} until={job.startedAt ?? job.finishedAt} />,
    Ran: job.startedAt && <Elapsed since={job.startedAt} until={job.finishedAt} />,
    "Exit code": job.exitCode,
    Pods: describePods(job) || null,
    "Placed on": describePlacement(job.placement) || null,
    Array: array && (
      <>
        Index {array.index} of <Link href={jobPath(array.id)}>array {array.id}</Link>
      </>
    ),
    "Preempted by": preemptedBy && <Link href={jobPath(preemptedBy)}>job {preemptedBy}</Link>,
  };
  const facts = {
    [isLocal ? "User" : "Namespace"]: job.user,
    Request: describeRequest(job, Infinity),
    ...(wholeArray ? { "At once": job.maxRunning } : own),
    Directory: job.cwd,
    [wholeArray ? `Command of ${job.id}` : "Command"]: job.command && (
      <code className="command">{job.command.map(quoted).join(" ")}</code>
    ),
  };
  return <Facts title="Details" facts={facts} />;
}

export function MeasuredUse({ job: { use, replicas } }: { job: JobDetail }): ReactNode {
  if (!use) return null;
  const bytes = (amount: number | null): string | null =>
    amount === null ? null : formatAmount(MEMORY, amount);
  const peak = bytes(use.peakMemory);
  const facts = {
    "GPU use": use.gpuUtilization === null ? null : `${Math.round(use.gpuUtilization)}% on average`,
    "GPUs idle": use.gpuIdleSeconds ? spanOf(use.gpuIdleSeconds) : null,
    "Peak GPU memory": bytes(use.peakGpuMemory),
    "Peak memory": peak && (replicas > 1 ? `${peak}, in one replica` : peak),
    "Also took": use.strayGpus.length > 0 ? `GPU ${use.strayGpus.join(", ")}, which it was not given` : null,
  };
  return <Facts title="Measured use" facts={facts} />;
}
