import type { ReactNode } from "react";
import { Link } from "wouter";
import type { JobDetail } from "../../../src/server/api";
import { Badge } from "../ui/Badge";
import { Page } from "../ui/Page";
import { hasEnded } from "./actions/target";
import { JobActions } from "./JobActions";
import { JobFacts } from "./JobFacts";
import { JobList, StateFilter, useJobList } from "./JobList";
import { WhyItWaits } from "./WhyItWaits";

function describeArray(speaker: JobDetail): string {
  if (speaker.state === "pending") return "Some of its jobs still wait.";
  if (!hasEnded(speaker)) return "All its jobs have started, and some still run.";
  return speaker.state === "succeeded"
    ? "All its jobs succeeded."
    : "It has ended, and not all its jobs succeeded.";
}

/** `speaker` is its first waiting job, else its first running one, else the first that did not succeed. */
export function ArrayView({ id, speaker }: { id: string; speaker: JobDetail }): ReactNode {
  const list = useJobList({ id });
  return (
    <Page
      title={speaker.name || id}
      trail={
        <>
          <Link href="/jobs">Jobs</Link>
          Array {id}
        </>
      }
      badges={<Badge tone="plan">Array</Badge>}
      summary={describeArray(speaker)}
      actions={<JobActions job={speaker} wholeArray />}
    >
      <div className={speaker.reason ? "job-columns" : undefined}>
        <WhyItWaits job={speaker} title={`Why its next job, ${speaker.id}, waits`} />
        <JobFacts job={speaker} wholeArray />
      </div>
      <search className="row">
        <StateFilter list={list} />
        <span className="muted" role="status">
          {list.count}
        </span>
      </search>
      <JobList list={list} />
    </Page>
  );
}
