import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { JobDetail } from "../../../src/server/api";
import { useJob } from "../api/queries";
import { failedAs } from "../api/request";
import { useServer } from "../api/session";
import { formatMoment } from "../format";
import { jobPath } from "../paths";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { Page } from "../ui/Page";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { ArrayView } from "./ArrayView";
import { mayControl } from "./actions/target";
import { StateBadge } from "./cells";
import { JobActions } from "./JobActions";
import { JobFacts, MeasuredUse } from "./JobFacts";
import { JobLog } from "./log/JobLog";
import { WhyItWaits } from "./WhyItWaits";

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
  const server = useServer();
  if (mayControl(server, job)) return <JobLog job={job} />;
  return (
    <Callout tone="neutral">
      {server.canControlJobs ? (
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
          {job.array && <Link href={jobPath(job.array.id)}>Array {job.array.id}</Link>}
          {job.id}
        </>
      }
      badges={<StateBadge job={job} />}
      actions={<JobActions job={job} />}
    >
      <div className="job-columns">
        <div className="stack">
          {job.pods?.trouble && (
            <Callout tone={job.pods.degraded ? "stop" : "warn"}>{job.pods.trouble}</Callout>
          )}
          {job.note && <Callout tone="warn">{job.note}</Callout>}
          <WhyItWaits
            job={job}
            title={job.state === "pending" ? "Why it waits" : "Why its other pods wait"}
          />
          <Output job={job} />
        </div>
        <div className="stack">
          <JobFacts job={job} />
          <MeasuredUse job={job} />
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
      {(detail) =>
        detail.array?.id === id ? <ArrayView id={id} speaker={detail} /> : <JobView job={detail} />
      }
    </Loaded>
  );
}
