/** What the list of jobs and a queue's line both show of a job. */

import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Job } from "../../../src/server/api";
import { formatCount, spanOf } from "../format";
import { jobPath } from "../paths";
import { describeRequest } from "../resources";
import { Badge } from "../ui/Badge";
import { STATE_LABELS } from "./labels";
import "./jobs.css";

export function JobName({ job, linksArray = false }: { job: Job; linksArray?: boolean }): ReactNode {
  return (
    <div className="job-name">
      <Link href={jobPath(job.id)} className="name truncate" title={job.name}>
        {job.name || job.id}
      </Link>
      <span className="muted small truncate">
        {/* On Kubernetes the user is the namespace, which the id already holds. */}
        {job.id.startsWith(`${job.user}/`) ? job.id : `#${job.id} · ${job.user}`}
        {linksArray && job.array && (
          <>
            {" · "}
            <Link href={jobPath(job.array.id)}>array {job.array.id}</Link>
          </>
        )}
      </span>
    </div>
  );
}

export function JobRequest({ job }: { job: Job }): ReactNode {
  return (
    <>
      <div title={describeRequest(job, Infinity)}>{describeRequest(job)}</div>
      <div className="muted small">{job.limit === null ? "no limit" : `up to ${spanOf(job.limit)}`}</div>
    </>
  );
}

export function StateBadge({ job }: { job: Job }): ReactNode {
  if (job.pods?.degraded) return <Badge tone="stop">Degraded</Badge>;
  if (job.stopping) return <Badge tone="warn">Stopping</Badge>;
  const { text, tone } = STATE_LABELS[job.state];
  return <Badge tone={tone}>{text}</Badge>;
}

/** "2 pending, 1 cannot start". Empty for a job whose pods are all well. */
export function describePods({ pods }: Job): string {
  const parts = [
    pods?.pending && `${formatCount(pods.pending)} pending`,
    pods?.stuck && `${formatCount(pods.stuck)} cannot start`,
  ];
  return parts.filter(Boolean).join(", ");
}
