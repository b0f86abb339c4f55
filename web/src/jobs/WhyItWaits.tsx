import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Estimate, JobDetail } from "../../../src/server/api";
import { formatCount } from "../format";
import { jobPath, queuePath } from "../paths";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { Clock, Countdown } from "../ui/Time";
import { REASON_LABELS } from "./labels";
import { StartBasis, startsOf } from "./StartTime";

function Expectation({ estimate }: { estimate: Estimate }): ReactNode {
  const { best, isGuess } = startsOf(estimate.likelyStart, estimate.start);
  return (
    <div>
      <h3>{isGuess ? "Likely start" : "Expected start"}</h3>
      <p className="stat-value">
        {best ? <Clock at={best} /> : "Unknown"} <small>{best && <Countdown to={best} />}</small>
      </p>
      <p className="muted">
        <StartBasis estimate={estimate} />
      </p>
    </div>
  );
}

export function WhyItWaits({ job, title }: { job: JobDetail; title: string }): ReactNode {
  const { reason, position, estimate } = job;
  if (!reason) return null;
  const { text, tone } = REASON_LABELS[reason.code];
  return (
    <Card title={title} aside={<Badge tone={tone}>{text}</Badge>}>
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
