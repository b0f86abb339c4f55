import type { ReactNode } from "react";
import { Link } from "wouter";
import { formatAmount, MEMORY } from "../../../src/engine/resources/units";
import type { Job } from "../../../src/server/api";
import { useServer } from "../api/session";
import { queuePath } from "../paths";
import { Clock, Elapsed } from "../ui/Time";
import { useStillRows } from "../ui/useStillRows";
import { hasEnded, mayControl } from "./actions/target";
import { describePods, JobName, JobRequest, StateBadge } from "./cells";
import { JobActions } from "./JobActions";
import { REASON_LABELS } from "./labels";
import { StartTime } from "./StartTime";

function describeUse({ use }: Job): string {
  if (!use) return "";
  const { gpuUtilization, peakGpuMemory, peakMemory, strayGpus } = use;
  const parts = [
    gpuUtilization !== null && `GPU ${Math.round(gpuUtilization)}%`,
    peakGpuMemory && `${formatAmount(MEMORY, peakGpuMemory)} GPU memory`,
    peakMemory && `${formatAmount(MEMORY, peakMemory)} memory`,
    strayGpus.length > 0 && `took GPU ${strayGpus.join(", ")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function Progress({ job }: { job: Job }): ReactNode {
  const { state, reason, startedAt, finishedAt, exitCode } = job;
  const pods = state === "running" && describePods(job);
  return (
    <>
      <div className="row">
        <StateBadge job={job} />
        {state === "pending" ? (
          <span title={reason?.message}>{reason && REASON_LABELS[reason.code].text}</span>
        ) : (
          <span className="muted" title={job.pods?.trouble ?? undefined}>
            {startedAt ? (
              <>
                {state === "running" ? "for" : "ran"} <Elapsed since={startedAt} until={finishedAt} />
              </>
            ) : (
              job.note
            )}
            {exitCode ? ` · exit code ${exitCode}` : ""}
            {pods && ` · ${pods}`}
          </span>
        )}
      </div>
      {state !== "pending" && <div className="muted small">{describeUse(job)}</div>}
    </>
  );
}

function Start({ job }: { job: Job }): ReactNode {
  if (job.state === "pending") return job.likelyStart || job.estimatedStart ? <StartTime job={job} /> : null;
  return (
    job.startedAt && (
      <span className="muted">
        <Clock at={job.startedAt} />
      </span>
    )
  );
}

interface JobsTableProps {
  jobs: readonly Job[];
  /** Names the filters and page that `jobs` answer. */
  view: string;
  isOfOneArray: boolean;
  selected: readonly Job[];
  onSelect: (jobs: readonly Job[]) => void;
}

export function JobsTable({ jobs, view, isOfOneArray, selected, onSelect }: JobsTableProps): ReactNode {
  const server = useServer();
  const { rows, areaProps, rowProps } = useStillRows(jobs, view);
  const chosen = new Set(selected.map(({ id }) => id));
  const isSelectable = (job: Job): boolean =>
    chosen.has(job.id) || (mayControl(server, job) && !hasEnded(job));

  function checkbox(label: string, among: readonly Job[]): ReactNode {
    const some = among.filter(isSelectable);
    const others = selected.filter(({ id }) => !some.some((job) => job.id === id));
    if (some.length === 0) return null;
    return (
      <input
        type="checkbox"
        aria-label={label}
        checked={some.every(({ id }) => chosen.has(id))}
        onChange={(event) => onSelect(event.target.checked ? [...others, ...some] : others)}
      />
    );
  }

  return (
    <div className="table-scroll" {...areaProps}>
      <table className="table stacks jobs-table" aria-label="Jobs">
        <thead>
          <tr>
            {server.canControlJobs && <td className="select">{checkbox("Select all on this page", rows)}</td>}
            <th scope="col">Job</th>
            <th scope="col">State</th>
            <th scope="col">Queue</th>
            <th scope="col">Request</th>
            <th scope="col" className="number optional">
              Priority
            </th>
            <th scope="col" className="number optional">
              Submitted
            </th>
            <th scope="col">Start</th>
            <th scope="col" className="actions">
              <span className="visually-hidden">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map((job) => (
            <tr key={job.id} {...rowProps(job)}>
              {server.canControlJobs && <td className="select">{checkbox(`Select job ${job.id}`, [job])}</td>}
              <th scope="row">
                <JobName job={job} linksArray={!isOfOneArray} />
              </th>
              <td className="progress">
                <Progress job={job} />
              </td>
              <td className="tight">
                <Link href={queuePath(job.queue)}>{job.queue}</Link>
              </td>
              <td className="tight">
                <JobRequest job={job} />
              </td>
              <td className="number optional">{job.priority}</td>
              <td className="number optional muted">
                <Clock at={job.submittedAt} />
              </td>
              <td className="tight" data-label={job.state === "pending" ? "Starts" : "Started"}>
                <Start job={job} />
              </td>
              <td className="actions">
                <JobActions job={job} compact />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
