import { Inbox, SearchX } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Link } from "wouter";
import type { Job } from "../../../src/server/api";
import { PAGE_SIZE, useJobs } from "../api/queries";
import { useServer } from "../api/session";
import { countOf } from "../format";
import { queuePath } from "../paths";
import { QueueFilter } from "../queues/QueueFilter";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { Pager } from "../ui/Pager";
import { Loaded, Placeholder } from "../ui/Placeholder";
import { Segmented } from "../ui/Segmented";
import { Clock, Countdown, Elapsed } from "../ui/Time";
import { useAddressFields } from "../ui/useAddressFields";
import { JobName, JobRequest, StateBadge } from "./cells";
import { JobActions } from "./JobActions";
import { REASON_LABELS } from "./labels";
import { SubmitHint } from "./SubmitHint";

const TYPING_PAUSE_MS = 250;
const STATE_FILTERS = [
  { value: "", label: "All" },
  { value: "pending", label: "Waiting" },
  { value: "running", label: "Running" },
  { value: "succeeded", label: "Succeeded" },
  { value: "failed,timeout,lost", label: "Failed" },
  { value: "cancelled", label: "Cancelled" },
];

function Progress({ job }: { job: Job }): ReactNode {
  if (job.state === "pending") {
    return (
      <span title={job.reason?.message}>
        {job.reason && REASON_LABELS[job.reason.code].text}
        {job.likelyStart && (
          <span className="muted">
            {" "}
            · starts <Countdown to={job.likelyStart} />
          </span>
        )}
      </span>
    );
  }
  return (
    <span className="muted">
      {job.startedAt && (
        <>
          {job.state === "running" ? "for" : "ran"} <Elapsed since={job.startedAt} until={job.finishedAt} />
        </>
      )}
      {job.exitCode ? ` · exit code ${job.exitCode}` : ""}
      {job.pods?.pending ? ` · ${job.pods.pending} pending` : ""}
      {job.pods?.stuck ? ` · ${job.pods.stuck} cannot start` : ""}
      {!job.startedAt && job.note}
    </span>
  );
}

function JobsTable({ jobs }: { jobs: readonly Job[] }): ReactNode {
  return (
    <div className="table-scroll">
      <table className="table" aria-label="Jobs">
        <thead>
          <tr>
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
            <th scope="col">
              <span className="visually-hidden">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {jobs.map((job) => (
            <tr key={job.id}>
              <th scope="row">
                <JobName job={job} />
              </th>
              <td>
                <div className="row">
                  <StateBadge job={job} />
                  <Progress job={job} />
                </div>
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
              <td>
                <JobActions job={job} compact />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Reports what was typed once typing pauses, since a search may go through every job. */
function SearchBox({ value, onChange }: { value: string; onChange: (text: string) => void }): ReactNode {
  const [draft, setDraft] = useState<string>();
  const report = useEffectEvent((text: string) => {
    onChange(text);
    setDraft(undefined);
  });
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => report(draft), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <input
      type="search"
      className="input search"
      aria-label="Search jobs"
      aria-keyshortcuts="/"
      placeholder="Search by name, id or user"
      maxLength={500}
      value={draft ?? value}
      onChange={(event) => setDraft(event.target.value)}
    />
  );
}

export function JobsPage(): ReactNode {
  const { hasAccounts, user: me } = useServer();
  const [fields, setFields] = useAddressFields();
  const [search = "", state = "", queue = "", user = ""] = ["search", "state", "queue", "user"].map(
    (name) => fields.get(name) ?? "",
  );
  const offset = Math.max(0, Number.parseInt(fields.get("offset") ?? "", 10) || 0);
  const jobs = useJobs({
    search: search.trim(),
    state,
    queue,
    user,
    order: "newest",
    offset,
    limit: PAGE_SIZE,
  });
  const filter = (changes: Record<string, string>): void => setFields({ ...changes, offset: "" });

  const nothing =
    search || state || queue || user ? (
      <Placeholder icon={SearchX} title="No job matches">
        <Button onClick={() => filter({ search: "", state: "", queue: "", user: "" })}>
          Clear the filters
        </Button>
      </Placeholder>
    ) : (
      <Placeholder icon={Inbox} title="No jobs yet">
        <SubmitHint />
      </Placeholder>
    );

  return (
    <Page
      title="Jobs"
      summary={<span role="status">{jobs.data ? countOf(jobs.data.total, "job") : "\u00a0"}</span>}
    >
      <search className="row">
        <SearchBox value={search} onChange={(text) => filter({ search: text })} />
        <QueueFilter value={queue} onChange={(name) => filter({ queue: name })} />
        <Segmented
          label="State"
          options={STATE_FILTERS}
          value={state}
          onChange={(to) => filter({ state: to })}
        />
        {hasAccounts && (
          <label className="row">
            <input
              type="checkbox"
              checked={user === me.name}
              onChange={(event) => filter({ user: event.target.checked ? me.name : "" })}
            />
            Only mine
          </label>
        )}
      </search>
      <div className="card">
        <Loaded query={jobs} what="the jobs">
          {(list) => (
            <>
              {list.total === 0 ? nothing : <JobsTable jobs={list.jobs} />}
              <Pager
                noun="jobs"
                offset={offset}
                size={PAGE_SIZE}
                total={list.total}
                onChange={(to) => setFields({ offset: to > 0 ? String(to) : "" })}
              />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
