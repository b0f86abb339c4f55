import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Estimate, JobDetail } from "../../../src/server/api";
import { useJob } from "../api/queries";
import { failedAs } from "../api/request";
import { useServer } from "../api/session";
import { formatCount, formatMoment, formatSpan } from "../format";
import { jobPath, queuePath } from "../paths";
import { describeRequest } from "../resources";
import { Badge } from "../ui/Badge";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Clock, Countdown, Elapsed } from "../ui/Time";
import { StateBadge } from "./cells";
import { JobActions, useMayControl } from "./JobActions";
import { JobLog } from "./JobLog";
import { REASON_LABELS } from "./labels";

const MOST_PLACES = 16;

function Expectation({ estimate: { likelyStart, start, assumption } }: { estimate: Estimate }): ReactNode {
  const best = likelyStart ?? start;
  const isGuess = best !== start;
  return (
    <div>
      <h3>{isGuess ? "Likely start" : "Expected start"}</h3>
      <p className="stat-value">
        {best ? <Clock at={best} /> : "Unknown"} <small>{best && <Countdown to={best} />}</small>
      </p>
      <p className="muted">
        {isGuess && <>Going by finished jobs. Expected start: {start ? <Clock at={start} /> : "unknown"}, </>}
        {assumption}
      </p>
    </div>
  );
}

function WhyItWaits({ job }: { job: JobDetail }): ReactNode {
  const { reason, position, estimate } = job;
  if (!reason) return null;
  const { text, tone } = REASON_LABELS[reason.code];
  return (
    <Card title="Why it waits" aside={<Badge tone={tone}>{text}</Badge>}>
      <div className="card-body why">
        <div className="stack">
          <p className="why-message">{reason.message}</p>
          {job.placedBy && <p className="muted">{job.placedBy}</p>}
          <ul className="muted">
            {position !== null && (
              <li>
                Number {formatCount(position)} in{" "}
                <Link href={queuePath(job.queue)}>the line of {job.queue}</Link>
                {job.strategy && ` (${job.strategy})`}
              </li>
            )}
            {reason.blockedBy && (
              <li>
                Waits for <Link href={jobPath(reason.blockedBy)}>job {reason.blockedBy}</Link>
              </li>
            )}
            {reason.until && (
              <li>
                Until <Clock at={reason.until} /> (<Countdown to={reason.until} />)
              </li>
            )}
          </ul>
        </div>
        {estimate && <Expectation estimate={estimate} />}
      </div>
    </Card>
  );
}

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

function Facts({ job }: { job: JobDetail }): ReactNode {
  const isLocal = useServer().mode === "local";
  const facts: Record<string, ReactNode> = {
    Queue: <Link href={queuePath(job.queue)}>{job.queue}</Link>,
    [isLocal ? "User" : "Namespace"]: job.user,
    Priority: job.priority,
    Request: describeRequest(job, Infinity),
    "Time limit": job.limit === null ? "None" : formatSpan(job.limit),
    Waited: <Elapsed since={job.submittedAt} until={job.startedAt ?? job.finishedAt} />,
    Ran: job.startedAt && <Elapsed since={job.startedAt} until={job.finishedAt} />,
    "Exit code": job.exitCode,
    "Placed on": describePlacement(job.placement) || null,
    Array: job.array && `Index ${job.array.index} of array ${job.array.id}`,
    "Preempted by": job.preemptedBy && <Link href={jobPath(job.preemptedBy)}>job {job.preemptedBy}</Link>,
    Command: job.command && <code className="command">{job.command.map(quoted).join(" ")}</code>,
  };
  return (
    <Card title="Details">
      <dl className="card-body facts">
        {Object.entries(facts)
          .filter(([, value]) => value !== null)
          .map(([label, value]) => (
            <div key={label}>
              <dt className="muted">{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Card>
  );
}

function History({ events }: { events: JobDetail["history"] }): ReactNode {
  return (
    <Card title="History">
      <ol className="card-body history">
        {events.map(({ at, message }, index) => (
          // Events have no id, and are only ever appended.
          <li key={index}>
            <p>{message}</p>
            <time className="muted small" dateTime={at}>
              {formatMoment(Date.parse(at))}
            </time>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Output({ job }: { job: JobDetail }): ReactNode {
  const { canControlJobs } = useServer();
  if (useMayControl(job)) return <JobLog job={job} />;
  return (
    <Callout tone="neutral">
      {canControlJobs ? (
        "Only this job's owner and admins can change it or read its log."
      ) : (
        <>
          On Kubernetes you read logs and cancel jobs with your own credentials:{" "}
          <code>headway logs {job.id}</code> or <code>headway cancel {job.id}</code>.
        </>
      )}
    </Callout>
  );
}

function JobView({ job }: { job: JobDetail }): ReactNode {
  return (
    <Page
      title={job.name || job.id}
      trail={
        <>
          <Link href="/jobs">Jobs</Link>
          {job.id}
        </>
      }
      badges={<StateBadge job={job} />}
      actions={<JobActions job={job} />}
    >
      <div className="job-columns">
        <div className="stack">
          {job.pods?.trouble && <Callout tone="warn">{job.pods.trouble}</Callout>}
          {job.note && <Callout tone="warn">{job.note}</Callout>}
          <WhyItWaits job={job} />
          <Output job={job} />
        </div>
        <div className="stack">
          <Facts job={job} />
          {job.history.length > 0 && <History events={job.history} />}
        </div>
      </div>
    </Page>
  );
}

export function JobPage({ id }: { id: string }): ReactNode {
  const job = useJob(id);
  if (failedAs(job.error, "not-found")) {
    return (
      <Page title={`Job ${id}`}>
        <Placeholder icon={SearchX} title="There is no such job">
          <p>The id may be wrong, or the job may have been removed after it ended.</p>
          <Link href="/jobs">Search all jobs</Link>
        </Placeholder>
      </Page>
    );
  }
  return (
    <Loaded query={job} what="the job">
      {(detail) => <JobView job={detail} />}
    </Loaded>
  );
}
