import type { ReactNode } from "react";
import type { MovedJob, Preview } from "../../../src/server/api";
import { countOf, formatCount, spanOf } from "../format";
import { Clock } from "../ui/Time";

const MOST_LISTED = 5;
const GROUPS = [
  { key: "startNow", label: "Start now", tone: "good" },
  { key: "earlier", label: "Start earlier", tone: "accent" },
  { key: "later", label: "Start later", tone: "warn" },
] as const;

function Move({ job: { before, after } }: { job: MovedJob }): ReactNode {
  if (!after) return "becomes unknown";
  if (!before) {
    return (
      <>
        <Clock at={after} />, was unknown
      </>
    );
  }
  const seconds = (Date.parse(after) - Date.parse(before)) / 1000;
  return `${spanOf(Math.abs(seconds))} ${seconds < 0 ? "earlier" : "later"}`;
}

export function PreviewSummary({ preview, queue }: { preview: Preview; queue: string }): ReactNode {
  const groups = GROUPS.map((group) => ({ ...group, jobs: preview[group.key] }));
  const moving = groups.filter(({ jobs }) => jobs.length > 0);
  return (
    <div className="stack">
      <dl className="preview-counts">
        {groups.map(({ label, tone, jobs }) => (
          <div key={label} data-tone={jobs.length > 0 ? tone : "neutral"}>
            <dt>{label}</dt>
            <dd className="stat-value">{formatCount(jobs.length)}</dd>
          </div>
        ))}
      </dl>
      {moving.length === 0 && <p>No waiting job's expected start would change.</p>}
      {moving.map(({ label, tone, jobs }) => (
        <div key={label} className="moved-jobs" data-tone={tone}>
          <h3>{label}</h3>
          <ul aria-label={label}>
            {jobs.slice(0, MOST_LISTED).map((job) => (
              <li key={job.id}>
                <span className="truncate">
                  <bdi>{job.name}</bdi>{" "}
                  <span className="muted small">
                    #{job.id}
                    {job.queue !== queue && ` in ${job.queue}`}
                  </span>
                </span>
                <span className="move">
                  <Move job={job} />
                </span>
              </li>
            ))}
          </ul>
          {jobs.length > MOST_LISTED && (
            <p className="muted small">and {formatCount(jobs.length - MOST_LISTED)} more</p>
          )}
        </div>
      ))}
      <p className="muted small">
        {countOf(preview.unchanged, "job")} unchanged
        {preview.unknown > 0 && `, ${formatCount(preview.unknown)} unknown either way`}. Times hold{" "}
        {preview.assumption}.
      </p>
    </div>
  );
}
