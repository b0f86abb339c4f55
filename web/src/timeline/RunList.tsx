import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { TimelineJob } from "../../../src/server/api";
import { PAGE_SIZE } from "../api/queries";
import { jobPath } from "../paths";
import { Badge } from "../ui/Badge";
import { Pager } from "../ui/Pager";
import { Clock } from "../ui/Time";
import { keyOf, phaseOf, requestOf } from "./runs";

const COLUMNS = ["Job", "State", "Queue", "Request", "Where", "From", "Until"];
const MOST_PLACES = 8;

function describePlaces({ placement }: TimelineJob): string {
  const gpus = [...new Set(placement.flatMap((replica) => replica.gpus))].sort((a, b) => a - b);
  const places = gpus.length > 0 ? gpus : [...new Set(placement.map(({ node }) => node))];
  const more = places.length > MOST_PLACES ? ` and ${places.length - MOST_PLACES} more` : "";
  return `${gpus.length > 0 ? "GPU " : ""}${places.slice(0, MOST_PLACES).join(", ")}${more}`;
}

function Run({ job }: { job: TimelineJob }): ReactNode {
  const { text, tone } = phaseOf(job);
  return (
    <tr>
      <th scope="row">
        <Link href={jobPath(job.id)} className="name">
          {job.name}
        </Link>
      </th>
      <td>
        <Badge tone={tone}>{text}</Badge>
      </td>
      <td>{job.queue}</td>
      <td className="tight">{requestOf(job)}</td>
      <td data-label="on">{describePlaces(job)}</td>
      <td data-label="from">
        <Clock at={job.start} />
      </td>
      <td data-label="until">{job.end ? <Clock at={job.end} /> : "unknown"}</td>
    </tr>
  );
}

/** What the bars say only under a mouse, for a finger or a keyboard. */
export function RunList({ jobs }: { jobs: readonly TimelineJob[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const [offset, setOffset] = useState(0);
  return (
    <details className="card run-list" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>The same as a list</summary>
      {isOpen && (
        <>
          <div className="table-scroll">
            <table className="table stacks" aria-label="Jobs drawn">
              <thead>
                <tr>
                  {COLUMNS.map((column) => (
                    <th key={column} scope="col">
                      {column}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {jobs.slice(offset, offset + PAGE_SIZE).map((job) => (
                  <Run key={keyOf(job)} job={job} />
                ))}
              </tbody>
            </table>
          </div>
          <Pager noun="jobs" offset={offset} size={PAGE_SIZE} total={jobs.length} onChange={setOffset} />
        </>
      )}
    </details>
  );
}
